//! Redshift descends from PostgreSQL 8, and lacks much that came later.

mod functions;
mod tables;

use tutti_model::{Column, DataType, Problem, TableName};

pub use self::tables::is_resized;
use super::transactional::Transactional;
use super::{Dialect, Features, Fence, Publication, Statement, Template, warehouse};
use crate::frame::Units;
use crate::lower::{self, sets, windows};
use crate::staging::{Copying, NULL_MARK, StagedFiles, Staging, slot};
use crate::{Body, Change, Expr, Frame, JoinKind, Op, Relation, Renderer, Select, Table, Window};

pub struct Redshift;

/// The most that a `VARCHAR` holds.
const TEXT_BYTES: u32 = 65_535;

/// The SQL of this dialect is right only under these settings.
const SETTINGS: [&str; 3] =
    ["SET enable_case_sensitive_identifier TO true", "SET timezone TO 'UTC'", "SET datestyle TO 'ISO, YMD'"];

/// The type of a column. Text is measured in bytes, and a character may take four.
pub fn column_type(data_type: DataType) -> String {
    match data_type {
        DataType::Varchar(Some(length)) => format!("VARCHAR({})", length.saturating_mul(4).min(TEXT_BYTES)),
        DataType::Uuid => "VARCHAR(36)".into(),
        other => Redshift.type_name(other),
    }
}

impl Dialect for Redshift {
    fn features(&self) -> &'static Features {
        &Features {
            title: "Redshift",
            name_bytes: 127,
            most_columns: 1_600,
            text_bytes: TEXT_BYTES as usize,
            barred_columns: &["oid", "xmin", "xmax", "cmin", "cmax", "ctid", "tableoid", "insertxid", "deletexid"],
            keyed_joins: &[JoinKind::Full],
            nests_with: false,
            fence: Some(Fence { around: |query| format!("{query}\nOFFSET 0"), most_repeated: 300 }),
            most_scale: 37,
            // There is no function that raises an error, but a failed cast shows its text.
            check: "CASE WHEN CAST(CASE WHEN {1} THEN {2} END AS INTEGER) IS NULL THEN {0} END",
            ..Features::STANDARD
        }
    }

    fn settings(&self) -> Vec<String> {
        SETTINGS.map(str::to_owned).into()
    }

    fn text(&self, text: &str) -> String {
        warehouse::text(text)
    }

    fn literal(&self, text: &str, data_type: DataType) -> String {
        match data_type {
            DataType::Varchar(_) | DataType::Uuid | DataType::Json => self.text(text),
            DataType::Real | DataType::Double => {
                format!("CAST('{}' AS {})", text.replace("inf", "Infinity"), self.type_name(data_type))
            }
            _ => super::standard_literal(self, text, data_type),
        }
    }

    fn type_name(&self, data_type: DataType) -> String {
        match data_type {
            // TEXT and a bare VARCHAR end at 256 bytes.
            DataType::Varchar(_) | DataType::Json | DataType::Uuid => format!("VARCHAR({TEXT_BYTES})"),
            DataType::Double => "DOUBLE PRECISION".into(),
            DataType::Binary => "VARBYTE(1024000)".into(),
            other => other.to_string(),
        }
    }

    fn cast(&self, from: Option<DataType>, to: DataType) -> Template {
        functions::cast(from, to)
    }

    fn parses_strictly(&self, to: Option<DataType>) -> bool {
        to == Some(DataType::Binary)
    }

    fn spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        functions::spelling(name, call)
    }

    fn remark(&self, node: &Expr) -> Option<Problem> {
        match &node.op {
            Op::Call("chr") if !node.args[0].is_constant => {
                Some(Problem::note("On Redshift, chr of a column knows only ASCII."))
            }
            Op::Aggregate { name: name @ ("min" | "max"), .. } if node.is(DataType::is_text) => Some(Problem::note(
                format!("On Redshift, {name} takes texts that differ only in trailing spaces for equal."),
            )),
            Op::Call("regexp_like" | "regexp_replace" | "_regexp_replace_first") if !node.args[1].is_constant => Some(
                Problem::error("On Redshift a pattern cannot come from a column.")
                    .cure("Write the pattern as a literal."),
            ),
            _ => None,
        }
    }

    fn rewritten(&self, rows: &Relation) -> Option<Select> {
        let Body::Select(select) = &rows.body else {
            return sets::numbered_set(rows).or_else(|| sets::spaces_apart(rows));
        };
        (typed_literals(select).or_else(|| lower::filtered_first(select)))
            .or_else(|| lower::percentiles::ranked(select))
            .or_else(|| lower::distinct::by_first_row(select))
            .or_else(|| sets::spaces_apart(rows))
    }

    fn window_as(&self, window: &Window) -> Option<Expr> {
        let is_first = window.name() == "first_value" && !window.ignores_nulls();
        windows::groups_as_range(window).or_else(|| windows::peers_by_rows(window).filter(|_| !is_first))
    }

    fn lacks_frame(&self, window: &Window) -> bool {
        window.frame.as_ref().is_some_and(|frame| frame.units == Units::Range)
    }

    /// It has only frames of rows, and an ordered window must name one.
    fn window(&self, window: &mut Window) {
        window.order.retain(|key| !key.is_constant);
        window.partitions.extend(sets::lengths(&window.partitions));
        if window.is_up_to_peers() {
            window.frame = Some(Frame::UP_TO_ROW);
        }
    }

    fn copying(&self) -> Option<&dyn Copying> {
        Some(self)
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
        let start =
            if is_private { ("CREATE TEMPORARY TABLE", name, "") } else { ("CREATE TABLE", name, " BACKUP NO") };
        warehouse::work_table(self, start, columns, column_type, query)
    }

    fn publish(&self, change: &Change, renderer: &Renderer, _aside: &TableName) -> Result<Publication, Problem> {
        tables::publish(change, renderer)
    }

    fn maintain(&self, table: &TableName, statistics: bool, vacuum: bool) -> Vec<String> {
        crate::Platform::Postgres.dialect().maintain(table, statistics, vacuum)
    }
}

