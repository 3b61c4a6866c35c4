// Flatten's tree, components, a Branch's paths, catalogs, and the settings of dimensions and loads.
import { expect, test } from "vitest";
import type { BrowseNode, NodeKind } from "../../ui/src/api/generated";
import { expectFlow, expectSelected, keep, openDrawn, pick, press } from "./support/canvas";
import { expectCount, expectText, openJob, people } from "./support/editor";
import { addCrm } from "./support/servers";
import { checkScreen } from "./support/themes";

const ORDERS = [
  { id: 1, order: { id: 71, buyer: { name: "Ada" }, items: [{ sku: "a", price: { amount: 1.5 } }, { sku: "b" }] } },
  { id: 2, order: { id: 72, buyer: { name: "Grace" }, items: [{ sku: "c", price: { amount: 20.25 } }] } },
];

function openOrders(settings: object) {
  const cell = (order: object) => `"${JSON.stringify(order).replaceAll('"', '""')}"`;
  const lines = ORDERS.map(({ id, order }) => `${id},${cell(order)},plain\n`);
  return openJob(
    [
      { id: "orders", type: "LOCAL_FILE", path: "orders.csv" },
      { id: "lines", type: "FLATTEN", from: ["orders"], ...settings },
    ],
    (sandbox) => sandbox.write("orders.csv", `id,doc,remark\n${lines.join("")}`),
  );
}

test("fields are ticked in the tree of a Flatten step, and an array is expanded", async () => {
  const editor = await openOrders({ column: "doc", columns: [{ name: "buyer" }] });
  const field = (path: string) => editor.settings.getByLabel(`Take ${path}`, { exact: true });
  const expectSettings = (settings: object) =>
    expect.poll(() => editor.storedSettings("lines")).toEqual({ column: "doc", ...settings });
  let asked = 0;
  editor.page.on("request", (request) => void (asked += Number(request.url().endsWith("/json_tree"))));
  await editor.select("lines");
  expect(await field("$.buyer").isChecked()).toBe(true);
  await expectText(editor.settings.locator('[data-path="$.buyer.name"]'), '"Ada"');

  await field("$.buyer").uncheck();
  await field("$.id").check();
  await field("$.buyer.name").check();
  const columns = [
    { name: "id_2", path: "$.id", type: "BIGINT" },
    { name: "buyer_name", path: "$.buyer.name", type: "VARCHAR" },
  ];
  await expectSettings({ columns });
  await expect.poll(editor.rows).toContainEqual(["2", "plain", "72", "Grace"]);
  expect(asked).toBe(1);
  await checkScreen(editor.page, "flatten");

  await editor.button("Expand $.items").click();
  await editor.page.getByText("2 columns removed: id_2, buyer_name").waitFor();
  await field("$.sku").check();
  await field("$.price.amount").check();
  await expect.poll(editor.rows).toEqual([
    ["1", "plain", "a", "1.50"],
    ["1", "plain", "b", "NULL"],
    ["2", "plain", "c", "20.25"],
  ]);
  expect(asked).toBe(2);

  for (let edits = 0; edits < 3; edits++) await editor.button("Undo").click();
  await expectSettings({ columns });
  await field("$.buyer").waitFor();
  await editor.settings.getByRole("combobox", { name: "Array to expand" }).click();
  await editor.page.getByRole("option", { name: "$.items" }).click();
  await expectText(editor.settings, "The first rows have nothing for id_2, buyer_name.");
});

test("a Flatten step says why it has no tree", async () => {
  const editor = await openOrders({});
  const found = editor.settings.getByRole("group", { name: "Fields found" });
  const column = editor.settings.getByRole("combobox", { name: "Column", exact: true });
  await editor.select("lines");
  await expectText(found, "Choose a column");
  await column.fill("remark");
  await expectText(found, "no JSON in remark");

  editor.sandbox.remove("orders.csv");
  await column.blur();
  await editor.button("Look again").click();
  await expectText(found.locator(".problem"), "orders.csv");
  await editor.button("Remove the arrow from orders").click();
  await expectText(found, "Connect an input");
});

