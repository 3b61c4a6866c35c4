import { engineName, isOnEngine, isServed, may } from "../api/access";
import { useEngines } from "../api/project";
import { currentSession, useSession } from "../api/session";
import { openOverview, reloadJob } from "../document/opening";
import { mayLeave } from "../document/saving";
import { currentJob, hasEdits, hasOpenJob } from "../document/store";
import { type Action, useActions } from "../kit/actions";
import { confirmAction } from "../kit/notices";
import { signOut, viewEngine } from "../session/project";
import { showDialog } from "../shell/dialogs";
import { exportBundle, runOnEngine, showPushPull } from "./pushPull";

async function toggleLock() {
  const { isUnlocked } = currentSession();
  const question = {
    title: `Edit jobs on ${engineName()}?`,
    description:
      "Every edit is saved on the engine at once, so a scheduled run can start while the job is half edited.",
    action: "Edit here",
  };
  if (!(await (isUnlocked ? mayLeave() : confirmAction(question)))) return;
  if (hasEdits()) await reloadJob();
  useSession.setState({ isUnlocked: !isUnlocked });
}

const EVERYWHERE: Action[] = [
  {
    id: "overview.show",
    label: "Overview of runs",
    group: "View",
    shortcut: "Mod+Shift+D",
    inFields: true,
    run: openOverview,
  },
  {
    id: "bundle.exportJob",
    label: "Export job as a bundle…",
    group: "File",
    needs: "export_bundle",
    isEnabled: hasOpenJob,
    run: () => exportBundle(currentJob().name),
  },
  {
    id: "bundle.exportAll",
    label: "Export all jobs as a bundle…",
    group: "File",
    needs: "export_bundle",
    run: () => exportBundle(null),
  },
  {
    id: "bundle.import",
    label: "Import a bundle…",
    group: "File",
    needs: "apply_bundle",
    run: () => showDialog("engine", { kind: "importBundle" }),
  },
  {
    id: "engine.users",
    label: "Users and audit log…",
    group: "File",
    needs: "list_users",
    isEnabled: () => isOnEngine(),
    run: () => showDialog("engine", { kind: "users" }),
  },
  {
    id: "engine.unlock",
    label: "Edit on the engine, or stop",
    group: "Edit",
    isEnabled: () => isOnEngine() && may("apply_bundle"),
    run: toggleLock,
  },
];

const ON_THE_DESKTOP: Action[] = [
  { id: "engine.list", label: "Engines…", group: "File", run: () => showDialog("engine", { kind: "engines" }) },
  { id: "engine.push", label: "Push to an engine…", group: "File", needs: "push", run: () => showPushPull("push") },
  { id: "engine.pull", label: "Pull from an engine…", group: "File", run: () => showPushPull("pull") },
  {
    id: "view.here",
    label: "View this machine",
    group: "View",
    isEnabled: () => isOnEngine(),
    run: () => viewEngine(null),
  },
];

const IN_A_BROWSER: Action[] = [
  { id: "engine.signOut", label: "Sign out", group: "File", run: async () => (await mayLeave()) && signOut() },
];

export function EngineActions() {
  const ofEngines = useEngines().flatMap((engine): Action[] => [
    {
      id: `view.engine ${engine.name}`,
      label: `View engine ${engine.name}`,
      group: "View",
      isEnabled: () => currentSession().engine?.name !== engine.name,
      run: () => viewEngine(engine),
    },
    {
      id: `run.engine ${engine.name}`,
      label: `Run on ${engine.name}`,
      group: "Run",
      needs: "push",
      isEnabled: hasOpenJob,
      run: () => runOnEngine(engine.name),
    },
  ]);
  useActions([...EVERYWHERE, ...(useSession(isServed) ? IN_A_BROWSER : ON_THE_DESKTOP), ...ofEngines]);
  return null;
}
