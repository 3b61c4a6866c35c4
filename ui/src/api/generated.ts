// Generated from the api crate by scripts/generate. Do not edit.

export type AddConnection = { name: string, url: string, options: { [key in string]: string }, replace: boolean, };

export type AddUser = { name: string, role: Role, 
/**
 * How long the token lasts, such as `90d`, or `never` for no end. A year unless set.
 */
expires?: string | null, };

export type Analysis = { steps: Array<StepAnalysis>, problems: Array<Problem>, 
/**
 * The order that the steps' tables imply, beyond their arrows.
 */
implied: Array<ImpliedArrow>, };

export type ApiError = { code: ErrorCode, problems: Array<Problem>, };

export type AppState = { version: string, project: ProjectInfo | null, recent: Array<ProjectInfo>, start_job: string | null, 
/**
 * A folder to offer for a new project.
 */
suggested_path: string, 
/**
 * Why the project named at launch did not open.
 */
start_problems: Array<Problem>, 
/**
 * Who has asked, if this is an engine.
 */
user: User | null, };

export type ApplyBundle = { bundle: Bundle, 
/**
 * With none, whatever is there is replaced.
 */
bases: { [key in string]: string } | null, dry_run: boolean, };

export type Arrow = { source: string, target: string, kind: ArrowKind, };

export type ArrowKind = "from" | "after";

export type AuditEntry = { at: string, user: string, command: string, 
/**
 * The job, the connection, the run or the user that it was about.
 */
subject: string, 
/**
 * `done`, `not done` or `refused`.
 */
outcome: string, };

export type BackUp = { folder: string, };

export type BrowseNode = { name: string, kind: NodeKind, 
/**
 * Its own name after those of its parents, as a job spells a table's.
 */
path: string, 
/**
 * A column's, as its database spells it.
 */
type: string | null, 
/**
 * A column is part of the primary key.
 */
key: boolean, 
/**
 * A file's.
 */
bytes?: number, modified?: string, };

export type BrowsePath = { connection: string, 
/**
 * A node's, or else the top.
 */
path: string | null, token: string, };

export type Bundle = { version: number, 
/**
 * By name, each job's file, and its file of tests.
 */
jobs: { [key in string]: string }, tests: { [key in string]: string }, catalogs: Catalogs, };

export type BundleChange = { 
/**
 * Such as `job nightly` or `metric sum`.
 */
entry: string, 
/**
 * `added`, `changed`, `unchanged`, or `conflict` if someone else has changed it.
 */
change: string, diff: string, 
/**
 * Who has changed a job last.
 */
author: string | null, };

export type BundlePlan = { changes: Array<BundleChange>, 
/**
 * What the jobs' checks have found there.
 */
problems: Array<Problem>, applied: boolean, };

export type CallEngine = { engine: string, command: string, request: JsonValue, };

export type CancelPreview = { token: string, };

export type Catalogs = { control_tests: { [key in string]: { [key in string]: JsonValue } }, metrics: { [key in string]: { [key in string]: JsonValue } }, 
/**
 * By table or file, the columns that hold personal data.
 */
personal: { [key in string]: Array<string> }, };

export type CatalogsInfo = { catalogs: Catalogs, 
/**
 * An entry of the same name takes the place of one.
 */
built_in_metrics: { [key in string]: { [key in string]: JsonValue } }, control_test_schema: JsonValue, metric_schema: JsonValue, };

export type ChangeKind = "added" | "removed" | "retyped";

export type ChangeWatermark = { watermark: OneWatermark, change: WatermarkChange, };

export type CheckAll = { 
/**
 * A connection in the place of each job's.
 */
on: string | null, variables: { [key in string]: string }, };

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

export type ChoiceKind = "column" | "function" | "variable" | "input" | "schema" | "table" | "type" | "connection" | "job" | "step" | "program" | "topic" | "model" | "test" | "metric";

export type ChoicesRequest = { job: Job, step: string, widget: string, 
/**
 * Its path, such as `tables[2].keys`.
 */
setting?: string, };

export type Column = { name: string, 
/**
 * `None` until the platform describes it.
 */
type: string | null, };

export type ColumnMark = "function" | "aggregate" | "window";

export type ColumnProfile = { name: string, data_type: string, nulls: number | null, distinct: number | null, minimum: string | null, maximum: string | null, mean: number | null, commonest: Array<[string, number]>, 
/**
 * Each bar's least value, and its rows.
 */
histogram: Array<[string, number]>, error: string | null, };

export type ColumnRef = { job: string, step: string, column: string, 
/**
 * The table or the file that the step reads it from, or writes it to.
 */
table: string | null, };

export type Comparison = { 
/**
 * A table's name, or a query's line.
 */
subject: string, 
/**
 * The original's.
 */
rows: number, is_same: boolean, 
/**
 * Some of the rows that only the original has, and that only the job has.
 */
missing: Rows, unexpected: Rows, };

export type ComponentInfo = { name: string, description: string | null, inputs: number, };

export type ConnectionDraft = { name: string, kind: string, values: { [key in string]: string }, 
/**
 * The stored connection that is being edited.
 */
original: string | null, };

export type ConnectionField = { key: string, label: string, help: string | null, widget: FieldWidget, choices: Array<string>, placeholder: string | null, required: boolean, advanced: boolean, };

export type ConnectionForm = { kind: string, values: { [key in string]: string }, 
/**
 * The keychain holds one.
 */
has_secret: boolean, };

export type ConnectionInfo = { 
/**
 * It belongs to the environment in use.
 */
is_overridden: boolean, name: string, 
/**
 * Its kind of database or of file store.
 */
kind: string, 
/**
 * Without its secrets.
 */
url: string, 
/**
 * It keeps files, and not tables.
 */
is_store: boolean, 
/**
 * It is a store, or a cluster with folders of its own.
 */
has_folders: boolean, };

export type ConnectionKind = { kind: string, label: string, 
/**
 * Jobs can run on it.
 */
is_platform: boolean, 
/**
 * It has tables.
 */
is_database: boolean, 
/**
 * It has files.
 */
is_store: boolean, example: string, fields: Array<ConnectionField>, };

export type ConvertedSql = { 
/**
 * It is not saved, and its layout lacks the new steps.
 */
job: Job, steps: Array<string>, report: Array<Problem>, };

export type Copied = { 
/**
 * A job file with these steps alone.
 */
text: string, };

