// The dialogs that are open. Any feature may ask for one, and the feature that owns it draws it.
import { create } from "zustand";
import type { Purpose } from "../api/connections";
import type { Comparison, ConnectionForm, Job, Problem, RunDetails } from "../api/generated";
import type { Table } from "../api/tables";

export type JobNaming = { action: "new" } | { action: "rename" | "duplicate"; job: string };

export type NewConnection = {
  action: "new";
  purpose?: Purpose;
  /** What a pasted request has said of it. */
  form?: ConnectionForm;
  onSaved?: (name: string) => void;
};
export type EditedConnection = { action: "edit"; name: string; form: ConnectionForm };

/** A schema or a table (with no path, the whole connection), or what a step names (with none, the whole job). */
export type RefreshTarget = { connection: string; path: string | null } | { step: string | null };

/** `job` is null for all of them. */
export type PushPull = { direction: "push" | "pull"; engine: string; job: string | null; thenRuns?: boolean };

export type Version = { job: Job; title: string };

/** What came of turning SQL into steps, or jobs into a dbt project. */
export type SqlReport = { title: string; description: string; problems: Problem[]; comparisons?: Comparison[] };

/** The catalogs whose entries have a name and a form. */
export type EntryCatalog = "control_tests" | "metrics";
export type CatalogTab = EntryCatalog | "personal";

/** What each is opened with. Several may lie over each other. */
type Dialogs = {
  jobName: JobNaming;
  importJobs: true;
  moveIn: "sql" | "dbt";
  converting: { cancel: () => void };
  sqlReport: SqlReport;
  makePortable: true;
  comparison: { kind: "revisions"; name: string } | { kind: "pair"; before: Version; after: Version };
  connection: NewConnection | EditedConnection | { action: "rename" | "duplicate" | "verify" | "browse"; name: string };
  refreshMetadata: RefreshTarget;
  engine: { kind: "engines" | "users" | "importBundle" } | ({ kind: "pushPull" } & PushPull);
  quality: true;
  catalogs: CatalogTab;
  diff: { old: Table | null };
  runOptions: true;
  /** The resume that waits for its secrets. */
  resume: RunDetails;
  /** `captured` opens the tests at the one that was just added. */
  testing: "effects" | "tests" | "captured";
  makeComponent: { steps: string[] };
  ddl: { step: string };
  stepHelp: { type: string };
  models: { topic: string };
  /** The path of one of the selected step's expressions. */
  expressionBuilder: string;
};

const useDialogs = create<Partial<Dialogs>>(() => ({}));

/** Undefined while it is closed. */
export const useDialog = <Name extends keyof Dialogs>(name: Name) => useDialogs((open) => open[name]);

export function showDialog<Name extends keyof Dialogs>(name: Name, subject: Dialogs[Name]) {
  useDialogs.setState({ [name]: subject });
}

export function closeDialog(...names: (keyof Dialogs)[]) {
  useDialogs.setState(Object.fromEntries(names.map((name) => [name, undefined])));
}
