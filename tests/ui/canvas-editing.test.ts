import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  diagram,
  emptySpot,
  expectFlow,
  expectSelected,
  onArrow,
  openDrawn,
  pick,
  press,
  SMALL,
} from "./support/canvas";
import { type Editor, expectCount, expectText, openJob, people } from "./support/editor";

const UNDO = "ControlOrMeta+z";
const AS_OPENED = ["people", "keep < people", "loose"];
const layoutOf = async (editor: Editor) => (await editor.stored()).layout;

test("undo takes back typing as one edit, and returns to its step", async () => {
  const editor = await openDrawn(SMALL);
  await editor.page.clock.setFixedTime(0);
  await editor.select("keep");
  await editor.settings.getByLabel("Label", { exact: true }).pressSequentially("Good ones");
  await editor.select("people");
  await press(editor, UNDO);
  await expectSelected(editor, "keep");
  expect(await editor.settings.getByLabel("Label", { exact: true }).inputValue()).toBe("");
  expect(await editor.button("Undo").isDisabled()).toBe(true);
  await press(editor, "ControlOrMeta+Shift+z");
  await expectText(editor.step("keep"), "Good ones");
});

test("several steps are selected, moved, duplicated and deleted", async () => {
  const editor = await openDrawn(SMALL);
  await editor.select("people");
  await editor.step("loose").click({ modifiers: ["Shift"] });
  await editor.step("keep").click({ modifiers: ["ControlOrMeta"] });
  await editor.step("people").click({ modifiers: ["Shift"] });
  await expectSelected(editor, "keep", "loose");
  await press(editor, "ControlOrMeta+a");
  await expectSelected(editor, "people", "keep", "loose");
  await press(editor, "Escape");

  const [first, second] = [await editor.middleOf(editor.step("people")), await editor.middleOf(editor.step("keep"))];
  await editor.page.keyboard.down("Shift");
  await editor.page.mouse.move(first.x, first.y - 70);
  await editor.page.mouse.down();
  await editor.page.mouse.move(second.x, second.y, { steps: 4 });
  await editor.page.mouse.up();
  await editor.page.keyboard.up("Shift");
  await expectSelected(editor, "people", "keep");

  await editor.drag(editor.step("keep"), { x: second.x, y: second.y - 60 });
  await expect.poll(async () => (await layoutOf(editor)).keep![1]).toBeLessThan(-30);
  const { people, keep, loose } = await layoutOf(editor);
  expect([people![1], loose]).toEqual([keep![1], [0, 160]]);

  await press(editor, "ControlOrMeta+d");
  await expectFlow(editor, [...AS_OPENED, "people_2", "keep_2 < people_2"]);
  expect(await editor.storedSettings("keep_2")).toEqual({ condition: "$people_2.score > 8" });
  await press(editor, "Delete");
  await expectFlow(editor, AS_OPENED);
});

test("steps are cut from one job and pasted into another", async () => {
  const editor = await openDrawn(SMALL, { name: "second", steps: [people] });
  const clipboard = () => editor.page.evaluate(() => navigator.clipboard.readText());
  await editor.select("keep");
  await press(editor, "ControlOrMeta+c");
  await expect.poll(clipboard).toContain("score > 8");
  await press(editor, "ControlOrMeta+v");
  await expectFlow(editor, [...AS_OPENED, "keep_2 < people"]);
  expect((await layoutOf(editor)).keep_2).toEqual([320, 100]);
  await press(editor, UNDO);

  await editor.select("people");
  await press(editor, "Shift+ArrowRight", "ControlOrMeta+x");
  await expectFlow(editor, ["loose"]);
  await editor.button("second").click();
  await editor.select("people");
  await press(editor, "ControlOrMeta+v");
  await expectFlow(editor, ["people", "people_2", "keep < people_2"], "second");
  await expectSelected(editor, "people_2", "keep");

  await editor.page.evaluate(() => navigator.clipboard.writeText("Dear Ada"));
  await press(editor, "ControlOrMeta+v");
  await expectText(editor.page.locator(".toast"), "Nothing was pasted");
});

test("notes and groups are copied with their steps", async () => {
  const note = { text: "Größe\u2028first", at: [0, -140], size: [200, 104], color: "green" };
  const group = { label: "Intake", steps: ["keep", "people"], color: "blue" };
  const editor = await openDrawn({ ...SMALL, notes: [note], groups: [group] }, { name: "second", steps: [people] });
  await editor.select("people");
  await press(editor, "ControlOrMeta+a", "ControlOrMeta+c");
  await expectText(editor.canvas, "Copied 4 items");
  await editor.button("second").click();
  await editor.page.getByRole("heading", { name: "second", level: 1 }).waitFor({ state: "attached" });
  await editor.select("people");
  await press(editor, "ControlOrMeta+v");
  await expect
    .poll(() => editor.stored("second"))
    .toMatchObject({ notes: [{ text: note.text }], groups: [{ ...group, steps: ["keep", "people_2"] }] });

  await editor.page.evaluate(() => navigator.clipboard.writeText('# canvas: {"notes": [{"at": 1}], "groups": []}'));
  await press(editor, "ControlOrMeta+v");
  await expectText(editor.page.locator(".toast"), "Nothing was pasted");
});

