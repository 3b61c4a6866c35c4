// Picks up what others do while the editor is open: git to a project's files, and anyone on an engine.
import { create } from "zustand";
import { asApiError } from "../api/call";
import type { ApiError } from "../api/generated";
import { isOnEngine, isServed, useView } from "../api/view";
import { refreshConnections } from "../connections/store";
import { reanalyze } from "../document/analysis";
import { save, useSaving } from "../document/saving";
import { refreshEnvironments } from "../environments/store";
import { catchUp } from "../jobs/store";
import { leaveEngine, signOut, useProject } from "../project/store";
import { refreshRuns } from "../runs/store";
import { refreshFiles, useFiles } from "./files";

const WATCH_MS = 1500;

/** Why the last look failed. */
export const useOutage = create<ApiError | null>(() => null);

/** The state of the files that the editor has caught up with. */
let followedStamp = "";

async function followFiles() {
  await refreshFiles();
  const { stamp } = useFiles.getState();
  if (stamp === followedStamp) return;
  await Promise.all([catchUp(), refreshConnections(), refreshEnvironments()]);
  followedStamp = stamp;
  // A file that was broken may have been mended.
  if (useSaving.getState().error) void save();
  reanalyze();
}

async function followEngine() {
  await catchUp();
  await refreshRuns();
}

async function look() {
  const { user } = useView.getState();
  const isStillInView = () => useView.getState().user === user && useProject.getState().screen === "editor";
  try {
    if (useFiles.getState().git) await followFiles();
    if (isOnEngine()) await followEngine();
    if (useOutage.getState()) reanalyze();
    useOutage.setState(null, true);
  } catch (error) {
    if (!isStillInView()) return;
    const failure = asApiError(error);
    if (failure.code !== "unauthorized") useOutage.setState(failure, true);
    else if (isServed()) signOut(failure.problems);
    else await leaveEngine(failure);
  }
}

async function watch() {
  if (useProject.getState().screen === "editor" && !document.hidden) await look();
  setTimeout(watch, WATCH_MS);
}

export function startWatching() {
  useProject.subscribe(() => {
    followedStamp = useFiles.getState().stamp;
    useOutage.setState(null, true);
  });
  window.addEventListener("focus", () => {
    // The command line may have switched git on, or added an environment. What fails is reported by the next look.
    if (useProject.getState().screen === "editor") void Promise.allSettled([refreshFiles(), refreshEnvironments()]);
  });
  void watch();
}
