// Which run a resume goes on with. The back end decides; this only picks the runs to ask it about.
import { useQuery } from "@tanstack/react-query";
import { call } from "../api/call";
import type { RunDetails, RunSummary } from "../api/generated";
import { currentEnvironment, environmentsQuery, jobsQuery, projectQuery } from "../api/project";
import { cached, clearQueries, onData, refetch } from "../api/queryClient";
import { RUN_HISTORY } from "../api/runs";
import { jobIfOpen, useDocument } from "../document/store";
import { notifyFailure } from "../kit/notices";
import { closeDialog, showDialog } from "../shell/dialogs";
import { refreshRuns } from "./follow";
import { activeRun, currentHistory, runsIn } from "./history";
import { startRun } from "./start";
import { openRun } from "./subJobs";

export type Resumable = { run: RunSummary; details: RunDetails };

const MOST_ASKED = 5;

/** The open job's unfinished run, which may be a part of another job's batch. */
const resumableQuery = projectQuery(["run_details", "resumable"], findResumable);

export const useResumable = () => useQuery(resumableQuery).data ?? null;
export const currentResumable = () => cached(resumableQuery) ?? null;

/** The runs since the last whole success, and the job's own last one, which a success elsewhere does not mend. */
function candidates(): RunSummary[] {
  const runs = runsIn(currentHistory(), currentEnvironment());
  const connection = jobIfOpen()?.connection;
  const success = runs.findIndex((run) => run.status === "succeeded" && !run.is_partial);
  const own = runs.find((run) => !run.is_partial && run.connection === connection && !run.instance);
  const isUnfinished = ({ status }: RunSummary) => status !== "succeeded";
  const latest = (success < 0 ? runs : runs.slice(0, success)).filter(isUnfinished).slice(0, MOST_ASKED);
  return own && isUnfinished(own) && !latest.includes(own) ? [...latest, own] : latest;
}

async function findResumable(): Promise<Resumable | null> {
  for (const run of activeRun() ? [] : candidates()) {
    // Whatever keeps this from being read is reported with the history.
    const details = await call("run_details", { run: run.id }).catch(() => null);
    if (details?.can_resume) return { run, details };
  }
  return null;
}

export function startResume({ key }: RunDetails, secrets: Record<string, string>) {
  const isElsewhere = key.connection !== jobIfOpen()?.connection;
  const on = isElsewhere ? key.connection : null;
  return startRun({ resume: true, on, instance: key.instance || null, variables: secrets });
}

/** Goes on with the batch that a run belongs to, in that batch's job. */
export async function resumeRun({ id }: RunSummary) {
  try {
    const details = await call("run_details", { run: id });
    if (!details.can_resume) throw new Error("Only the job's latest unfinished run can be resumed.");
    if (!(await openRun(await call("get_run", { run: details.batch })))) return;
    await refreshRuns();
    if (details.missing_secrets.length > 0) showDialog("resume", details);
    else await startResume(details, {});
  } catch (error) {
    notifyFailure(`Run ${id} could not be resumed`, error);
  }
}

export function startFindingResumable() {
  useDocument.subscribe((now, before) => {
    if (now.job?.name !== before.job?.name) {
      closeDialog("resume");
      clearQueries(resumableQuery.queryKey);
    } else if (now.saved !== before.saved) {
      void refetch(resumableQuery);
    }
  });
  // A sub-job's batch ends after the sub-job does, which only the list of jobs shows.
  for (const queryKey of [RUN_HISTORY, environmentsQuery.queryKey, jobsQuery.queryKey])
    onData(queryKey, (hasChanged) => hasChanged && void refetch(resumableQuery));
}
