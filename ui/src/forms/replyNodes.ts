import { JSON_TOKEN } from "../grid/json";

/** A value in a reply. Its text is as the reply has it, since parsing would round numbers. */
export type ReplyNode = { key: string; path: string } & (
  | { kind: "value"; text: string }
  | { kind: "array" | "object"; size: number; children: ReplyNode[] }
);

export type Container = Exclude<ReplyNode, { kind: "value" }>;

const KEPT = { array: 3, object: 200 };

/** As the back end spells a path. */
const member = (key: string) => (/^[\p{L}\p{N}_]+$/u.test(key) ? `.${key}` : `."${key}"`);

/** The first elements of each array and the first members of each object, or null if the text is not JSON. */
export function readReply(text: string): ReplyNode | null {
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  let [root, key]: [ReplyNode | null, string | null] = [null, null];
  const open: Container[] = [];
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    const parent = open.at(-1);
    if (token === "," || token === ":") continue;
    if (token === "]" || token === "}") {
      open.pop();
    } else if (parent?.kind === "object" && key === null) {
      key = JSON.parse(token) as string;
    } else {
      const part = key === null ? `[${parent?.size}]` : member(key);
      const place = parent ? { key: key ?? part, path: parent.path + part } : { key: "$", path: "$" };
      const kind = token.startsWith("[") ? "array" : token.startsWith("{") ? "object" : "value";
      const node: ReplyNode =
        kind === "value" ? { ...place, kind, text: token } : { ...place, kind, size: 0, children: [] };
      if (!parent) root = node;
      else if (parent.size++ < KEPT[parent.kind]) parent.children.push(node);
      // An empty one is a single token.
      if (node.kind !== "value" && token.length === 1) open.push(node);
      key = null;
    }
  }
  return root;
}

/** The paths of the arrays that lie in no other array. */
export function arraysIn(root: ReplyNode | null): Set<string> {
  const nodes = new Set(root ? [root] : []);
  for (const node of nodes) if (node.kind === "object") for (const child of node.children) nodes.add(child);
  return new Set([...nodes].flatMap(({ kind, path }) => (kind === "array" ? path : [])));
}
