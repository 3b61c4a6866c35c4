// The rows of an `output_columns` setting.
import type { Choice, JsonValue } from "../api/generated";
import { isObject, textOf } from "../document/schema";

export const nameOf = (row: JsonValue) => (isObject(row) ? textOf(row.name) : "");
export const expressionOf = (row: JsonValue) => (isObject(row) ? textOf(row.expr) : "");

/** `base`, with a number if it is among the names in lower case that are `taken`. */
export function freeName(base: string, taken: Set<string>): string {
  let name = base;
  for (let suffix = 2; taken.has(name.toLowerCase()); suffix++) name = `${base}_${suffix}`;
  return name;
}

/** A row for each input column. A name that is taken gets its input's before it. */
export function rowsFor(choices: Choice[], rows: JsonValue[]): { name: string; expr: string }[] {
  const taken = new Set(rows.map((row) => nameOf(row).toLowerCase()));
  return choices.map(({ label, group, value }) => {
    const name = freeName(taken.has(label.toLowerCase()) && group ? `${group}_${label}` : label, taken);
    taken.add(name.toLowerCase());
    return { name, expr: value };
  });
}