test("a selection becomes a component, which is added again, mapped, changed and renamed", async () => {
  const out = { id: "out", type: "EXPORT", from: ["keep"], path: "out.csv" };
  const teams = { ...people, id: "teams", path: "teams.csv" };
  const editor = await openJob([people, keep, out, teams], (sandbox) =>
    sandbox.write("teams.csv", "id,points\n7,3\n8,30\n"),
  );
  const palette = editor.page.getByRole("region", { name: "Steps" });
  const name = async (text: string) => {
    await editor.dialog.getByRole("textbox").fill(text);
    await press(editor, "Enter");
  };
  const ids = async () => (await editor.rows()).map(([id]) => id);
  await editor.step("keep").click({ button: "right" });
  await editor.menuItem("Make a component").click();
  await name("demo");
  await expectText(editor.dialog.locator(".problem"), "this job's own name");
  await name("high");
  await expect.poll(async () => (await editor.stored()).steps[1]).toMatchObject({ settings: { job: "high" } });
  const made = (await editor.stored()).steps[1]!.id;
  await expectSelected(editor, made);
  await expectFlow(editor, ["people", `${made} < people`, `out < ${made}`, "teams"]);
  await expect.poll(ids).toEqual(["1", "2"]);
  await editor.button("Undo").click();
  await expect.poll(() => editor.storedStep("keep")).toMatchObject({ type: "FILTER" });

  const entry = palette.getByRole("group", { name: "Components" }).getByRole("button", { name: "high" });
  await entry.waitFor();
  await editor.select("teams");
  await press(editor, "a");
  await pick(editor, "Add a step after teams", "high");
  await expect.poll(() => editor.storedStep("high")).toMatchObject({ type: "COMPONENT", from: ["teams"] });
  const mapping = editor.setting("mapping");
  await mapping.getByRole("button", { name: "Add" }).click();
  await mapping.getByLabel("Name 1").fill("score");
  await mapping.getByLabel("Input column 1").click();
  await editor.page.getByRole("option", { name: /^points/ }).click();
  await expect.poll(() => editor.storedSettings("high")).toEqual({ job: "high", mapping: { score: "points" } });
  await expect.poll(ids).toEqual(["8"]);

  await editor.button("Open high").click();
  await expectCount(editor.steps(), 2);
  await expectCount(entry, 0);
  await editor.select("keep");
  await editor.writeSql(editor.setting("condition").getByRole("textbox"), "score = 3");
  await editor.showTab("demo");
  await editor.select("high");
  await expect.poll(ids).toEqual(["7"]);

  await editor.page.getByRole("button", { name: "high", exact: true }).first().hover();
  await editor.pick("Actions for high", "Rename…");
  await name("third");
  await expect.poll(() => editor.setting("job").getByRole("combobox").inputValue()).toBe("third");
  await palette.getByRole("button", { name: "third" }).waitFor();
  await expectCount(editor.settings.locator(".problem"), 0);
});

