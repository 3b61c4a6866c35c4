// The rows of a `json_fields` setting, and the fields of a tree that they stand for.
import type { JsonValue, TreeField } from "../api/generated";
import { isObject, textOf } from "../document/schema";
import { freeName, nameOf } from "./outputs";

/** A key may be quoted where it need not be. */
const plain = (path: string) => path.trim().replace(/\."([\p{L}\p{N}_]+)"/gu, ".$1");

/** A row with no path reads the key that has its name. */
const pathOf = (row: JsonValue) => plain((isObject(row) && textOf(row.path)) || `$."${nameOf(row)}"`);

export const reads = (row: JsonValue, field: TreeField) => pathOf(row) === plain(field.path);

/** `others` are the names of the step's other columns. */
export function withField(rows: JsonValue[], { name, path, type }: TreeField, others: string[]): JsonValue[] {
  const taken = new Set([...rows.map(nameOf), ...others].map((each) => each.toLowerCase()));
  return [...rows, { name: freeName(name, taken), path, type }];
}

/** The rows that read something which the tree lacks. A tree does not go into arrays, so a path counts up to one. */
export function strays(rows: JsonValue[], fields: TreeField[]): JsonValue[] {
  const known = new Set(fields.map(({ path }) => plain(path)));
  return rows.filter((row) => nameOf(row) !== "" && !known.has(pathOf(row).replace(/\[\d+\].*$/, "")));
}

/** Once `array` is expanded, paths start at its elements. Only a row that read one of those can follow. */
export function withinArray(rows: JsonValue[], array: string): { kept: JsonValue[]; lost: string[] } {
  const start = `${plain(array)}[`;
  const follows = (row: JsonValue) => pathOf(row).startsWith(start);
  const moved = (row: JsonValue) => pathOf(row).slice(start.length).replace(/^\d+\]/, "$$");
  return {
    kept: rows.filter(follows).map((row) => ({ ...(isObject(row) && row), path: moved(row) })),
    lost: rows.filter((row) => !follows(row)).flatMap((row) => nameOf(row) || []),
  };
}
