//! What tables a ClickHouse server has, and its types as Tutti's.

use std::collections::BTreeSet;

use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::dialect::clickhouse_traits as traits;
use tutti_sql::{ColumnFlags, Table, TableColumn, TableKind};

use super::{ClickHouse, dialect};
use crate::traits::Database;

fn kind(engine: &str) -> TableKind {
    if engine.ends_with("View") { TableKind::View } else { TableKind::Table }
}

fn unwrapped<'a>(native: &'a str, wrapper: &str) -> &'a str {
    native.strip_prefix(wrapper).and_then(|inner| inner.strip_prefix('(')?.strip_suffix(')')).unwrap_or(native)
}

/// A column whose type ClickHouse spells `native`. Its comment may declare what that type does not say.
pub fn column(name: &str, native: &str, comment: &str) -> TableColumn {
    portable(name, native, comment).declared_as(native)
}

/// JSON has no NaN, and ClickHouse parses its numbers as floats. So a value that would not come back the same
/// is a JSON string with its text.
fn nested(name: &str, family: &str, native: &str) -> TableColumn {
    let (own, json) = (dialect().text(native), "toJSONString({0})");
    let is_of_decimals =
        native.contains("Decimal") && !["Map", "Tuple", "Nested"].iter().any(|other| native.contains(other));
    let extracted = |text: &str| {
        if is_of_decimals { format!("CAST({text}, {own})") } else { format!("JSONExtract({text}, {own})") }
    };
    let (read, write) = if family == "JSON" {
        (json.into(), "CAST({0} AS JSON)".into())
    } else {
        // No text can be cast to a map, but it can to an array of them.
        let list = dialect().text(&format!("Array({native})"));
        let (empty, cause) =
            (dialect().text("[]"), format!("The column {} has bytes that are no text", name.replace(['{', '}'], "")));
        let text = format!(
            "concat(toString({{0}}), left('', throwIf(NOT isValidUTF8(toString({{0}})), {})))",
            dialect().text(&cause)
        );
        (
            format!("if(toString({}) = toString({{0}}), {json}, toJSONString({text}))", extracted(json)),
            format!(
                "if(JSONType(ifNull({{0}}, '')) = 'String', CAST(concat('[', JSONExtractString(ifNull({{0}}, '')), ']'), {list})[1], {})",
                extracted(&format!("ifNull({{0}}, {empty})"))
            ),
        )
    };
    TableColumn { read: Some(read), write: Some(write), ..TableColumn::new(name, DataType::Json) }
}

