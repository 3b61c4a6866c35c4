mod copy;
mod division;

pub use copy::FileCopy;

use std::path::PathBuf;

use division::Division;
use tutti_model::{Column, DataType, Problem, TableName};

use super::common::{QUOTED_NUMBERS, UPPER, fits_64_bits, is_decimal, is_narrow, widest};
use super::transactional::{self, Transactional, declared_type};
use super::{Correlation, Dialect, Features, Fence, Publication, SemiJoins, Statement, Template, Totals};
use crate::frame::{MICROS_IN_DAY, Offset};
use crate::lower::windows;
use crate::{Change, Expr, FileScan, Renderer, Table, TableColumn, Window, convert};

pub struct DuckDb;

impl Dialect for DuckDb {
    fn features(&self) -> &'static Features {
        &Features {
            title: "DuckDB",
            default_schema: "main",
            stored_name: |name| name.to_ascii_lowercase().into(),
            semi_joins: SemiJoins::KeywordsForEqualities("SEMI JOIN", "ANTI JOIN"),
            check: "CASE WHEN {1} THEN error({2}) ELSE {0} END",
            casts_check_range: true,
            has_as_of: true,
            correlation: Correlation::WithoutOuterJoins,
            // It writes columns out only to plan a LIMIT, so it takes many.
            fence: Some(Fence { around: |query| format!("{query}\nOFFSET 0"), most_repeated: 1_000 }),
            totals: Totals::Standard,
            repeats_ctes: false,
            reinserts_updates: true,
            ..Features::STANDARD
        }
    }

    fn type_name(&self, data_type: DataType) -> String {
        match data_type {
            DataType::Varchar(_) => "VARCHAR".into(),
            DataType::Binary => "BLOB".into(),
            other => other.to_string(),
        }
    }

    fn cast(&self, from: Option<DataType>, to: DataType) -> Template {
        use DataType::*;
        Template::Borrowed(match (from, to) {
            // Its own cast rounds half to even.
            (Some(Real | Double), _) if to.is_integer() => "CAST(round({0}) AS {type})",
            // A decimal with no whole digits would be spelled .5
            (Some(Decimal(precision, scale)), Varchar(_)) if precision == scale => {
                "regexp_replace(CAST({0} AS VARCHAR), '^(-?)[.]', '\\10.')"
            }
            // A plain timestamp would drop the offset.
            (Some(Varchar(_)), Timestamp) => "CAST(CAST({0} AS TIMESTAMPTZ) AS TIMESTAMP)",
            (Some(TimestampTz), Time) => "CAST(CAST({0} AS TIMESTAMP) AS TIME)",
            (Some(Varchar(_)), Binary) => "encode({0})",
            (Some(Binary), Varchar(_)) => "lower(hex({0}))",
            _ => "CAST({0} AS {type})",
        })
    }

    fn parses_strictly(&self, to: Option<DataType>) -> bool {
        matches!(to, Some(DataType::Json | DataType::Binary))
    }

    fn narrow_spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        match name {
            "+" | "-" | "*" if is_decimal(call) && !fits_64_bits(call) && is_narrow(call) => {
                Some(format!("{{0}} {name} {{1}}").into())
            }
            "_divide" => {
                Division::of(call).short().filter(|_| !Division::of(call).is_short_enough()).map(Template::Owned)
            }
            _ => None,
        }
    }

    /// It takes 30 days for one month when it merges equal windows.
    fn window_as(&self, window: &Window) -> Option<Expr> {
        let is_like_months =
            |offset: &Offset| matches!(offset, Offset::Micros(micros @ 1..) if micros % (30 * MICROS_IN_DAY) == 0);
        let frame = window.frame.as_ref().filter(|frame| frame.offsets().any(is_like_months))?;
        let frame =
            frame.in_numbers(|offset| if let Offset::Micros(micros) = offset { Some(*micros) } else { None })?;
        Some(windows::over_key(
            window,
            Expr::native("epoch_us({0})", window.order[0].args.clone(), DataType::BigInt),
            frame,
        ))
    }

    fn spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        let keeps_type = |sql: &str| Some(format!("CAST({sql} AS {{type}})").into());
        Some(Template::Borrowed(match name {
            "+" | "-" | "*" | "%" if is_decimal(call) && !fits_64_bits(call) => {
                // A remainder past 38 digits would turn into a float.
                let common = |index: usize| if name == "%" { widest(call) } else { widest(&call.args[index]) };
                return Some(format!("CAST({{0}} AS {}) {name} CAST({{1}} AS {})", common(0), common(1)).into());
            }
            "_divide" => return Some(Division::of(call).whole().into()),
            "upper" => UPPER,
            "title_case" => {
                "array_to_string(list_transform(string_split({0}, ' '), lambda word: upper(word[1]) || lower(word[2:])), ' ')"
            }
            "like" => "{0} LIKE {1} ESCAPE '\\'",
            "ilike" => "{0} ILIKE {1} ESCAPE '\\'",
            "octet_length" => "strlen({0})",
            "reverse" => "array_to_string(list_reverse(string_split({0}, '')), '')",
            "regexp_like" => "regexp_matches({0}, {1}, 's')",
            "_regexp_group" => "regexp_extract({0}, {1}, {2}, 's')",
            "regexp_replace" => "regexp_replace({0}, {1}, {2}, 'gs')",
            "_regexp_replace_first" => "regexp_replace({0}, {1}, {2}, 's')",
            "regexp_count" => "len(regexp_extract_all({0}, {1}, 0, 's'))",
            "text_to_hex" => "lower(hex({0}))",
            "text_to_base64" => "to_base64(encode({0}))",
            "is_nan" => "isnan({0})",
            "_div" => "({0} // {1})",
            "day_of_week" => "isodow({0})",
            "day_of_year" => "dayofyear({0})",
            "_date_trunc" => return keeps_type("date_trunc({0}, {1})"),
            "_add_months" => return keeps_type("{0} + to_months({1})"),
            // DuckDB takes 30 days for one month when it merges equal expressions, so these are subtracted.
            "_add_days" => return keeps_type("{0} - to_days(-{1})"),
            "_add_seconds" => "({0} - to_microseconds(CAST({1} AS BIGINT) * -1000000))",
            "_add_micros" => "({0} - to_microseconds(-CAST({1} AS BIGINT)))",
            "_micros_between" => "(epoch_us({1}) - epoch_us({0}))",
            "_days_between" => "({1} - {0})",
            "_epoch" => "(epoch_us({0}) // 1000000)",
            "_is_json" => "json_valid({0})",
            "json_value" | "json_type" | "json_array_length" => return Some(json(name, call).into()),
            "percentile_cont" | "percentile_disc" => {
                return Some(format!("quantile_{}({{0}}, {{1}})", &name[11..]).into());
            }
            "first_value" | "last_value" | "nth_value" | "lag" | "lead" => {
                return Some(format!("{name}({{args}}{{nulls}}){{over}}").into());
            }
            "sum" if call.data_type == Some(DataType::BigInt) || call.args[0].is(DataType::is_integer) => {
                return keeps_type("sum({distinct}{0}){over}");
            }
            _ => return None,
        }))
    }

    fn files(&self, scan: &FileScan, columns: &[Column]) -> Result<String, Problem> {
        Ok(match scan {
            FileScan::Parquet { paths, with_file_name } => read_parquet(paths, *with_file_name),
            FileScan::Csv { paths, delimiter, crlf, longest_row } => {
                let column = |column: &Column| {
                    format!(
                        "{}: '{}'",
                        self.text(&column.name),
                        self.type_name(column.data_type.unwrap_or(DataType::TEXT))
                    )
                };
                // Each thread would keep a block for every column.
                let threads = if columns.len() > 500 { ", parallel = false" } else { "" };
                let longest = (longest_row + 16).next_power_of_two().max(1 << 16);
                format!(
                    "read_csv({}, auto_detect = false, header = true,\n  delim = {}, quote = '\"', escape = '\"', new_line = '{}', \
                     allow_quoted_nulls = false,\n  hive_partitioning = false, compression = 'none', max_line_size = {longest}, \
                     buffer_size = {}{threads},\n  columns = {{{}}})",
                    path_list(paths),
                    self.text(&delimiter.to_string()),
                    if *crlf { "\\r\\n" } else { "\\n" },
                    // The allocator reuses buffers of under 8 MiB.
                    (longest * 4).max(8_000_000),
                    columns.iter().map(column).collect::<Vec<_>>().join(", "),
                )
            }
        })
    }

    fn stream(&self, name: &str, columns: &[Column]) -> Option<String> {
        let restored = |(index, column): (usize, &Column)| match column.data_type {
            Some(spelled @ (DataType::Uuid | DataType::Json)) => {
                format!("CAST(c{index} AS {spelled}) AS {}", self.quote(&column.name))
            }
            _ => format!("c{index} AS {}", self.quote(&column.name)),
        };
        let values: Vec<String> = columns.iter().enumerate().map(restored).collect();
        Some(format!("SELECT {}\nFROM tutti_stream({})", values.join(", "), self.text(name)))
    }

    fn nested(&self) -> &dyn super::Nested {
        self
    }

    fn views(&self) -> &dyn super::Views {
        self
    }

    fn create_table(&self, table: &Table) -> Vec<String> {
        self.create(table)
    }

    fn create_work_table(
        &self,
        name: &TableName,
        columns: &[Column],
        query: Option<&str>,
        is_private: bool,
    ) -> Vec<Statement> {
        let create = format!("CREATE {}TABLE {}", if is_private { "TEMPORARY " } else { "" }, self.table(name));
        vec![match query {
            Some(query) => Statement { sql: format!("{create} AS\n{query}"), counts: true },
            None => format!("{create} {}", transactional::work_columns(self, columns)).into(),
        }]
    }

    fn publish(&self, change: &Change, renderer: &Renderer, _aside: &TableName) -> Result<Publication, Problem> {
        transactional::publish(self, change, renderer)
    }

    fn checksum(&self, table: &TableName) -> Option<String> {
        Some(format!("SELECT count(*), sum(hash(*COLUMNS(*))) FROM {}", self.table(table)))
    }

    fn maintain(&self, table: &TableName, statistics: bool, vacuum: bool) -> Vec<String> {
        // Space is given back at the checkpoint that ends every run.
        (statistics || vacuum).then(|| format!("VACUUM ANALYZE {}", self.table(table))).into_iter().collect()
    }
}

