import type { ExampleItem } from "../api/generated";
import { stepInfo } from "../api/registry";
import type { Schema } from "../document/schema";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/CopyButton";
import { Dialog } from "../kit/Dialog";
import "./stepHelp.css";

/** The editor cannot open the manual, so a pointer to a page is left out, and any other link becomes its text. */
const withoutLinks = (text: string) =>
  text.replace(/\s*See \[[^\]]+\]\([^)]+\)\./g, "").replace(/\[([^\]]+)\]\([^)]+\)/g, "$1");

const withoutMarks = (text: string) => withoutLinks(text).replaceAll("`", "");

/** Backticks mark code. */
function Prose({ text, className }: { text: string; className?: string }) {
  const mark = (part: string, index: number) => (index % 2 ? <code key={index}>{part}</code> : part);
  return <p className={className}>{withoutLinks(text).split("`").map(mark)}</p>;
}

function Rows({ item: { caption, columns, rows } }: { item: ExampleItem }) {
  return (
    <table className="listing" aria-label={withoutMarks(caption)}>
      <thead>
        <tr>
          {columns.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {row.map((cell, column) => (
              <td key={column} className={cell === "NULL" ? "mono faint" : "mono"}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Items({ title, items }: { title: string; items: ExampleItem[] }) {
  if (items.length === 0) return null;
  return (
    <>
      <h4 className="overline">{title}</h4>
      {items.map((item) => (
        <div key={item.caption} className="stack">
          <Prose className="step-help-caption" text={item.caption} />
          {item.text === null ? <Rows item={item} /> : <pre>{item.text}</pre>}
        </div>
      ))}
    </>
  );
}

/** The step's page of the manual, without the settings, which the form explains. */
export function StepHelp({ type, onClose }: { type: string; onClose: () => void }) {
  const info = stepInfo(type);
  if (!info) return null;
  const { steps, runs } = info.example;
  const paragraphs = ((info.schema as Schema).description ?? "").split("\n\n").slice(1);
  // Each item of a list gets a paragraph of its own.
  const rules = paragraphs.flatMap((text) => text.split(/\n(?=- )/)).filter((text) => withoutLinks(text) !== "");
  return (
    <Dialog wide className="step-help" title={info.label} description={withoutMarks(info.summary)} onClose={onClose}>
      <div className="dialog-body copyable" role="region" aria-label="Help" tabIndex={0}>
        {runs.map(({ about, given, gives }, index) => (
          <section key={about}>
            <h3>{index === 0 ? "Example" : "The next run"}</h3>
            <Prose text={about} />
            <Items title="Input" items={given} />
            {index === 0 && (
              <>
                <h4 className="overline">Steps</h4>
                <pre>{steps}</pre>
              </>
            )}
            <Items title="Result" items={gives} />
          </section>
        ))}
        {rules.length > 0 && (
          <section>
            <h3>How it works</h3>
            {rules.map((text) => (
              <Prose key={text} text={text} />
            ))}
          </section>
        )}
      </div>
      <div className="dialog-actions">
        <CopyButton text={steps} label="Copy the YAML" />
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
