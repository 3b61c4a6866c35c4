// Creating, renaming, duplicating and deleting jobs.
import { asApiError, call } from "../api/call";
import { refreshJobs } from "../api/project";
import { reloadIfChanged, reloadJob, showJob } from "../document/opening";
import { mayLeave } from "../document/saving";
import { openJobName } from "../document/store";
import { changeTabs } from "../document/tabs";
import { confirmAction, notifyFailure } from "../kit/notices";
import type { JobNaming } from "../shell/dialogs";

export async function nameJob(naming: JobNaming, name: string) {
  if (!(await mayLeave())) return;
  if (naming.action === "rename") {
    const stored = await call("rename_job", { name: naming.job, new_name: name });
    changeTabs((names) => names.map((tab) => (tab === naming.job ? stored.job.name : tab)));
    if (naming.job === openJobName()) showJob(stored);
  } else {
    showJob(await call("create_job", { name, copy_of: naming.action === "duplicate" ? naming.job : null }));
  }
  // A rename is also made in the jobs that use this one, and the open job may be among them.
  await reloadIfChanged();
}

/** Tells whether it was deleted. If other jobs run it, the user is asked once more. */
async function deleteUnlessCalled(name: string): Promise<boolean> {
  try {
    await call("delete_job", { name });
  } catch (error) {
    const { code, problems } = asApiError(error);
    if (code !== "unconfirmed") throw error;
    const description = problems[0]?.cause ?? "";
    if (!(await confirmAction({ title: `Other jobs run ${name}`, description, action: "Delete anyway" }))) return false;
    await call("delete_job", { name, confirmed: true });
  }
  return true;
}

export async function deleteJob(name: string) {
  const description = "The job is removed from this project for good. Tables and files that it wrote stay.";
  if (!(await confirmAction({ title: `Delete ${name}?`, description, action: "Delete job" }))) return;
  try {
    if (await deleteUnlessCalled(name)) await (name === openJobName() ? reloadJob() : refreshJobs());
  } catch (error) {
    notifyFailure(`${name} could not be deleted`, error);
  }
}
