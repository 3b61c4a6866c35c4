// An edit never changes what a job means unasked. The rules themselves are tested in tests/integration/edits.rs.
import { expect, test } from "vitest";
import { diagram, expectFlow, openDrawn, press } from "./support/canvas";
import { type Editor, expectCount, expectText, openJob, people } from "./support/editor";
import { checkScreen } from "./support/themes";

const scored = { id: "scored", type: "FUNCTION", from: ["people"], columns: [{ name: "net", expr: "score" }] };

async function addByKeys(editor: Editor, text: string) {
  await press(editor, "ControlOrMeta+k");
  await editor.page.getByLabel("Search steps").fill(text);
  await press(editor, "Enter");
}

test("a join and a writer keep their settings and their inputs' places while a source is gone", async () => {
  const joins = [{ type: "left", with: "towns", condition: "$people.city = $towns.town" }];
  const editor = await openDrawn({
    steps: [
      people,
      { ...people, id: "again" },
      { id: "towns", type: "SQL_QUERY", sql: "SELECT 'Paris' AS town" },
      { id: "both", type: "JOIN", from: ["people", "towns"], joins },
      { id: "out", type: "TABLE", from: ["people"], table: "folk", construct: "create" },
    ],
    layout: { people: [0, 0], again: [0, 100], towns: [0, 200], both: [320, 150], out: [320, 0] },
  });
  await editor.button("Run").click();
  await expectText(editor.step("out"), "3 inserted");
  await editor.select("people");
  await press(editor, "Delete");
  await expectFlow(editor, ["again", "towns", "both < ?people < towns", "out < ?people"]);
  await expectText(editor.step("out"), "Edited since the run");
  await editor.select("out");
  await expectText(editor.setting("from"), 'came from "people" is not connected');
  await editor.settings.getByRole("button", { name: "Read instead of writing" }).waitFor();
  await checkScreen(editor.page, "open-input");

  await editor.drawArrow("again", "both");
  await expect
    .poll(() => editor.storedSettings("both"))
    .toEqual({ joins: [{ ...joins[0], condition: "$again.city = $towns.town" }] });
  await editor.drawArrow("again", "out");
  await editor.select("out");
  await editor.showTab("Preview");
  await expectText(editor.results, "6 rows");
  await editor.results.getByLabel("Rows shown").selectOption("Stored now");
  await expectText(editor.results, "3 rows");
});

test("a step that is cut goes back into its place, and comes unattached into another job", async () => {
  const keep = { id: "keep", type: "FILTER", from: ["people"], condition: "score > $LEAST" };
  const editor = await openDrawn(
    { variables: { LEAST: "8" }, steps: [people, keep, { ...scored, from: ["keep"] }] },
    { name: "other", steps: [{ id: "people", type: "SQL_QUERY", sql: "SELECT 1 AS score" }] },
  );
  await editor.select("keep");
  await press(editor, "ControlOrMeta+x");
  await expectFlow(editor, ["people", "scored < ?keep"]);
  await press(editor, "ControlOrMeta+v");
  await expectFlow(editor, ["people", "scored < keep", "keep < people"]);

  await editor.button("other").click();
  await expectCount(editor.steps(), 1);
  await diagram(editor).focus();
  await press(editor, "ControlOrMeta+v");
  await expectFlow(editor, ["people", "keep < ?people"], "other");
  expect((await editor.stored("other")).variables).toEqual({ LEAST: "8" });
});

test("a name that is still in its field is used by a run, and outlives a reload", async () => {
  const editor = await openJob([people, scored, { id: "out", type: "EXPORT", from: ["scored"], path: "out.csv" }]);
  await editor.select("scored");
  await editor.settings.getByLabel("Name 1").fill("total");
  await expectText(editor.status("Save state"), "Editing");
  await press(editor, "ControlOrMeta+Enter");
  await expectText(editor.status("Last run"), "Succeeded");
  expect(editor.sandbox.read("out.csv")).toMatch(/^total\n/);

  await editor.settings.getByLabel("Name 1").fill("points");
  await editor.page.reload();
  await expect.poll(() => editor.storedSettings("scored")).toEqual({ columns: [{ name: "points", expr: "score" }] });
});

test("Enter and Tab leave a keyword as it is typed", async () => {
  const columns = [{ name: "description", expr: "name" }];
  const editor = await openJob([people, { ...scored, columns }, { id: "q", type: "SQL_QUERY", from: ["scored"] }]);
  await editor.select("q");
  const [box, list] = [editor.setting("sql").locator(".cm-content"), editor.page.getByRole("listbox")];
  for (const [word, key] of Object.entries({ desc: "Tab", null: "Enter", and: "Tab", end: "Enter", true: "Tab" })) {
    await editor.writeSql(box, "");
    await box.focus();
    // The list is open for the start of the word.
    await editor.page.keyboard.type(word.slice(0, 2));
    await list.waitFor();
    await editor.page.keyboard.type(word.slice(2));
    await (word === "desc"
      ? list.getByText("desc", { exact: true }).first().waitFor()
      : list.waitFor({ state: "detached" }));
    await press(editor, key);
    expect((await box.innerText()).trim()).toBe(word);
  }
});