export type CopyFile = { path: string, };

export type CopySteps = { job: Job, steps: Array<string>, };

export type CountRows = { job: Job, step: string, token: string, };

export type CreateJob = { name: string, copy_of: string | null, };

export type CreateProject = { path: string, sample: boolean, };

export type Ddl = { sql: string, 
/**
 * The same, for a database that takes one at a time.
 */
statements: Array<string>, kind: string, table: string, 
/**
 * The one that the step writes to.
 */
connection: string | null, };

export type DdlKind = { kind: string, label: string, };

export type DdlRequest = { job: Job, step: string, 
/**
 * By default that of the step's own target, like `table`.
 */
kind: string | null, table: string | null, };

export type DeleteJob = { name: string, 
/**
 * The user knows that other jobs run it.
 */
confirmed?: boolean, 
/**
 * Whether its slots in change logs go too. A job that has one is not deleted until this is said.
 */
drop_slots?: boolean, };

export type Delivery = { 
/**
 * A mail address, or a webhook's host.
 */
to: string, 
/**
 * Why it has not arrived.
 */
error: string | null, };

export type DescribeSchedule = { schedule: JsonValue, };

export type Detected = { setting: string, value: string, 
/**
 * Other values that would make sense.
 */
choices: Array<string>, };

export type Diff = { keys: Array<string>, same: number, added: number, removed: number, changed: number, 
/**
 * Each column that differs, with the number of rows in which it does.
 */
changed_columns: Array<[string, number]>, added_columns: Array<string>, removed_columns: Array<string>, added_rows: Rows, removed_rows: Rows, 
/**
 * The keys, and then the old and the new value of each column that differs.
 */
changed_rows: Rows, };

export type DiffSide = { connection: string, table: string, };

export type DiffTables = { token: string, old: DiffSide, new: DiffSide, 
/**
 * With none, the old table's primary key, or else the new one's.
 */
keys: Array<string>, 
/**
 * Columns that are not compared.
 */
ignore: Array<string>, 
/**
 * The most rows of each sample.
 */
limit: number, };

export type DismissAlert = { id: number, };

export type DryRun = { token: string, job: JobToRun, variables: { [key in string]: string }, 
/**
 * Incremental loads replace their tables.
 */
full_refresh?: boolean, 
/**
 * Incremental loads read again from this watermark on.
 */
since?: string | null, 
/**
 * Steps that would change another system than the job's platform are skipped.
 */
skip_outside?: boolean, 
/**
 * Only this step and those before it run.
 */
up_to?: string | null, 
/**
 * A connection in the place of the job's, and of its sub-jobs'.
 */
on?: string | null, 
/**
 * Go on with the job's last unfinished run on that connection, with that run's variables and options.
 */
resume?: boolean, 
/**
 * Start from the beginning, also where that appends the rows of the last unfinished run again.
 */
restart?: boolean, 
/**
 * Runs with different ones have their own state, and can go on at once.
 */
instance?: string | null, 
/**
 * The user knows that the environment is protected.
 */
confirmed?: boolean, };

export type Edit = { "kind": "connect", arrow: Arrow, } | { "kind": "remove", steps: Array<string>, arrows: Array<Arrow>, } | { "kind": "cut", steps: Array<string>, } | { "kind": "switch_arrow", arrow: Arrow, } | { "kind": "insert", step: string, arrow: Arrow, } | { "kind": "swap_inputs", step: string, one: string, other: string, } | { "kind": "rename_step", step: string, id: string, } | { "kind": "rename_column", step: string, setting: string, name: string, };

export type EditJob = { job: Job, edit: Edit, };

export type Effect = { step: string, 
/**
 * A table or a folder. There is none for a step that is only listed.
 */
target: string | null, 
/**
 * Such as "would insert 120, update 14".
 */
summary: string, changes: Array<RowChange>, };

export type EngineInfo = { name: string, url: string, };

export type EnvironmentInfo = { name: string, protected: boolean, variables: { [key in string]: string }, 
/**
 * Those that it has of its own. They are changed while it is the one in use.
 */
connections: Array<string>, };

export type Environments = { 
/**
 * The one in use.
 */
current: string | null, all: Array<EnvironmentInfo>, };

export type ErrorCode = "invalid" | "failed" | "conflict" | "cancelled" | "unauthorized" | "forbidden" | "unreachable" | "unconfirmed";

export type Example = { 
/**
 * The job's steps, in YAML.
 */
steps: string, runs: Array<ExampleRun>, };

export type ExampleItem = { kind: ExampleKind, name: string, connection: string | null, 
/**
 * Backticks mark code in it.
 */
caption: string, columns: Array<string>, some_columns: boolean, rows: Array<Array<string>>, 
/**
 * The content of an item that has no rows.
 */
text: string | null, };

export type ExampleKind = "step" | "table" | "view" | "file" | "folder" | "collection" | "reply" | "job" | "variable" | "run" | "quality";

export type ExampleRun = { about: string, given: Array<ExampleItem>, gives: Array<ExampleItem>, };

export type Excerpt = { 
/**
 * Both from 1. A column counts characters.
 */
line: number, column: number, 
/**
 * The start of what is marked, on one line.
 */
text: string, };

export type ExportBundle = { 
/**
 * With none, all that are stored.
 */
jobs: Array<JobToRun>, path: string, };

export type ExportDbt = { folder: string, 
/**
 * The one that most jobs run on, if there is none.
 */
connection: string | null, };

export type ExportJob = { job: Job, 
/**
 * A relative one starts at the project's folder.
 */
path: string, };

export type ExportProject = { folder: string, };

export type ExpressionPreview = { type: string | null, mark: ColumnMark | null, problems: Array<Problem>, values: Array<string | null>, 
/**
 * It uses nothing that only a platform has.
 */
is_local: boolean, };

export type FeatureAction = { transform: string, inputs: Array<string>, output: string, params: { [key in string]: JsonValue }, };

export type FieldWidget = "text" | "number" | "secret" | "path" | "choice" | "tunnel" | "stage" | "host_key";

export type FilesState = { 
/**
 * The project is kept in git.
 */
git: boolean, 
/**
 * It changes whenever a file does.
 */
stamp: string, 
/**
 * Each file that cannot be read.
 */
broken: Array<[string, Problem]>, };

