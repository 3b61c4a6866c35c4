import { expect, test } from "vitest";
import type { JsonValue, TreeField } from "../api/generated";
import { reads, strays, withField, withinArray } from "./jsonFields";

function field(path: string, name = "id"): TreeField {
  return { path, name, key: name, depth: 1, type: "BIGINT", is_array: false, example: null };
}

test("a row reads a field by its path, or with none by its name", () => {
  expect(reads({ name: "other", path: '$."id"' }, field("$.id"))).toBe(true);
  expect(reads({ name: "first name" }, field('$."first name"'))).toBe(true);
  expect(reads({ name: "id" }, field("$.user.id"))).toBe(false);
  expect(reads({ name: "ID" }, field("$.id"))).toBe(false);
  expect(reads({ name: "id", path: "$.key" }, field("$.id"))).toBe(false);
});

test("a new row gets a name that no column has", () => {
  expect(withField([{ name: "id_2" }], field("$.id"), ["ID"])[1]).toEqual({
    name: "id_3",
    path: "$.id",
    type: "BIGINT",
  });
});

test("only the rows that read an array's elements follow when it is expanded", () => {
  const rows: JsonValue[] = [{ name: "id" }, { name: "items" }, { name: "sku", path: "$.items[0].sku" }];
  expect(withinArray(rows, "$.items")).toEqual({ kept: [{ name: "sku", path: "$.sku" }], lost: ["id", "items"] });
  expect(strays(rows, [field("$.items")])).toEqual([{ name: "id" }]);
});
