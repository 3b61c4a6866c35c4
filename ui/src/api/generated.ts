export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;
export type Step = { id: string; type: string; from: string[]; after: string[]; label?: string; note?: string; retries?: number; retry_delay?: string; timeout?: string; settings: { [key in string]: JsonValue } };
export type Job = { name: string; description?: string; tags: string[]; connection: string; variables: { [key in string]: string }; steps: Step[]; layout: { [key in string]: [number, number] } };
export type Severity = "error" | "warning" | "note";
export type Problem = { severity: Severity; step: string | null; setting: string | null; cause: string; cure: string | null; span: [number, number] | null; sql: string | null };
export type ErrorCode = "invalid" | "failed" | "conflict" | "cancelled";
export type ApiError = { code: ErrorCode; problems: Problem[] };
export type Column = { name: string; type: string | null };
export type Layer = "bronze" | "silver" | "gold";
export type StepInfo = { type: string; aliases: string[]; label: string; summary: string; category: string; layer: Layer; icon: string; platforms: string[]; inputs: { min: number; max: number | null }; output: boolean; schema: JsonValue };
export type StepAnalysis = { id: string; subtitle: string | null; columns: Column[]; open: boolean };
export type Analysis = { steps: StepAnalysis[]; problems: Problem[] };
export type Choice = { kind: "column" | "function" | "variable" | "input" | "table" | "type" | "connection"; value: string; label: string; detail: string | null; help: string | null; group: string | null };
export type Rows = { columns: Column[]; rows: Array<Array<string | null>>; numeric: boolean[]; more: boolean };
export type Status = "running" | "succeeded" | "failed" | "skipped" | "cancelled" | "interrupted";
export type ProjectInfo = { name: string; path: string };
export type AppState = { version: string; project: ProjectInfo | null; recent: ProjectInfo[]; start_job: string | null; suggested_path: string; start_problems: Problem[] };
export type JobSummary = { name: string; description: string | null; steps: number; revision: number; saved_at: string; last_status: Status | null };
export type StoredJob = { job: Job; revision: number };
export type ConnectionInfo = { name: string; kind: string; url: string };
export type RunSummary = { id: number; job: string; status: Status; started_at: string; ended_at: string | null };
export type StepReport = { id: string; status: Status; rows: number | null; error: string | null };
export type EventKind =
  | { kind: "step_started"; step: string }
  | { kind: "step_progress"; step: string; rows: number | null; fraction: number | null }
  | { kind: "step_ended"; step: string; status: Status; rows: number | null; problem: Problem | null }
  | { kind: "log"; step: string | null; message: string }
  | { kind: "sql"; step: string; sql: string }
  | { kind: "run_ended"; status: Status };
export type RunEvent = { seq: number; at: string } & EventKind;
export type Commands = {
  app_state: { request: Record<string, never>; reply: AppState };
  create_project: { request: { path: string; sample: boolean }; reply: ProjectInfo };
  open_project: { request: { path: string }; reply: ProjectInfo };
  list_steps: { request: { platform: string | null }; reply: StepInfo[] };
  list_connections: { request: Record<string, never>; reply: ConnectionInfo[] };
  list_jobs: { request: Record<string, never>; reply: JobSummary[] };
  get_job: { request: { name: string }; reply: StoredJob };
  create_job: { request: { name: string; copy_of: string | null }; reply: StoredJob };
  save_job: { request: { job: Job; base_revision: number | null }; reply: { revision: number } };
  rename_job: { request: { name: string; new_name: string }; reply: StoredJob };
  delete_job: { request: { name: string }; reply: null };
  new_step: { request: { job: Job; type: string }; reply: Step };
  rename_step: { request: { job: Job; step: string; new_id: string }; reply: Job };
  complete_step: { request: { job: Job; step: string }; reply: Step };
  analyze: { request: { job: Job }; reply: Analysis };
  choices: { request: { job: Job; step: string; widget: string }; reply: Choice[] };
  preview: { request: { job: Job; step: string; limit: number; token: string }; reply: Rows };
  cancel_preview: { request: { token: string }; reply: null };
  step_sql: { request: { job: Job; step: string }; reply: { sql: string } };
  start_run: { request: { job: string; variables: { [key in string]: string } }; reply: RunSummary };
  stop_run: { request: { run: number }; reply: null };
  list_runs: { request: { job: string | null; limit: number }; reply: RunSummary[] };
  run_events: { request: { run: number; after: number }; reply: { events: RunEvent[]; done: boolean } };
};