/// A bare literal has no type, and a query around it then cannot use it.
fn typed_literals(select: &Select) -> Option<Select> {
    let is_bare = |value: &Expr| value.as_literal().is_some() && value.is(functions::is_spelled);
    let mut typed = select.outputs.iter().any(|output| is_bare(&output.expr)).then(|| select.clone())?;
    for output in typed.outputs.iter_mut().filter(|output| is_bare(&output.expr)) {
        output.expr = Expr::new(Op::Cast, vec![output.expr.clone()], output.expr.data_type);
    }
    Some(typed)
}

impl Copying for Redshift {
    /// Its Parquet reader converts nothing, and its manual does not promise these two.
    fn carrier(&self, data_type: DataType) -> DataType {
        match data_type {
            DataType::Time => DataType::Varchar(Some(15)),
            DataType::TimestampTz => DataType::Timestamp,
            other => other,
        }
    }

    fn copy(&self, table: &TableName, columns: &[Column], staging: &Staging, files: &StagedFiles) -> Vec<Statement> {
        let restored = |column: &Column| {
            let (name, own) = (self.quote(&column.name), column.data_type.unwrap_or(DataType::TEXT));
            match self.carrier(own) {
                _ if staging.encodes(column) => {
                    (DataType::TEXT, format!("from_varbyte(to_varbyte({name}, 'base64'), 'utf8')"))
                }
                carrier if carrier == own => (own, name),
                carrier => (carrier, format!("CAST({name} AS {own})")),
            }
        };
        let (types, values): (Vec<DataType>, Vec<String>) = columns.iter().map(restored).unzip();
        let names: Vec<String> = columns.iter().map(|column| self.quote(&column.name)).collect();
        let format = match staging.delimiter {
            None => "FORMAT AS PARQUET".to_owned(),
            Some(delimiter) => format!(
                "FORMAT AS CSV DELIMITER {} NULL AS '{NULL_MARK}' TIMEFORMAT 'auto' GZIP COMPUPDATE OFF",
                self.text(&delimiter.to_string())
            ),
        };
        let copy = |target: &TableName| {
            let usual = format!(
                "COPY {} FROM {}\n{}\n{} MANIFEST",
                slot::TARGET,
                slot::STAGE_PATH,
                slot::CREDENTIALS,
                slot::FORMAT
            );
            staging.filled(
                &usual,
                [
                    (slot::TARGET, &self.table(target)),
                    (slot::STAGE_PATH, &files.path),
                    (slot::CREDENTIALS, &files.credentials),
                    (slot::FORMAT, &format),
                    (slot::COLUMNS, &names.join(", ")),
                ],
            )
        };
        if values == names {
            return vec![copy(table)];
        }
        let carried = TableName::new(None, &format!("{}_staged", table.name));
        let carriers: Vec<Column> =
            columns.iter().zip(types).map(|(column, carrier)| Column::new(&column.name, carrier)).collect();
        let mut statements = self.create_work_table(&carried, &carriers, None, true);
        let restore =
            format!("INSERT INTO {}\nSELECT {}\nFROM {}", self.table(table), values.join(", "), self.table(&carried));
        statements.extend([copy(&carried), restore.into(), self.drop_table(&carried).into()]);
        statements
    }

    fn example(&self, table: &TableName) -> StagedFiles {
        StagedFiles { path: format!("'s3://BUCKET/{}/manifest'", table.name), credentials: "IAM_ROLE default".into() }
    }
}
