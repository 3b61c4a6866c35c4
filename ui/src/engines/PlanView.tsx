import { ChevronRight } from "lucide-react";
import { useState } from "react";
import type { BundleChange, BundlePlan } from "../api/generated";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { checkProblems, differing, isConflict } from "./pushPull";

const LOOKS: Record<string, { label: string; tone: string }> = {
  added: { label: "New", tone: "succeeded" },
  changed: { label: "Changed", tone: "warning" },
  conflict: { label: "Conflict", tone: "error" },
};

/** With more changes than this, only conflicts start unfolded. */
const FEW = 3;

/** What a push, a pull or a bundle changes in `target`. */
export function PlanView({ plan, target }: { plan: BundlePlan; target: string }) {
  const changes = differing(plan).toSorted((one, other) => Number(isConflict(other)) - Number(isConflict(one)));
  const same = plan.changes.length - changes.length;
  return (
    <>
      <ProblemList located problems={checkProblems(plan)} />
      {changes.length === 0 ? (
        <Notice>Nothing differs from {target}.</Notice>
      ) : (
        <ul className="plan" aria-label="Changes">
          {changes.map((change) => (
            <Change key={change.entry} change={change} startsOpen={changes.length <= FEW || isConflict(change)} />
          ))}
        </ul>
      )}
      {changes.length > 0 && same > 0 && <p className="faint">{same} unchanged</p>}
    </>
  );
}

function Change({ change, startsOpen }: { change: BundleChange; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const { label = change.change, tone = "quiet" } = LOOKS[change.change] ?? {};
  return (
    <li>
      <button type="button" className="section-toggle" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight />
        <span className="grow truncate">{change.entry}</span>
        {isConflict(change) && (
          <span className="section-note">
            Changed{change.author && ` by ${change.author}`} since your last push or pull
          </span>
        )}
        <span className="tag" data-tone={tone}>
          {label}
        </span>
      </button>
      {isOpen && <pre className="plan-diff">{change.diff.trimEnd().split("\n").map(diffLine)}</pre>}
    </li>
  );
}

function diffLine(line: string, index: number) {
  if (line.startsWith("@@")) return index > 0 && <span key={index}>…</span>;
  const Mark = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
  return <Mark key={index}>{line}</Mark>;
}
