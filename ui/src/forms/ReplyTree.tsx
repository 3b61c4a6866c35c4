import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import type { FirstReply } from "../api/generated";
import { counted } from "../kit/format";
import { arraysIn, type Container, readReply, type ReplyNode } from "./replyNodes";
import "./json.css";

const INDENT = 12;
const DEEPEST_INDENT = 8;
const LONGEST_VALUE = 300;
const MAX_UNSEEN = 50;

type Choice = {
  /** The paths of the arrays that may hold the rows. */
  offered: string[];
  chosen: string | null;
  onChoose: (path: string) => void;
};

type Props = Omit<Choice, "offered"> & { reply: FirstReply };

/** A web API's reply. A click on an array makes it the rows. */
export function ReplyTree({ reply: { text, arrays }, ...rest }: Props) {
  const root = useMemo(() => (text === null ? null : readReply(text)), [text]);
  const shown = useMemo(() => arraysIn(root), [root]);
  const choice = { ...rest, offered: arrays.map(([path]) => path) };
  const unseen = arrays.filter(([path]) => !shown.has(path)).slice(0, MAX_UNSEEN);
  return (
    <div className="column-grid reply-tree" role="group" aria-label="Reply">
      {!root && <p className="reply-row faint">The reply is {text === "" ? "empty" : "too long to show"}.</p>}
      {root && <Branch node={root} depth={0} {...choice} />}
      {unseen.map(([path, size]) => (
        <Branch key={path} node={{ key: path, path, kind: "array", size, children: [] }} depth={0} {...choice} />
      ))}
    </div>
  );
}

const indented = (depth: number) => ({ marginLeft: Math.min(depth, DEEPEST_INDENT) * INDENT });

function Branch({ node, depth, ...choice }: Choice & { node: ReplyNode; depth: number }) {
  const { path } = node;
  // At first, the way to each array shows, and the first of the rows.
  const [isOpen, setOpen] = useState(
    depth === 0 ||
      [path, path.replace(/\[0\]$/, "")].includes(choice.chosen ?? "") ||
      choice.offered.some((array) => array.startsWith(`${path}.`)),
  );
  if (node.kind === "value") {
    const text = node.text.length > LONGEST_VALUE ? `${node.text.slice(0, LONGEST_VALUE)}…` : node.text;
    return (
      <div className="reply-row" style={indented(depth)} data-path={path}>
        <span className="reply-toggle" />
        <span className="reply-key mono truncate" title={path}>
          {node.key}
        </span>
        <span className="reply-value mono truncate copyable" title={text}>
          {text}
        </span>
      </div>
    );
  }
  const left = node.size - node.children.length;
  return (
    <>
      <div className="reply-row" style={indented(depth)} data-path={path}>
        {node.children.length === 0 ? (
          <span className="reply-toggle" />
        ) : (
          <button
            type="button"
            className="reply-toggle"
            aria-label={`Contents of ${path}`}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <ChevronRight />
          </button>
        )}
        <Summary node={node} {...choice} />
      </div>
      {isOpen && node.children.map((child, index) => <Branch key={index} node={child} depth={depth + 1} {...choice} />)}
      {isOpen && left > 0 && left < node.size && (
        <p className="reply-row faint" style={indented(depth + 1)}>
          <span className="reply-toggle" />
          and {left.toLocaleString("en")} more
        </p>
      )}
    </>
  );
}

function Summary({ node: { key, path, kind, size }, offered, chosen, onChoose }: Choice & { node: Container }) {
  const isChosen = path === chosen;
  const content = (
    <>
      <span className="reply-key mono truncate" title={path}>
        {key}
      </span>
      <span className="faint grow truncate">{counted(size, kind === "array" ? "element" : "field")}</span>
      {isChosen && (
        <span className="tag" data-tone="succeeded">
          Rows
        </span>
      )}
    </>
  );
  if (!offered.includes(path)) return content;
  return (
    <button type="button" className="reply-array" aria-pressed={isChosen} onClick={() => onChoose(path)}>
      {content}
      {!isChosen && <span className="reply-offer">Use as rows</span>}
    </button>
  );
}
