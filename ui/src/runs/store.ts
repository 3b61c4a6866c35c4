import { useMemo } from "react";
import { create } from "zustand";
import { asApiError, call, isCutOff } from "../api/call";
import type { RunSummary, StartRun } from "../api/generated";
import { reanalyze } from "../document/analysis";
import { save } from "../document/saving";
import { selectedStep, useDocument } from "../document/store";
import { showTab, usePanes } from "../editor/panes";
import { askIfProtected } from "../environments/confirming";
import { useEnvironments } from "../environments/store";
import { refreshJobs } from "../jobs/store";
import { isEqual } from "../kit/equality";
import { dismissToast, notify, notifyFailure } from "../kit/Toasts";
import { advance, hasFailure, NO_PROGRESS, type Progress, type StepState, type Warning } from "./progress";

type Runs = {
  /** The open job's runs, newest first. */
  history: RunSummary[];
  progress: Map<number, Progress>;
  /** The run chosen in the history; null follows the newest. The canvas shows it. */
  chosen: RunSummary | null;
  request: "starting" | "stopping" | null;
  /** Counts the runs seen to end, after each of which tables may differ. */
  ended: number;
};

const HISTORY_LIMIT = 100;
const RETRY_MS = 1000;
const NONE: Runs = { history: [], progress: new Map(), chosen: null, request: null, ended: 0 };

export const useRuns = create<Runs>(() => NONE);
const { getState, setState } = useRuns;

// Replaced when another job is opened, which ends whatever was following the last one's runs.
let followed = new Set<number>();
let listings = 0;

/** A sub-job's run may be chosen that is older than the history reaches. */
export function shownRun({ history, chosen }: Runs): RunSummary | undefined {
  return chosen ? (history.find(({ id }) => id === chosen.id) ?? chosen) : history[0];
}

export function shownProgress(state: Runs): Progress | undefined {
  const run = shownRun(state);
  return run && state.progress.get(run.id);
}

export function useStepState(id: string): StepState | undefined {
  return useRuns((state) => shownProgress(state)?.steps.get(id));
}

export function useStepWarnings(id: string): Warning[] {
  const warnings = useRuns((state) => shownProgress(state)?.warnings);
  return useMemo(() => warnings?.filter(({ step }) => step === id) ?? [], [warnings, id]);
}

/** A run's summary is read again only once it has ended, so until then its events know more. */
export function useWarningCount({ id, warning_count }: RunSummary): number {
  return useRuns(({ progress }) => Math.max(warning_count, progress.get(id)?.warnings.length ?? 0));
}

export const runsIn = (history: RunSummary[], environment: string | null) =>
  history.filter((run) => run.environment === (environment ?? ""));

/** The run that tells how the job stands in an environment. A success of some steps does not mend a failure. */
function tellingRun(history: RunSummary[], environment: string | null): RunSummary | undefined {
  const runs = runsIn(history, environment);
  const [latest, whole] = [runs[0], runs.find((run) => !run.is_partial)];
  return latest?.status === "succeeded" && whole && hasFailure(whole.status) ? whole : latest;
}

export function useTellingRun(): RunSummary | undefined {
  const environment = useEnvironments(({ current }) => current);
  return useRuns(({ history }) => tellingRun(history, environment));
}

export const activeRun = ({ history }: Runs) => history.find(({ status }) => status === "running");

/** Null after a pause if the engine is out of reach. It keeps the events, so the next try misses none. */
async function eventsAfter(run: number, after: number) {
  try {
    return await call("run_events", { run, after });
  } catch (error) {
    if (asApiError(error).code !== "unreachable") throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return null;
  }
}

async function follow(run: RunSummary) {
  const mine = followed;
  if (mine.has(run.id)) return;
  mine.add(run.id);
  try {
    let progress = NO_PROGRESS;
    for (let after = 0, done = false; !done;) {
      const reply = await eventsAfter(run.id, after);
      if (mine !== followed) return;
      if (!reply) continue;
      done = reply.done;
      after = reply.events.at(-1)?.seq ?? after;
      progress = advance(progress, reply.events, done);
      setState({ progress: new Map(getState().progress).set(run.id, progress) });
    }
    if (run.status === "running") await onEnded(run.id);
  } catch (error) {
    mine.delete(run.id);
    if (mine === followed && !isCutOff(error)) notifyFailure(`Run ${run.id} could not be followed`, error);
  }
}

async function onEnded(id: number) {
  await refreshRuns();
  setState({ request: null, ended: getState().ended + 1 });
  if (getState().history.some((run) => run.id === id && hasFailure(run.status))) showTab("runs");
  reanalyze();
  await refreshJobs();
}

export async function refreshRuns() {
  const job = useDocument.getState().job?.name;
  const ticket = ++listings;
  if (job === undefined) return;
  try {
    const history = await call("list_runs", { job, limit: HISTORY_LIMIT });
    if (ticket !== listings) return;
    if (!isEqual(history, getState().history)) setState({ history });
    const telling = tellingRun(history, useEnvironments.getState().current);
    for (const run of history) if (run === history[0] || run === telling || run.status === "running") void follow(run);
  } catch (error) {
    if (ticket === listings && !isCutOff(error)) notifyFailure("The run history could not be read", error);
  }
}

export function chooseRun(run: RunSummary) {
  setState({ chosen: run });
  void follow(run);
}

/** For when the same names stand for other tables, so that previews are out of date. */
export const forgetResults = () => setState({ ended: getState().ended + 1 });

export async function startRun(overrides: Partial<StartRun> = {}) {
  const job = useDocument.getState().job?.name;
  const mine = followed;
  if (job === undefined || getState().request || activeRun(getState())) return;
  setState({ request: "starting" });
  dismissToast();
  try {
    // The back end runs what is stored. If that is not what is on screen, the save banner says why.
    if (!(await save())) return;
    const run = await askIfProtected(
      { verb: "Run", subject: job, consequence: "The run uses its connections, and moves its watermarks." },
      (confirmed) => call("start_run", { job, variables: {}, ...overrides, confirmed }),
    );
    if (!run || mine !== followed) return;
    listings++;
    setState({ history: [run, ...getState().history.filter(({ id }) => id !== run.id)], chosen: null });
    if (!selectedStep(useDocument.getState()) || usePanes.getState().tab === "problems") showTab("runs");
    void follow({ ...run, status: "running" });
    await refreshJobs();
  } catch (error) {
    reanalyze();
    const { code, problems } = asApiError(error);
    const first = problems.find(({ severity }) => severity === "error");
    if (code !== "invalid" || !first) return notifyFailure("The run could not be started", error);
    showTab("problems");
    // Short, and gone soon, because it lies over the list that says the rest.
    notify("The job cannot run yet", [first.step, first.cause].filter(Boolean).join(": "), "warning");
  } finally {
    if (getState().request === "starting") setState({ request: null });
  }
}

export async function stopRun() {
  const run = activeRun(getState());
  if (!run) return;
  setState({ request: "stopping" });
  await call("stop_run", { run: run.id }).catch((error: unknown) => {
    setState({ request: null });
    notifyFailure("The run could not be stopped", error);
  });
}

export function startFollowingRuns() {
  useDocument.subscribe((now, before) => {
    if (now.job?.name === before.job?.name) return;
    followed = new Set();
    setState(NONE);
    void refreshRuns();
  });
}
