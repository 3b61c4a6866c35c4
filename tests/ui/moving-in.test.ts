// SQL that becomes steps, a job's dialect, and the way out to dbt and back.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Job } from "../../ui/src/api/generated";
import { boxesOf, overlap } from "../../ui/src/document/layout";
import { diagram, expectSelected, openDrawn, press } from "./support/canvas";
import { type Editor, expectCount, expectText, openJob, people } from "./support/editor";
import type { Sandbox } from "./support/sandbox";
import { checkScreen } from "./support/themes";

const QUERY = `-- The best customers
WITH paid AS (SELECT * FROM orders WHERE amount > 1)
SELECT customer, sum(amount) AS total FROM paid GROUP BY customer`;
const RECURSIVE = "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n";

function addOrders(sandbox: Sandbox) {
  sandbox.query("CREATE TABLE orders AS SELECT i % 2 AS customer, i AS amount FROM range(5) AS t(i)");
}

async function paste(editor: Editor, text: string) {
  await editor.page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await diagram(editor).press("ControlOrMeta+v");
}

async function storedWith(editor: Editor, steps: number): Promise<Job> {
  await expect.poll(async () => (await editor.stored()).steps.length).toBe(steps);
  const job = await editor.stored();
  const boxes = boxesOf(job);
  expect(boxes.length).toBe(steps);
  expect(boxes.filter((box) => boxes.some((other) => other !== box && overlap(box, other)))).toEqual([]);
  return job;
}

test("pasted or dropped SQL becomes steps in one edit, which can be cancelled or refused", async () => {
  const editor = await openJob([people], addOrders);
  const { page, dialog } = editor;
  await paste(editor, QUERY);
  await expectSelected(editor, "orders", "paid", "demo");
  const job = await storedWith(editor, 4);
  expect([job.dialect, job.layout.people]).toEqual(["duckdb", [0, 0]]);
  await editor.step("demo").getByRole("img", { name: "Note: The best customers" }).waitFor();
  await checkScreen(page, "pasted-sql");
  await diagram(editor).press("ControlOrMeta+z");
  expect((await storedWith(editor, 1)).dialect).toBeUndefined();

  await page.route("**/paste_sql", () => undefined);
  await paste(editor, QUERY);
  const cancelled = page.waitForRequest("**/cancel_preview");
  await editor.button("Cancel").click();
  await cancelled;
  await page.unrouteAll({ behavior: "ignoreErrors" });

  await page.route("**/paste_sql", (route) => route.abort());
  await paste(editor, QUERY);
  await expectText(dialog, "The SQL was not added");
  await editor.button("Close").click();
  await page.unrouteAll();
  await expectCount(editor.steps(), 1);

  const { x, y } = await editor.middleOf(diagram(editor));
  const dataTransfer = await page.evaluateHandle((sql) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([sql], "count.sql"));
    return transfer;
  }, RECURSIVE);
  await diagram(editor).dispatchEvent("drop", { dataTransfer, clientX: x, clientY: y });
  await expectText(dialog, "The SQL became 1 step");
  await expectText(dialog.locator(".problem"), "stays SQL");
  await checkScreen(page, "sql-report");
  await storedWith(editor, 2);
});

test("a SQL Query is turned into steps where it was, or says why not", async () => {
  const sql = "SELECT city, sum(score) AS total FROM $people WHERE score > 8 GROUP BY city ORDER BY total LIMIT 5";
  const editor = await openDrawn({
    steps: [
      people,
      { id: "best", type: "SQL_QUERY", from: ["people"], sql },
      { id: "keep", type: "FILTER", from: ["best"], condition: "total > 0" },
      { id: "broken", type: "SQL_QUERY", from: ["people"], sql: "SELECT nope FROM $people" },
    ],
    layout: { people: [0, 0], best: [248, 0], keep: [496, 0], broken: [248, 100] },
  });
  await editor.select("broken");
  await editor.button("Turn into steps").click();
  await expectText(editor.dialog, "broken was not turned into steps");
  await expectText(editor.dialog.locator(".problem"), "nope");
  await editor.button("Close").click();

  await editor.step("best").click({ button: "right" });
  await editor.menuItem("Turn into steps").click();
  const { steps, layout } = await storedWith(editor, 6);
  expect(steps.slice(0, 5).map(({ type }) => type)).toEqual(["LOCAL_FILE", "FILTER", "SUMMARIZE", "SORT", "FILTER"]);
  expect(steps.slice(0, 5).map(({ id }) => layout[id])).toEqual([0, 1, 2, 3, 4].map((column) => [248 * column, 0]));
  await press(editor, "ControlOrMeta+z");
  expect((await storedWith(editor, 4)).layout.keep).toEqual([496, 0]);
});

