// Generated from the api crate by scripts/generate. Do not edit.

export type AddConnection = { name: string, url: string, options: { [key in string]: string }, replace: boolean, };

export type Analysis = { steps: Array<StepAnalysis>, problems: Array<Problem>, };

export type ApiError = { code: ErrorCode, problems: Array<Problem>, };

export type AppState = { version: string, project: ProjectInfo | null, recent: Array<ProjectInfo>, start_job: string | null, 
/**
 * A folder to offer for a new project.
 */
suggested_path: string, 
/**
 * Why the project named at launch did not open.
 */
start_problems: Array<Problem>, };

export type CancelPreview = { token: string, };

export type Choice = { kind: ChoiceKind, 
/**
 * The exact text to store or insert.
 */
value: string, label: string, 
/**
 * A type, a signature or a value.
 */
detail: string | null, help: string | null, 
/**
 * The input that a column comes from.
 */
group: string | null, };

export type ChoiceKind = "column" | "function" | "variable" | "input" | "table" | "type" | "connection";

export type ChoicesRequest = { job: Job, step: string, widget: string, };

export type Column = { name: string, 
/**
 * `None` until the platform describes it.
 */
type: string | null, };

export type ConnectionInfo = { name: string, 
/**
 * Its platform.
 */
kind: string, 
/**
 * Without its secrets.
 */
url: string, };

export type CreateJob = { name: string, copy_of: string | null, };

export type CreateProject = { path: string, sample: boolean, };

export type ErrorCode = "invalid" | "failed" | "conflict" | "cancelled";

export type ExportProject = { folder: string, };

export type ImportFiles = { 
/**
 * Files, or folders of them.
 */
paths: Array<string>, replace_connections: boolean, };

export type Imported = { jobs: Array<string>, warnings: Array<Problem>, };

export type InputCount = { min: number, max: number | null, };

export type Job = { name: string, description?: string, tags: Array<string>, 
/**
 * Kept as written, like `alerts`. Nothing acts on either, and `check` says so.
 */
schedule?: JsonValue, alerts?: JsonValue, connection: string, variables: { [key in string]: string }, steps: Array<Step>, layout: { [key in string]: [number, number] }, };

export type JobSql = { job: Job, platform: string | null, };

export type JobSummary = { name: string, description: string | null, steps: number, revision: number, saved_at: string, last_status: Status | null, };

export type JobToRun = string | Job;

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type Layer = "bronze" | "silver" | "gold";

export type ListRuns = { job: string | null, limit: number, };

export type ListSteps = { platform: string | null, };

export type Named = { name: string, };

export type NewStep = { job: Job, type: string, };

export type Nothing = Record<symbol, never>;

export type OpenProject = { path: string, };

export type Preview = { job: Job, step: string, limit: number, 
/**
 * Any unique text, by which the preview can be cancelled.
 */
token: string, };

export type Problem = { severity: Severity, step: string | null, 
/**
 * A path such as `columns[2].expr`.
 */
setting: string | null, cause: string, cure: string | null, 
/**
 * UTF-16 offsets into the setting's text, as editors count.
 */
span: [number, number] | null, 
/**
 * The statement that failed.
 */
sql: string | null, };

export type ProjectInfo = { name: string, path: string, };

export type QueryRequest = { connection: string, sql: string, };

export type RenameJob = { name: string, new_name: string, };

export type RenameStep = { job: Job, step: string, new_id: string, };

export type Rows = { columns: Array<Column>, rows: Array<Array<string | null>>, 
/**
 * Which columns hold numbers.
 */
numeric: Array<boolean>, 
/**
 * Whether the limit cut the rows short.
 */
more: boolean, };

export type RunEvent = { seq: number, at: string, } & ({ "kind": "step_started", step: string, } | { "kind": "step_progress", step: string, rows: number | null, fraction: number | null, } | { "kind": "step_ended", step: string, status: Status, rows: number | null, problem: Problem | null, } | { "kind": "log", step: string | null, message: string, } | { "kind": "sql", step: string, sql: string, } | { "kind": "run_ended", status: Status, });

export type RunEvents = { events: Array<RunEvent>, done: boolean, };

export type RunEventsRequest = { run: number, 
/**
 * The `seq` of the last event seen, or 0.
 */
after: number, };

export type RunSummary = { id: number, job: string, status: Status, started_at: string, ended_at: string | null, };

export type SaveJob = { job: Job, 
/**
 * The save is a conflict if the stored job is at another revision. Without it, the save overwrites.
 */
base_revision: number | null, };

export type Saved = { revision: number, };

export type Severity = "error" | "warning" | "note";

export type Sql = { sql: string, };

export type StartRun = { job: JobToRun, variables: { [key in string]: string }, };

export type Status = "running" | "succeeded" | "failed" | "skipped" | "cancelled" | "interrupted";

export type Step = { id: string, type: string, 
/**
 * Arrows that carry rows, in order.
 */
from: Array<string>, 
/**
 * Arrows that only order the work.
 */
after: Array<string>, label?: string, note?: string, retries?: number, retry_delay?: string, timeout?: string, settings: { [key in string]: JsonValue }, };

export type StepAnalysis = { id: string, subtitle: string | null, columns: Array<Column>, 
/**
 * There may be more columns than these.
 */
open: boolean, };

export type StepInfo = { type: string, aliases: Array<string>, label: string, summary: string, category: string, layer: Layer, icon: string, platforms: Array<string>, inputs: InputCount, 
/**
 * Whether arrows from it can carry rows.
 */
output: boolean, schema: JsonValue, };

export type StepOfJob = { job: Job, step: string, };

export type StopRun = { run: number, };

export type StoredJob = { job: Job, revision: number, };

export type WholeJob = { job: Job, };

export type Commands = {
  app_state: { request: Nothing; reply: AppState };
  create_project: { request: CreateProject; reply: ProjectInfo };
  open_project: { request: OpenProject; reply: ProjectInfo };
  import_files: { request: ImportFiles; reply: Imported };
  export_project: { request: ExportProject; reply: Array<string> };
  list_connections: { request: Nothing; reply: Array<ConnectionInfo> };
  add_connection: { request: AddConnection; reply: null };
  test_connection: { request: Named; reply: null };
  remove_connection: { request: Named; reply: null };
  query: { request: QueryRequest; reply: Rows };
  list_jobs: { request: Nothing; reply: Array<JobSummary> };
  get_job: { request: Named; reply: StoredJob };
  create_job: { request: CreateJob; reply: StoredJob };
  save_job: { request: SaveJob; reply: Saved };
  rename_job: { request: RenameJob; reply: StoredJob };
  delete_job: { request: Named; reply: null };
  list_steps: { request: ListSteps; reply: Array<StepInfo> };
  new_step: { request: NewStep; reply: Step };
  rename_step: { request: RenameStep; reply: Job };
  complete_step: { request: StepOfJob; reply: Step };
  analyze: { request: WholeJob; reply: Analysis };
  check: { request: WholeJob; reply: Array<Problem> };
  choices: { request: ChoicesRequest; reply: Array<Choice> };
  step_sql: { request: StepOfJob; reply: Sql };
  job_sql: { request: JobSql; reply: Sql };
  preview: { request: Preview; reply: Rows };
  cancel_preview: { request: CancelPreview; reply: null };
  start_run: { request: StartRun; reply: RunSummary };
  stop_run: { request: StopRun; reply: null };
  list_runs: { request: ListRuns; reply: Array<RunSummary> };
  run_events: { request: RunEventsRequest; reply: RunEvents };
};
