use tutti_model::{Column, DataType, Problem, TableName};

use super::common::{ROUND_FLOAT, decimal_digits, longest_alternative, with_ligatures};
use super::transactional::{self, Transactional, declared_type};
use super::{Correlation, Dialect, DirectLoad, Features, Fence, Publication, Statement, Template, Totals};
use crate::lower::windows;
use crate::{Change, Expr, JoinKind, Reference, Renderer, Table, TableColumn, TableKind, Window, convert};

pub struct Postgres;

/// What the driver notes in [`Table::traits`].
pub mod traits {
    /// A foreign key, a trigger or a missing privilege rules out `TRUNCATE`.
    pub const NO_TRUNCATE: &str = "no_truncate";
    pub const HAS_VIEWS: &str = "has_views";
    /// `COPY` would pass them by.
    pub const HAS_RULES: &str = "has_rules";
}

impl Dialect for Postgres {
    fn features(&self) -> &'static Features {
        &Features {
            title: "PostgreSQL",
            name_bytes: 63,
            most_columns: 1_600,
            keyed_joins: &[JoinKind::Full],
            // There is no function that raises an error, but a failed cast shows its text.
            check: "CASE WHEN CAST(CASE WHEN {1} THEN {2} END AS INTEGER) IS NULL THEN {0} END",
            correlation: Correlation::Any,
            totals: Totals::Standard,
            repeats_ctes: false,
            fence: Some(Fence { around: |query| format!("{query}\nOFFSET 0"), most_repeated: 30 }),
            tries_json: Some("try_cast to JSON needs PostgreSQL 16 or later."),
            json: Some("CAST({0} AS JSONB)"),
            inserts_serially: true,
            loads_directly: true,
            inlines_json: true,
            ..Features::STANDARD
        }
    }

    fn type_name(&self, data_type: DataType) -> String {
        match data_type {
            // The json type has no equality, and jsonb rewrites its text.
            DataType::Varchar(_) | DataType::Json => "TEXT".into(),
            DataType::Double => "DOUBLE PRECISION".into(),
            DataType::Binary => "BYTEA".into(),
            other => other.to_string(),
        }
    }

    fn new_column(&self, name: &str, data_type: DataType) -> TableColumn {
        let for_json = |template: &str| (data_type == DataType::Json).then(|| template.to_owned());
        TableColumn {
            read: for_json("CAST({0} AS TEXT)"),
            write: for_json("CAST({0} AS JSON)"),
            ..TableColumn::new(name, data_type)
        }
    }

    fn cast(&self, from: Option<DataType>, to: DataType) -> Template {
        use DataType::*;
        Template::Borrowed(match (from, to) {
            (Some(Real | Double), _) if to.is_integer() => return format!("CAST({ROUND_FLOAT} AS {{type}})").into(),
            (Some(Varchar(_)), _) if to.is_integer() => "CAST(CAST({0} AS NUMERIC) AS {type})",
            // A plain timestamp would drop the offset.
            (Some(Varchar(_)), Timestamp) => "CAST(CAST({0} AS TIMESTAMPTZ) AS TIMESTAMP)",
            (Some(Varchar(_)), Json) => "CAST(CAST({0} AS JSON) AS TEXT)",
            (Some(Varchar(_)), Binary) => "convert_to({0}, 'UTF8')",
            (Some(Binary), Varchar(_)) => "encode({0}, 'hex')",
            _ => "CAST({0} AS {type})",
        })
    }

    fn parses_strictly(&self, to: Option<DataType>) -> bool {
        matches!(to, Some(DataType::Json | DataType::Binary))
    }

    fn ordered(&self, data_type: DataType) -> Option<&'static str> {
        matches!(data_type, DataType::Varchar(_) | DataType::Json).then_some("{0} COLLATE \"C\"")
    }

    fn remark(&self, node: &Expr) -> Option<Problem> {
        longest_alternative(node, "PostgreSQL").or_else(|| with_ligatures(node, "PostgreSQL"))
    }

    fn window_as(&self, window: &Window) -> Option<Expr> {
        windows::counting_values(window)
    }

    fn spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        let keeps_type = |sql: &str| Some(format!("CAST({sql} AS {{type}})").into());
        let part = |field: &str| keeps_type(&format!("floor(extract({field} FROM {{0}}))"));
        let first = call.args.first().and_then(|arg| arg.data_type);
        Some(Template::Borrowed(match name {
            // Arrays compare NULLs as equal, and unlike IS NOT DISTINCT FROM they can be hashed.
            "same_key" => {
                let element = first.zip(call.args[1].data_type).and_then(|(left, right)| left.common(right));
                let element = element.map_or("NUMERIC".into(), |common| self.type_name(common));
                return Some(format!("ARRAY[CAST({{0}} AS {element})] = ARRAY[CAST({{1}} AS {element})]").into());
            }
            "always_equal" => "(num_nulls({0}) < 2) = (num_nulls({1}) < 2)",
            // The database's own collation may know only ASCII letters, or have the rules of one language.
            "upper" => "(upper({0} COLLATE \"und-x-icu\") COLLATE \"C\")",
            "lower" => "(lower(translate({0}, 'İΣ', 'iσ') COLLATE \"und-x-icu\") COLLATE \"C\")",
            "title_case" => TITLE_CASE,
            "_lower" => "lower({0} COLLATE \"C\")",
            "_divide" => {
                let places = decimal_digits(call).1 + 1;
                return Some(format!("CAST(div({{0}} * 1e{places}, {{1}}) * 1e-{places} AS {{type}})").into());
            }
            "trim" => "btrim({0}, {1})",
            "_substring" => "substr({args})",
            "regexp_like" => return Some(format!("({{0}} ~ {PATTERN})").into()),
            "_regexp_group" => {
                let group = call.args[2].as_integer().unwrap_or_default();
                let whole = if group == 0 { format!("'(' || {PATTERN} || ')'") } else { PATTERN.into() };
                let flags_first = format!("regexp_replace({whole}, '^\\((\\(\\?[a-z]+\\))', '\\1(')");
                return Some(format!("(regexp_match({{0}}, {flags_first}))[{}]", group.max(1)).into());
            }
            "regexp_replace" | "_regexp_replace_first" => {
                let flags = if name == "regexp_replace" { ", 'g'" } else { "" };
                return Some(format!("regexp_replace({{0}}, {PATTERN}, replace({{2}}, '\\0', '\\&'){flags})").into());
            }
            "regexp_count" => {
                return Some(format!("(cardinality(regexp_split_to_array({{0}}, {PATTERN})) - 1)").into());
            }
            "sha256" => "encode(sha256(convert_to({0}, 'UTF8')), 'hex')",
            "text_to_hex" => "encode(convert_to({0}, 'UTF8'), 'hex')",
            "text_to_base64" => "replace(encode(convert_to({0}, 'UTF8'), 'base64'), chr(10), '')",
            "is_nan" => "({0} = CAST('NaN' AS DOUBLE PRECISION))",
            "_log10" => "log({0})",
            "_div" => "({0} / {1})",
            "_round" if first.is_some_and(DataType::is_float) => ROUND_FLOAT,
            "year" | "quarter" | "month" | "week" | "day" | "hour" | "minute" => {
                return keeps_type(&format!("date_part('{name}', {{0}})"));
            }
            "second" => return part("second"),
            "day_of_week" => return part("isodow"),
            "day_of_year" => return part("doy"),
            "_epoch" => return part("epoch"),
            "_date_trunc" => return keeps_type("date_trunc({0}, CAST({1} AS TIMESTAMP))"),
            "_add_months" => return keeps_type("{0} + make_interval(months => {1})"),
            "_add_days" => return keeps_type("{0} + make_interval(days => {1})"),
            "_add_seconds" => "({0} + make_interval(secs => {1}))",
            "_add_micros" => {
                "({0} + make_interval(days => CAST({1} / 86400000000 AS INTEGER), secs => {1} % 86400000000 / 1e6))"
            }
            "_micros_between" => return keeps_type("extract(epoch FROM {1} - {0}) * 1000000"),
            "_days_between" => return keeps_type("{1} - {0}"),
            "_is_json" => "({0} IS JSON)",
            "json_value" | "json_type" | "json_array_length" => return Some(json(name, call).into()),
            "length" | "octet_length" | "strpos" => return keeps_type(&format!("{name}({{args}})")),
            "avg" => return keeps_type("avg({distinct}{0}){over}"),
            "median" => "percentile_cont(0.5) WITHIN GROUP (ORDER BY {0})",
            "string_agg" => "string_agg({distinct}{0<}, {1}{order})",
            "min" if first == Some(DataType::Boolean) => "bool_and({0}){over}",
            "max" if first == Some(DataType::Boolean) => "bool_or({0}){over}",
            "min" | "max" if first == Some(DataType::Uuid) => {
                return keeps_type(&format!("{name}(CAST({{0}} AS TEXT) COLLATE \"C\"){{over}}"));
            }
            "min" | "max" if first == Some(DataType::Binary) => {
                return Some(format!("decode({name}(encode({{0}}, 'hex') COLLATE \"C\"){{over}}, 'hex')").into());
            }
            _ => return None,
        }))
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
        let create = format!("CREATE {} TABLE {}", if is_private { "TEMPORARY" } else { "UNLOGGED" }, self.table(name));
        match query {
            // Without statistics the planner takes a work table for a small one.
            Some(query) => vec![
                Statement { sql: format!("{create} AS\n{query}"), counts: true },
                format!("ANALYZE {}", self.table(name)).into(),
            ],
            None => vec![format!("{create} {}", transactional::work_columns(self, columns)).into()],
        }
    }

    fn publish(&self, change: &Change, renderer: &Renderer, _aside: &TableName) -> Result<Publication, Problem> {
        Ok(Publication {
            direct_load: self.direct_load(change, renderer),
            ..transactional::publish(self, change, renderer)?
        })
    }

    fn retypes_freely(&self, table: &Table) -> bool {
        !table.has_trait(traits::HAS_VIEWS)
    }

    fn checksum(&self, table: &TableName) -> Option<String> {
        Some(format!(
            "SELECT count(*), sum(hashtextextended(CAST(ROW(t.*) AS TEXT), 0)) FROM {} AS t",
            self.table(table)
        ))
    }

    fn maintain(&self, table: &TableName, statistics: bool, vacuum: bool) -> Vec<String> {
        let wanted = [(vacuum, "VACUUM"), (statistics, "ANALYZE")].into_iter().filter(|(is_wanted, _)| *is_wanted);
        wanted.map(|(_, command)| format!("{command} {}", self.table(table))).collect()
    }
}