test("a step from the palette or the canvas is dropped on an arrow", async () => {
  const editor = await openDrawn(SMALL);
  await editor.drag(editor.step("loose"), await onArrow(editor));
  await expectFlow(editor, ["people", "keep < loose", "loose < people"]);
  await expect.poll(() => editor.storedSettings("keep")).toEqual({ condition: "$loose.score > 8" });
  const layout = await layoutOf(editor);
  expect(layout.loose![0]).toBeGreaterThan(200);
  expect(layout.keep![0] - layout.loose![0]).toBeGreaterThan(200);

  await press(editor, UNDO);
  await expectFlow(editor, AS_OPENED);
  expect(await layoutOf(editor)).toEqual(SMALL.layout);

  await editor.drag(editor.page.locator('[data-type="LOCAL_FILE"]'), await onArrow(editor));
  await expectText(editor.page.locator(".toast"), "was not put on the arrow");
  await press(editor, UNDO);
  await editor.drag(editor.page.locator('[data-type="FILTER"]'), await onArrow(editor));
  await expectFlow(editor, ["people", "keep < filter", "loose", "filter < people"]);
});

test("an arrow drawn into empty space asks for the step at its end", async () => {
  const editor = await openDrawn(SMALL);
  await editor.drag(editor.step("loose").locator(".target"), await emptySpot(editor));
  await press(editor, "Escape");
  await expectCount(editor.page.getByRole("listbox"), 0);

  await editor.drag(editor.step("keep").locator(".source"), await emptySpot(editor));
  await pick(editor, "Add a step after keep", "export");
  await expectFlow(editor, [...AS_OPENED, "export < keep"]);
  await press(editor, UNDO);
  await expectFlow(editor, AS_OPENED);
});

test("a disabled step passes its rows on", async () => {
  const editor = await openDrawn(SMALL);
  await editor.step("keep").click({ button: "right" });
  await editor.menuItem("Disable").click();
  await expectText(editor.step("keep"), "Disabled");
  await expect.poll(async () => (await editor.storedStep("keep"))?.disabled).toBe(true);
  await expect.poll(async () => (await editor.rows()).length).toBe(3);

  await editor.step("keep").click({ button: "right" });
  await editor.menuItem("Enable").click();
  await expect.poll(async () => (await editor.rows()).length).toBe(2);
  await editor.select("people");
  await press(editor, "d");
  await expectText(editor.step("keep"), "Skipped");
});

test("a note is written, coloured, resized, moved and deleted", async () => {
  const editor = await openDrawn(SMALL);
  const stored = async () => (await editor.stored()).notes ?? [];
  const note = editor.canvas.locator(".note");
  await editor.button("Add a note").click();
  await editor.page.getByLabel("Text of the note").pressSequentially(" Ada");
  await press(editor, "Home");
  await editor.page.keyboard.type("<b>Ask</b>");
  await press(editor, "Escape");
  await expectText(note, "<b>Ask</b> Ada");

  await note.click({ button: "right" });
  await editor.page.getByRole("menuitemradio", { name: "green" }).click();
  const grip = await editor.middleOf(note.locator(".note-grip"));
  await editor.drag(note.locator(".note-grip"), { x: grip.x + 40, y: grip.y - 20 });
  await expect.poll(stored).toMatchObject([{ text: "<b>Ask</b> Ada", color: "green", size: [240, 84] }]);

  const [x] = (await stored())[0]!.at;
  const middle = await editor.middleOf(note);
  await editor.drag(note, { x: middle.x + 90, y: middle.y });
  await expect.poll(async () => (await stored())[0]!.at[0]).toBeGreaterThan(x + 50);
  await press(editor, "Delete");
  await expect.poll(stored).toEqual([]);
  await press(editor, UNDO);
  await expectText(note, "Ada");
});