export type FindJsonTree = { job: Job, 
/**
 * A Flatten step.
 */
step: string, token: string, };

export type Finding = { check: string, 
/**
 * It is a difference that the manual lists, and no failure.
 */
is_known: boolean, detail: string, };

export type FirstReply = { 
/**
 * JSON, unless it is too long to show.
 */
text: string | null, 
/**
 * The path and the length of each array that may hold the rows.
 */
arrays: Array<[string, number]>, 
/**
 * The one that is read.
 */
rows: string | null, 
/**
 * The setting that would fetch the further pages, where the step needs one.
 */
paging: Record<string, string | number> | null, 
/**
 * There are further pages, and they are fetched as the step stands.
 */
is_followed: boolean, 
/**
 * Why the step would fail as it stands.
 */
problem: Problem | null, };

export type Fix = { label: string, setting: string | null, job: Job, };

export type FunctionInfo = { name: string, category: string, signature: string, help: string, example: string, 
/**
 * The example's.
 */
result: string, is_aggregate: boolean, };

export type GetRevision = { name: string, revision: number, };

export type Gives = "rows" | "stream" | "files" | "nothing";

export type Group = { label: string, steps: Array<string>, color: string | null, };

export type HostKey = { 
/**
 * As in `SHA256:…`.
 */
fingerprint: string, algorithm: string, verdict: Verdict, };

export type ImpliedArrow = { from: string, to: string, 
/**
 * The table or the folder that the one writes and the other reads.
 */
table: string, };

export type ImportBundle = { path: string, dry_run: boolean, };

export type ImportDbt = { 
/**
 * That of `manifest.json`.
 */
path: string, connection: string, 
/**
 * The manifest's, if there is none.
 */
dialect: string | null, };

export type ImportFiles = { 
/**
 * Files, or folders of them.
 */
paths: Array<string>, replace_connections: boolean, };

export type ImportSql = { 
/**
 * That of the job.
 */
name: string, sql: string, connection: string, 
/**
 * The connection's, if there is none.
 */
dialect: string | null, verify: boolean, token: string, };

export type Imported = { jobs: Array<string>, warnings: Array<Problem>, };

export type IncidentRows = { connection: string, table: string, 
/**
 * Only those with this `incident_run`.
 */
batch: number | null, limit: number, token: string, };

export type InputCount = { min: number, max: number | null, };

export type Job = { name: string, description?: string, tags: Array<string>, 
/**
 * Kept as written, like `alerts`. See [`crate::schedule`].
 */
schedule?: JsonValue, alerts?: JsonValue, connection: string, 
/**
 * The platform in whose SQL its expressions and queries are written, if they are not in Tutti's.
 */
dialect?: string, 
/**
 * The period that the load window is cut to. By default a day.
 */
cycle?: string, 
/**
 * The most steps that run at once.
 */
max_parallel?: number, variables: { [key in string]: string }, 
/**
 * Variables for one call, as from `--var`. They win over saved watermarks, and are never part of the job's file.
 */
overrides?: { [key in string]: string }, steps: Array<Step>, layout: { [key in string]: [number, number] }, notes?: Array<Note>, groups?: Array<Group>, };

export type JobCheck = { 
/**
 * A job, or another file that cannot be read.
 */
name: string, problems: Array<Problem>, };

export type JobSql = { job: Job, platform: string | null, };

export type JobSummary = { name: string, description: string | null, tags: Array<string>, steps: number, revision: number, saved_at: string, last_status: Status | null, 
/**
 * Why its file cannot be read.
 */
problem: Problem | null, };

export type JobTest = { name: string, 
/**
 * One after another, on the same tables.
 */
runs: Array<TestRun>, };

export type JobTests = { 
/**
 * The job's.
 */
name: string, 
/**
 * Its file of tests. It is empty if there is none.
 */
text: string, };

export type JobToRun = string | Job;

export type JobWithIssue = { job: string, state: ScheduleIssue, why: string, };

export type JoinHint = { condition: string, reason: string, };

