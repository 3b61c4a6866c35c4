import { expect, test } from "vitest";
import { type Editor, expectCount, expectText, openJob, people } from "./support/editor";
import { checkScreen } from "./support/themes";

const shape = { id: "shape", type: "FUNCTION", from: ["people"] };

const values =
  ({ dialog }: Editor) =>
  () =>
    dialog.getByRole("list", { name: "Values" }).getByRole("listitem").allTextContents();

test("a column is built from the catalog, with its type and samples, and typing starts no preview", async () => {
  const editor = await openJob([people, shape]);
  const { page, dialog } = editor;
  let previews = 0;
  page.on("request", (request) => (previews += Number(request.url().endsWith("/api/v1/preview"))));
  await editor.showTab("SQL");
  await editor.select("shape");
  await editor.button("Builder").click();
  await dialog.getByLabel("Name", { exact: true }).fill("loud");

  await dialog.getByRole("tab", { name: "Functions" }).click();
  await dialog.getByLabel("Search functions").fill("upper");
  await expectText(dialog.getByRole("note"), "upper(");
  await checkScreen(page, "builder");
  await dialog.getByLabel("Search functions").press("Enter");
  await dialog.getByRole("tab", { name: "Columns" }).click();
  await dialog.getByRole("option", { name: "city VARCHAR" }).click();
  await expectText(editor.status("Inferred type"), "VARCHAR\nF(x)");
  expect(previews).toBe(0);

  await editor.button("Fetch sample rows").click();
  await expect.poll(values(editor)).toEqual(["LONDON", "PARIS", "LONDON"]);
  await expect.poll(() => editor.storedSettings("shape")).toEqual({ columns: [{ name: "loud", expr: "upper(city)" }] });
  await editor.writeSql(dialog.getByRole("textbox", { name: "Expression" }), "score * 2");
  await expect.poll(values(editor)).toEqual(["20", "50", "14"]);
  await checkScreen(page, "builder-samples");
  expect(previews).toBe(1);
});

test("a condition opens by keyboard, completes, underlines its error, and uses the last preview", async () => {
  const editor = await openJob([people, { id: "keep", type: "FILTER", from: ["people"] }]);
  const { page, dialog } = editor;
  await editor.select("people");
  await editor.results.getByRole("gridcell", { name: "Ada" }).waitFor();
  await editor.select("keep");
  await editor.setting("condition").getByRole("textbox").press("ControlOrMeta+e");
  await dialog.locator(".cm-focused").waitFor();

  await page.keyboard.type("sco");
  await dialog
    .locator(".cm-tooltip")
    .getByRole("option", { name: /^score/ })
    .waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(() => dialog.locator(".sql-underline").allInnerTexts()).toEqual(["sco"]);
  await page.keyboard.type("r");
  await dialog
    .locator(".cm-tooltip")
    .getByRole("option", { name: /^score/ })
    .waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.insertText(" > 8");
  await expect.poll(values(editor)).toEqual(["true", "true", "false"]);
  await expectText(editor.status("Inferred type"), "BOOLEAN");

  await page.keyboard.press("Escape");
  await editor.setting("condition").locator(".cm-focused").waitFor();
  await expect.poll(() => editor.storedSettings("keep")).toEqual({ condition: "score > 8" });
});

test("output columns have marks, and WHERE and HAVING are edited beside them", async () => {
  const columns = [
    { name: "town", expr: "upper(city)" },
    { name: "total", expr: "sum(score)" },
  ];
  const editor = await openJob([people, { ...shape, type: "SUMMARIZE", columns }]);
  const { dialog } = editor;
  await editor.select("shape");
  await editor.setting("columns[0]").getByRole("img", { name: "Forms the groups" }).waitFor();
  await editor.setting("columns[1]").getByRole("img", { name: "Aggregate" }).waitFor();
  await checkScreen(editor.page, "builder-list");

  await editor.setting("where").getByRole("button", { name: "Open in the expression builder" }).click();
  await editor.writeSql(dialog.getByRole("textbox", { name: "Where" }), "id > 1");
  await dialog.getByRole("option", { name: "Having" }).click();
  await editor.writeSql(dialog.getByRole("textbox", { name: "Having" }), "sum(score) > 8");
  await editor.button("Add column").click();
  await dialog.getByRole("option", { name: "unnamed" }).waitFor();
  await dialog.getByRole("textbox", { name: "Expression" }).press("ControlOrMeta+z");
  await editor.button("Done").click();
  await expect.poll(editor.rows).toEqual([["PARIS", "25"]]);
});

test("a click in an empty expression offers the columns, and a sort order is no error in the builder", async () => {
  const editor = await openJob([people, { id: "once", type: "DEDUPE", from: ["people"] }]);
  await editor.select("once");
  await editor.setting("order_by").getByRole("textbox").click();
  await editor.page.getByRole("option", { name: /^score/ }).click();
  await editor.page.keyboard.insertText(" DESC ");
  await editor.button("Open in the expression builder").click();
  await editor.button("Fetch sample rows").click();
  await expectText(editor.dialog, "cannot be computed outside its step");
  await expectCount(editor.dialog.locator(".problem"), 0);
});

test("a step with 1,000 columns draws few of them, and finds any", async () => {
  const names = Array.from({ length: 1000 }, (_, index) => `c${index}`);
  const editor = await openJob(
    [
      { ...people, path: "wide.csv" },
      { ...shape, columns: names.map((name) => ({ name, expr: name })) },
    ],
    (sandbox) => sandbox.write("wide.csv", `${names.join()}\n${[...names.keys()].join()}\n`),
  );
  const { settings, dialog } = editor;
  await editor.select("shape");
  await settings.getByLabel("Search the output").fill("c987");
  await expectCount(settings.getByRole("list", { name: "Output columns" }).getByRole("listitem"), 1);
  expect(await settings.locator(".column-row").count()).toBeLessThan(40);
  await editor.button("Add column").click();
  await settings.locator('[aria-label="Name 1001"]:focus').fill("extra");

  await settings.getByLabel("Search columns").fill("extra");
  await expectCount(settings.locator(".column-row"), 1);
  await settings.getByLabel("Expression 1001").click();
  await editor.setting("columns[1000]").getByRole("button", { name: "Open in the expression builder" }).click();
  await dialog.getByRole("option", { name: "c0 BIGINT" }).waitFor();
  expect(await dialog.getByRole("option").count()).toBeLessThan(100);
  await dialog.getByRole("listbox", { name: "Insert a column" }).press("End");
  await editor.page.keyboard.press("Enter");
  await editor.button("Fetch sample rows").click();
  await expect.poll(values(editor)).toEqual(["999"]);
});
