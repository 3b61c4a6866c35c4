import { create } from "zustand";
import { asApiError, call } from "../api/call";
import type { ApiError } from "../api/generated";
import { confirmAction } from "../kit/Confirmation";
import { editsSettled } from "./actions";
import { hasEdits, useDocument } from "./store";

const AUTOSAVE_MS = 600;

/** Why the last save failed, until one succeeds or another job is loaded. */
export const useSaving = create<{ error: ApiError | null }>(() => ({ error: null }));

let timer: ReturnType<typeof setTimeout> | undefined;
// Saves never overlap: each needs the revision that the last one gave.
let saves: Promise<unknown> = Promise.resolve();

async function write(overwrite: boolean): Promise<boolean> {
  await editsSettled();
  const { job, saved, revision, generation } = useDocument.getState();
  if (!job || (job === saved && !overwrite && !useSaving.getState().error)) return true;
  const stillOpen = () => useDocument.getState().generation === generation;
  try {
    const reply = await call("save_job", { job, base_revision: overwrite ? null : revision });
    if (!stillOpen()) return true;
    useDocument.setState({ saved: job, revision: reply.revision });
    useSaving.setState({ error: null });
    return true;
  } catch (error) {
    if (stillOpen()) useSaving.setState({ error: asApiError(error) });
    return false;
  }
}

/** Saves now, and tells whether that worked. `overwrite` replaces a change made elsewhere. */
export function save(overwrite = false): Promise<boolean> {
  clearTimeout(timer);
  const result = saves.then(() => write(overwrite));
  saves = result;
  return result;
}

/** Saves before the open job is closed. If it cannot, the user decides. */
export async function mayLeave(): Promise<boolean> {
  while (await save()) if (!hasEdits()) return true;
  return confirmAction({
    title: "Discard your changes?",
    description: `The latest changes to ${useDocument.getState().job?.name} could not be saved.`,
    action: "Discard changes",
  });
}

export function startAutosave() {
  useDocument.subscribe((now, before) => {
    if (now.generation !== before.generation) useSaving.setState({ error: null });
    // Undoing while a save is on its way leaves `job` as it was and moves `saved`.
    if (now.job === before.job && now.saved === before.saved) return;
    clearTimeout(timer);
    if (hasEdits() && useSaving.getState().error?.code !== "conflict") timer = setTimeout(save, AUTOSAVE_MS);
  });
}