export type JsonTree = { 
/**
 * The paths of the documents' arrays, but for those inside another.
 */
arrays: Array<string>, 
/**
 * Those of each element, or else of each document. The first is that itself, and each is followed by its own.
 */
fields: Array<TreeField>, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type Layer = "bronze" | "silver" | "gold" | "control";

export type Light = "green" | "amber" | "red";

export type Limited = { limit: number, };

export type Lineage = { 
/**
 * The columns of tables and files that it is computed from.
 */
sources: Array<ColumnRef>, 
/**
 * Those that it is written to.
 */
targets: Array<ColumnRef>, 
/**
 * Every column on the way there, itself too.
 */
upstream: Array<ColumnRef>, downstream: Array<ColumnRef>, };

export type LineageRequest = { job: Job, step: string, column: string, 
/**
 * Go on through tables into every stored job.
 */
across: boolean, };

export type ListRuns = { job: string | null, limit: number, 
/**
 * Only the sub-jobs' runs that this run has started, or this step of it.
 */
parent?: number | null, parent_step?: string | null, };

export type ListSlots = { job: string | null, };

export type ListSteps = { platform: string | null, };

export type ListTrainings = { job: Job, 
/**
 * As a step has it, with its variables.
 */
topic: string, token: string, };

export type ListWatermarks = { job: string | null, };

export type Listing = { nodes: Array<BrowseNode>, 
/**
 * Why the nodes are the stored ones.
 */
offline: Problem | null, };

export type LogSlot = { name: string, job: string, step: string, connection: string, 
/**
 * When a load last took its changes.
 */
loaded_at: string | null, 
/**
 * The log that has been written since.
 */
lag_bytes: number | null, 
/**
 * The log that the server keeps for its sake. MySQL keeps none.
 */
retained_bytes: number | null, 
/**
 * Why someone should look at it.
 */
warning: string | null, };

export type MakeBundle = { 
/**
 * With none, all that are stored.
 */
jobs: Array<JobToRun>, };

export type MakeComponent = { job: Job, steps: Array<string>, 
/**
 * That of the new stored job.
 */
name: string, };

export type Mapping = { sources: Array<Column>, rows: Array<MappingRow>, target_exists: boolean, };

export type MappingRow = { target: string, target_type: string | null, source: string | null, source_type: string | null, status: MappingStatus, };

export type MappingStatus = "by_name" | "mapped" | "new" | "unfilled";

export type Measurement = { id: number, run: number, at: string, job: string, step: string, 
/**
 * The rows that it is about, or `catalog` for a control test from there.
 */
subject: string, name: string, finding: QualityFinding, };

export type MetadataChange = { connection: string, table: string, 
/**
 * None for the table as a whole.
 */
column: string | null, change: ChangeKind, before: string | null, after: string | null, };

export type Migrated = { 
/**
 * Of the jobs that are stored, or of the files that are written.
 */
names: Array<string>, 
/**
 * What needs a person, and in notes what has stayed SQL.
 */
report: Array<Problem>, comparisons: Array<Comparison>, };

export type Mismatch = { 
/**
 * Counted from 1.
 */
run: number, step: string, missing: Rows, unexpected: Rows, };

export type MoveJobs = { 
/**
 * Its name or its URL.
 */
engine: string, 
/**
 * With none, all that are stored.
 */
jobs: Array<JobToRun>, dry_run: boolean, 
/**
 * Overwrite changes that have not been seen.
 */
force: boolean, };

export type Named = { name: string, };

export type NewConnectionName = { name: string, new_name: string, };

export type NewStep = { job: Job, type: string, };

export type NodeKind = "catalog" | "schema" | "table" | "view" | "column" | "folder" | "file";

export type Note = { text: string, at: [number, number], size: [number, number], color: string | null, };

export type Nothing = Record<symbol, never>;

export type OneRun = { run: number, };

export type OneWatermark = { key: StateKey, name: string, };

export type OpenProject = { path: string, };

export type Overview = { running: Array<RunSummary>, 
/**
 * The ids of those among them that wait for a place.
 */
waiting: Array<number>, 
/**
 * Each job's latest whole run in each environment, where that did not succeed.
 */
failed: Array<RunSummary>, 
/**
 * Soonest first. Only an engine has any.
 */
upcoming: Array<Upcoming>, 
/**
 * Those that have ended, newest first.
 */
recent: Array<RecentRun>, hindered: Array<JobWithIssue>, undelivered: Array<Undelivered>, };

export type PasteSql = { job: Job, sql: string, token: string, };

export type PasteSteps = { job: Job, text: string, 
/**
 * This job as it was when the text was copied, if it was copied from here.
 */
origin: Job | null, };

export type Pasted = { 
/**
 * With the new steps last. Its layout has them where they were copied from.
 */
job: Job, steps: Array<string>, 
/**
 * Those that the steps use, and that this job has with another value.
 */
other_variables: Array<string>, };

export type PastedStep = { 
/**
 * They name a connection if the project has one to that server.
 */
settings: Record<string, unknown>, 
/**
 * The one to add otherwise, with the secrets that were pasted.
 */
connection: ConnectionForm | null, };

export type PastedUrl = { url: string, };

export type PlatformGaps = { job: Job, connection: string, };

export type Preview = { job: Job, step: string, limit: number, 
/**
 * Any unique text, by which the preview can be cancelled.
 */
token: string, };

export type PreviewTable = { connection: string, table: string, limit: number, token: string, };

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
 * Left out where the span is all of a single line.
 */
excerpt?: Excerpt, 
/**
 * The likeliest first.
 */
suggestions?: Array<Suggestion>, 
/**
 * The statement that failed.
 */
sql: string | null, };

export type Profile = { rows: number, columns: Array<ColumnProfile>, 
/**
 * How it differs from the one before.
 */
drift: Array<string>, };

export type ProjectInfo = { name: string, path: string, };

export type ProjectVariables = { variables: { [key in string]: string }, };

export type QualityFinding = { "kind": "control", light: Light, expected: string | null, actual: string | null, 
/**
 * Why it missed.
 */
miss: string | null, } | { "kind": "metric", value: string | null, error: string | null, } | { "kind": "profile" } & Profile | { "kind": "incidents", connection: string, table: string, rows: number, rejected: number, 
/**
 * Each with the rows that broke it.
 */
rules: Array<[string, number]>, 
/**
 * Its `incident_run`.
 */
batch: number, } | { "kind": "bad_rows", 
/**
 * Where they are kept, from the project's folder. With none there is no file.
 */
file: string | null, rows: number, rejected: number, };

export type QualityReport = { groups: Array<TestGroup>, 
/**
 * The latest of every metric, profile and quarantine.
 */
others: Array<Measurement>, };

export type QueryRequest = { connection: string, sql: string, 
/**
 * The user knows that the environment is protected.
 */
confirmed?: boolean, };

export type RecentRun = { run: RunSummary, 
/**
 * The median of its job's last ten successful runs before it.
 */
usual_seconds: number | null, };

export type RefreshJob = { job: Job, 
/**
 * Only this step and those that feed it.
 */
step: string | null, token: string, };

export type Refreshed = { 
/**
 * How many tables and queries were looked at.
 */
tables: number, changes: Array<MetadataChange>, 
/**
 * Of those that could not be.
 */
problems: Array<Problem>, };

export type RemoveTest = { 
/**
 * The job's.
 */
name: string, index: number, };

export type RenameJob = { name: string, new_name: string, };

export type Revision = { revision: number, saved_at: string, author: string | null, steps: number, 
/**
 * The revision that it has brought back, if it is a rollback.
 */
restores: number | null, };

export type Role = "viewer" | "operator" | "designer" | "admin";

export type RollBack = { name: string, 
/**
 * Left out, the one before the latest.
 */
revision: number | null, };

export type RowChange = { 
/**
 * `insert`, `update`, `expire`, `delete`, `write` or `show`.
 */
verb: string, rows: number, sample: Rows, };

export type RowCounts = { inserted?: number, updated?: number, 
/**
 * Also those that are marked as deleted, or closed as missing.
 */
removed?: number, quarantined?: number, };

export type Rows = { columns: Array<Column>, rows: Array<Array<string | null>>, 
/**
 * Which columns hold numbers.
 */
numeric: Array<boolean>, 
/**
 * Whether the limit cut the rows short.
 */
more: boolean, };

export type RunDetails = { 
/**
 * Those that the job declares or mentions, as the run started. A secret has no value.
 */
variables: { [key in string]: string }, 
/**
 * The top-level run that it belongs to, which may be itself.
 */
batch: number, is_sub_job: boolean, 
/**
 * The batch's job, connection and instance.
 */
key: StateKey, 
/**
 * The batch is the run that a resume of its job goes on with.
 */
can_resume: boolean, 
/**
 * The secrets that a resume has to be given again.
 */
missing_secrets: Array<string>, };

