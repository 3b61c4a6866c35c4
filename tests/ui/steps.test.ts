import { expect, test } from "vitest";
import type { StepInfo } from "../../ui/src/api/generated";
import { expectAccessible } from "./support/axe";
import { expectCount, expectText, openJob, people } from "./support/editor";

const more = { ...people, id: "more" };

test("every step's panel opens with its inputs connected", async () => {
  const editor = await openJob([people, more]);
  const { settings } = editor;
  const registry: StepInfo[] = JSON.parse(editor.sandbox.tutti("steps", "--format", "json"));
  for (const { type, label, inputs } of registry) {
    await editor.page.locator(`.palette-step[data-type="${type}"]`).dblclick();
    await expect.poll(() => settings.locator("header p").innerText()).toBe(label);
    for (const source of ["people", "more"].slice(0, inputs.max ?? 2)) {
      await editor.button("Connect").click();
      await editor.menuItem(source).click();
      await editor.button(`Remove the arrow from ${source}`).waitFor();
    }
    await settings.getByRole("button", { name: "More options" }).click();
    await editor.setting("timeout").waitFor();
    await expectCount(settings.locator(".invalid-value, .lucide-box"), 0);
    await editor.button("Delete step").click();
  }
});

test("a dimension is set up in the grid of roles, and runs", async () => {
  const editor = await openJob([
    people,
    { id: "dim", type: "SCD2", from: ["people"], table: "dim_people", change: ["CITY", "gone"] },
  ]);
  const grid = editor.setting("match");
  const radio = (name: string, role: string) => grid.getByRole("radiogroup", { name }).getByLabel(role);
  await editor.select("dim");
  await expectText(grid.locator(".problem"), "gone");
  expect(await radio("city", "Change").isChecked()).toBe(true);
  expect(await radio("score", "Ignore").isChecked()).toBe(true);

  await radio("id", "Match").check();
  await editor.button("Remove gone").click();
  await radio("name", "Change").check();
  await expect
    .poll(() => editor.storedSettings("dim"))
    .toEqual({ table: "dim_people", match: ["id"], ignore: ["score"] });

  await editor.button("Run").click();
  await editor.showTab("Runs");
  await expectText(editor.results.getByRole("list", { name: "Log" }), "Run succeeded");
  expect(editor.sandbox.query("select id from dim_people")).toHaveLength(3);
});

test("a union's column is taken from another column of one input", async () => {
  const editor = await openJob(
    [
      people,
      { ...people, id: "towns", path: "towns.csv" },
      { id: "all", type: "UNION", from: ["people", "towns"], columns: [{ name: "city" }] },
    ],
    (sandbox) => sandbox.write("towns.csv", "id,town\n1,Rome\n"),
  );
  await editor.select("all");
  await editor.settings.getByLabel("From towns", { exact: true }).click();
  const options = editor.page.getByRole("listbox").getByRole("option");
  await expect.poll(() => options.locator(".mono").allInnerTexts()).toEqual(["id", "town"]);
  await options.last().click();
  await expect
    .poll(() => editor.storedSettings("all"))
    .toEqual({ columns: [{ name: "city", from: { towns: "town" } }] });
});

test("inputs are swapped, and retries and tags are set", async () => {
  const editor = await openJob([people, more, { id: "rest", type: "MINUS", from: ["people", "more"] }]);
  const { settings } = editor;
  await settings.getByLabel("Tags").pressSequentially("nightly, hr");
  await editor.select("rest");
  await editor.button("Swap people and more").click();
  await settings.getByRole("button", { name: "More options" }).click();
  await settings.getByLabel("Retries").fill("2");
  await settings.getByLabel("Retry delay").fill("30s");
  await settings.getByLabel("Timeout").fill("soon");
  await editor.setting("timeout").locator(".problem").waitFor();
  await settings.getByLabel("Timeout").fill("10m");
  await expect
    .poll(() => editor.storedStep("rest"))
    .toMatchObject({ from: ["more", "people"], retries: 2, retry_delay: "30s", timeout: "10m" });
  expect((await editor.stored()).tags).toEqual(["nightly", "hr"]);
});

test("a pivot's output lists the columns that its preview found", async () => {
  const pivot = { id: "wide", type: "PIVOT", from: ["people"], keys: ["name"], pivot: "city", value: "score" };
  const editor = await openJob([people, pivot]);
  await editor.select("wide");
  await expectText(editor.settings, "There may be more when the job runs");
  const names = editor.settings.locator(".output-column .mono");
  await expect.poll(() => names.allInnerTexts()).toEqual(["name", "London", "Paris"]);
});

test("a step's help shows its example: the input, the YAML and the result", async () => {
  const editor = await openJob([people, { id: "kept", type: "FILTER", from: ["people"], condition: "true" }]);
  await editor.select("kept");
  await editor.button("Help and example").click();
  const help = editor.page.getByRole("dialog", { name: "Filter" });
  const statuses = (step: string) =>
    help.getByRole("table", { name: `The rows of the step ${step}` }).locator("td:nth-child(2)");
  await expectText(help.locator("pre"), "condition: status = 'paid'");
  expect(await statuses("orders").allInnerTexts()).toEqual(["paid", "cancelled", "paid"]);
  expect(await statuses("paid").allInnerTexts()).toEqual(["paid", "paid"]);
  await expectAccessible(editor.page);
  await help.getByRole("button", { name: "Close" }).click();
  await expectCount(help, 0);
});