test("a Branch has the paths True and False, and neither is a failure", async () => {
  const make = (id: string) => ({ id, type: "SQL_SCRIPT", sql: `create table made_${id} (id integer)` });
  const editor = await openDrawn({
    steps: [{ id: "ask", type: "BRANCH", condition: "1 > 2" }, make("one"), make("other")],
    layout: { ask: [0, 60], one: [360, 0], other: [360, 120] },
  });
  const arrow = (path: string) => editor.canvas.locator(`.arrow[data-arrow-type="${path}"]`);
  const expectLists = (lists: object) =>
    expect.poll(() => editor.storedSettings("ask")).toEqual({ condition: "1 > 2", ...lists });
  await editor.drawArrow("ask", "one");
  await editor.drawArrow("ask", "other");
  await expectLists({ then: ["one", "other"] });
  const { x, y } = await editor.middleOf(arrow("true").last().locator("text"));
  await editor.page.mouse.click(x, y);
  const tools = editor.page.getByRole("toolbar", { name: "Arrow" }).locator("[aria-pressed]");
  await expect.poll(() => tools.allInnerTexts()).toEqual(["True", "False", "Always"]);
  await press(editor, "s");
  await expectLists({ then: ["one"], otherwise: ["other"] });
  await expectText(editor.settings, "Followed if the step's answer is false.");

  await editor.select("ask");
  expect(await editor.settings.getByLabel("Path of other").inputValue()).toBe("false");
  const colour = (path: string) => arrow(path).evaluate((element) => getComputedStyle(element).color);
  expect(await colour("false")).toBe(await colour("true"));
  await editor.button("Run").click();
  await editor.showTab("Runs");
  await expectText(editor.results.getByRole("list", { name: "Log" }), "Run succeeded");
  await expectText(editor.step("one"), "Skipped");
  expect(await editor.results.innerText()).not.toMatch(/fail/i);
  const made = "select table_name from information_schema.tables where table_name like 'made%'";
  expect(editor.sandbox.query(made)).toEqual([{ table_name: "made_other" }]);
});

test("a schema is dragged out of another catalog, and has no metadata to refresh", async () => {
  const editor = await openJob([], addCrm);
  // Only systems that are slow to start have catalogs, so their listings are stood in for.
  const node = (kind: NodeKind, name: string, path: string) => ({ kind, name, path, type: null, key: false });
  const listings: Record<string, BrowseNode[]> = {
    "": [node("schema", "main", "main"), node("catalog", "far.off", '"far.off".')],
    '"far.off".': [node("schema", "sales", '"far.off".sales.'), node("schema", "hr", '"far.off".hr.')],
  };
  await editor.page.route("**/api/v1/browse", (route) => {
    const { path } = route.request().postDataJSON() as { path: string | null };
    return route.fulfill({ json: { nodes: listings[path ?? ""] ?? [], offline: null } });
  });
  await editor.expand("crm", "far.off");
  await editor.treeItem("far.off").getByRole("img", { name: "catalog" }).waitFor();
  for (const [name, items] of Object.entries({ "far.off": ["Reload"], sales: ["Add to job", "Reload"] })) {
    await editor.treeItem(name).click({ button: "right" });
    const offered = () => editor.page.getByRole("menuitem").allInnerTexts();
    await expect.poll(offered).toEqual(items.map((item) => expect.stringContaining(item)));
    await press(editor, "Escape");
    await expectCount(editor.page.getByRole("menu"), 0);
  }
  await editor.drag(editor.treeItem("sales"), await editor.middleOf(editor.canvas));
  await expect
    .poll(async () => (await editor.stored()).steps)
    .toMatchObject([{ type: "SCHEMA_LOADER", settings: { connection: "crm", catalog: "far.off", schema: "sales" } }]);
});

test("a dimension's overwritten columns are a fourth role, and a table's condition is its mode", async () => {
  const editor = await openJob([
    people,
    { id: "dim", type: "SCD2", from: ["people"], table: "dim", match: ["id"], overwrite: ["name"] },
    { id: "day", type: "TABLE", from: ["people"], table: "day", replace_where: "score > 0" },
  ]);
  const radio = (name: string, role: string) => editor.settings.getByRole("radiogroup", { name }).getByLabel(role);
  await editor.select("dim");
  expect(await radio("name", "Overwrite").isChecked()).toBe(true);
  await radio("city", "Overwrite").check();
  await radio("name", "Change").check();
  await expect.poll(() => editor.storedSettings("dim")).toEqual({ table: "dim", match: ["id"], overwrite: ["city"] });

  await editor.select("day");
  const mode = editor.settings.getByLabel("Write", { exact: true });
  expect(await mode.inputValue()).toBe("replace_where");
  await mode.selectOption("truncate");
  await expect.poll(() => editor.storedSettings("day")).toEqual({ table: "day", truncate: true });
});
