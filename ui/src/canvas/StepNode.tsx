import { Handle, type NodeProps, Position } from "@xyflow/react";
import { MessageSquareText } from "lucide-react";
import { memo } from "react";
import type { Problem } from "../api/generated";
import { stepInfo } from "../api/registry";
import { useAnalysis, useProblems } from "../document/analysis";
import { aliasOf, connectedInputs, isOpen } from "../document/graph";
import { worded } from "../document/wording";
import { describeQuarantine, describeWrites } from "../execution/counts";
import { useIsOutdated } from "../execution/outdated";
import { describeParts, describeThroughput, fractionOf, withTotals } from "../execution/progress";
import { useStepState, useStepWarnings } from "../execution/store";
import { counted } from "../kit/format";
import { SeverityIcon, worstSeverity } from "../kit/ProblemList";
import { ProgressBar } from "../kit/ProgressBar";
import { Tip } from "../kit/Tip";
import { useAfterPaint } from "../kit/useAfterPaint";
import { StepIcon } from "../steps/StepIcon";
import { LAYERS } from "./Legend";
import { useColumnsOnPath, useIsOnPath } from "./lineage";
import { elementId, type StepNodeType } from "./nodes";
import { PathBadge } from "./PathBadge";
import { StepOutcome } from "./StepOutcome";
import { useCanvas } from "./store";

type Props = NodeProps<StepNodeType>;

// A new position alone is no reason to draw a step again.
const looksSame = (one: Props, other: Props) => one.data === other.data && one.selected === other.selected;

export const StepNode = memo(function StepNode({ id: node, data: { step }, selected }: Props) {
  const { id } = step;
  const info = stepInfo(step.type);
  const skipped = useAnalysis((state) => state.steps.get(id)?.is_skipped);
  const summary = useAfterPaint(useAnalysis((state) => state.steps.get(id)?.subtitle));
  const problems = useAfterPaint(useProblems(id));
  const run = useStepState(id);
  const warnings = useStepWarnings(id);
  const isOutdated = useIsOutdated(id);
  const found = useCanvas((state) => state.found.has(node));
  const inserts = useCanvas((state) => state.dropArrow !== null && state.move?.steps.has(id));
  const [onPath, traced] = [useIsOnPath(id), useColumnsOnPath(id)];
  const off = step.disabled ? "Disabled" : skipped ? "Skipped" : undefined;
  const [title, kind] = [step.label ?? id, info?.label ?? step.type];
  const [inputs, open] = [connectedInputs(step), [...step.from, ...step.after].filter(isOpen)];
  const spoken = [
    `Step ${title}`,
    kind,
    info && LAYERS[info.layer].label,
    off,
    inputs.length > 0 && `takes rows from ${inputs.join(" and ")}`,
    open.length > 0 && counted(open.length, "open input"),
    step.after.length > 0 && `runs after ${step.after.map(aliasOf).join(" and ")}`,
    step.note && "has a note",
    problems.length > 0 && counted(problems.length, "problem"),
    traced && `on the path with ${traced.join(" and ")}`,
    run && `last run ${run.status}${isOutdated ? " before an edit" : ""}`,
    ...(run ? [...describeWrites(run.counts), describeQuarantine(run.counts)] : []),
    warnings.length > 0 && counted(warnings.length, "warning"),
  ];
  return (
    <div
      id={elementId(node)}
      className="step"
      role="group"
      aria-label={spoken.filter(Boolean).join(", ")}
      data-step={id}
      data-tone={info?.layer ?? "unknown"}
      data-selected={selected}
      data-found={found}
      data-on-path={onPath}
      data-inserts={inserts}
      data-off={off?.toLowerCase()}
      // Steps that run as one statement fail together; only one of them is the cause.
      data-at-fault={run?.problem?.step === id}
    >
      <Handle type="target" position={Position.Left} />
      {open.length > 0 && <span className="step-open-input" title={`Not connected: ${open.map(aliasOf).join(", ")}`} />}
      <StepIcon info={info} />
      <div className="grow" title={[title, summary ?? kind, step.note].filter(Boolean).join("\n")}>
        <div className="step-title truncate">{title}</div>
        <div className="step-subtitle truncate">{off ? `${off} · ${kind}` : (summary ?? kind)}</div>
      </div>
      {step.note && !traced && <NoteBadge note={step.note} />}
      {traced && <PathBadge columns={traced} />}
      <ProblemBadge problems={problems} />
      <StepOutcome state={run} warnings={warnings} isOutdated={isOutdated} />
      <Throughput id={id} />
      <Handle type="source" position={Position.Right} />
    </div>
  );
}, looksSame);

function NoteBadge({ note }: { note: string }) {
  return (
    <Tip text={note} side="top">
      <span className="step-badge step-note" role="img" aria-label={`Note: ${note}`}>
        <MessageSquareText />
      </span>
    </Tip>
  );
}

function ProblemBadge({ problems }: { problems: Problem[] }) {
  const severity = worstSeverity(problems);
  if (!severity) return null;
  const messages = problems.map((problem) => worded(problem).cause).join("\n");
  return (
    <Tip text={messages} side="top">
      <span
        className="step-badge step-problems"
        data-tone={severity}
        role="img"
        aria-label={`${counted(problems.length, "problem")}: ${messages}`}
      >
        <SeverityIcon severity={severity} />
        {problems.length}
      </span>
    </Tip>
  );
}

/** Hangs below a step while it works. */
function Throughput({ id }: { id: string }) {
  const state = useStepState(id);
  if (state?.status !== "running") return null;
  const fraction = fractionOf(state);
  const facts = [...describeParts(state), ...describeThroughput(withTotals(state))];
  if (fraction === null && facts.length === 0) return null;
  return (
    <div className="step-throughput">
      {fraction !== null && <ProgressBar fraction={fraction} label={`Progress of ${id}`} />}
      {facts.map((fact, index) => (
        <span key={index} className="step-fact">
          {fact}
        </span>
      ))}
    </div>
  );
}
