import type { Job, Step } from "../api/generated";

/** `from` carries rows; `after` only orders the work. Each is the name of the target's list that holds the arrow. */
export type ArrowKind = "from" | "after";
export type Arrow = { source: string; target: string; kind: ArrowKind };

export const arrowId = ({ source, target, kind }: Arrow) => JSON.stringify([source, target, kind]);

export function findStep(job: Job, id: string): Step | undefined {
  return job.steps.find((step) => step.id === id);
}

export function arrowsInto(step: Step): Arrow[] {
  return (["from", "after"] as const).flatMap((kind) =>
    [...new Set(step[kind])].map((source) => ({ source, target: step.id, kind })),
  );
}

/** The arrows that can be drawn: a hand-written job may name steps that do not exist. */
export function arrowsOf(steps: Step[]): Arrow[] {
  const ids = new Set(steps.map(({ id }) => id));
  return steps.flatMap(arrowsInto).filter(({ source }) => ids.has(source));
}

/** A step and all that leads to it. Safe on cycles. */
export function upstream(job: Job, id: string): Step[] {
  const byId = new Map(job.steps.map((step) => [step.id, step]));
  const reached = new Set([id]);
  for (const next of reached) {
    const step = byId.get(next);
    if (step) for (const source of [...step.from, ...step.after]) reached.add(source);
  }
  return job.steps.filter((step) => reached.has(step.id));
}

/** Changes whenever the rows that leave a step might, and not when a step is moved or annotated. */
export function fingerprint(job: Job, id: string): string {
  const steps = upstream(job, id).map((step) => [step.id, step.type, step.from, step.settings]);
  return JSON.stringify([job.connection, job.variables, steps]);
}

export function updateStep(job: Job, id: string, change: (step: Step) => Step): Job {
  return { ...job, steps: job.steps.map((step) => (step.id === id ? change(step) : step)) };
}

export function withArrow(job: Job, { source, target, kind }: Arrow): Job {
  return updateStep(job, target, (step) =>
    step[kind].includes(source) ? step : { ...step, [kind]: [...step[kind], source] },
  );
}

export function withoutArrow(job: Job, { source, target, kind }: Arrow): Job {
  return updateStep(job, target, (step) => ({ ...step, [kind]: step[kind].filter((id) => id !== source) }));
}

export function withoutSteps(job: Job, ids: string[]): Job {
  return {
    ...job,
    steps: job.steps.filter(({ id }) => !ids.includes(id)),
    layout: Object.fromEntries(Object.entries(job.layout).filter(([id]) => !ids.includes(id))),
  };
}
