// The forms of the control steps, and a Switch's arrows.
import { expect, test } from "vitest";
import { openDrawn, pick, press } from "./support/canvas";
import { type Editor, expectCount, expectText, openJob, people } from "./support/editor";

const code = (editor: Editor, path: string) => editor.setting(path).locator(".cm-content");
const branch = (editor: Editor, name: string) => editor.canvas.locator(`.arrow[data-arrow-type="${name}"]`);

test("a script is written with a variable, and its other settings show when they have a use", async () => {
  const editor = await openDrawn({
    variables: { REGION: "north" },
    steps: [people, { id: "say", type: "SHELL_SCRIPT" }],
  });
  await editor.drawArrow("people", "say");
  await editor.select("say");
  await code(editor, "script").pressSequentially("echo reg\necho $REGI");
  await editor.page.getByRole("option", { name: "$REGION" }).click();
  await expectCount(editor.setting("text"), 0);
  await editor.settings.getByLabel("Success").selectOption("contains");
  await editor.setting("text").getByRole("textbox").fill("north");
  await editor.settings.getByLabel("Interpreter").click();
  await editor.page.getByRole("option", { name: "sh", exact: true }).click();
  await expect
    .poll(() => editor.storedStep("say"))
    .toMatchObject({
      from: [],
      after: ["people"],
      settings: { script: "echo reg\necho $REGION", success: "contains", text: "north", interpreter: "sh" },
    });
});

test("only one of a step's alternatives is kept, with the settings that go with it", async () => {
  const editor = await openJob([
    { id: "set", type: "SET_VARIABLE", variable: "N", shell: "echo 1", interpreter: "sh" },
  ]);
  const kind = editor.settings.getByLabel("Kind");
  await editor.select("set");
  expect(await kind.inputValue()).toBe("shell");
  await kind.selectOption("sql");
  await expectCount(editor.setting("interpreter"), 0);
  await expectText(editor.settings, "Exactly one of these");
  await editor.writeSql(code(editor, "sql"), "select 7");
  await expect.poll(() => editor.storedSettings("set")).toEqual({ variable: "N", sql: "select 7" });

  await editor.button("Undo").click();
  await editor.button("Undo").click();
  await expect.poll(() => kind.inputValue()).toBe("shell");
  await expectText(code(editor, "shell"), "echo 1");
});

test("a Smart script's items and actions are filled in, and a sensor's timeout is in view", async () => {
  const editor = await openJob(
    [
      { id: "each", type: "SMART_SCRIPT" },
      { id: "arrived", type: "FILE_WATCH", directory: "incoming" },
    ],
    (sandbox) => sandbox.importJob({ name: "other", steps: [] }),
  );
  await editor.select("each");
  await editor.writeSql(code(editor, "items.shell"), "ls");
  await editor.button("Add to Actions").click();
  const action = editor.setting("actions[0]");
  await action.getByLabel("Kind").selectOption("job");
  await action.getByRole("combobox", { name: "Job" }).click();
  await editor.page.getByRole("listbox").getByRole("option", { name: "other" }).click();
  await action.getByLabel("Instance").fill("$ITEM");
  await expect
    .poll(() => editor.storedSettings("each"))
    .toMatchObject({ items: { shell: "ls" }, actions: [{ job: "other", instance: "$ITEM" }] });

  await editor.select("arrived");
  await editor.setting("timeout").getByRole("textbox").fill("2h");
  await expect.poll(() => editor.storedStep("arrived")).toMatchObject({ timeout: "2h" });
});

test("a Switch's lists follow its arrows", async () => {
  const sync = (id: string, ...after: string[]) => ({ id, type: "SYNC", after });
  const editor = await openDrawn({
    steps: [sync("first"), { id: "fork", type: "SWITCH", after: ["first"] }, sync("good"), sync("bad")],
    layout: { first: [0, 0], fork: [0, 120], good: [360, 0], bad: [360, 120] },
  });
  const expectLists = (lists: object) => expect.poll(() => editor.storedSettings("fork")).toEqual(lists);
  const selectArrow = async (name: string) => {
    const { x, y } = await editor.middleOf(branch(editor, name).last().locator("text"));
    await editor.page.mouse.click(x, y);
  };
  await editor.drawArrow("fork", "good");
  await editor.drawArrow("fork", "bad");
  await expectLists({ on_success: ["good", "bad"] });

  await selectArrow("success");
  await editor.button("On failure").click();
  await expectLists({ on_success: ["good"], on_failure: ["bad"] });
  await editor.select("fork");
  expect(await branch(editor, "failure").getAttribute("aria-label")).toBe("Arrow from fork to bad: On failure");
  const colour = (name: string) => branch(editor, name).evaluate((arrow) => getComputedStyle(arrow).color);
  expect(await colour("failure")).not.toBe(await colour("success"));

  await editor.select("bad");
  await editor.settings.getByLabel("Step id").fill("page");
  await press(editor, "Enter");
  await expectLists({ on_success: ["good"], on_failure: ["page"] });

  await selectArrow("failure");
  await editor.button("Insert a step").click();
  await pick(editor, "Insert a step", "Sync");
  await expectLists({ on_success: ["good"], on_failure: ["sync"] });
  await editor.button("Delete step").click();
  await expectLists({ on_success: ["good"], on_failure: ["page"] });
  await editor.select("page");
  await editor.button("Delete step").click();
  await expectLists({ on_success: ["good"] });

  await selectArrow("success");
  await press(editor, "s");
  await expectLists({ on_failure: ["good"] });
  await editor.select("fork");
  await editor.settings.getByLabel("Path of good").selectOption("always");
  await expectLists({ on_success: ["good"], on_failure: ["good"] });
  await selectArrow("always");
  await press(editor, "Delete");
  await expectLists({});
});

test("a test shows a script's output and its failure, leaves no table, and can be stopped", async () => {
  const editor = await openJob([
    { id: "fork", type: "SWITCH", on_success: ["say"], on_failure: ["make"] },
    { id: "say", type: "SHELL_SCRIPT", after: ["fork"], script: "echo '<b>hello</b>'; exit 3" },
    { id: "make", type: "SQL_SCRIPT", after: ["fork"], sql: "create table made (id integer)" },
  ]);
  const result = editor.status("Test result");
  await editor.select("make");
  await editor.command("Test the step");
  await expectText(result, "without an error");
  expect(editor.sandbox.query("select 1 from information_schema.tables where table_name = 'made'")).toEqual([]);

  await editor.select("say");
  await editor.button("Test").click();
  await expectText(result, "exit code 3");
  await expectText(result.getByLabel("Output of the test"), "<b>hello</b>");

  await editor.writeSql(code(editor, "script"), "echo yes > started; sleep 600");
  await expectText(result, "The step has changed since this test.");
  const reply = editor.page.waitForResponse("**/api/v1/test_step");
  await editor.button("Test").click();
  await expect.poll(() => editor.sandbox.read("started")).toBe("yes\n");
  await editor.button("Stop test").click();
  expect(await (await reply).json()).toMatchObject({ code: "cancelled" });
  await expectText(result, "The test was stopped.");
});
