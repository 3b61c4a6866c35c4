import { expect, test } from "vitest";
import { arraysIn, readReply, type ReplyNode } from "./replyNodes";

const lines = (node: ReplyNode): string[] =>
  node.kind === "value"
    ? [`${node.path} ${node.text}`]
    : [`${node.path} ${node.size}`, ...node.children.flatMap(lines)];

test("a reply keeps its order and its numbers, and only an array's first elements", () => {
  const root = readReply('{"b": 9007199254740993, "2": [1.50, {"x": ["]"]}, [ ], 4], "a b": {"": {}, "é": []}}');
  expect(lines(root!)).toEqual([
    "$ 3",
    "$.b 9007199254740993",
    "$.2 4",
    "$.2[0] 1.50",
    "$.2[1] 1",
    "$.2[1].x 1",
    '$.2[1].x[0] "]"',
    "$.2[2] 0",
    '$."a b" 2',
    '$."a b"."" 0',
    '$."a b".é 0',
  ]);
  expect([...arraysIn(root)]).toEqual(["$.2", '$."a b".é']);
});

test("what is not JSON has no tree", () => {
  expect(["", "<html>", '{"a": ***}'].map(readReply)).toEqual([null, null, null]);
});
