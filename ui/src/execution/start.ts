// Starting and stopping the open job.
import { asApiError, call } from "../api/call";
import type { StartRun } from "../api/generated";
import { refreshJobs } from "../api/project";
import { stepInfo } from "../api/registry";
import { reanalyze } from "../document/analysis";
import { save } from "../document/saving";
import { currentStep, jobIfOpen, openJobName } from "../document/store";
import { commitTyping } from "../document/typing";
import { worded } from "../document/wording";
import { dismissToast, notify, notifyFailure } from "../kit/notices";
import { currentLayout, showTab } from "../shell/layout";
import { followNewRun } from "./follow";
import { activeRun } from "./history";
import { askIfProtected } from "./protected";
import { currentRuns, useRuns } from "./store";

export const isIncremental = () => jobIfOpen()?.steps.some(({ type }) => stepInfo(type)?.is_incremental) ?? false;

export async function startRun(overrides: Partial<StartRun> = {}) {
  const job = openJobName();
  if (job === undefined || currentRuns().request || activeRun()) return;
  useRuns.setState({ request: "starting" });
  dismissToast();
  try {
    // The back end runs what is stored. If that is not what is on screen, the save banner says why.
    if (!(await commitTyping()) || !(await save())) return;
    const run = await askIfProtected(
      {
        verb: "Run",
        subject: job,
        consequence: "The run uses this environment's connections, and advances its watermarks.",
      },
      (confirmed) => call("start_run", { job, variables: {}, ...overrides, confirmed }),
    );
    if (!run || openJobName() !== job) return;
    followNewRun(run);
    if (!currentStep() || currentLayout().tab === "problems") showTab("runs");
    await refreshJobs();
  } catch (error) {
    reanalyze();
    const { code, problems } = asApiError(error);
    const first = problems.find(({ severity }) => severity === "error");
    if (code !== "invalid" || !first) return notifyFailure("The run could not be started", error);
    showTab("problems");
    // Short, and gone soon, because it lies over the list that says the rest.
    notify("The job cannot run yet", [first.step, worded(first).cause].filter(Boolean).join(": "), "warning");
  } finally {
    if (currentRuns().request === "starting") useRuns.setState({ request: null });
  }
}

export async function stopRun() {
  const run = activeRun();
  if (!run) return;
  useRuns.setState({ request: "stopping" });
  await call("stop_run", { run: run.id }).catch((error: unknown) => {
    useRuns.setState({ request: null });
    notifyFailure("The run could not be stopped", error);
  });
}
