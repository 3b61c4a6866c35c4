// The marks that a run leaves on the lower edge of a step.
import { TriangleAlert } from "lucide-react";
import { describeQuarantine, describeWrites } from "../execution/counts";
import { describeStep, type StepState, type Warning, withTotals } from "../execution/progress";
import { StatusIcon } from "../execution/StatusIcon";
import { counted, formatCompact } from "../kit/format";
import { Tip } from "../kit/Tip";

const COMPACT_FROM = 100_000;
const LETTERS_IN_LINE = 26;
/** What the mark of warnings takes of a line. */
const LETTERS_OF_MARK = 6;
const WARNINGS_IN_TIP = 5;

const short = (count: number) => (count < COMPACT_FROM ? count.toLocaleString("en") : formatCompact(count));

function inLines(facts: string[], letters: number): string {
  const lines: string[] = [];
  for (const fact of facts) {
    const joined = lines.length > 0 && `${lines.at(-1)} · ${fact}`;
    if (joined && joined.length <= letters) lines[lines.length - 1] = joined;
    else lines.push(fact);
  }
  return lines.join("\n");
}

type Props = { state: StepState | undefined; warnings: Warning[]; isOutdated: boolean };

export function StepOutcome({ state, warnings, isOutdated }: Props) {
  if (state?.status === "succeeded" && isOutdated) {
    return (
      <div className="step-outcome">
        <span
          className="step-badge step-run"
          data-tone="quiet"
          title="This step, or a step before it, has changed since the last run."
        >
          Edited since the run
        </span>
      </div>
    );
  }
  if (!state && warnings.length === 0) return null;
  const quarantine = state && describeQuarantine(state.counts, short);
  return (
    <div className="step-outcome">
      {warnings.length > 0 && <WarningBadge warnings={warnings} />}
      {quarantine && (
        <span className="step-badge step-quarantine" data-tone="warning" title={describeQuarantine(state.counts)}>
          {quarantine}
        </span>
      )}
      {state && <RunBadge state={state} letters={LETTERS_IN_LINE - (warnings.length > 0 ? LETTERS_OF_MARK : 0)} />}
    </div>
  );
}

function WarningBadge({ warnings }: { warnings: Warning[] }) {
  const first = warnings.slice(0, WARNINGS_IN_TIP).map(({ message }) => message);
  const messages = [...first, ...(warnings.length > first.length ? ["…"] : [])].join("\n");
  return (
    <Tip text={messages}>
      <span
        className="step-badge"
        data-tone="warning"
        role="img"
        aria-label={`${counted(warnings.length, "warning")}: ${messages}`}
      >
        <TriangleAlert />
        {warnings.length}
      </span>
    </Tip>
  );
}

function RunBadge({ state, letters }: { state: StepState; letters: number }) {
  const writes = state.status === "succeeded" && !state.isKept ? describeWrites(state.counts, short) : [];
  // Most steps succeed without a row count of their own: a tick says all there is.
  const quiet = state.status === "succeeded" && state.rows === null && writes.length === 0 && !state.isKept;
  const whole = describeStep(withTotals(state)).join(" · ");
  return (
    <span
      className="step-badge step-run"
      data-tone={state.isKept ? "quiet" : state.status}
      data-quiet={quiet}
      title={writes.length > 0 ? whole : (state.problem?.cause ?? state.file)}
    >
      <StatusIcon status={state.status} />
      {!quiet && <span className="step-counts">{writes.length > 0 ? inLines(writes, letters) : whole}</span>}
    </span>
  );
}
