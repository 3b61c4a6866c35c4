import { create } from "zustand";
import { may } from "../api/view";
import { selectedStep, useDocument } from "../document/store";
import { everywhere } from "../kit/actions";
import { confirmAction } from "../kit/Confirmation";
import { stepInfo } from "../registry/store";
import { resumeRun, useResumable } from "./resuming";
import { activeRun, startRun, stopRun, useRuns } from "./store";

export const useRunDialog = create<boolean>(() => false);

export const isIncremental = () =>
  useDocument.getState().job?.steps.some(({ type }) => stepInfo(type)?.is_incremental) ?? false;

const selected = () => selectedStep(useDocument.getState())?.id;
const isRunning = () => activeRun(useRuns.getState()) !== undefined;
const canRun = () =>
  may("start_run") && useDocument.getState().job !== null && useRuns.getState().request === null && !isRunning();

async function fullRefresh() {
  const description = "Incremental steps ignore their watermarks, and load every row of their sources again.";
  if (await confirmAction({ title: "Run a full refresh?", description, action: "Reload everything" }))
    await startRun({ full_refresh: true });
}

async function resumeLast() {
  const resumable = useResumable.getState();
  if (resumable) await resumeRun(resumable.run);
}

export const RUN_ACTIONS = everywhere([
  { id: "run.job", label: "Run", group: "Run", shortcut: "Mod+Enter", isEnabled: canRun, run: () => startRun() },
  {
    id: "run.resume",
    label: "Resume the last run",
    group: "Run",
    isEnabled: () => canRun() && useResumable.getState() !== null,
    run: resumeLast,
  },
  {
    id: "run.options",
    label: "Run with options…",
    group: "Run",
    shortcut: "Mod+Shift+Enter",
    isEnabled: canRun,
    run: () => useRunDialog.setState(true),
  },
  {
    id: "run.upTo",
    label: "Run up to the selected step",
    group: "Run",
    shortcut: "Mod+Alt+Enter",
    isEnabled: () => canRun() && selected() !== undefined,
    run: () => startRun({ up_to: selected() }),
  },
  {
    id: "run.fullRefresh",
    label: "Full refresh…",
    group: "Run",
    isEnabled: () => canRun() && isIncremental(),
    run: fullRefresh,
  },
  {
    id: "run.stop",
    label: "Stop",
    group: "Run",
    shortcut: "Mod+.",
    needs: "stop_run",
    isEnabled: isRunning,
    run: stopRun,
  },
]);