export type RunEvent = { seq: number, at: string, } & ({ "kind": "step_started", step: string, } | { "kind": "step_progress", step: string, part: string | null, rows: number | null, fraction: number | null, 
/**
 * Those that are done, and all.
 */
partitions: [number, number] | null, 
/**
 * Rows in a second.
 */
rate: number | null, seconds_left: number | null, 
/**
 * What it is doing, where that is not counted in rows.
 */
note: string | null, } | { "kind": "part_started", step: string, part: string, } | { "kind": "part_ended", step: string, part: string, status: Status, rows: number | null, counts: RowCounts, problem: Problem | null, } | { "kind": "step_ended", step: string, status: Status, rows: number | null, counts: RowCounts, problem: Problem | null, 
/**
 * The run that this one resumes had finished it, and it was not repeated.
 */
is_kept: boolean, 
/**
 * The one that an Export has written.
 */
file?: string, } | { "kind": "log", step: string | null, message: string, } | { "kind": "warning", step: string, message: string, } | { "kind": "output", step: string, text: string, 
/**
 * They came on standard error.
 */
is_error: boolean, } | { "kind": "sql", step: string, sql: string, } | { "kind": "run_ended", status: Status, });

export type RunEvents = { events: Array<RunEvent>, done: boolean, };

export type RunEventsRequest = { run: number, 
/**
 * The `seq` of the last event seen, or 0.
 */
after: number, };

export type RunSummary = { id: number, job: string, status: Status, started_at: string, ended_at: string | null, connection: string, instance: string, 
/**
 * The run and the step that have started it, if it is a sub-job's.
 */
parent: number | null, parent_step: string | null, 
/**
 * The unfinished run that it goes on with.
 */
resumes: number | null, 
/**
 * Empty for none.
 */
environment: string, warning_count: number, 
/**
 * The job's, unless the run was of a job that is not stored in that form.
 */
revision: number | null, 
/**
 * A user's name, or `schedule`.
 */
started_by: string | null, 
/**
 * It left steps out on request, and so says nothing of its job's health.
 */
is_partial: boolean, 
/**
 * Its first failure.
 */
cause: Problem | null, };

export type RunTests = { job: Job, 
/**
 * A file of tests, in place of the stored one.
 */
text: string | null, 
/**
 * A platform's connection, in place of the embedded engine.
 */
on: string | null, 
/**
 * Only the test at this place in the file.
 */
only?: number, token: string, };

export type RunVariable = { name: string, 
/**
 * Empty for a secret.
 */
value: string, source: VariableSource, is_secret: boolean, };

export type SampleJob = { job: Job, 
/**
 * Of each table that follows no other.
 */
rows: number, 
/**
 * Columns, alone or after their table.
 */
mask: Array<string>, 
/**
 * Tables in `local` that are no samples may be replaced.
 */
replace: boolean, token: string, };

export type SampledTable = { connection: string, table: string, rows: number, 
/**
 * The tables whose rows have chosen its own.
 */
follows: Array<string>, masked: Array<string>, };

export type SaveEngine = { name: string, url: string, 
/**
 * It goes to the keychain, unless it is `${env:NAME}`.
 */
token: string, };

export type SaveJob = { job: Job, 
/**
 * The save is a conflict if the stored job is at another revision. Without it, the save overwrites.
 */
base_revision: number | null, };

export type Saved = { revision: number, };

export type SavedConnection = { 
/**
 * The stored jobs in which its name has changed.
 */
changed_jobs: Array<string>, };

export type ScheduleInfo = { description: string, 
/**
 * Its next times, with their own zone's offset.
 */
next: Array<string>, };

export type ScheduleIssue = "held" | "paused" | "invalid" | "invalid_alert";

export type Score = { metric: string, value: number, is_higher_better: boolean, };

export type SearchTables = { connection: string, text: string, token: string, };

export type Severity = "error" | "warning" | "note";

export type Sql = { sql: string, };

export type StartRun = { job: JobToRun, variables: { [key in string]: string }, 
/**
 * Incremental loads replace their tables.
 */
full_refresh?: boolean, 
/**
 * Incremental loads read again from this watermark on.
 */
since?: string | null, 
/**
 * Steps that would change another system than the job's platform are skipped.
 */
skip_outside?: boolean, 
/**
 * Only this step and those before it run.
 */
up_to?: string | null, 
/**
 * A connection in the place of the job's, and of its sub-jobs'.
 */
on?: string | null, 
/**
 * Go on with the job's last unfinished run on that connection, with that run's variables and options.
 */
resume?: boolean, 
/**
 * Start from the beginning, also where that appends the rows of the last unfinished run again.
 */
restart?: boolean, 
/**
 * Runs with different ones have their own state, and can go on at once.
 */
instance?: string | null, 
/**
 * The user knows that the environment is protected.
 */
confirmed?: boolean, };

export type StateKey = { job: string, connection: string, 
/**
 * Empty unless a Job step names one.
 */
instance: string, };

export type Status = "running" | "succeeded" | "recovered" | "failed" | "skipped" | "cancelled" | "interrupted";

export type Step = { id: string, type: string, 
/**
 * Arrows that carry rows, in order. Either list may have [open inputs](Step::open_input).
 */
from: Array<string>, 
/**
 * Arrows that only order the work.
 */
after: Array<string>, label?: string, note?: string, retries?: number, retry_delay?: string, timeout?: string, 
/**
 * With exactly one input it passes that on. Any other is skipped, with all that need its rows.
 */
disabled?: boolean, settings: { [key in string]: JsonValue }, };

export type StepAnalysis = { id: string, subtitle: string | null, columns: Array<Column>, 
/**
 * There may be more columns than these.
 */
open: boolean, keys: Array<string>, 
/**
 * For each column that the step computes.
 */
marks: { [key in string]: ColumnMark }, 
/**
 * The columns that form its groups, if it summarises its input.
 */
groups: Array<string> | null, 
/**
 * The table that it writes, if that is known.
 */
target: WrittenTable | null, gives: Gives, 
/**
 * What was found out about the files that it reads.
 */
detected: Array<Detected>, 
/**
 * It has no rows, because it or a step before it is disabled.
 */
is_skipped: boolean, };

