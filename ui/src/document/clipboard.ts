// Copies of steps, notes and groups, within a job and through the system clipboard.
import { call } from "../api/call";
import type { Job } from "../api/generated";
import { currentSession } from "../api/session";
import { notify, notifyFailure } from "../kit/notices";
import { enqueue, remove, sharing } from "./actions";
import { placeMissing } from "./arrange";
import { annotationsOf, readAnnotations, withAnnotations } from "./clipboardAnnotations";
import { findStep } from "./graph";
import { allItems, boundingBox, boxesOf, clearance, type Items, middleOf, moved, type Point } from "./layout";
import { currentJob, edit, jobIfOpen, select, trackOpenJob } from "./store";

/** What was last copied, and from where. Only in that job do its steps' ids mean the same steps. */
let copied: { text: string; project: string; job: Job } | undefined;

/** A clipboard may change the ends of lines. */
const plain = (text: string) => text.replaceAll("\r\n", "\n").trim();

function originOf(text: string, job: Job): Job | null {
  const isOwn = copied?.project === currentSession().storageKey && copied.job.name === job.name;
  return isOwn && copied?.text === plain(text) ? copied.job : null;
}

async function textOf(job: Job, items: Items): Promise<string> {
  const { steps } = items;
  const text = steps.length > 0 ? (await call("copy_steps", { job, steps })).text : "";
  return withAnnotations(text, annotationsOf(job, items));
}

function failed(title: string, error: unknown): false {
  notifyFailure(title, error);
  return false;
}

/** WebKit allows a write only during the key press, so it is handed the text as a promise. */
async function writeClipboard(text: Promise<string>) {
  try {
    const blob = text.then((text) => new Blob([text], { type: "text/plain" }));
    blob.catch(() => undefined);
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  } catch {
    await navigator.clipboard.writeText(await text);
  }
}

/** Tells whether the clipboard now holds the items. */
export function copyItems(items: Items): Promise<boolean> {
  const [job, project] = [currentJob(), currentSession().storageKey];
  const text = textOf(job, items).then((text) => {
    copied = { text: plain(text), project, job };
    return text;
  });
  return writeClipboard(text).then(
    () => true,
    (error: unknown) => failed("The selection could not be copied", error),
  );
}

export async function cutItems(items: Items): Promise<boolean> {
  const stillOpen = trackOpenJob();
  if (!(await copyItems(items)) || !stillOpen()) return false;
  await remove(items.steps, [], items.notes, true);
  return true;
}

/** Where copies go: round `middle`. If that is only a `fallback`, those that kept an input stay near the originals. */
type Spot = { middle: Point; fallback: boolean };

/** Adds and selects copies, by default below where the originals were. Tells whether it did. */
async function addCopies(read: (job: Job) => Promise<{ text: string; origin: Job | null }>, spot?: Spot) {
  const done = await enqueue(async (before, stillOpen) => {
    const { text: whole, origin } = await read(before);
    const { stepsText: text, notes, groups } = readAnnotations(whole);
    const onlyNotes = notes.length > 0 && text.trim() === "";
    while (stillOpen()) {
      const job = currentJob();
      const pasted = onlyNotes
        ? { job, steps: [], other_variables: [] }
        : await call("paste_steps", { job, text, origin });
      // The new ids are free only in the job that was sent.
      if (jobIfOpen() !== job) continue;
      const next = sharing(job, pasted.job);
      let copies = placeMissing({ ...next, steps: next.steps.slice(job.steps.length), notes, groups: [] });
      const box = boundingBox(boxesOf(copies));
      if (!box) return false;
      const [x, y] = middleOf(box);
      const attached = copies.steps.some(({ from }) => from.some((id) => findStep(job, id)));
      if (spot && !(spot.fallback && attached)) {
        copies = moved(copies, allItems(copies), [spot.middle[0] - x, spot.middle[1] - y]);
      }
      copies = moved(copies, allItems(copies), [0, clearance(job, boxesOf(copies))]);
      const earlier = job.notes ?? [];
      const frames = groups
        .map(({ members, ...group }) => ({ ...group, steps: members.flatMap((at) => copies.steps[at]?.id ?? []) }))
        .filter(({ steps }) => steps.length > 0);
      edit(() => ({
        ...next,
        layout: { ...job.layout, ...Object.fromEntries(pasted.steps.map((id) => [id, copies.layout[id]!])) },
        notes: [...earlier, ...(copies.notes ?? [])],
        groups: [...(job.groups ?? []), ...frames],
      }));
      select({ steps: copies.steps.map(({ id }) => id), notes: notes.map((_, index) => earlier.length + index) });
      const names = pasted.other_variables.map((name) => `$${name}`).join(", ");
      if (names) notify(`This job has its own ${names}`, "The pasted steps use this job's values.", "warning");
      return true;
    }
    return false;
  });
  return done === true;
}

export function pasteItems(spot: Spot, text: string): Promise<boolean> {
  return addCopies(async (job) => ({ text, origin: originOf(text, job) }), spot);
}

export function duplicate(items: Items): Promise<boolean> {
  return addCopies(async (job) => ({ text: await textOf(job, items), origin: job })).catch((error: unknown) =>
    failed("The selection could not be duplicated", error),
  );
}
