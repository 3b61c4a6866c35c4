import { create } from "zustand";
import { call } from "../api/call";
import type { JobSummary, StoredJob } from "../api/generated";
import { mayLeave } from "../document/saving";
import { hasEdits, load, useDocument } from "../document/store";
import { confirmAction } from "../kit/Confirmation";
import { recall, remember } from "../kit/preferences";
import { notifyFailure } from "../kit/Toasts";

export type Naming = { action: "new" } | { action: "rename" | "duplicate"; job: string };

type Jobs = { project: string; jobs: JobSummary[]; naming: Naming | null };

export const useJobs = create<Jobs>(() => ({ project: "", jobs: [], naming: null }));

export const askForName = (naming: Naming | null) => useJobs.setState({ naming });

const openName = () => useDocument.getState().job?.name;
const lastJobKey = () => `last-job:${useJobs.getState().project}`;
// Tickets, so that a slow reply never replaces a later one.
let listings = 0;
let openings = 0;

export async function refreshJobs(): Promise<JobSummary[]> {
  const ticket = ++listings;
  const jobs = await call("list_jobs", {});
  if (ticket === listings) useJobs.setState({ jobs });
  return jobs;
}

function show(stored: StoredJob) {
  remember(lastJobKey(), stored.job.name);
  load(stored);
}

async function fetchAndShow(name: string, mayShow?: () => Promise<boolean>) {
  const ticket = ++openings;
  try {
    const stored = await call("get_job", { name });
    if (ticket === openings && (!mayShow || (await mayShow())) && ticket === openings) show(stored);
  } catch (error) {
    notifyFailure(`${name} could not be opened`, error);
  }
}

export async function openFirstJob(project: string, startJob: string | null) {
  useJobs.setState({ project });
  const jobs = await refreshJobs();
  if (startJob) await fetchAndShow(startJob);
  const fallback = jobs.find(({ name }) => name === recall(lastJobKey())) ?? jobs[0];
  if (!openName() && fallback) await fetchAndShow(fallback.name);
}

export async function openJob(name: string) {
  if (name === openName()) openings++;
  else await fetchAndShow(name, mayLeave);
}

/** Drops local edits for what is stored, or moves on if the job is gone. */
export async function reloadJob() {
  const jobs = await refreshJobs();
  const next = jobs.find(({ name }) => name === openName()) ?? jobs[0];
  if (next) await fetchAndShow(next.name);
  else load(null);
}

/** Picks up what the command line did meanwhile. With local edits, the next save reports the conflict. */
export async function catchUp() {
  const before = useDocument.getState();
  const untouched = () => {
    const now = useDocument.getState();
    return now.job === before.job && now.revision === before.revision && !hasEdits();
  };
  const jobs = await refreshJobs();
  const open = jobs.find(({ name }) => name === before.job?.name);
  if (!untouched() || open?.revision === before.revision) return;
  const next = open ?? jobs[0];
  if (next) await fetchAndShow(next.name, async () => untouched());
  else load(null);
}

export async function nameJob(naming: Naming, name: string) {
  if (!(await mayLeave())) return;
  if (naming.action === "rename") {
    const stored = await call("rename_job", { name: naming.job, new_name: name });
    if (naming.job === openName()) show(stored);
  } else {
    show(await call("create_job", { name, copy_of: naming.action === "duplicate" ? naming.job : null }));
  }
  await refreshJobs();
}

export async function deleteJob(name: string) {
  const description = "The job is removed from this project for good. Tables and files that it wrote stay.";
  if (!(await confirmAction({ title: `Delete ${name}?`, description, action: "Delete job" }))) return;
  try {
    await call("delete_job", { name });
    if (name === openName()) load(null);
    await (openName() ? refreshJobs() : reloadJob());
  } catch (error) {
    notifyFailure(`${name} could not be deleted`, error);
  }
}