impl DuckDb {
    /// DuckDB forgets a length, so a comment keeps it for later writes to check.
    fn note_length(&self, table: &Table, column: &TableColumn) -> String {
        let note = if has_length(column) { format!("'{}'", declared_type(column)) } else { "NULL".into() };
        format!("COMMENT ON COLUMN {}.{} IS {note}", self.table(&table.name), self.quote(&column.name))
    }

    fn sequence(&self, table: &Table, column: &TableColumn) -> String {
        self.table(&TableName { name: format!("{}_{}_seq", table.name.name, column.name), ..table.name.clone() })
    }
}

impl Transactional for DuckDb {
    fn column_definition(&self, table: &Table, column: &TableColumn) -> String {
        let numbering =
            column.flags.identity.then(|| format!(" DEFAULT nextval({})", self.text(&self.sequence(table, column))));
        format!(
            "{} {}{}",
            self.quote(&column.name),
            self.type_name(declared_type(column)),
            numbering.unwrap_or_default()
        )
    }

    fn around_create(&self, table: &Table, create: String) -> Vec<String> {
        let numbered = table.columns.iter().filter(|column| column.flags.identity);
        let sequences =
            numbered.map(|column| format!("CREATE SEQUENCE IF NOT EXISTS {}", self.sequence(table, column)));
        let limited = table.columns.iter().filter(|column| has_length(column));
        sequences.chain([create]).chain(limited.map(|column| self.note_length(table, column))).collect()
    }