export type StepForComponent = { job: Job, name: string, };

export type StepForFile = { job: Job, path: string, };

export type StepForFiles = { job: Job, connection: string, path: string, is_folder: boolean, };

export type StepForSchema = { job: Job, connection: string, schema: string, 
/**
 * If it is not the connection's own.
 */
catalog?: string, };

export type StepForTable = { job: Job, connection: string, table: string, };

export type StepInfo = { type: string, aliases: Array<string>, label: string, summary: string, 
/**
 * Other words that people search for it by.
 */
keywords: Array<string>, category: string, 
/**
 * Its place among the steps that most jobs are made of, if it is one.
 */
common: number | null, layer: Layer, icon: string, platforms: Array<string>, inputs: InputCount, 
/**
 * Whether arrows from it can carry rows.
 */
output: boolean, 
/**
 * Its rows list the files that it gives.
 */
lists_files: boolean, 
/**
 * Its input, if it has one, must be such a list.
 */
reads_files: boolean, 
/**
 * A run's `full_refresh` and `since` mean something to it.
 */
is_incremental: boolean, 
/**
 * `test_step` can try it by itself.
 */
can_test: boolean, schema: JsonValue, example: Example, };

export type StepOfJob = { job: Job, step: string, };

export type StepTest = { 
/**
 * What it printed and logged.
 */
output: string, 
/**
 * Why it would fail.
 */
problem: Problem | null, };

export type StoreFile = { 
/**
 * The file's own name, or with `append` the path that its first piece was given.
 */
name: string, base64: string, append: boolean, };

export type StoredFile = { 
/**
 * From the project's folder.
 */
path: string, };

export type StoredJob = { job: Job, revision: number, };

export type SuggestJoins = { job: Job, step: string, 
/**
 * The input to join to those before it.
 */
with: string, };

export type Suggestion = { 
/**
 * A path, as a problem has.
 */
setting: string, value: JsonValue, };

export type TestAlert = { 
/**
 * The job's.
 */
name: string, 
/**
 * One entry of its `alerts`, saved or not.
 */
alert: JsonValue, };

export type TestGroup = { 
/**
 * A test that is in no catalog's group is listed under its job.
 */
name: string, 
/**
 * The worst of its tests'. One that has never run is amber.
 */
light: Light, tests: Array<[string, Measurement | null]>, };

export type TestResult = { job: string, name: string, passed: boolean, seconds: number, 
/**
 * Why it could not get as far as comparing rows.
 */
error: string | null, mismatches: Array<Mismatch>, };

export type TestRun = { 
/**
 * The clock.
 */
at: string | null, variables: { [key in string]: string }, 
/**
 * By a step's id, or else by a table's name. They hold until a later run gives others.
 */
given: { [key in string]: Rows }, 
/**
 * By a step's id. Only the columns that they have are compared, in any order of the rows.
 */
expect: { [key in string]: Rows }, 
/**
 * The run must fail, with this text in its message.
 */
fails: string | null, };

export type TestStep = { job: Job, step: string, token: string, 
/**
 * The user knows that the environment is protected.
 */
confirmed?: boolean, };

export type TrainedModel = { name: string, algorithm: string, 
/**
 * On the rows that were held out. There are none if no row was.
 */
scores: Array<Score>, };

export type Training = { topic: string, 
/**
 * The name of its folder. A later one sorts after an earlier one.
 */
version: string, 
/**
 * In UTC.
 */
trained_at: string, rows: number, features: Array<string>, 
/**
 * The length of the features' vector.
 */
size: number, label_column: string | null, 
/**
 * For a label that is text: the classes, by their numbers.
 */
labels: Array<string>, models: Array<TrainedModel>, 
/**
 * In the order in which they were applied.
 */
actions: Array<FeatureAction>, };

export type TreeField = { path: string, 
/**
 * Its last key, or `$`.
 */
key: string, depth: number, 
/**
 * One for a column of it.
 */
name: string, type: string, is_array: boolean, example: string | null, };

export type TrendRequest = { job: string, step: string, subject: string, name: string, limit?: number, };

export type TrustHost = { name: string, fingerprint: string, };

export type TryConnection = { draft: ConnectionDraft, token: string, };

export type TryExpression = { job: Job, step: string, text: string, 
/**
 * By an input's id, its last preview.
 */
samples: { [key in string]: Rows }, };

export type Undelivered = { id: number, job: string, event: string, at: string, 
/**
 * A mail address, or a webhook's host.
 */
to: string, attempts: number, error: string, 
/**
 * With none, it has been given up.
 */
next_attempt: string | null, };

export type Upcoming = { job: string, at: string, 
/**
 * Its time has come, and it waits for a place.
 */
queued: boolean, };

export type UseEnvironment = { name: string | null, };

export type User = { name: string, role: Role, added_at: string, revoked: boolean, 
/**
 * With none, the token lasts until it is revoked.
 */
expires_at: string | null, 
/**
 * To the minute.
 */
last_used_at: string | null, };

export type VariableSource = "built_in" | "project" | "job" | "environment" | "saved" | "call";

export type Verdict = "known" | "unknown" | "changed";

export type Verification = { platform: string, version: string, 
/**
 * The scratch schema.
 */
schema: string, seconds: number, passed: number, 
/**
 * The checks that have not passed. They tell only of the cases' own rows.
 */
findings: Array<Finding>, };

export type VerifyConnection = { name: string, 
/**
 * Only the cases whose name has this text.
 */
only?: string | null, token: string, };

export type Watermark = { id: number, 
/**
 * The variable's name.
 */
name: string, 
/**
 * `None` once it is cleared.
 */
value: string | null, at: string, 
/**
 * `run`, `set`, `rewind` or `clear`.
 */
cause: string, run: number | null, job: string, connection: string, 
/**
 * Empty unless a Job step names one.
 */
instance: string, };

export type WatermarkChange = { "kind": "set", value: string, } | { "kind": "rewind", to: number | null, } | { "kind": "clear" };

export type Watermarks = { 
/**
 * The latest value of each that has had one.
 */
values: Array<Watermark>, 
/**
 * Every variable that can be saved.
 */
names: Array<string>, };

export type WholeJob = { job: Job, };

export type WrittenTable = { connection: string, table: string, 
/**
 * The step gives the table's rows, and not its input.
 */
is_output: boolean, };

