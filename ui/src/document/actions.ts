// The edits that need rules or the back end's help.
import { replaceEqualDeep } from "@tanstack/react-query";
import { call } from "../api/call";
import type { Edit, Job, Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { notify, notifyFailure } from "../kit/notices";
import { type Branch, withBranch } from "./branches";
import { givesFiles, takesOnlyFiles } from "./fileLists";
import { type Arrow, arrowId, arrowsOf, connectedInputs, findStep, updateStep, upstream } from "./graph";
import {
  amend,
  currentJob,
  currentSelection,
  edit,
  jobIfOpen,
  redo,
  select,
  trackOpenJob,
  undo,
  useDocument,
} from "./store";

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** Runs edits that wait for a reply one after another, so that each sees the result of the last. */
export function enqueue<T>(work: (job: Job, stillOpen: () => boolean) => Promise<T>): Promise<T | undefined> {
  const stillOpen = trackOpenJob();
  const done = queue.then(() => (stillOpen() ? work(currentJob(), stillOpen) : undefined));
  waiting++;
  queue = done.catch(() => undefined).then(() => waiting--);
  return done;
}

/** Resolves once every edit that has been asked for is in the job. */
export async function editsSettled() {
  while (waiting > 0) await queue;
}

export const hasWaitingEdits = () => waiting > 0;

const inTurn = (action: () => void) => () => (waiting > 0 ? void editsSettled().then(action) : action());
export const [undoEdit, redoEdit] = [inTurn(undo), inTurn(redo)];

/** A job from the back end, with the objects of `old` for what is unchanged, so that only the rest is drawn again. */
export function sharing(old: Job, next: Job): Job {
  const byId = new Map(old.steps.map((step) => [step.id, step]));
  const steps = next.steps.map((step) => replaceEqualDeep(byId.get(step.id), step));
  const rest = replaceEqualDeep({ ...old, steps: [] }, { ...next, steps: [] });
  return { ...rest, steps };
}

/** Replaces the job by one that the back end derives from it, and asks again if it was edited meanwhile. */
export async function rewrite(derive: (job: Job) => Promise<Job | undefined>, apply = edit) {
  await enqueue(async (_, stillOpen) => {
    while (stillOpen()) {
      const job = currentJob();
      const next = await derive(job);
      if (jobIfOpen() === job) return next && apply(() => sharing(job, next));
    }
  });
}

export const editJob = (change: Edit) => rewrite((job) => call("edit_job", { job, edit: change }));

const tellFailure = (error: unknown) => notifyFailure("The edit was not made", error);

/** Makes an edit as a part of the one just made, unless that is undone meanwhile. */
export function amendJob(change: Edit) {
  const { past } = useDocument.getState();
  const isUndone = () => useDocument.getState().past.length < past.length;
  rewrite(async (job) => (isUndone() ? undefined : call("edit_job", { job, edit: change })), amend).catch(tellFailure);
}

export function renameStep(step: string, id: string): Promise<void> {
  return rewrite(
    (job) => call("edit_job", { job, edit: { kind: "rename_step", step, id } }),
    (change) => {
      const { steps } = currentSelection();
      edit(change);
      select({ steps: steps.map((selected) => (selected === step ? id : selected)) });
    },
  );
}

/** Whether rows can pass between these kinds of step at all. */
export function canCarryRows(source: Pick<Step, "id" | "type">, target: Pick<Step, "type">): boolean {
  if (takesOnlyFiles(target.type) && !givesFiles(source.id, source.type)) return false;
  return stepInfo(source.type)?.output !== false && stepInfo(target.type)?.inputs.max !== 0;
}

const mostInputs = (step: Step) => stepInfo(step.type)?.inputs.max ?? Infinity;

export const isFull = (step: Step) => connectedInputs(step).length >= mostInputs(step);

function hasRoom(target: Step): boolean {
  if (!isFull(target)) return true;
  const max = mostInputs(target);
  notify(
    `${target.id} takes ${max === 1 ? "only one input" : `at most ${max} inputs`}`,
    "Delete one of its input arrows first.",
  );
  return false;
}

function arrowBetween(job: Job, sourceId: string, targetId: string, onlyOrders: boolean): Arrow | undefined {
  const [source, target] = [findStep(job, sourceId), findStep(job, targetId)];
  if (!source || !target || source === target) return undefined;
  if (target.from.includes(sourceId) || target.after.includes(sourceId)) return undefined;
  if (upstream(job, sourceId).includes(target)) {
    notify("That arrow would make a loop", `${sourceId} already comes after ${targetId}.`);
    return undefined;
  }
  const kind = !onlyOrders && canCarryRows(source, target) ? "from" : "after";
  return kind === "from" && !hasRoom(target) ? undefined : { source: sourceId, target: targetId, kind };
}

export function connect(source: string, target: string, onlyOrders = false) {
  rewrite(async (job) => {
    const arrow = arrowBetween(job, source, target, onlyOrders);
    return arrow && call("edit_job", { job, edit: { kind: "connect", arrow } });
  }).catch(tellFailure);
}

export function switchArrow(arrow: Arrow) {
  const switched: Arrow = { ...arrow, kind: arrow.kind === "from" ? "after" : "from" };
  const target = findStep(currentJob(), arrow.target);
  if (!target || (switched.kind === "from" && !hasRoom(target))) return;
  editJob({ kind: "switch_arrow", arrow }).then(() => select({ arrows: [arrowId(switched)] }), tellFailure);
}

export function setBranch({ source, target }: Pick<Arrow, "source" | "target">, branch: Branch | undefined) {
  edit((job) => updateStep(job, source, (step) => withBranch(step, target, branch)));
}

export function swapInputs(step: string, one: string, other: string) {
  editJob({ kind: "swap_inputs", step, one, other }).catch(tellFailure);
}

/** Removes steps, arrows and notes as one edit. What is `cut` leaves its places open, to be pasted into. */
export function remove(ids: string[], arrows: Arrow[], notes: number[] = [], isCut = false): Promise<void> {
  const selection = currentSelection();
  const derive = async (job: Job) => {
    const steps = ids.filter((id) => findStep(job, id));
    if (steps.length + arrows.length + notes.length === 0) return undefined;
    const rest = { ...job, notes: job.notes?.filter((_, index) => !notes.includes(index)) };
    return call("edit_job", { job: rest, edit: isCut ? { kind: "cut", steps } : { kind: "remove", steps, arrows } });
  };
  return rewrite(derive, (change) => {
    edit(change);
    const isRemoved =
      ids.length + notes.length > 0 || arrows.some((arrow) => selection.arrows.includes(arrowId(arrow)));
    if (isRemoved && currentSelection() === selection) select({});
  }).catch(tellFailure);
}

export function removeSelection() {
  const { steps, arrows, notes } = currentSelection();
  void remove(
    steps,
    arrowsOf(currentJob().steps).filter((arrow) => arrows.includes(arrowId(arrow))),
    notes,
  );
}

export function setDisabled(ids: string[], disabled: boolean) {
  const change = (step: Step) => (ids.includes(step.id) ? { ...step, disabled: disabled || undefined } : step);
  edit((job) => ({ ...job, steps: job.steps.map(change) }));
}