/// PostgreSQL spells a word boundary `\y`.
const PATTERN: &str = r"regexp_replace({1}, '(?<!\\)((?:\\\\)*)\\b', '\1\\y', 'g')";

fn json(name: &str, call: &Expr) -> String {
    let at = format!(
        "(CAST({{0}} AS JSON){})",
        (1..call.args.len()).map(|index| format!(" -> {{{index}}}")).collect::<String>()
    );
    match name {
        "json_value" => format!("CASE WHEN json_typeof({at}) NOT IN ('object', 'array') THEN {at} #>> '{{}}' END"),
        "json_array_length" => format!("CASE WHEN json_typeof({at}) = 'array' THEN json_array_length({at}) END"),
        _ => format!("json_typeof({at})"),
    }
}

impl Postgres {
    /// Binary `COPY` converts nothing, so each column must have just the type of its rows.
    fn direct_load(&self, change: &Change, renderer: &Renderer) -> Option<DirectLoad> {
        const PLAIN: &str = "boolean|smallint|integer|bigint|real|double precision|numeric|text|character varying|date|\
            time without time zone|timestamp without time zone|timestamp with time zone|bytea|uuid";
        let (table, rows) = (&change.table, change.insert.as_ref()?);
        let (from, columns) = rows.copied_columns(renderer.steps)?;
        let is_plain = |native: &str| PLAIN.split('|').any(|plain| native.split('(').next() == Some(plain));
        let takes = |(name, given): (&str, &Column)| {
            let own = table.column(name).filter(|own| own.read.is_none() && own.write.is_none())?;
            let (own_type, given_type) = (own.data_type?, given.data_type?);
            let is_alike = own_type == given_type || own_type == DataType::TEXT && given_type.is_text();
            (is_alike && (!table.exists() || own.native.as_deref().is_some_and(is_plain)))
                .then(|| self.quote(own.stored_name()))
        };
        let names = rows.names().zip(&columns).map(takes).collect::<Option<Vec<String>>>()?;
        let is_ordinary = table.kind == TableKind::Table
            && !table.has_trait(traits::NO_TRUNCATE)
            && !table.has_trait(traits::HAS_RULES)
            && !change.changes_columns();
        (!names.is_empty() && (is_ordinary || !table.exists())).then(|| DirectLoad {
            sql: format!("COPY {} ({}) FROM STDIN (FORMAT binary)", self.table(&table.name), names.join(", ")),
            blocks_readers: table.exists() && !change.only_appends(),
            from,
            columns,
        })
    }