    fn grow(&self, table: &Table, column: &TableColumn, old: Option<&TableColumn>) -> Vec<String> {
        let (name, declared) = (self.table(&table.name), declared_type(column));
        let alter = match old {
            None => Some(format!("ALTER TABLE {name} ADD COLUMN {}", self.column_definition(table, column))),
            Some(old) if declared.is_text() && declared_type(old).is_text() => None,
            Some(_) => Some(format!("ALTER TABLE {name} ALTER {} TYPE {declared}", self.quote(&column.name))),
        };
        let note = (has_length(column) || old.is_some_and(has_length)).then(|| self.note_length(table, column));
        alter.into_iter().chain(note).collect()
    }

    /// A transaction cannot alter a table after it has deleted from it.
    fn renew(&self, table: &Table, column: &TableColumn, old: &TableColumn) -> Vec<String> {
        let emptied = |sql: String| if sql.starts_with("ALTER") { sql + " USING NULL" } else { sql };
        self.grow(table, column, Some(old)).into_iter().map(emptied).collect()
    }

    /// A sequence cannot be set, so its numbers are drawn.
    fn advance(&self, table: &Table, column: &TableColumn, sequence: &str) -> Option<String> {
        const MOST_DRAWN: u64 = 2_000_000_000;
        let (name, next) = (self.quote(&column.name), format!("nextval({})", self.text(sequence)));
        let cause = convert::raised(&format!("The values of {name} are more than {MOST_DRAWN} ahead of its sequence"));
        let gap = format!("coalesce(max({name}) - {next}, 0)");
        Some(format!(
            "SET VARIABLE tutti_gap = (SELECT CASE WHEN gap > {MOST_DRAWN} THEN error({}) ELSE gap END FROM (SELECT {gap} AS gap FROM {}));\n\
         SELECT max({next}) FROM range(CAST(getvariable('tutti_gap') AS BIGINT))",
            self.text(&cause),
            self.table(&table.name)
        ))
    }
}

