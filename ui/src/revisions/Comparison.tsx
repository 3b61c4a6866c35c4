import { useMemo, useRef } from "react";
import type { Version } from "../shell/dialogs";
import { ChangeGraph } from "./ChangeGraph";
import { ChangeTag } from "./ChangeTag";
import { type Change, compare, type Line, type SettingChange } from "./difference";

/** Beyond this, a setting shows only the lines that differ. */
const MAX_LINES = 8;

export function Comparison({ before, after }: { before: Version; after: Version }) {
  const difference = useMemo(() => compare(before.job, after.job), [before.job, after.job]);
  const table = useRef<HTMLTableElement>(null);
  const changed = difference.steps.filter(({ change }) => change !== "same");
  const scrollTo = (id: string) =>
    table.current?.querySelector(`[data-changes="${CSS.escape(id)}"]`)?.scrollIntoView({ block: "start" });

  return (
    <div className="comparison">
      <ChangeGraph before={before.job} after={after.job} steps={difference.steps} onPick={scrollTo} />
      <div className="differences copyable" role="group" aria-label="Changes" tabIndex={0}>
        <table ref={table}>
          <thead>
            <tr>
              <th scope="col">Setting</th>
              <th scope="col">{before.title}</th>
              <th scope="col">{after.title}</th>
            </tr>
          </thead>
          {difference.job.length > 0 && <Settings name="The job" change="changed" settings={difference.job} />}
          {changed.map(({ step, change, settings }) => (
            <Settings key={step.id} name={step.id} change={change} settings={settings} />
          ))}
        </table>
        {changed.length + difference.job.length === 0 && (
          <p className="faint">
            {difference.moved ? "Only the positions of the steps differ." : "The two are the same."}
          </p>
        )}
      </div>
    </div>
  );
}

function Settings({ name, change, settings }: { name: string; change: Change; settings: SettingChange[] }) {
  return (
    <tbody data-changes={name}>
      <tr>
        <th scope="rowgroup" colSpan={3}>
          {name} <ChangeTag change={change} />
        </th>
      </tr>
      {settings.map(({ title, before, after }, index) => (
        <tr key={index}>
          <th scope="row">{title}</th>
          <Lines lines={before} as="del" />
          <Lines lines={after} as="ins" />
        </tr>
      ))}
    </tbody>
  );
}

function Lines({ lines, as: Mark }: { lines: Line[]; as: "del" | "ins" }) {
  const shown = lines.length > MAX_LINES ? lines.filter(({ differs }) => differs) : lines;
  return (
    <td className="mono">
      {shown.map(({ text, differs }, index) => (differs ? <Mark key={index}>{text}</Mark> : <p key={index}>{text}</p>))}
      {shown.length < lines.length && <p className="faint">{lines.length - shown.length} unchanged</p>}
    </td>
  );
}
