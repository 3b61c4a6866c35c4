import { create } from "zustand";
import type { Job, Step, StoredJob } from "../api/generated";
import { placeMissing } from "./layout";

export type Selection = { steps: string[]; arrows: string[] };

type Document = {
  /** The open job. It is never changed in place, so a snapshot for undo is only a reference. */
  job: Job | null;
  /** The job as it is stored, at `revision`. */
  saved: Job | null;
  revision: number;
  /** Counts the jobs loaded, so that a late reply about an earlier one can be told apart. */
  generation: number;
  past: Job[];
  future: Job[];
  selection: Selection;
};

const UNDO_DEPTH = 200;
const TYPING_PAUSE_MS = 1500;
export const NOTHING: Selection = { steps: [], arrows: [] };

export const useDocument = create<Document>(() => ({
  job: null,
  saved: null,
  revision: 0,
  generation: 0,
  past: [],
  future: [],
  selection: NOTHING,
}));

const { getState, setState } = useDocument;
let lastEdit: { key?: string; at: number } = { at: 0 };

export function load(stored: StoredJob | null) {
  const before = getState();
  // Automatic positions are not an edit: merely opening a job must not write a revision.
  const job = stored && placeMissing(stored.job);
  lastEdit = { at: 0 };
  setState({
    job,
    saved: job,
    revision: stored?.revision ?? 0,
    generation: before.generation + 1,
    past: [],
    future: [],
    selection: job?.name === before.job?.name ? before.selection : NOTHING,
  });
}

/** Changes the open job. Edits that share a `mergeKey` and follow each other closely are undone together. */
export function edit(change: (job: Job) => Job, mergeKey?: string) {
  const { job, past } = getState();
  const next = job && change(job);
  if (!job || next === job) return;
  const merges = mergeKey !== undefined && mergeKey === lastEdit.key && Date.now() - lastEdit.at < TYPING_PAUSE_MS;
  lastEdit = { key: mergeKey, at: Date.now() };
  setState({ job: next, past: merges ? past : [...past.slice(1 - UNDO_DEPTH), job], future: [] });
}

/** Changes the open job as a part of the last edit. */
export function amend(change: (job: Job) => Job) {
  const { job } = getState();
  if (job) setState({ job: change(job) });
}

export function undo() {
  const { job, past, future } = getState();
  const previous = past.at(-1);
  lastEdit = { at: 0 };
  if (job && previous) setState({ job: previous, past: past.slice(0, -1), future: [job, ...future] });
}

export function redo() {
  const { job, past, future } = getState();
  lastEdit = { at: 0 };
  if (job && future[0]) setState({ job: future[0], past: [...past, job], future: future.slice(1) });
}

export function select(selection: Partial<Selection>) {
  setState({ selection: { ...NOTHING, ...selection } });
}

export function hasEdits(): boolean {
  return getState().job !== getState().saved;
}

/** The open job, for code that only runs while there is one. */
export function currentJob(): Job {
  const { job } = getState();
  if (!job) throw new Error("No job is open.");
  return job;
}

export function selectedStep({ job, selection }: Document): Step | undefined {
  return selection.steps.length === 1 ? job?.steps.find(({ id }) => id === selection.steps[0]) : undefined;
}