fn has_length(column: &TableColumn) -> bool {
    matches!(column.data_type, Some(DataType::Varchar(Some(_))))
}

fn json(name: &str, call: &Expr) -> String {
    let part = |(index, part): (usize, &Expr)| match part.as_integer() {
        Some(position) => format!(" || '[{position}]'"),
        None => format!(" || '.\"' || replace({{{index}}}, '\\', '\\\\') || '\"'"),
    };
    let path = format!("'$'{}", call.args.iter().enumerate().skip(1).map(part).collect::<String>());
    let at = format!("{{0}}, {path}");
    match name {
        "json_value" => {
            let quoted = format!("regexp_replace({{0}}, '{QUOTED_NUMBERS}', '\"\\1\\3\"', 'g')");
            format!(
                "CASE json_type({at}) WHEN 'OBJECT' THEN NULL WHEN 'ARRAY' THEN NULL \
                 WHEN 'DOUBLE' THEN json_extract_string({quoted}, {path}) ELSE json_extract_string({at}) END"
            )
        }
        "json_array_length" => {
            format!("CASE WHEN json_type({at}) = 'ARRAY' THEN CAST(json_array_length({at}) AS BIGINT) END")
        }
        _ => {
            format!("replace(regexp_replace(lower(json_type({at})), 'u?bigint|double', 'number'), 'varchar', 'string')")
        }
    }
}

/// DuckDB takes every path for a pattern, so its wildcards are escaped.
fn path_list(paths: &[PathBuf]) -> String {
    let literal = |path: &PathBuf| {
        DuckDb.text(&path.to_string_lossy().replace('[', "[[]").replace('*', "[*]").replace('?', "[?]"))
    };
    match paths {
        [only] => literal(only),
        _ => format!("[{}]", paths.iter().map(literal).collect::<Vec<_>>().join(", ")),
    }
}

fn read_parquet(paths: &[PathBuf], with_file_name: bool) -> String {
    let by_name = if paths.len() > 1 { ", union_by_name = true" } else { "" };
    let file_name = if with_file_name { format!(", filename = '{}'", FileScan::FILE_NAME) } else { String::new() };
    format!("read_parquet({}, hive_partitioning = false{by_name}{file_name})", path_list(paths))
}

/// A query whose columns are those of these Parquet files.
pub fn describe_parquet(paths: &[PathBuf]) -> String {
    format!("SELECT * FROM {}", read_parquet(paths, false))
}
