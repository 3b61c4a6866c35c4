//! Sizes past which input is refused. `docs/limits.md` lists them.

pub const JOB_FILE_BYTES: usize = 16 << 20;
pub const JOB_STEPS: usize = 10_000;
pub const YAML_DEPTH: usize = 32;
/// Values in a YAML file, counted after its aliases are expanded.
pub const YAML_VALUES: usize = 2_000_000;
pub const JOB_NAME_BYTES: usize = 120;
/// Step ids name CTEs, and PostgreSQL cuts names at 63 bytes.
pub const STEP_ID_BYTES: usize = 60;
pub const EXPRESSION_BYTES: usize = 1 << 20;
pub const EXPRESSION_DEPTH: usize = 400;
/// Words and operators in one expression. Literals and commas are free, so long `IN` lists pass.
pub const EXPRESSION_WORDS: usize = 20_000;
pub const GROUPING_SETS: usize = 4_096;
pub const STATEMENT_BYTES: usize = 16 << 20;
pub const COLUMNS: usize = 10_000;
/// The different keys of a JSON file whose rows each have under 1% of them.
pub const SPARSE_COLUMNS: usize = 2_000;
/// One row of a text file.
pub const ROW_BYTES: usize = 64 << 20;
pub const JSON_DEPTH: usize = 100;
pub const PREVIEW_ROWS: usize = 10_000_000;
pub const SERIES_ROWS: i64 = 100_000_000;
pub const RETRIES: u32 = 1_000;
/// Connections that one step reads or loads through.
pub const THREADS: u32 = 64;
pub const PARTITIONS: u32 = 1_000;
/// Steps of a job, or items of a Smart script, that run at once.
pub const PARALLEL: u32 = 256;
/// Jobs within jobs.
pub const JOB_DEPTH: usize = 100;
pub const COMPONENT_DEPTH: usize = 20;
/// A Smart script's items, and the rows that a Database watch looks through.
pub const ITEMS: usize = 100_000;
/// What a script prints, where that is read as values.
pub const CAPTURED_BYTES: usize = 16 << 20;
/// Linux passes no longer value to a script.
pub const VARIABLE_BYTES: usize = 120 << 10;
/// A compressed file may unpack to this many times its size, or to `FREELY_UNPACKED_BYTES`.
pub const EXPANSION: u64 = 250;
pub const FREELY_UNPACKED_BYTES: u64 = 128 << 20;
/// Files and folders in one listing, and files in one archive.
pub const LISTED_FILES: usize = 1_000_000;
/// Folders within folders.
pub const FOLDER_DEPTH: usize = 100;
/// Rows of one read that are set aside, and the bytes that they have in all.
pub const BAD_ROWS: usize = 100_000;
pub const BAD_ROW_BYTES: usize = 128 << 20;
/// One reply of a web API, after it is unpacked.
pub const REPLY_BYTES: usize = 256 << 20;
/// The pages of one request, and the input rows of a step that makes a request for each.
pub const REQUESTS: usize = 1_000_000;
