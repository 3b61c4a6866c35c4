import type { Arrow, Job, Step } from "../api/generated";
import { groupBy } from "../kit/format";
import { withoutFollowers } from "./branches";

export type { Arrow };

type Linked = Pick<Step, "id" | "from" | "after">;

/** An entry of `from` or `after` that holds the place of a removed arrow. */
export const isOpen = (input: string) => input.startsWith("?");

/** The name by which a step's settings refer to an input. */
export const aliasOf = (input: string) => (isOpen(input) ? input.slice(1) : input);

export const connectedInputs = ({ from }: Linked) => from.filter((input) => !isOpen(input));

export const arrowId = ({ source, target, kind }: Arrow) => JSON.stringify([source, target, kind]);

export function arrowOf(id: string): Arrow {
  const [source, target, kind] = JSON.parse(id) as [string, string, Arrow["kind"]];
  return { source, target, kind };
}

export function findStep(job: Job, id: string): Step | undefined {
  return job.steps.find((step) => step.id === id);
}

export function arrowsInto(step: Linked): Arrow[] {
  return (["from", "after"] as const).flatMap((kind) =>
    [...new Set(step[kind])].map((source) => ({ source, target: step.id, kind })),
  );
}

/** The arrows that can be drawn: a hand-written job may name steps that do not exist. */
export function arrowsOf(steps: Linked[]): Arrow[] {
  const ids = new Set(steps.map(({ id }) => id));
  return steps.flatMap(arrowsInto).filter(({ source }) => ids.has(source));
}

let known: { steps: Step[]; places: Map<string, number[]> } = { steps: [], places: new Map() };

/** Where each id is among the steps; a hand-written job may repeat one. It is worked out again only when ids change. */
function placesIn(steps: Step[]): Map<string, number[]> {
  const last = known.steps;
  const isSame = steps === last || (steps.length === last.length && steps.every(({ id }, at) => id === last[at]!.id));
  known = { steps, places: isSame ? known.places : new Map(groupBy([...steps.keys()], (at) => steps[at]!.id)) };
  return known.places;
}

/** These steps and all that leads to them, in the job's order. Safe on cycles. */
export function upstream({ steps }: Job, ...ids: string[]): Step[] {
  const places = placesIn(steps);
  const placesOf = (id: string) => places.get(id) ?? [];
  const reached = new Set(ids.flatMap(placesOf));
  for (const at of reached) {
    for (const source of [...steps[at]!.from, ...steps[at]!.after].flatMap(placesOf)) reached.add(source);
  }
  return [...reached].sort((one, other) => one - other).map((at) => steps[at]!);
}

export const withoutLayout = (job: Job): Job => ({ ...job, layout: {}, notes: undefined, groups: undefined });

/** All that a question about one step's inputs needs. The back end analyses whatever it is sent. */
export function upTo(job: Job, id: string): Job {
  const steps = upstream(job, id);
  const isLeftOut = (other: string) => !steps.some((step) => step.id === other);
  return { ...withoutLayout(job), steps: steps.map((step) => withoutFollowers(step, isLeftOut)) };
}

export function arrowsAt(job: Job, id: string): Arrow[] {
  const arrows = arrowsOf(job.steps);
  return [...arrows.filter(({ target }) => target === id), ...arrows.filter(({ source }) => source === id)];
}

/** The ids of these steps, and of all that they lead to. */
export function downstream(job: Job, ids: string[]): Set<string> {
  const leaving = new Map(groupBy(arrowsOf(job.steps), ({ source }) => source));
  const reached = new Set(ids);
  for (const next of reached) for (const { target } of leaving.get(next) ?? []) reached.add(target);
  return reached;
}

/** Changes whenever the rows that leave a step might, and not when a step is moved or annotated. */
export function fingerprint(job: Job, id: string): string {
  const steps = upstream(job, id).map((step) => [step.id, step.type, step.from, step.settings, !!step.disabled]);
  return JSON.stringify([job.connection, job.dialect, job.variables, job.cycle, steps]);
}

/** The step that differs between two versions of a job, if it is the only one and has kept its id. */
export function onlyEdited(before: Job, after: Job): { old: Step; now: Step } | undefined {
  if (before.steps.length !== after.steps.length) return undefined;
  const differs = (step: Step, index: number) => step !== before.steps[index];
  const index = after.steps.findIndex(differs);
  const [old, now] = [before.steps[index], after.steps[index]];
  return old && now && old.id === now.id && index === after.steps.findLastIndex(differs) ? { old, now } : undefined;
}

export function updateStep(job: Job, id: string, change: (step: Step) => Step): Job {
  return { ...job, steps: job.steps.map((step) => (step.id === id ? change(step) : step)) };
}

/** Takes steps out of their groups, and drops the groups that this empties. */
export function ungrouped(job: Job, ids: string[]): Job {
  if (!job.groups?.some(({ steps }) => steps.some((id) => ids.includes(id)))) return job;
  const groups = job.groups.map((group) => ({ ...group, steps: group.steps.filter((id) => !ids.includes(id)) }));
  return { ...job, groups: groups.filter(({ steps }) => steps.length > 0) };
}