test("a group is named, moves as one and follows its steps", async () => {
  const editor = await openDrawn(SMALL);
  const stored = async () => (await editor.stored()).groups ?? [];
  await editor.select("people");
  await press(editor, "Shift+ArrowRight", "ControlOrMeta+g");
  await editor.page.getByLabel("Name of the group").fill("Intake");
  await press(editor, "Enter", "Escape");
  await expect.poll(stored).toMatchObject([{ label: "Intake", steps: ["people", "keep"] }]);

  const title = await editor.middleOf(editor.canvas.locator(".frame-title"));
  await editor.drag(editor.canvas.locator(".frame-title"), { x: title.x, y: title.y - 60 });
  await expect.poll(async () => (await layoutOf(editor)).people![1]).toBeLessThan(-30);
  const layout = await layoutOf(editor);
  expect([layout.keep![1], layout.loose]).toEqual([layout.people![1], [0, 160]]);

  await editor.step("loose").click({ button: "right" });
  await editor.menuItem("Move to a group").click();
  await pick(editor, "Move to a group", "int");
  await editor.select("keep");
  await press(editor, "Delete");
  await expect.poll(stored).toMatchObject([{ steps: ["people", "loose"] }]);
  await press(editor, "ControlOrMeta+a", "ControlOrMeta+Shift+g");
  await expect.poll(stored).toEqual([]);
  await press(editor, UNDO);
  await expectText(editor.canvas.locator(".frame"), "Intake");
});

test("tidying up leaves nothing on top of another, and is undone", async () => {
  const layout = { people: [300, 10], keep: [290, 0], loose: [310, 20] };
  const notes = [{ text: "Why", at: [300, 0], size: [200, 100], color: null }];
  const groups = [{ label: "Intake", steps: ["people", "keep"], color: null }];
  const editor = await openDrawn({ ...SMALL, layout, notes, groups });
  await editor.button("Tidy up").click();
  await expect.poll(() => layoutOf(editor)).not.toEqual(layout);

  const parts = [editor.canvas.locator(".frame"), editor.canvas.locator(".note"), editor.step("loose")];
  const boxes = await Promise.all(parts.map(async (part) => (await part.boundingBox())!));
  const covering = boxes.flatMap((a) =>
    boxes.filter(
      (b) => a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height,
    ),
  );
  expect(covering).toEqual([]);
  const tidy = await layoutOf(editor);
  expect(tidy.keep![0] - tidy.people![0]).toBeGreaterThan(200);
  await editor.button("Undo").click();
  await expect.poll(() => layoutOf(editor)).toEqual(layout);
});

test("a dropped file is copied into the project, and read by a new step", async () => {
  const editor = await openDrawn({ steps: [] });
  // Large enough to be sent in pieces.
  const text = `id,städte\n${"1,Köln\n".repeat(400_000)}`;
  const dataTransfer = await editor.page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "towns.csv"));
    return transfer;
  }, text);
  const { x: clientX, y: clientY } = await emptySpot(editor);
  await diagram(editor).dispatchEvent("dragover", { dataTransfer, clientX, clientY });
  await expectText(editor.canvas, "Drop to read the file");
  await diagram(editor).dispatchEvent("drop", { dataTransfer, clientX, clientY });

  await expect.poll(() => editor.storedSettings("towns")).toMatchObject({ path: "data/towns.csv" });
  expect(readFileSync(join(editor.sandbox.project, "data/towns.csv"), "utf8") === text).toBe(true);
  await expect.poll(async () => (await editor.rows())[0]).toContain("Köln");
});

test("an empty canvas offers ways to begin", async () => {
  const editor = await openDrawn({ steps: [] });
  const choosing = editor.page.waitForEvent("filechooser");
  await editor.button("Read a data file").click();
  await (await choosing).setFiles({ name: "tiny.csv", mimeType: "text/csv", buffer: Buffer.from("a\n1\n") });
  await expectFlow(editor, ["tiny"]);
  await expectText(editor.canvas, "To add the next step");

  await editor.button("Undo").click();
  await editor.button("Choose a step").click();
  await pick(editor, "Add a step", "filter");
  await expectFlow(editor, ["filter"]);

  const { x, y } = await emptySpot(editor);
  await editor.page.mouse.dblclick(x, y);
  await pick(editor, "Add a step", "export");
  await expectFlow(editor, ["filter", "export"]);
});

test("a step that is added while a deletion waits for its reply is selected", async () => {
  const editor = await openJob([people, { ...people, id: "more" }]);
  const answer = await editor.hold("edit_job");
  await editor.select("more");
  await editor.button("Delete step").click();
  await editor.page.locator('.palette-step[data-type="SERIES"]').dblclick();
  await expectText(editor.canvas, "Adding a step…");
  answer();
  await expectSelected(editor, "series");
});

test("a table that is slow to describe holds up neither saving nor typing", async () => {
  const editor = await openJob([people], (sandbox) => sandbox.addSqlite("crm", "CREATE TABLE leads (id INTEGER)"));
  const answer = await editor.hold("step_for_table");
  await editor.expand("crm");
  await editor.drag(editor.treeItem("leads"), await emptySpot(editor));
  await expectText(editor.canvas, "Adding a step…");

  await editor.settings.getByLabel("Description").fill("Meanwhile");
  await expect.poll(async () => (await editor.stored()).description).toBe("Meanwhile");
  answer();
  await expectFlow(editor, ["people", "leads"]);
  await expectSelected(editor);
});
