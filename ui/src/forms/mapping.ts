// The lines of the mapping grid: what the back end matched, joined with the setting's corrections.
import type { MappingRow } from "../api/generated";
import { type JsonObject, textOf } from "../document/schema";
import { resolve } from "./roles";

export const STATUSES = {
  by_name: { text: "By name", tone: "quiet", help: "Filled by the source column of the same name." },
  mapped: { text: "Mapped", tone: "note", help: "Filled by the source column that you chose." },
  new: { text: "New", tone: "succeeded", help: "The column will be created." },
  unfilled: { text: "Unfilled", tone: "warning", help: "Nothing fills this column." },
};

/** `override` is the key of the setting that decides the line, if one does. */
export type Line = MappingRow & { override?: string };

export function linesOf(rows: MappingRow[], overrides: JsonObject): Line[] {
  const targets = rows.map(({ target }) => target);
  const keys = new Map(Object.keys(overrides).map((key) => [resolve(key, targets), key]));
  const lines = rows.map((row) => ({ ...row, override: keys.get(row.target) }));
  // A correction that matches no column still gets a line, or it could never be removed.
  const placed = new Set(lines.map(({ override }) => override));
  const strays = Object.entries(overrides)
    .filter(([key]) => !placed.has(key))
    .map(([key, source]): Line => ({
      target: key,
      target_type: null,
      source: textOf(source),
      source_type: null,
      status: "mapped",
      override: key,
    }));
  return [...lines, ...strays];
}

/** A name for another target column that `source` fills. */
export function freeTarget(lines: Line[], source: string): string {
  const taken = new Set(lines.map(({ target }) => target.toLowerCase()));
  let suffix = 2;
  while (taken.has(`${source}_${suffix}`.toLowerCase())) suffix++;
  return `${source}_${suffix}`;
}