test("a job's dialect changes what its expressions mean, and Make portable rewrites them", async () => {
  const column = { name: "grade", expr: "iff(score > 8, 'high', 'low') || zeroifnull(score)::varchar" };
  const editor = await openJob([people, { id: "add", type: "FUNCTION", from: ["people"], columns: [column] }]);
  const { dialog, settings } = editor;
  const dialect = settings.getByLabel("SQL dialect");
  const analysed = editor.page.waitForRequest(
    (request) => request.url().endsWith("/analyze") && request.postDataJSON().job.dialect === "snowflake",
  );
  await dialect.selectOption("Snowflake");
  await analysed;
  await editor.select("add");
  await expectText(editor.setting("columns"), "Snowflake SQL");

  await editor.command("Job settings");
  await editor.button("Make portable…").click();
  await expectText(dialog.locator("[data-changes=add] del"), "zeroifnull");
  await expectText(dialog.locator("[data-changes=add] ins"), "coalesce");
  await checkScreen(editor.page, "make-portable");
  await editor.button("Make portable").click();
  await expect.poll(() => dialect.inputValue()).toBe("");
  await expect.poll(async () => JSON.stringify(await editor.storedSettings("add"))).toContain("coalesce");
  await diagram(editor).press("ControlOrMeta+z");
  await expect.poll(async () => (await editor.stored()).dialect).toBe("snowflake");

  await editor.select("add");
  await editor.writeSql(editor.setting("columns").locator(".cm-content").first(), "nope + 1");
  await editor.command("Make portable");
  await expectText(dialog, "The job cannot be made portable");
  await expectText(dialog.locator(".problem"), "nope");
});

test("a script is imported with its rows compared, and the project is exported for dbt", async () => {
  const editor = await openJob([], addOrders);
  const { dialog, page, sandbox } = editor;
  await editor.pick(/^Project:/, "Import SQL…");
  const choosing = page.waitForEvent("filechooser");
  await editor.button("Open a file…").click();
  const script = `CREATE TABLE best AS ${QUERY};\nCREATE TABLE dice AS SELECT random() AS luck FROM orders`;
  await (await choosing).setFiles(sandbox.write("best.sql", script));
  await dialog.getByLabel("Compare the rows").check();
  await checkScreen(page, "import-sql");
  await editor.button("Import").click();
  await expectText(dialog, "best: the same 2 rows");
  await expectText(dialog, "dice: the rows differ");
  await checkScreen(page, "compared-rows");
  await editor.button("Close").click();
  await editor.step("paid").waitFor();

  await editor.command("Export as dbt");
  await dialog.getByLabel("Folder").fill(join(sandbox.home, "out"));
  await editor.button("Export").click();
  await page.getByText("The dbt project was written").waitFor();
  expect(existsSync(join(sandbox.home, "out/dbt_project.yml"))).toBe(true);
});

test("dbt's manifest is imported, and its batch opens", async () => {
  const editor = await openJob([], addOrders);
  const model = {
    resource_type: "model",
    unique_id: "model.shop.best",
    package_name: "shop",
    name: "best",
    alias: "best",
    schema: "main",
    relation_name: "main.best",
    language: "sql",
    config: { materialized: "table", enabled: true },
    depends_on: { nodes: [] },
    raw_code: QUERY,
    compiled_code: QUERY,
  };
  const metadata = {
    dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
    adapter_type: "duckdb",
    project_name: "shop",
  };
  const manifest = JSON.stringify({ metadata, nodes: { [model.unique_id]: model }, sources: {} });
  await editor.command("Import a dbt");
  const path = editor.dialog.getByLabel("Manifest");
  await path.fill(join(editor.sandbox.project, "nope.json"));
  await editor.button("Import").click();
  await expectText(editor.dialog.locator(".problem"), "nope.json");
  await checkScreen(editor.page, "import-dbt");
  await path.fill(editor.sandbox.write("dbt/target/manifest.json", manifest));
  await editor.button("Import").click();
  await editor.page.getByText("Imported 2 jobs").waitFor();
  await editor.step("best").waitFor();
});

test("a Branch offers the options of tables only when it asks for tables", async () => {
  const editor = await openJob([{ id: "ask", type: "BRANCH", condition: "1 > 2" }]);
  await editor.select("ask");
  await editor.settings.getByText("More options").click();
  await editor.setting("retries").waitFor();
  await expectCount(editor.setting("missing"), 0);
  await editor.settings.getByLabel("Kind").selectOption("Tables that exist");
  await editor.setting("exists").getByRole("textbox").fill("orders, main.paid");
  await editor.setting("missing").getByRole("textbox").fill("done");
  await expect.poll(() => editor.storedSettings("ask")).toEqual({ exists: ["orders", "main.paid"], missing: ["done"] });
});