export type Commands = {
  app_state: { request: Nothing; reply: AppState };
  connection_kinds: { request: Nothing; reply: Array<ConnectionKind> };
  list_revisions: { request: Named; reply: Array<Revision> };
  get_revision: { request: GetRevision; reply: Job };
  list_steps: { request: ListSteps; reply: Array<StepInfo> };
  list_functions: { request: Nothing; reply: Array<FunctionInfo> };
  analyze: { request: WholeJob; reply: Analysis };
  step_sql: { request: StepOfJob; reply: Sql };
  job_sql: { request: JobSql; reply: Sql };
  ddl_kinds: { request: Nothing; reply: Array<DdlKind> };
  list_runs: { request: ListRuns; reply: Array<RunSummary> };
  get_run: { request: OneRun; reply: RunSummary };
  run_details: { request: OneRun; reply: RunDetails };
  run_events: { request: RunEventsRequest; reply: RunEvents };
  list_watermarks: { request: ListWatermarks; reply: Watermarks };
  watermark_history: { request: OneWatermark; reply: Array<Watermark> };
  overview: { request: Nothing; reply: Overview };
  list_slots: { request: ListSlots; reply: Array<LogSlot> };
  describe_schedule: { request: DescribeSchedule; reply: ScheduleInfo };
  quality: { request: Nothing; reply: QualityReport };
  trend: { request: TrendRequest; reply: Array<Measurement> };
  lineage: { request: LineageRequest; reply: Lineage };
  project_variables: { request: Nothing; reply: ProjectVariables };
  list_connections: { request: Nothing; reply: Array<ConnectionInfo> };
  connection_users: { request: Named; reply: Array<string> };
  list_jobs: { request: Nothing; reply: Array<JobSummary> };
  get_job: { request: Named; reply: StoredJob };
  check: { request: WholeJob; reply: Array<Problem> };
  check_all: { request: CheckAll; reply: Array<JobCheck> };
  list_environments: { request: Nothing; reply: Environments };
  poll_files: { request: Nothing; reply: FilesState };
  make_bundle: { request: MakeBundle; reply: Bundle };
  get_catalogs: { request: Nothing; reply: CatalogsInfo };
  run_variables: { request: StartRun; reply: Array<RunVariable> };
  dismiss_alert: { request: DismissAlert; reply: null };
  start_run: { request: StartRun; reply: RunSummary };
  stop_run: { request: OneRun; reply: null };
  browse: { request: BrowsePath; reply: Listing };
  search_tables: { request: SearchTables; reply: Array<BrowseNode> };
  step_for_table: { request: StepForTable; reply: Step };
  step_for_schema: { request: StepForSchema; reply: Step };
  step_for_files: { request: StepForFiles; reply: Step };
  list_trainings: { request: ListTrainings; reply: Array<Training> };
  step_for_component: { request: StepForComponent; reply: Step };
  new_step: { request: NewStep; reply: Step };
  read_request: { request: PastedUrl; reply: PastedStep };
  step_for_file: { request: StepForFile; reply: Step };
  edit_job: { request: EditJob; reply: Job };
  make_portable: { request: WholeJob; reply: Job };
  copy_steps: { request: CopySteps; reply: Copied };
  paste_steps: { request: PasteSteps; reply: Pasted };
  fixes: { request: StepOfJob; reply: Array<Fix> };
  try_expression: { request: TryExpression; reply: ExpressionPreview };
  suggest_joins: { request: SuggestJoins; reply: Array<JoinHint> };
  platform_gaps: { request: PlatformGaps; reply: Array<Problem> };
  choices: { request: ChoicesRequest; reply: Array<Choice> };
  ddl_template: { request: DdlRequest; reply: Ddl };
  column_mapping: { request: StepOfJob; reply: Mapping };
  cancel_preview: { request: CancelPreview; reply: null };
  list_components: { request: Nothing; reply: Array<ComponentInfo> };
  get_tests: { request: Named; reply: JobTests };
  list_tests: { request: Named; reply: Array<JobTest> };
  test_alert: { request: TestAlert; reply: Array<Delivery> };
  set_project_variables: { request: ProjectVariables; reply: null };
  test_connection: { request: Named; reply: null };
  query: { request: QueryRequest; reply: Rows };
  preview_table: { request: PreviewTable; reply: Rows };
  refresh_metadata: { request: BrowsePath; reply: Refreshed };
  refresh_job_metadata: { request: RefreshJob; reply: Refreshed };
  create_job: { request: CreateJob; reply: StoredJob };
  save_job: { request: SaveJob; reply: Saved };
  rename_job: { request: RenameJob; reply: StoredJob };
  delete_job: { request: DeleteJob; reply: null };
  preview: { request: Preview; reply: Rows };
  count_rows: { request: CountRows; reply: number };
  json_tree: { request: FindJsonTree; reply: JsonTree };
  import_sql: { request: ImportSql; reply: Migrated };
  paste_sql: { request: PasteSql; reply: ConvertedSql };
  turn_into_steps: { request: CountRows; reply: ConvertedSql };
  first_reply: { request: CountRows; reply: FirstReply };
  drop_slot: { request: Named; reply: null };
  make_component: { request: MakeComponent; reply: Job };
  test_step: { request: TestStep; reply: StepTest };
  change_watermark: { request: ChangeWatermark; reply: null };
  roll_back: { request: RollBack; reply: Saved };
  sample_job: { request: SampleJob; reply: Array<SampledTable> };
  apply_bundle: { request: ApplyBundle; reply: BundlePlan };
  set_catalogs: { request: Catalogs; reply: null };
  incident_rows: { request: IncidentRows; reply: Rows };
  dry_run: { request: DryRun; reply: Array<Effect> };
  diff: { request: DiffTables; reply: Diff };
  save_tests: { request: JobTests; reply: null };
  remove_test: { request: RemoveTest; reply: null };
  run_tests: { request: RunTests; reply: Array<TestResult> };
  capture_test: { request: CountRows; reply: JobTests };
  parse_connection_url: { request: PastedUrl; reply: ConnectionForm };
  get_connection: { request: Named; reply: ConnectionForm };
  list_users: { request: Nothing; reply: Array<User> };
  audit_log: { request: Limited; reply: Array<AuditEntry> };
  add_connection: { request: AddConnection; reply: null };
  save_connection: { request: ConnectionDraft; reply: SavedConnection };
  rename_connection: { request: NewConnectionName; reply: SavedConnection };
  duplicate_connection: { request: NewConnectionName; reply: null };
  try_connection: { request: TryConnection; reply: null };
  draft_host_key: { request: TryConnection; reply: HostKey };
  host_key: { request: Named; reply: HostKey };
  trust_host: { request: TrustHost; reply: null };
  verify_connection: { request: VerifyConnection; reply: Verification };
  remove_connection: { request: Named; reply: null };
  save_environment: { request: EnvironmentInfo; reply: null };
  remove_environment: { request: Named; reply: null };
  add_user: { request: AddUser; reply: string };
  revoke_user: { request: Named; reply: null };
  back_up: { request: BackUp; reply: null };
  create_project: { request: CreateProject; reply: ProjectInfo };
  open_project: { request: OpenProject; reply: ProjectInfo };
  store_file: { request: StoreFile; reply: StoredFile };
  copy_file: { request: CopyFile; reply: StoredFile };
  list_engines: { request: Nothing; reply: Array<EngineInfo> };
  save_engine: { request: SaveEngine; reply: null };
  remove_engine: { request: Named; reply: null };
  call_engine: { request: CallEngine; reply: JsonValue };
  import_files: { request: ImportFiles; reply: Imported };
  import_dbt: { request: ImportDbt; reply: Migrated };
  export_dbt: { request: ExportDbt; reply: Migrated };
  export_job: { request: ExportJob; reply: null };
  export_project: { request: ExportProject; reply: Array<string> };
  use_environment: { request: UseEnvironment; reply: null };
  keep_in_git: { request: Nothing; reply: null };
  push: { request: MoveJobs; reply: BundlePlan };
  pull: { request: MoveJobs; reply: BundlePlan };
  export_bundle: { request: ExportBundle; reply: Array<string> };
  import_bundle: { request: ImportBundle; reply: BundlePlan };
};

