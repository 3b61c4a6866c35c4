import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import type { JsonValue, StepInfo } from "../../ui/src/api/generated";
import { unusedWith } from "../../ui/src/forms/alternatives";
import { childPath, type JsonObject, optionsOf, type Schema } from "../../ui/src/document/schema";
import { variantOf } from "../../ui/src/forms/variants";
import { type Editor, expectCount, openJob, people } from "./support/editor";
import { binary } from "./support/sandbox";
import { addCrm } from "./support/servers";

const registry: StepInfo[] = JSON.parse(
  execFileSync(binary("tutti"), ["steps", "--format", "json"], { encoding: "utf8" }),
);

/** What is typed into each widget. Any other gets a column's name. */
const TEXTS: Record<string, string> = {
  connection: "crm",
  path: "people.csv",
  schema: "main",
  schema_table: "customers",
  table: "customers",
  type: "VARCHAR",
};

/** Ticks a name in the open picker, or types one that it does not offer. */
async function pick({ page }: Editor, name: string) {
  const picker = page.locator(".picker");
  await picker.getByRole("searchbox").fill(name);
  await expectCount(picker.getByText("Loading…"), 0);
  const typed = picker.getByRole("button", { name: `Use “${name}”` });
  await ((await typed.count()) > 0 ? typed.click() : picker.getByRole("searchbox").press("Enter"));
  await expectCount(picker, 0);
}

async function fillList(editor: Editor, schema: Schema, path: string): Promise<JsonValue> {
  const field = editor.setting(path).first();
  const add = field.getByRole("button", { name: /^Add (to|column|by name)/ }).last();
  const item = { "x-widget": schema["x-widget"], ...schema.items };
  if (!item.properties && !item["x-widget"])
    return field
      .locator("textarea")
      .fill("1, 2")
      .then(() => ["1", "2"]);
  if (schema["x-widget"] === "selected_columns") {
    await editor.button("Choose columns").click();
    await editor.button("Keep only the first").click();
    await fill(editor, item.properties!.type!, `${path}[0].type`);
    return [{ column: "id", type: "VARCHAR", name: await fill(editor, item.properties!.name!, `${path}[0].name`) }];
  }
  if (schema["x-widget"] === "schema_tables") await editor.button("Untick all").click();
  await add.click();
  // A table's layout comes after its mapping, which has renamed the column `name`.
  if (item["x-widget"] === "own_column" && schema["x-platforms"]) return pick(editor, "id").then(() => ["id"]);
  if (!item.properties && /(column|model|^table|control_test|metric)$/.test(item["x-widget"] ?? ""))
    return pick(editor, "name").then(() => ["name"]);
  if (Object.values(item.properties ?? {})[0]?.["x-widget"] === "schema_table") {
    await pick(editor, "customers");
    await field.getByRole("button", { name: /^customers/ }).click();
  }
  return [await fill(editor, item, `${path}[0]`)];
}

async function fillObject(editor: Editor, schema: Schema, path: string): Promise<JsonObject> {
  // The catalog comes last, since the one that is typed has no tables to tick.
  const place = ([key]: [string, Schema]) => Number(key === "catalog");
  const properties = Object.entries(schema.properties ?? {}).toSorted((one, other) => place(one) - place(other));
  const named = properties.flatMap(([, property]) => property["x-roles"] ?? []);
  // A grid of roles also takes the other lists of columns.
  const lists = properties.filter(([, each]) => each.type === "array" && each["x-widget"] === "column");
  const roles = named.length > 0 ? [...new Set([...named, ...lists.map(([key]) => key)])] : [];
  const filled: JsonObject = {};
  // The other alternatives, and a Switch's paths, are filled in by the tests of those steps.
  const modes = schema["x-modes"]?.slice(2, 3).map(({ key }) => key) ?? [];
  const shownBy = properties.filter(([, property]) => property["x-shown-by"]).map(([key]) => key);
  const hidden = [...modes, ...shownBy, ...roles.slice(1), ...unusedWith(schema, schema["x-one-of"]?.[0])];
  for (const [key, property] of properties.filter(([key, property]) => !hidden.includes(key) && !property["x-path"])) {
    if (Object.entries(property["x-when"] ?? {}).some(([other, values]) => !values.includes(filled[other]!))) continue;
    const variant = variantOf(property, filled);
    if (variant && Object.keys(variant.properties ?? {}).length === 0) continue;
    const at = childPath(path, key);
    if (property["x-advanced"] && (await editor.setting(at).count()) === 0) {
      const holder = path ? editor.setting(path) : editor.settings;
      await holder.getByRole("button", { name: "More options" }).last().click();
    }
    const isMode = schema["x-modes"]?.some((mode) => mode.key === key) && property.type === "boolean";
    if (isMode) await editor.setting(at).locator("select").selectOption(key);
    filled[key] = isMode || (await fill(editor, variant ?? property, at));
  }
  // The tables that are not listed stay loaded, but for those that were unticked.
  if (shownBy.length > 0) Object.assign(filled, { other_tables: true, exclude_tables: ["orders"] });
  return filled;
}

