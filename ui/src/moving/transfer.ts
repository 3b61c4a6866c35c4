// Moving in from SQL and dbt, and out to dbt.
import { call } from "../api/call";
import type { Migrated } from "../api/generated";
import { invalidateRows } from "../api/invalidation";
import { openJob, reloadJob } from "../document/opening";
import { mayLeave, save } from "../document/saving";
import { openJobName } from "../document/store";
import { counted } from "../kit/format";
import { askForPath, notify } from "../kit/notices";
import { showDialog } from "../shell/dialogs";

/** Opens the last job, which for dbt is the batch. Null if the user would rather keep unsaved changes. */
export async function importAndOpen(send: () => Promise<Migrated>): Promise<Migrated | null> {
  if (!(await mayLeave())) return null;
  const imported = await send();
  const [open, last] = [openJobName(), imported.names.at(-1)];
  invalidateRows();
  if (open !== undefined && open === last) await reloadJob();
  else if (last !== undefined) await openJob(last);
  return imported;
}

export function exportDbt() {
  askForPath({
    kind: "folder",
    title: "Export as dbt project",
    description: "The jobs are written as a dbt project, into a new or empty folder.",
    action: "Export",
    failure: "The dbt project could not be written",
    onPath: async (folder) => {
      if (!(await save())) throw new Error("The open job has changes that could not be saved.");
      const { names, report } = await call("export_dbt", { folder, connection: null });
      const [title, description] = ["The dbt project was written", `${counted(names.length, "file")} in ${folder}`];
      if (report.length > 0) showDialog("sqlReport", { title, description, problems: report });
      else notify(title, description);
    },
  });
}