fn portable(name: &str, native: &str, comment: &str) -> TableColumn {
    let native = unwrapped(unwrapped(native, "LowCardinality"), "Nullable");
    let (family, sizes) =
        native.split_once('(').map_or((native, ""), |(family, sizes)| (family, sizes.trim_end_matches(')')));
    let declared = comment.parse::<DataType>().ok();
    // Its casts wrap and clamp, so what is written is read back and compared.
    let narrower = |data_type: DataType, read: &str| TableColumn {
        read: Some(read.into()),
        write: Some(format!("CAST({{0}} AS {native})")),
        is_narrower: true,
        ..TableColumn::new(name, data_type)
    };
    let cast = |data_type: DataType| {
        narrower(data_type, &format!("accurateCast({{0}}, 'Nullable({})')", dialect().type_name(data_type)))
    };
    let moment = declared.filter(|declared| *declared == DataType::Timestamp).unwrap_or(DataType::TimestampTz);
    TableColumn::new(
        name,
        match family {
            "Bool" => DataType::Boolean,
            "Int16" => DataType::SmallInt,
            "Int32" => DataType::Integer,
            "Int64" => DataType::BigInt,
            "Float32" => DataType::Real,
            "Float64" => DataType::Double,
            "Date32" => DataType::Date,
            "UUID" => DataType::Uuid,
            "String" => {
                declared.filter(|declared| dialect().type_name(*declared) == "String").unwrap_or(DataType::TEXT)
            }
            "DateTime64" if sizes == "6, 'UTC'" => moment,
            "Decimal" if let Ok(decimal) = native.parse() => decimal,
            "Decimal" => {
                return cast(DataType::decimal(
                    38,
                    sizes.rsplit(' ').next().and_then(|scale| scale.parse().ok()).unwrap_or(0),
                ));
            }
            "Int8" | "UInt8" => return cast(DataType::SmallInt),
            "UInt16" => return cast(DataType::Integer),
            "UInt32" => return cast(DataType::BigInt),
            "UInt64" => return cast(DataType::Decimal(20, 0)),
            "Int128" | "UInt128" | "Int256" | "UInt256" => {
                return narrower(DataType::Decimal(38, 0), "toDecimal128(toString({0}), 0)");
            }
            "Date" => return narrower(DataType::Date, "toDate32({0})"),
            "DateTime64" if sizes.starts_with(['7', '8', '9']) => {
                // Its own cast would take a time before 1970 to the later microsecond.
                let cut = "toDateTime64(left(toString({0}, 'UTC'), 26), 6, 'UTC')";
                let cause = dialect().text(&tutti_model::nanoseconds::message(name));
                let whole = format!("throwIf(ifNull({{0}} != toDateTime64({{0}}, 6), false), {cause}) = 0");
                let read = format!("if({whole}, toDateTime64({{0}}, 6, 'UTC'), NULL)");
                return TableColumn { cut: Some(cut.into()), ..narrower(moment, &read) };
            }
            "DateTime" | "DateTime64" => return narrower(moment, "toDateTime64({0}, 6, 'UTC')"),
            "Array" | "Map" | "Tuple" | "Nested" | "JSON" => return nested(name, family, native),
            _ => return narrower(DataType::TEXT, "toString({0})"),
        },
    )
}