async function fillPairs(editor: Editor, schema: Schema, path: string): Promise<JsonValue> {
  const field = editor.setting(path);
  if (schema["x-widget"] !== "mapping") {
    await field.getByRole("button", { name: "Add" }).click();
    await field.getByLabel("Name 1").fill("id");
    await field.getByLabel(/^(Value|Input column) 1$/).fill("5");
    await field.getByLabel("Name 1").focus();
    return { id: "5" };
  }
  if (schema["x-key-widget"] === "input") {
    await field.getByLabel(/ more$/).fill("city");
    await field.getByLabel(/ more$/).blur();
    return { more: "city" };
  }
  await field
    .getByRole("button", { name: /^Source of|^Add a renamed column/ })
    .first()
    .click();
  await pick(editor, "name");
  return expect.toSatisfy((mapping: JsonObject) => Object.values(mapping).includes("name"));
}

/** Sets a setting through its widget, and gives what should then be stored. */
async function fill(editor: Editor, schema: Schema, path: string): Promise<JsonValue> {
  const field = editor.setting(path);
  const widget = schema["x-widget"] ?? "";
  if (schema["x-roles"]) {
    await field.getByRole("radiogroup", { name: "id", exact: true }).getByRole("radio").first().check();
    return ["id"];
  }
  if (path === "columns[0].aggregate") {
    await editor.button("Actions for column 1").click();
    await editor.page.getByRole("menuitem", { name: "Mark as an aggregate" }).click();
    return true;
  }
  if (schema.type === "array") return fillList(editor, schema, path);
  if (schema.type === "object") return (schema.properties ? fillObject : fillPairs)(editor, schema, path);
  if (schema.type === "boolean") {
    const control = field.locator(".switch, select");
    await ((await control.getAttribute("role")) === "switch" ? control.click() : control.selectOption("true"));
    return schema.default !== true;
  }
  const option = widget === "input" ? "more" : optionsOf(schema)?.at(-1)?.const;
  if (option)
    return field
      .locator("select")
      .selectOption(option)
      .then(() => option);

  const isNumber = schema.type === "integer" || schema.type === "number";
  // The settings that follow a target's connection show only for a warehouse.
  const known = path === "target_connection" ? "warehouse" : TEXTS[widget];
  const text = isNumber ? "2" : (known ?? (widget || !path.endsWith("].name") ? "name" : "fresh"));
  const box = field.locator("input, .multiline, .cm-content");
  await box.fill(text);
  await box.blur();
  return isNumber ? 2 : text;
}

test.each(registry)("every setting of $type is filled in through its form, and saved", async (info) => {
  const { type, inputs } = info;
  const from = ["people", "more"].slice(0, inputs.max ?? 2);
  const steps = [people, { ...people, id: "more" }, { id: "it", type, from }];
  const editor = await openJob(steps, (sandbox) => {
    addCrm(sandbox);
    if (!JSON.stringify(info.schema).includes("x-platforms")) return undefined;
    // Some of its settings show only for a warehouse. Nothing listens there.
    sandbox.tutti("connection", "add", "warehouse", "redshift://tester@127.0.0.1:1/dev");
    return { connection: "warehouse" };
  });
  await editor.showTab("Problems");
  await editor.select("it");
  const filled = await fillObject(editor, info.schema as Schema, "");
  await editor.page.keyboard.press("ControlOrMeta+s");
  await expect.poll(() => editor.storedSettings("it")).toEqual(filled);

  // A box for JSON or YAML would have several lines, or hold a list or an object as text.
  await expectCount(editor.settings.locator("textarea:not(.words, .multiline), .invalid-value"), 0);
  const texts = await editor.settings
    .locator("input, .words, .cm-content")
    .evaluateAll((boxes) => boxes.map((box) => (box instanceof HTMLInputElement ? box.value : box.textContent)));
  expect(texts.filter((text) => /^\s*[[{]|^- |^\w+: /.test(text ?? ""))).toEqual([]);
});

test("a Schema loader lists the tables again when its catalog changes", async () => {
  const editor = await openJob([{ id: "it", type: "SCHEMA_LOADER", connection: "crm", catalog: "other" }], addCrm);
  await editor.select("it");
  await editor.settings.getByText("No table is known.").waitFor();
  await editor.setting("catalog").locator("input").fill("");
  await editor.setting("catalog").locator("input").blur();
  await expectCount(editor.settings.getByLabel("Load customers"), 1);
});
