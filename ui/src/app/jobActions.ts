import { currentJobs } from "../api/project";
import { closeTab, openJob } from "../document/opening";
import { save } from "../document/saving";
import { currentJob, hasOpenJob, jobIfOpen, openJobName, select } from "../document/store";
import { openTabs } from "../document/tabs";
import { revealSection } from "../forms/reveal";
import { deleteJob } from "../jobs/manage";
import { exportJob, exportProject } from "../jobs/transfer";
import { type Action, alsoInFields } from "../kit/actions";
import { exportDbt } from "../moving/transfer";
import { showRevisions } from "../revisions/actions";
import { showDialog } from "../shell/dialogs";
import { showPane } from "../shell/layout";
import { showAndFocus } from "./focus";

function showSettings() {
  showPane("settings");
  select({});
}

const ofOpenJob = (run: (name: string) => unknown): Pick<Action, "isEnabled" | "run"> => ({
  isEnabled: hasOpenJob,
  run: () => run(currentJob().name),
});

const toTab = (offset: number): Pick<Action, "isEnabled" | "run"> => ({
  isEnabled: () => openTabs().length > 1,
  run: () => {
    const names = openTabs();
    const index = names.indexOf(openJobName() ?? "");
    void openJob(names.at((index + offset) % names.length)!);
  },
});

export const JOB_ACTIONS = alsoInFields([
  {
    id: "file.new",
    label: "New job…",
    group: "File",
    shortcut: "Mod+N",
    needs: "create_job",
    run: () => showDialog("jobName", { action: "new" }),
  },
  {
    id: "file.search",
    label: "Search jobs",
    group: "File",
    shortcut: "Mod+Shift+O",
    isEnabled: () => currentJobs().length > 1,
    run: () => showAndFocus(() => showPane("sidebar"), "#job-search"),
  },
  { id: "file.save", label: "Save now", group: "File", shortcut: "Mod+S", ...ofOpenJob(() => save()) },
  { id: "file.close", label: "Close tab", group: "File", shortcut: "Mod+W", ...ofOpenJob(closeTab) },
  {
    id: "transfer.import",
    label: "Import jobs…",
    group: "File",
    shortcut: "Mod+Shift+M",
    needs: "import_files",
    run: () => showDialog("importJobs", true),
  },
  {
    id: "transfer.importSql",
    label: "Import SQL…",
    group: "File",
    needs: "import_sql",
    run: () => showDialog("moveIn", "sql"),
  },
  {
    id: "transfer.importDbt",
    label: "Import a dbt project…",
    group: "File",
    needs: "import_dbt",
    run: () => showDialog("moveIn", "dbt"),
  },
  {
    id: "transfer.exportJob",
    label: "Export job…",
    group: "File",
    shortcut: "Mod+Shift+S",
    needs: "export_job",
    ...ofOpenJob(exportJob),
  },
  {
    id: "transfer.exportProject",
    label: "Export project…",
    group: "File",
    needs: "export_project",
    run: exportProject,
  },
  { id: "transfer.exportDbt", label: "Export as dbt project…", group: "File", needs: "export_dbt", run: exportDbt },
  { id: "tab.next", label: "Next tab", group: "View", shortcut: "Mod+PageDown", ...toTab(1) },
  { id: "tab.previous", label: "Previous tab", group: "View", shortcut: "Mod+PageUp", ...toTab(-1) },
  {
    id: "job.settings",
    label: "Job settings",
    group: "Job",
    shortcut: "Mod+,",
    ...ofOpenJob(() => showAndFocus(showSettings, ".settings-pane textarea")),
  },
  {
    id: "job.variables",
    label: "Variables",
    group: "Job",
    ...ofOpenJob(() => showAndFocus(showSettings, '[data-setting~="variables"] :is(input, button)')),
  },
  {
    id: "job.schedule",
    label: "Schedule and alerts",
    group: "Job",
    ...ofOpenJob(() => {
      showSettings();
      void revealSection("schedule");
    }),
  },
  {
    id: "job.portable",
    label: "Make portable…",
    group: "Job",
    needs: "save_job",
    isEnabled: () => !!jobIfOpen()?.dialect,
    run: () => showDialog("makePortable", true),
  },
  {
    id: "job.revisions",
    label: "Revisions…",
    group: "Job",
    shortcut: "Mod+Shift+H",
    ...ofOpenJob(showRevisions),
  },
  {
    id: "manage.rename",
    label: "Rename job…",
    group: "Job",
    needs: "rename_job",
    ...ofOpenJob((job) => showDialog("jobName", { action: "rename", job })),
  },
  {
    id: "manage.duplicate",
    label: "Duplicate job…",
    group: "Job",
    shortcut: "Mod+Shift+N",
    needs: "create_job",
    ...ofOpenJob((job) => showDialog("jobName", { action: "duplicate", job })),
  },
  { id: "manage.delete", label: "Delete job…", group: "Job", needs: "delete_job", ...ofOpenJob(deleteJob) },
]);
