import { create } from "zustand";
import { asApiError, callEngine, callHere } from "../api/call";
import type { AppState, EngineInfo, Problem } from "../api/generated";
import { setToken, useToken } from "../api/token";
import { engineName, isOnEngine, useView } from "../api/view";
import { resetTree } from "../browse/store";
import { closeTablePreview } from "../browse/tables";
import { loadConnections, showConnectionDialog } from "../connections/store";
import { mayLeave } from "../document/saving";
import { load } from "../document/store";
import { usePanes } from "../editor/panes";
import { reloadSignedOut, takeSignOutReason } from "../engines/signingOut";
import { closeEngineDialog, refreshEngines } from "../engines/store";
import { refreshEnvironments } from "../environments/store";
import { dropDraft, recoverDrafts } from "../jobs/drafts";
import { beginListing, openFirstJob } from "../jobs/store";
import { dismissConfirmation } from "../kit/Confirmation";
import { forgetProjects } from "../kit/preferences";
import { dismissToast, notify, notifyFailure } from "../kit/Toasts";
import { showOverview } from "../overview/store";
import { loadRegistry } from "../registry/store";
import { closeComparison } from "../revisions/store";
import { refreshFiles } from "../team/files";

type Project = {
  screen: "starting" | "signIn" | "welcome" | "editor";
  app: AppState | null;
  /** Why the app could not open what it was started with. */
  startProblems: Problem[];
};

export const useProject = create<Project>(() => ({ screen: "starting", app: null, startProblems: [] }));

/** Shows the project of `app`, or one of its engines. */
async function enter(app: AppState, startJob: string | null, engine: EngineInfo | null = null) {
  // Asked first, so that an engine which does not answer leaves everything as it is.
  const { user } = engine ? await callEngine(engine.name, "app_state", {}) : app;
  if (engine && !(await mayLeave())) return;
  load(null);
  resetTree();
  closeTablePreview();
  showOverview(false);
  dismissToast();
  // Nothing of one side may show under the name of the other.
  if (user || isOnEngine()) useProject.setState({ screen: "starting" });
  useView.setState({ engine, user, isUnlocked: false });
  if (user) usePanes.setState({ tab: "runs" });
  if (app.project) {
    // Users who share a browser share no drafts.
    const path = app.user ? `${app.project.path} as ${app.user.name}` : app.project.path;
    beginListing(engine ? `${path} on ${engine.name}` : path);
    await Promise.all([loadRegistry(), loadConnections(), refreshEnvironments(), refreshEngines(), refreshFiles()]);
    await openFirstJob(startJob);
    await recoverDrafts();
  }
  useProject.setState({ app, screen: app.project ? "editor" : "welcome", startProblems: [] });
}

export async function startApp() {
  try {
    const app = await callHere("app_state", {});
    await enter(app, app.start_job);
    useProject.setState({ startProblems: app.start_problems });
  } catch (error) {
    const { code, problems } = asApiError(error);
    const hasToken = useToken.getState() !== null;
    if (code === "unauthorized") signOut(hasToken ? problems : takeSignOutReason());
    else useProject.setState({ screen: hasToken ? "signIn" : "welcome", startProblems: problems });
  }
}

export async function signIn(token: string) {
  setToken(token);
  await startApp();
}

export function signOut(why: Problem[] = []) {
  const hadToken = useToken.getState() !== null;
  setToken(null);
  if (!isOnEngine()) {
    if (hadToken) forgetProjects();
    return useProject.setState({ screen: "signIn", startProblems: why });
  }
  useProject.setState({ screen: "starting" });
  // With unsaved edits, the browser would ask whether to stay.
  load(null);
  reloadSignedOut(why);
}

/** The desktop's counterpart of a sign-out: the engine in view no longer takes its token. */
export async function leaveEngine(error: unknown) {
  const name = engineName();
  load(null);
  closeEngineDialog();
  closeComparison();
  showConnectionDialog(null);
  dismissConfirmation();
  await viewEngine(null);
  notifyFailure(`You were signed out of ${name}`, error);
}

/** Shows an engine, or with null this machine's project. Tells whether it is in view now. */
export async function viewEngine(engine: EngineInfo | null, job: string | null = null): Promise<boolean> {
  if (engine) notify(`Opening ${engine.name}…`, engine.url);
  try {
    if (engine || (await mayLeave())) await enter(await callHere("app_state", {}), job, engine);
  } catch (error) {
    if (engine && useProject.getState().screen === "starting") await viewEngine(null);
    else useProject.setState({ screen: "editor" });
    notifyFailure(`${engine?.name ?? "The project"} could not be opened`, error);
  }
  return useView.getState().engine?.name === engine?.name;
}

export async function createProject(path: string, sample: boolean) {
  await callHere("create_project", { path, sample });
  await enter(await callHere("app_state", {}), null);
}

export async function openProject(path: string) {
  await callHere("open_project", { path });
  await enter(await callHere("app_state", {}), null);
}

export async function switchProject(path: string) {
  if (await mayLeave())
    await openProject(path).catch((error) => notifyFailure("The project could not be opened", error));
}

export async function mayQuit(): Promise<boolean> {
  if (!(await mayLeave())) return false;
  dropDraft();
  return true;
}

export async function showWelcome() {
  if (!(await mayLeave())) return;
  load(null);
  useProject.setState({ screen: "welcome" });
  useView.setState(useView.getInitialState());
}
