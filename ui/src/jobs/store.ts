import { create } from "zustand";
import { asApiError, call } from "../api/call";
import type { JobSummary, StoredJob } from "../api/generated";
import { isOnEngine } from "../api/view";
import { mayLeave } from "../document/saving";
import { hasEdits, load, useDocument } from "../document/store";
import { confirmAction } from "../kit/Confirmation";
import { isEqual } from "../kit/equality";
import { recall, remember } from "../kit/preferences";
import { notify, notifyFailure } from "../kit/Toasts";
import { changeTabs, recallTabs, showInTab, useTabs } from "./tabs";

export type Naming = { action: "new" } | { action: "rename" | "duplicate"; job: string };

type Jobs = { project: string; jobs: JobSummary[]; naming: Naming | null };

export const useJobs = create<Jobs>(() => ({ project: "", jobs: [], naming: null }));

export const askForName = (naming: Naming | null) => useJobs.setState({ naming });

const WATCH_MS = 1500;

const openName = () => useDocument.getState().job?.name;
const lastJobKey = () => `last-job:${useJobs.getState().project}`;
// Tickets, so that a slow reply never replaces a later one.
let listings = 0;
let openings = 0;

export async function refreshJobs(): Promise<JobSummary[]> {
  const ticket = ++listings;
  const jobs = await call("list_jobs", {});
  if (ticket !== listings) return jobs;
  if (!isEqual(jobs, useJobs.getState().jobs)) useJobs.setState({ jobs });
  changeTabs((names) => names.filter((name) => name === openName() || jobs.some((job) => job.name === name)));
  return jobs;
}

function show(stored: StoredJob) {
  remember(lastJobKey(), stored.job.name);
  showInTab(stored);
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

/** Turns to another project or engine. Replies that are on their way are about the last one. */
export function beginListing(project: string) {
  listings++;
  openings++;
  useJobs.setState({ project, jobs: [] });
  recallTabs(project);
}

/** An engine starts with its overview. */
export async function openFirstJob(startJob: string | null) {
  const jobs = (await refreshJobs()).filter(({ problem }) => !problem);
  if (startJob) await fetchAndShow(startJob);
  const fallback = jobs.find(({ name }) => name === recall(lastJobKey())) ?? jobs[0];
  if (!openName() && fallback && !isOnEngine()) await fetchAndShow(fallback.name);
}

export async function openJob(name: string) {
  if (name === openName()) openings++;
  else await fetchAndShow(name, mayLeave);
}

function neighbourOf(name: string): string | undefined {
  const { names } = useTabs.getState();
  return names[names.indexOf(name) + 1] ?? names[names.indexOf(name) - 1];
}

const removeTab = (name: string) => changeTabs((names) => names.filter((other) => other !== name));

export async function closeTab(name: string) {
  if (name === openName()) {
    const next = neighbourOf(name);
    if (next !== undefined) await openJob(next);
    else if (await mayLeave()) load(null);
  }
  if (name !== openName()) removeTab(name);
}

/** Moves on from the open job, which is no longer among `jobs`. */
async function leaveGone(name: string, jobs: JobSummary[]) {
  const next = neighbourOf(name) ?? jobs.find(({ problem }) => !problem)?.name;
  load(null);
  removeTab(name);
  if (next !== undefined) await fetchAndShow(next);
}

/** Drops local edits for what is stored, or moves on if the job is gone. */
export async function reloadJob() {
  const jobs = await refreshJobs();
  const open = openName();
  if (open === undefined) return;
  if (jobs.some(({ name }) => name === open)) await fetchAndShow(open);
  else await leaveGone(open, jobs);
}

/** Picks up what others did meanwhile. With local edits, the next save reports the conflict. */
export async function catchUp() {
  const before = useDocument.getState();
  const untouched = () => {
    const now = useDocument.getState();
    return now.job === before.job && now.revision === before.revision && !hasEdits();
  };
  const jobs = await refreshJobs();
  const name = before.job?.name;
  const stored = jobs.find((job) => job.name === name);
  if (name === undefined || !untouched() || stored?.revision === before.revision || stored?.problem) return;
  if (stored) await fetchAndShow(name, async () => untouched());
  else await leaveGone(name, jobs);
  if (useDocument.getState().generation === before.generation) return;
  if (stored) notify(`${name} was changed outside the editor`, "It has been reloaded. Revisions show the change.");
  else notify(`${name} is gone`, "It was deleted or renamed outside the editor.");
}

export async function nameJob(naming: Naming, name: string) {
  if (!(await mayLeave())) return;
  if (naming.action === "rename") {
    const stored = await call("rename_job", { name: naming.job, new_name: name });
    changeTabs((names) => names.map((tab) => (tab === naming.job ? stored.job.name : tab)));
    if (naming.job === openName()) show(stored);
  } else {
    show(await call("create_job", { name, copy_of: naming.action === "duplicate" ? naming.job : null }));
  }
  await refreshJobs();
}

/** Tells whether it was deleted. If other jobs run it, the user is asked once more. */
async function deleteUnlessCalled(name: string): Promise<boolean> {
  try {
    await call("delete_job", { name });
  } catch (error) {
    const { code, problems } = asApiError(error);
    if (code !== "unconfirmed") throw error;
    const description = problems[0]?.cause ?? "";
    if (!(await confirmAction({ title: `Other jobs run ${name}`, description, action: "Delete anyway" }))) return false;
    await call("delete_job", { name, confirmed: true });
  }
  return true;
}

export async function deleteJob(name: string) {
  const description = "The job is removed from this project for good. Tables and files that it wrote stay.";
  if (!(await confirmAction({ title: `Delete ${name}?`, description, action: "Delete job" }))) return;
  try {
    if (await deleteUnlessCalled(name)) await (name === openName() ? reloadJob() : refreshJobs());
  } catch (error) {
    notifyFailure(`${name} could not be deleted`, error);
  }
}

/** Only the open job's runs are followed, and a batch starts and ends those of others. */
async function watchRunning() {
  // What fails here is reported by whatever the user does next.
  if (useJobs.getState().jobs.some(({ last_status }) => last_status === "running")) await refreshJobs().catch(() => []);
  setTimeout(watchRunning, WATCH_MS);
}

/** Keeps the list's statuses current, and its tags and descriptions in step with the open job's. */
export function startListingJobs() {
  void watchRunning();
  useDocument.subscribe(({ saved }, before) => {
    if (!saved || saved === before.saved) return;
    const { name, tags, description = null } = saved;
    const { jobs } = useJobs.getState();
    useJobs.setState({ jobs: jobs.map((job) => (job.name === name ? { ...job, tags, description } : job)) });
  });
}