impl ClickHouse {
    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let sql = "SELECT database, name, engine FROM system.tables WHERE lower(database) NOT IN ('system', 'information_schema') AND NOT is_temporary ORDER BY 1, 2";
        Ok(self.texts(sql)?.iter().map(|row| (TableName::new(Some(&row[0]), &row[1]), kind(&row[2]))).collect())
    }

    /// In one query, since each costs some milliseconds and a run asks for every table.
    pub(super) fn find_tables(&mut self, wanted: &[TableName]) -> Result<Vec<Table>, Problem> {
        if wanted.iter().any(|name| name.catalog.is_some()) {
            return Err(
                Problem::error("A table's name on ClickHouse has two parts at most.").cure("Write database.table.")
            );
        }
        let mut all = self.catalog_rows(wanted, true)?;
        let is_found = |name: &TableName| {
            let schema = name.schema.as_ref().unwrap_or(&self.server().database);
            all.iter().any(|row| row[0] == "table" && row[1] == *schema && row[2] == name.name)
        };
        if !wanted.iter().all(is_found) {
            all = self.catalog_rows(wanted, false)?;
        }
        all.sort_by_key(|row| row[3].parse::<u64>().ok());
        wanted.iter().map(|name| self.table_among(&all, name)).collect()
    }

    /// A row for each table, column and database. Exact names are found in half the time, and prove their database.
    fn catalog_rows(&mut self, wanted: &[TableName], is_exact: bool) -> Result<Vec<Vec<String>>, Problem> {
        let folded = |text: &str| if is_exact { text.to_owned() } else { format!("lowerUTF8({text})") };
        let among = |column: &str, names: &[&String]| {
            let names = Vec::from_iter(names.iter().map(|name| folded(&dialect().text(name))));
            format!("{} IN ({})", folded(column), names.join(", "))
        };
        let databases =
            Vec::from_iter(wanted.iter().map(|name| name.schema.as_ref().unwrap_or(&self.server().database)));
        let names = Vec::from_iter(wanted.iter().map(|name| &name.name));
        let mut sql = format!(
            "SELECT 'table' AS kind, database AS place, name AS owner, 0 AS number, name AS a, engine AS b, partition_key AS c,
               toJSONString(arrayMap((d, t) -> d || '.' || t, dependencies_database, dependencies_table)) AS views,
               if(endsWith(engine, 'MergeTree'), engine_full, '') AS d
             FROM system.tables WHERE {in_database} AND {}
             UNION ALL SELECT 'column', database, table, position, name, type, comment, default_kind,
               toString(is_in_sorting_key OR is_in_partition_key) FROM system.columns WHERE {in_database} AND {} AND default_kind != 'EPHEMERAL'",
among("name", &names), among("table", &names), in_database = among("database", &databases));
        if !is_exact {
            sql += &format!(
                " UNION ALL SELECT 'database', name, '', 0, '', '', '', '', '' FROM system.databases WHERE {}",
                among("name", &databases)
            );
        }
        self.texts(&sql)
    }

    fn table_among(&self, all: &[Vec<String>], wanted: &TableName) -> Result<Table, Problem> {
        let schema = wanted.schema.clone().unwrap_or_else(|| self.server().database.clone());
        let of_kind = |kind: &'static str| all.iter().filter(move |row| row[0] == kind);
        let databases = Vec::from_iter(BTreeSet::from_iter(all.iter().map(|row| row[1].as_str())));
        let found = names::find(&schema, databases.iter().copied())?.map(|index| databases[index]);
        let mut table = Table {
            schema_exists: found.is_some(),
            ..Table::new(TableName::new(Some(found.unwrap_or(&schema)), &wanted.name), TableKind::Missing)
        };
        table.traits.extend(self.server().has_narrow_timestamps.then(|| traits::NARROW_TIMESTAMPS.to_owned()));
        let is_replicated = found.is_some_and(|own| self.server().replicated.iter().any(|name| name == own));
        table.traits.extend(is_replicated.then(|| traits::REPLICATED.to_owned()));
        let alike = Vec::from_iter(of_kind("table").filter(|row| Some(&*row[1]) == found).map(|row| &row[4..]));
        let Some(row) = names::find(&wanted.name, alike.iter().map(|row| row[0].as_str()))?.map(|index| &alike[index])
        else {
            return Ok(table);
        };
        (table.name.name, table.kind) = (row[0].clone(), kind(&row[1]));
        let has_parts = row[1].ends_with("MergeTree");
        let views: Vec<String> = serde_json::from_str(&row[3]).unwrap_or_default();
        let only_feeds_views = row[1] == "Null" && !views.is_empty();
        let combining = ["Summing", "Aggregating", "Collapsing", "Coalescing", "Graphite"];
        let held = [
            (traits::NO_PARTS, !has_parts),
            (traits::REPLICATED, row[1].starts_with("Replicated")),
            (traits::SHARED, row[1].starts_with("Shared")),
            (traits::FOREIGN, !has_parts && row[1] != "Memory" && !row[1].ends_with("Log") && !only_feeds_views),
            (traits::PARTITIONED, !matches!(row[2].as_str(), "" | "tuple()")),
            (traits::COMBINES_ROWS, combining.iter().any(|word| row[1].contains(word))),
        ];
        table.traits.extend(held.into_iter().filter(|(_, is_held)| *is_held).map(|(name, _)| name.to_owned()));
        table.traits.extend(views.iter().map(|view| format!("{}{view}", traits::FEEDS_VIEW)));
        let columns = of_kind("column").filter(|own| Some(&*own[1]) == found && own[2] == row[0]).map(|own| &own[4..]);
        let keys =
            Vec::from_iter(columns.clone().filter(|own| own[4] == "1").map(|own| format!("{}{}", traits::KEY, own[0])));
        table
            .traits
            .extend((!keys.is_empty()).then(|| format!("{}{}", traits::ENGINE, row[4])).into_iter().chain(keys));
        for row in columns {
            let flags = ColumnFlags {
                identity: row[2] == "IDENTITY",
                generated: matches!(row[3].as_str(), "MATERIALIZED" | "ALIAS"),
                has_default: row[3] == "DEFAULT",
                ..ColumnFlags::default()
            };
            table.columns.push(TableColumn { flags, ..column(&row[0], &row[1], &row[2]) });
        }
        Ok(table)
    }
}
