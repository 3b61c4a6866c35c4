// Adding a step: on its own, at the end of a new arrow, or in the middle of one.
import { call } from "../api/call";
import type { Job, Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { notify, notifyFailure } from "../kit/notices";
import { amendJob, canCarryRows, enqueue, hasWaitingEdits, isFull } from "./actions";
import { givesFiles, takesOnlyFiles } from "./fileLists";
import { type Arrow, arrowsAt, findStep } from "./graph";
import { allItems, freeSpot, moved, type Point, positionOf, rightOf, shifted } from "./layout";
import { currentJob, edit, select, useDocument } from "./store";

/** Asks the back end for a step that fits into the job. It gives none if the job was closed meanwhile. */
export type StepFactory = (job: Job) => Promise<Step | undefined>;

/** How a new step is joined to the others. */
export type Link = { after: string } | { before: string } | { on: Arrow };

/** Unless `exact`, the step goes further down if something is in the way. */
export type Placement = { at: Point; exact?: boolean; link?: Link };

/** Quick, so it takes its turn among the edits and a save waits for it. Other makers may wait for a server. */
export function blankStep(type: string): StepFactory {
  return () => enqueue((job) => call("new_step", { job, type }));
}

/** Whether a step of this type can take an arrow's rows and pass rows on. */
export function fitsOn({ kind, source }: Arrow, type: string): boolean {
  const info = stepInfo(type);
  const takesIt = takesOnlyFiles(type) ? givesFiles(source) : info?.inputs.max !== 0;
  return kind === "after" || (!!info?.output && takesIt);
}

export const isUnconnected = (job: Job, id: string) => arrowsAt(job, id).length === 0;

/** Puts a step in line between an arrow's ends, and pushes on whatever is then in the way. */
function makeRoom(job: Job, id: string, arrow: Arrow): Job {
  const [source, own, target] = [arrow.source, id, arrow.target].map((step) => positionOf(job.layout, step));
  if (!source || !own || !target || target[0] <= source[0]) return job;
  const at: Point = [Math.max(own[0], rightOf(source)[0]), own[1]];
  const { steps, notes } = allItems(job);
  const beyond = {
    steps: steps.filter((step) => (positionOf(job.layout, step)?.[0] ?? -Infinity) >= target[0]),
    notes: notes.filter((index) => job.notes![index]!.at[0] >= target[0]),
  };
  const spread = moved(job, beyond, [Math.max(0, rightOf(at)[0] - target[0]), 0]);
  const others = { ...spread, steps: spread.steps.filter((step) => step.id !== id) };
  return { ...spread, layout: { ...spread.layout, [id]: freeSpot(others, at) } };
}

/** Makes one edit of `prepare` and of leading an arrow through a step that has none. */
export function insertOn(arrow: Arrow, id: string, prepare: (job: Job) => Job) {
  edit((job) => makeRoom(prepare(job), id, arrow));
  amendJob({ kind: "insert", step: id, arrow });
}

function arrowFor(job: Job, step: Step, link: Link | undefined): Arrow | undefined {
  if (!link || "on" in link) return undefined;
  const [source, target] = "after" in link ? [findStep(job, link.after), step] : [step, findStep(job, link.before)];
  if (!source || !target) return undefined;
  return {
    source: source.id,
    target: target.id,
    kind: canCarryRows(source, target) && !isFull(target) ? "from" : "after",
  };
}

function place(step: Step, { at, exact, link }: Placement) {
  const job = currentJob();
  const add = (point: Point) => ({
    ...job,
    steps: [...job.steps, step],
    layout: { ...job.layout, [step.id]: shifted(point, [0, 0]) },
  });
  const on = link && "on" in link ? link.on : undefined;
  if (on && findStep(job, on.target)?.[on.kind].includes(on.source)) {
    if (fitsOn(on, step.type)) return insertOn(on, step.id, () => add(at));
    notify(
      `${step.id} was not put on the arrow`,
      "Only a step with both input rows and output rows can go on an arrow.",
    );
  }
  const added = add(exact && !on ? at : freeSpot(job, at));
  const arrow = arrowFor(job, step, link);
  edit(() => added);
  if (arrow) amendJob({ kind: "connect", arrow });
}

let lastAdded: Job[] | null = null;

/** Gives the step's id if it is now selected: a step that comes late does not interrupt other work. */
export async function addStep(make: StepFactory, placement: Placement): Promise<string | undefined> {
  let before = useDocument.getState();
  // An edit that was asked for earlier is not other work, however late it lands.
  if (hasWaitingEdits()) void enqueue(() => Promise.resolve((before = useDocument.getState())));
  const pending = { at: placement.at };
  useDocument.setState({ pendingSteps: [...before.pendingSteps, pending] });
  try {
    for (;;) {
      const asked = currentJob();
      const step = await make(asked);
      const now = useDocument.getState();
      if (!step || now.generation !== before.generation) return undefined;
      // Another step took the id meanwhile.
      if (now.job !== asked && findStep(currentJob(), step.id)) continue;
      const undisturbed = now.past === lastAdded || (now.past === before.past && now.selection === before.selection);
      place(step, placement);
      if (!undisturbed) return undefined;
      lastAdded = useDocument.getState().past;
      select({ steps: [step.id] });
      return step.id;
    }
  } catch (error) {
    notifyFailure("The step could not be added", error);
    return undefined;
  } finally {
    useDocument.setState(({ pendingSteps }) => ({ pendingSteps: pendingSteps.filter((other) => other !== pending) }));
  }
}
