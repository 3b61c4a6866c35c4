// Changes to connections, and what must follow them in the rest of the editor.
import { call } from "../api/call";
import type { ConnectionDraft, SavedConnection } from "../api/generated";
import { invalidateTables, mutate } from "../api/invalidation";
import { currentEnvironment } from "../api/project";
import { reanalyze } from "../document/analysis";
import { reloadJob } from "../document/opening";
import { save } from "../document/saving";
import { openJobName } from "../document/store";
import { counted } from "../kit/format";
import { confirmAction, notify, notifyFailure } from "../kit/notices";
import { showDialog } from "../shell/dialogs";
import { closeTablePreview } from "../shell/layout";
import { closeConnection } from "./tree";

const MAX_NAMED = 12;

function listed(jobs: string[]): string {
  const others = jobs.length - MAX_NAMED;
  return jobs.slice(0, MAX_NAMED).join(", ") + (others > 0 ? ` and ${others} more` : "");
}

function changed(gone?: string) {
  if (gone !== undefined) {
    closeConnection(gone);
    closeTablePreview(gone);
  }
  reanalyze();
}

export async function editConnection(name: string) {
  try {
    showDialog("connection", { action: "edit", name, form: await call("get_connection", { name }) });
  } catch (error) {
    notifyFailure(`${name} could not be opened`, error);
  }
}

async function store(original: string | null, name: string, send: () => Promise<SavedConnection>) {
  const oldName = original !== null && original !== name ? original : undefined;
  // A rename rewrites the stored jobs, so the open one must be among them as it is on screen.
  if (oldName !== undefined && !(await save()))
    throw new Error("The open job could not be saved, so the connection was not renamed.");
  const { changed_jobs } = await send();
  if (changed_jobs.some((job) => job === openJobName())) await reloadJob();
  changed(oldName);
  invalidateTables(name);
  if (changed_jobs.length > 0)
    notify(`${oldName} is now ${name}`, `Updated ${counted(changed_jobs.length, "job")}: ${listed(changed_jobs)}.`);
}

export const saveConnection = (draft: ConnectionDraft) =>
  store(draft.original, draft.name, () => mutate("save_connection", draft));

/** Not by way of a draft, in which a secret from the environment would replace the stored ones. */
export const renameConnection = (original: string, name: string) =>
  store(original, name, () => mutate("rename_connection", { name: original, new_name: name }));

export async function duplicateConnection(name: string, newName: string) {
  await mutate("duplicate_connection", { name, new_name: newName });
  changed();
}

export async function removeConnection(name: string) {
  try {
    // Only stored jobs are searched. If the save fails, its banner says so.
    await save();
    const users = await call("connection_users", { name });
    const use =
      users.length === 0
        ? "No job uses it."
        : `${counted(users.length, "job")} cannot run without it: ${listed(users)}.`;
    const current = currentEnvironment();
    const description =
      current === null
        ? `${use} No data on the server is changed.`
        : `Jobs in ${current} then use the project's connection of this name, if there is one.`;
    if (!(await confirmAction({ title: `Remove ${name}?`, description, action: "Remove connection" }))) return;
    await mutate("remove_connection", { name });
    changed(name);
  } catch (error) {
    notifyFailure(`${name} could not be removed`, error);
  }
}