    fn column_type(&self, column: &TableColumn) -> String {
        match declared_type(column) {
            declared @ (DataType::Varchar(Some(_)) | DataType::Json) => declared.to_string(),
            other => self.type_name(other),
        }
    }
}

impl Transactional for Postgres {
    fn grow(&self, table: &Table, column: &TableColumn, old: Option<&TableColumn>) -> Vec<String> {
        let change = match old {
            None => format!("ADD COLUMN {}", self.column_definition(table, column)),
            Some(old) => {
                let (name, to) = (self.quote(&column.name), self.column_type(column));
                let using = if transactional::is_widened(column, old) {
                    String::new()
                } else {
                    format!(" USING CAST({name} AS {to})")
                };
                format!("ALTER COLUMN {name} TYPE {to}{using}")
            }
        };
        vec![format!("ALTER TABLE {} {change}", self.table(&table.name))]
    }

    fn renew(&self, table: &Table, column: &TableColumn, _old: &TableColumn) -> Vec<String> {
        let (name, to) = (self.quote(&column.name), self.column_type(column));
        vec![
            self.remove_all(table),
            format!("ALTER TABLE {} ALTER COLUMN {name} TYPE {to} USING NULL", self.table(&table.name)),
        ]
    }

    fn overriding(&self) -> &'static str {
        " OVERRIDING SYSTEM VALUE"
    }

    fn advance(&self, table: &Table, column: &TableColumn, sequence: &str) -> Option<String> {
        let (name, own) = (self.quote(&column.name), self.text(sequence));
        Some(format!(
            "SELECT setval({own}, max({name})) FROM {}\nHAVING max({name}) > (SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END FROM {sequence})",
            self.table(&table.name)
        ))
    }

    /// Whoever adds a reference takes a share lock on its row.
    fn guard_references(&self, table: &Table, going: &str) -> Vec<String> {
        let guard = |Reference { from, columns }: &Reference| {
            let pair = |(own, referenced): &(String, String)| {
                format!("other.{} = target.{}", self.quote(own), self.quote(referenced))
            };
            let cause =
                convert::raised(&format!("Rows of {from} have just come to refer to a row that would be removed"));
            format!(
                "SELECT CAST({} || left(CAST(other.ctid AS TEXT), 0) AS INTEGER)\nFROM {} AS other, {going} AND {}",
                self.text(&cause),
                self.table(from),
                columns.iter().map(pair).collect::<Vec<_>>().join(" AND ")
            )
        };
        let lock = table.outer_references().next().map(|_| format!("SELECT FROM {going}\nFOR UPDATE OF target"));
        lock.into_iter().chain(table.outer_references().map(guard)).collect()
    }

    fn column_definition(&self, _table: &Table, column: &TableColumn) -> String {
        let type_name = self.column_type(column);
        let numbering = if column.flags.identity { " GENERATED BY DEFAULT AS IDENTITY" } else { "" };
        format!("{} {type_name}{numbering}", self.quote(&column.name))
    }

    fn around_create(&self, table: &Table, create: String) -> Vec<String> {
        let sorted = TableColumn::sorting(&table.columns);
        let columns: Vec<String> = sorted.map(|column| self.quote(&column.name)).collect();
        let index = (!columns.is_empty())
            .then(|| format!("CREATE INDEX ON {} ({})", self.table(&table.name), columns.join(", ")));
        [create].into_iter().chain(index).collect()
    }

    fn remove_all(&self, table: &Table) -> String {
        let command = if table.has_trait(traits::NO_TRUNCATE) { "DELETE FROM" } else { "TRUNCATE" };
        format!("{command} {}", self.table(&table.name))
    }

    /// The table stays, and with it its grants. Under a view it only gains columns, at its end.
    fn reshape(&self, table: &Table, old: &[TableColumn]) -> Vec<String> {
        let is_same = |a: &TableColumn, b: &TableColumn| a.name == b.name && a.data_type == b.data_type;
        let shared = transactional::shared_columns(table, old);
        let stays = |index: usize| match table.has_trait(traits::HAS_VIEWS) {
            true => table.column(&old[index].name).is_none_or(|new| is_same(&old[index], new)),
            false => index < shared,
        };
        let dropped = (0..old.len())
            .filter(|index| !stays(*index))
            .map(|index| format!("DROP COLUMN {}", self.quote(&old[index].name)));
        let added = (table.columns.iter())
            .filter(|new| !(0..old.len()).any(|index| stays(index) && old[index].name == new.name))
            .map(|new| format!("ADD COLUMN {}", self.column_definition(table, new)));
        let changes: Vec<String> = dropped.chain(added).collect();
        let alter = (!changes.is_empty())
            .then(|| format!("ALTER TABLE {}\n  {}", self.table(&table.name), changes.join(",\n  ")));
        [self.remove_all(table)].into_iter().chain(alter).collect()
    }
}

const TITLE_CASE: &str = "(CASE WHEN {0} = '' THEN '' ELSE (SELECT string_agg(upper(left(word, 1) COLLATE \"und-x-icu\") \
    || lower(substr(word, 2) COLLATE \"und-x-icu\"), ' ' ORDER BY place) \
    FROM unnest(string_to_array({0}, ' ')) WITH ORDINALITY AS words(word, place)) END COLLATE \"C\")";
