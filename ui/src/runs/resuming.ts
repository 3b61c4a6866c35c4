// Which run a resume goes on with. The back end decides; this only picks the runs to ask it about.
import { create } from "zustand";
import { call } from "../api/call";
import type { RunDetails, RunSummary } from "../api/generated";
import { useDocument } from "../document/store";
import { useEnvironments } from "../environments/store";
import { useJobs } from "../jobs/store";
import { notifyFailure } from "../kit/Toasts";
import { activeRun, refreshRuns, runsIn, startRun, useRuns } from "./store";
import { openRun } from "./subJobs";

export type Resumable = { run: RunSummary; details: RunDetails };

const MOST_ASKED = 5;

/** The open job's unfinished run, which may be a part of another job's batch. */
export const useResumable = create<Resumable | null>(() => null);

/** The resume that waits for its secrets. */
export const useSecretsQuestion = create<RunDetails | null>(() => null);

let searches = 0;

/** The runs since the last whole success, and the job's own last one, which a success elsewhere does not mend. */
function candidates(): RunSummary[] {
  const runs = runsIn(useRuns.getState().history, useEnvironments.getState().current);
  const connection = useDocument.getState().job?.connection;
  const success = runs.findIndex((run) => run.status === "succeeded" && !run.is_partial);
  const own = runs.find((run) => !run.is_partial && run.connection === connection && !run.instance);
  const isUnfinished = ({ status }: RunSummary) => status !== "succeeded";
  const latest = (success < 0 ? runs : runs.slice(0, success)).filter(isUnfinished).slice(0, MOST_ASKED);
  return own && isUnfinished(own) && !latest.includes(own) ? [...latest, own] : latest;
}

async function findResumable() {
  const ticket = ++searches;
  for (const run of activeRun(useRuns.getState()) ? [] : candidates()) {
    // Whatever keeps this from being read is reported with the history.
    const details = await call("run_details", { run: run.id }).catch(() => null);
    if (ticket !== searches) return;
    if (details?.can_resume) return useResumable.setState({ run, details }, true);
  }
  useResumable.setState(null, true);
}

export function startResume({ key }: RunDetails, secrets: Record<string, string>) {
  const isElsewhere = key.connection !== useDocument.getState().job?.connection;
  const on = isElsewhere ? key.connection : null;
  return startRun({ resume: true, on, instance: key.instance || null, variables: secrets });
}

/** Goes on with the batch that a run belongs to, in that batch's job. */
export async function resumeRun({ id }: RunSummary) {
  try {
    const details = await call("run_details", { run: id });
    if (!details.can_resume) throw new Error("It is no longer its job's unfinished run.");
    if (!(await openRun(await call("get_run", { run: details.batch })))) return;
    await refreshRuns();
    if (details.missing_secrets.length > 0) useSecretsQuestion.setState(details, true);
    else await startResume(details, {});
  } catch (error) {
    notifyFailure(`Run ${id} could not be resumed`, error);
  }
}

export function startFindingResumable() {
  useDocument.subscribe((now, before) => {
    if (now.job?.name !== before.job?.name) useSecretsQuestion.setState(null, true);
  });
  useRuns.subscribe((now, before) => now.history !== before.history && void findResumable());
  useEnvironments.subscribe((now, before) => now.current !== before.current && void findResumable());
  // A sub-job's batch ends after the sub-job does, which only the list of jobs shows.
  useJobs.subscribe((now, before) => now.jobs !== before.jobs && void findResumable());
}
