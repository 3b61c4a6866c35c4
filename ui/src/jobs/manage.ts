// Creating, renaming, duplicating and deleting jobs.
import { asApiError, call } from "../api/call";
import type { DeleteJob, Problem } from "../api/generated";
import { invalidate } from "../api/invalidation";
import { refreshJobs } from "../api/project";
import { reloadIfChanged, reloadJob, showJob } from "../document/opening";
import { mayLeave } from "../document/saving";
import { openJobName } from "../document/store";
import { changeTabs } from "../document/tabs";
import { confirmAction, confirmWithOption, notifyFailure } from "../kit/notices";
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

/** The request with the user's answer to what the back end has asked, unless they cancel. */
async function answered(request: DeleteJob, { cause, setting }: Problem): Promise<DeleteJob | undefined> {
  const { name } = request;
  if (setting !== "drop_slots") {
    const yes = await confirmAction({ title: `Other jobs run ${name}`, description: cause, action: "Delete anyway" });
    return yes ? { ...request, confirmed: true } : undefined;
  }
  const description = `${cause} A slot that is not dropped can fill the server's disk.`;
  const question = { title: `Drop the slot of ${name} too?`, description, action: "Delete job" };
  const { yes, isTicked } = await confirmWithOption(question, "Drop the slot");
  return yes ? { ...request, drop_slots: isTicked } : undefined;
}

/** Tells whether it was deleted. If other jobs run it, or it has a slot in a log, the user is asked once more. */
async function deleteAsking(request: DeleteJob): Promise<boolean> {
  try {
    await call("delete_job", request);
    if (request.drop_slots !== undefined) invalidate(["list_slots"]);
    return true;
  } catch (error) {
    const { code, problems } = asApiError(error);
    if (code !== "unconfirmed" || !problems[0]) throw error;
    const next = await answered(request, problems[0]);
    return next !== undefined && deleteAsking(next);
  }
}

export async function deleteJob(name: string) {
  const description = "The job is removed from this project for good. Tables and files that it wrote stay.";
  if (!(await confirmAction({ title: `Delete ${name}?`, description, action: "Delete job" }))) return;
  try {
    if (await deleteAsking({ name })) await (name === openJobName() ? reloadJob() : refreshJobs());
  } catch (error) {
    notifyFailure(`${name} could not be deleted`, error);
  }
}
