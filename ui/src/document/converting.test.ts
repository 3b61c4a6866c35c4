import { expect, test } from "vitest";
import { isSql } from "./converting";

test.each(["select 1", "\uFEFF-- why\r\n/* a\n* b */ WITH a AS (SELECT 1) FROM a", "(SELECT 1)", "from t"])(
  "%j is SQL",
  (text) => expect(isSql(text)).toBe(true),
);

test.each(["version: 1\nsteps: []", "from: [a]", "---\nsteps: []", "selected", "-- select", "/* select", ""])(
  "%j is not SQL",
  (text) => expect(isSql(text)).toBe(false),
);