test("steps are found by what people call them, and a control step runs after the selected one", async () => {
  const editor = await openJob([people]);
  const [palette, wanted] = [
    editor.page.getByRole("region", { name: "Steps" }),
    {
      window: "Window",
      sort: "Sort",
      rename: "Select",
      lookup: "Join",
      merge: "Join",
      upsert: "Table",
      cast: "Select",
      formula: "Function",
      duplicates: "Dedupe",
      quarantine: "Quarantine",
      validate: "Control test",
      postgres: "Database source",
      xlsx: "Local File",
    },
  ];
  const union = (await palette.getByRole("button", { name: "Union" }).boundingBox())!;
  expect(union.y + union.height).toBeLessThan(900);
  for (const [word, label] of Object.entries(wanted)) {
    await palette.getByRole("searchbox").fill(word);
    await expect.poll(() => palette.getByRole("button").first().innerText()).toBe(label);
  }
  await editor.select("people");
  for (const [label, id, after] of [
    ["SQL script", "sql_script", "people"],
    ["Control test", "control_test", "sql_script"],
  ]) {
    await addByKeys(editor, label!);
    await expect.poll(() => editor.storedStep(id!)).toMatchObject({ after: [after] });
  }
});

test("columns are chosen, ranked and grouped by form", async () => {
  const editor = await openJob([people]);
  const { page, settings } = editor;
  await editor.select("people");
  await addByKeys(editor, "Select");
  await settings.getByRole("checkbox", { name: "id", exact: true }).uncheck();
  await settings.getByLabel("Name of score").fill("points");
  await settings.getByLabel("Type of score").fill("DOUBLE");
  await editor.pick("Actions for city", "Move up");
  await expect
    .poll(() => editor.storedSettings("select"))
    .toEqual({
      columns: [{ column: "city" }, { column: "name" }, { column: "score", name: "points", type: "DOUBLE" }],
    });
  await checkScreen(page, "select-step");

  await addByKeys(editor, "Window");
  await editor.button("Add to Partition by").click();
  await page.getByRole("checkbox", { name: /^city/ }).check();
  await editor.button("Add 1 column").click();
  await editor.button("Add to Order by").click();
  await editor.setting("order_by[0].column").getByRole("combobox").fill("points");
  await editor.button("Add to Functions").click();
  await expect
    .poll(async () => (await editor.rows()).map((row) => `${row[1]} ${row[3]}`).sort())
    .toEqual(["Ada 2", "Alan 1", "Grace 1"]);
  await checkScreen(page, "window-step");

  await addByKeys(editor, "Function");
  await editor.button("Add column").click();
  await settings.getByLabel("Name 1").fill("best");
  await editor.writeSql(settings.getByLabel("Expression 1"), "max(pints)");
  await editor.showTab("Problems");
  await expectText(editor.results, "function › Columns 1 › Expression");
  await editor.writeSql(settings.getByLabel("Expression 1"), "max(points)");
  await expectText(editor.status("Groups"), "One row for each city and name and points and row_number.");
  await editor.results.getByTitle("Set “Keep the input's columns” to No").click();
  await expectText(editor.status("Groups"), "One row for all of the input.");
});

test("a target says where it writes and what its empty fields mean, and has only its platform's settings", async () => {
  const editor = await openJob([people, { id: "load", type: "DATABASE_TARGET", from: ["people"], table: "folk" }]);
  await editor.select("load");
  await expectText(editor.settings.getByLabel("Destination"), "Writes main.folk on local (DuckDB)");
  await editor.settings.getByRole("button", { name: "More options" }).click();
  expect(await editor.setting("max_removed").getByRole("textbox").getAttribute("placeholder")).toMatch(/^No limit/);
  await expectText(editor.setting("deletes").locator("option:checked"), "Ignore, or remove where a log is followed (default)");
  await expectCount(editor.setting("iam_role"), 0);
  await checkScreen(editor.page, "target-defaults");
});

test("a URL that is typed is the one that is tested and saved", async () => {
  const editor = await openJob([people], (sandbox) => {
    sandbox.addSqlite("crm", "create table old (n int)");
    sandbox.write("new.db", "");
  });
  await editor.showTab("Connections");
  await editor.treeAction("crm", "Edit…");
  const url = editor.dialog.getByLabel("URL");
  await url.fill("sqlite:absent/none.db");
  await editor.button("Test").click();
  await expectText(editor.status("Outcome"), "none.db");
  await url.fill("sqlite:new.db");
  await editor.button("Save").click();
  await expect.poll(() => editor.sandbox.tutti("connection", "list")).toContain("new.db");
});

test("the open job's tab stays in view among many", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `a_job_with_a_long_name_${index}`);
  const editor = await openDrawn({ steps: [people] }, ...names.map((name) => ({ name, steps: [] })));
  const isInView = () =>
    editor.page.locator('.job-tabs [aria-selected="true"]').evaluate((tab) => {
      const [own, all] = [tab, tab.parentElement!].map((element) => element.getBoundingClientRect());
      return own!.left >= all!.left - 1 && own!.right <= all!.right + 1;
    });
  for (const name of names) {
    await editor.command(name);
    await editor.page.getByRole("heading", { level: 1, name }).waitFor();
  }
  await expect.poll(isInView).toBe(true);
  await editor.page.setViewportSize({ width: 1100, height: 900 });
  await expect.poll(isInView).toBe(true);
});
