import type { Problem, RunEvent, Status } from "../api/generated";
import { counted } from "../kit/format";

export type StepState = { status: Status; rows: number | null; fraction: number | null; problem: Problem | null };

/** What a run's events add up to so far. */
export type Progress = { steps: Map<string, StepState>; log: RunEvent[] };

export const NO_PROGRESS: Progress = { steps: new Map(), log: [] };

export const STATUS_LABELS: Record<Status, string> = {
  running: "Running",
  succeeded: "Succeeded",
  failed: "Failed",
  skipped: "Skipped",
  cancelled: "Cancelled",
  interrupted: "Interrupted",
};

const STARTED: StepState = { status: "running", rows: null, fraction: null, problem: null };

export function advance(progress: Progress, events: RunEvent[], done: boolean): Progress {
  const steps = new Map(progress.steps);
  for (const event of events) {
    if (event.kind === "step_started") steps.set(event.step, STARTED);
    if (event.kind === "step_progress" && (steps.get(event.step) ?? STARTED).status === "running") {
      steps.set(event.step, { ...STARTED, rows: event.rows, fraction: event.fraction });
    }
    if (event.kind === "step_ended") {
      steps.set(event.step, { status: event.status, rows: event.rows, fraction: null, problem: event.problem });
    }
  }
  // A process that died wrote no end for the steps that it was working on.
  for (const [id, state] of done ? steps : []) {
    if (state.status === "running") steps.set(id, { ...STARTED, status: "interrupted" });
  }
  return { steps, log: [...progress.log, ...events.filter(({ kind }) => kind !== "step_progress")] };
}

export function describeStep({ status, rows, fraction }: StepState): string {
  if (rows !== null && (status === "succeeded" || status === "running")) return counted(rows, "row");
  if (fraction !== null) return `${Math.round(fraction * 100)}%`;
  return STATUS_LABELS[status];
}