export const ACCESS: Record<keyof Commands, Role | "local"> = {
  app_state: "viewer",
  connection_kinds: "viewer",
  list_revisions: "viewer",
  get_revision: "viewer",
  list_steps: "viewer",
  list_functions: "viewer",
  analyze: "viewer",
  step_sql: "viewer",
  job_sql: "viewer",
  ddl_kinds: "viewer",
  list_runs: "viewer",
  get_run: "viewer",
  run_details: "viewer",
  run_events: "viewer",
  list_watermarks: "viewer",
  watermark_history: "viewer",
  overview: "viewer",
  list_slots: "viewer",
  describe_schedule: "viewer",
  quality: "viewer",
  trend: "viewer",
  lineage: "viewer",
  project_variables: "viewer",
  list_connections: "viewer",
  connection_users: "viewer",
  list_jobs: "viewer",
  get_job: "viewer",
  check: "viewer",
  check_all: "viewer",
  list_environments: "viewer",
  poll_files: "viewer",
  make_bundle: "viewer",
  get_catalogs: "viewer",
  run_variables: "operator",
  dismiss_alert: "operator",
  start_run: "operator",
  stop_run: "operator",
  browse: "designer",
  search_tables: "designer",
  step_for_table: "designer",
  step_for_schema: "designer",
  step_for_files: "designer",
  list_trainings: "designer",
  step_for_component: "designer",
  new_step: "designer",
  read_request: "designer",
  step_for_file: "designer",
  edit_job: "designer",
  make_portable: "designer",
  copy_steps: "designer",
  paste_steps: "designer",
  fixes: "designer",
  try_expression: "designer",
  suggest_joins: "designer",
  platform_gaps: "designer",
  choices: "designer",
  ddl_template: "designer",
  column_mapping: "designer",
  cancel_preview: "designer",
  list_components: "designer",
  get_tests: "designer",
  list_tests: "designer",
  test_alert: "designer",
  set_project_variables: "designer",
  test_connection: "designer",
  query: "designer",
  preview_table: "designer",
  refresh_metadata: "designer",
  refresh_job_metadata: "designer",
  create_job: "designer",
  save_job: "designer",
  rename_job: "designer",
  delete_job: "designer",
  preview: "designer",
  count_rows: "designer",
  json_tree: "designer",
  import_sql: "designer",
  paste_sql: "designer",
  turn_into_steps: "designer",
  first_reply: "designer",
  drop_slot: "designer",
  make_component: "designer",
  test_step: "designer",
  change_watermark: "designer",
  roll_back: "designer",
  sample_job: "designer",
  apply_bundle: "designer",
  set_catalogs: "designer",
  incident_rows: "designer",
  dry_run: "designer",
  diff: "designer",
  save_tests: "designer",
  remove_test: "designer",
  run_tests: "designer",
  capture_test: "designer",
  parse_connection_url: "admin",
  get_connection: "admin",
  list_users: "admin",
  audit_log: "admin",
  add_connection: "admin",
  save_connection: "admin",
  rename_connection: "admin",
  duplicate_connection: "admin",
  try_connection: "admin",
  draft_host_key: "admin",
  host_key: "admin",
  trust_host: "admin",
  verify_connection: "admin",
  remove_connection: "admin",
  save_environment: "admin",
  remove_environment: "admin",
  add_user: "admin",
  revoke_user: "admin",
  back_up: "admin",
  create_project: "local",
  open_project: "local",
  store_file: "local",
  copy_file: "local",
  list_engines: "local",
  save_engine: "local",
  remove_engine: "local",
  call_engine: "local",
  import_files: "local",
  import_dbt: "local",
  export_dbt: "local",
  export_job: "local",
  export_project: "local",
  use_environment: "local",
  keep_in_git: "local",
  push: "local",
  pull: "local",
  export_bundle: "local",
  import_bundle: "local",
};

/** Text that a spreadsheet would run. */
export const FORMULA = new RegExp("^\\s*(=|[-+@][\\s\\S]*(\\||[^-+@*/^&=<>(),;.0-9\\s][0-9.]*\\(|[^\\s!]![$A-Za-z])|[-+@]([\\s\\S]*[-+@*/^&=<>(,;:])?\\s*([A-Za-z_][A-Za-z0-9_.]*\\s+\\(|\\$?[A-Za-z]{1,3}(\\$?[0-9]+|:\\$?[A-Za-z]{1,3})([^A-Za-z0-9_]|$)))");
