//! What tables a PostgreSQL database has, and its types as Tutti's.

use sqlx::Column as _;
use sqlx::postgres::PgColumn;
use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::dialect::postgres_traits as traits;
use tutti_sql::{ColumnFlags, Reference, Table, TableColumn, TableKind};

use super::{Postgres, dialect};
use crate::traits::Database;

const RELATIONS: &str =
    "FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace WHERE relkind IN ('r', 'p', 'f', 'v', 'm')";

fn kind(relkind: &str) -> TableKind {
    if matches!(relkind, "v" | "m") { TableKind::View } else { TableKind::Table }
}

/// A column whose type, or whose domain's base type, PostgreSQL spells `native`. `category` is its `typcategory`.
fn column(name: &str, native: &str, category: &str) -> TableColumn {
    let converted = |data_type: DataType, read: &str| TableColumn {
        read: Some(read.into()),
        write: Some(format!("CAST({{0}} AS {native})")),
        ..TableColumn::new(name, data_type)
    };
    let (size, bare) = match native.split_once('(').and_then(|(start, rest)| Some((start, rest.split_once(')')?))) {
        Some((start, (size, end))) => (size.parse::<u32>().ok(), format!("{start}{end}")),
        None => (None, native.to_owned()),
    };
    // An array whose dimensions JSON would lose, such as one that starts at 0, is a JSON string with its text.
    let array = |dimensions: &str, more: &str| {
        let read = format!(
            "CASE WHEN array_dims({{0}}) !~ '^{dimensions}$'{more} THEN to_json(CAST({{0}} AS TEXT)) ELSE to_json({{0}}) END"
        );
        converted(DataType::Json, &format!("CAST({read} AS TEXT)"))
    };
    let column = match (bare.as_str(), bare.replace("time without time zone", "time").parse::<DataType>()) {
        // Its elements may be arrays themselves, and are no further dimension.
        ("json[]" | "jsonb[]", _) => TableColumn {
            write: Some(format!(
                "CASE WHEN json_typeof(CAST({{0}} AS JSON)) = 'string' THEN CAST(json_build_array(CAST({{0}} AS JSON)) ->> 0 AS {native}) \
                 WHEN {{0}} IS NOT NULL THEN CAST(ARRAY(SELECT nullif(CAST(tutti_array.element AS TEXT), 'null') FROM json_array_elements(CAST({{0}} AS JSON)) AS tutti_array(element)) AS {native}) END"
            )),
            ..array("[[]1:[0-9]+]", " OR 'null' = ANY(CAST({0} AS TEXT[]))")
        },
        ("int2vector" | "oidvector", _) => converted(DataType::TEXT, "CAST({0} AS TEXT)"),
        _ if category == "A" => TableColumn {
            write: Some(format!(
                "(SELECT tutti_row.a FROM json_to_record(json_build_object('a', CAST({{0}} AS JSON))) AS tutti_row(a {native}))"
            )),
            ..array("([[]1:[0-9]+])+", "")
        },
        _ if category == "C" => TableColumn {
            write: Some(format!("json_populate_record(CAST(NULL AS {native}), CAST({{0}} AS JSON))")),
            ..converted(DataType::Json, "CAST(to_json({0}) AS TEXT)")
        },
        ("json" | "jsonb", _) => converted(DataType::Json, "CAST({0} AS TEXT)"),
        ("numeric", _) => TableColumn::new(name, native.parse::<DataType>().ok()),
        // Its cast to text adds a mask that the value does not have.
        ("inet", _) => converted(DataType::TEXT, "abbrev({0})"),
        ("character varying", _) => TableColumn::new(name, DataType::Varchar(size)),
        // Its padding is not part of the value.
        ("character" | "bpchar", _) => {
            TableColumn { write: None, ..converted(DataType::Varchar(size), "CAST({0} AS TEXT)") }
        }
        ("money", _) => TableColumn {
            is_narrower: true,
            ..converted(DataType::Decimal(19, 2), "CAST(CAST({0} AS NUMERIC) AS DECIMAL(19,2))")
        },
        (_, Ok(timed)) if size.is_some_and(|digits| digits < 6) => {
            TableColumn { is_narrower: true, read: None, ..converted(timed, "") }
        }
        (_, Ok(known)) => TableColumn::new(name, known),
        _ => converted(DataType::TEXT, "CAST({0} AS TEXT)"),
    };
    column.declared_as(native)
}

impl Postgres {
    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let sql = format!(
            "SELECT nspname, relname, relkind {RELATIONS} AND nspname !~ '^(pg_|information_schema)' AND NOT relispartition ORDER BY 1, 2"
        );
        Ok(self.texts(&sql)?.iter().map(|row| (TableName::new(Some(&row[0]), &row[1]), kind(&row[2]))).collect())
    }

    pub(super) fn find_table(&mut self, wanted: &TableName) -> Result<Table, Problem> {
        let schemas = self.texts("SELECT nspname, array_position(current_schemas(false), nspname), current_database() FROM pg_namespace ORDER BY 2")?;
        if let Some(other) =
            wanted.catalog.as_ref().filter(|catalog| !names::same_ignoring_case(catalog, &schemas[0][2]))
        {
            return Err(Problem::error(format!(
                "This connection is to the database {}, and cannot reach {other}.",
                schemas[0][2]
            ))
            .outside());
        }
        let searched: Vec<&str> = match &wanted.schema {
            Some(schema) => names::find(schema, schemas.iter().map(|row| row[0].as_str()))?
                .map(|index| schemas[index][0].as_str())
                .into_iter()
                .collect(),
            None => schemas.iter().filter(|row| !row[1].is_empty()).map(|row| row[0].as_str()).collect(),
        };
        for schema in &searched {
            // The server's lower() may know only ASCII, so names of the same length are compared here.
            let (place, length) = (dialect().text(schema), wanted.name.chars().count());
            let alike = self.texts(&format!(
                "SELECT relname, relkind, c.oid {RELATIONS} AND nspname = {place} AND length(relname) = {length}"
            ))?;
            if let Some(index) = names::find(&wanted.name, alike.iter().map(|row| row[0].as_str()))? {
                let table = Table::new(TableName::new(Some(schema), &alike[index][0]), kind(&alike[index][1]));
                return self.with_details(Table { schema_exists: true, ..table }, &alike[index][2]);
            }
        }
        let schema = searched.first().copied().or(wanted.schema.as_deref()).unwrap_or("public");
        Ok(Table {
            schema_exists: !searched.is_empty(),
            ..Table::new(TableName::new(Some(schema), &wanted.name), TableKind::Missing)
        })
    }

    fn with_details(&mut self, mut table: Table, oid: &str) -> Result<Table, Problem> {
        let columns = self.texts(&format!(
            "WITH RECURSIVE types AS (
                 SELECT attnum, atttypid AS id, atttypmod AS modifier FROM pg_attribute WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped
                 UNION ALL
                 SELECT attnum, typbasetype, typtypmod FROM types JOIN pg_type ON oid = id WHERE typtype = 'd')
             SELECT attname, format_type(id, modifier), typcategory, attidentity <> '', attgenerated <> '',
                 EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND a.attnum = ANY (indkey[0:indnkeyatts - 1])),
                    atthasdef, attidentity = 'a',
                    CASE WHEN attidentity <> '' OR atthasdef THEN
                      (SELECT CAST(s AS regclass) FROM pg_class AS c JOIN pg_depend ON refobjid = attrelid AND refobjsubid = a.attnum AND objid = c.oid
                         AND classid = 'pg_class'::regclass AND relkind = 'S' JOIN pg_sequence ON seqrelid = c.oid AND seqincrement > 0, CAST(c.oid AS oid) AS s LIMIT 1) END,
                    (SELECT to_jsonb(c) ->> 'collisdeterministic' FROM pg_collation AS c WHERE c.oid = attcollation)
             FROM types JOIN pg_type AS t ON t.oid = id AND typtype <> 'd' JOIN pg_attribute AS a ON attrelid = {oid} AND a.attnum = types.attnum
             ORDER BY a.attnum"
        ))?;
        for row in columns {
            let flags = ColumnFlags {
                identity: row[3] == "t",
                generated: row[4] == "t",
                key: row[5] == "t",
                has_default: row[6] == "t",
                always: row[7] == "t",
                ..ColumnFlags::default()
            };
            let mut column = column(&row[0], &row[1], &row[2]);
            // Such a collation takes different texts for one, which no other platform does.
            if row[9] == "false" && column.data_type.is_some_and(DataType::is_text) {
                column.read = Some("(CAST({0} AS TEXT) COLLATE \"default\")".into());
            }
            table.columns.push(TableColumn {
                flags,
                sequence: Some(row[8].clone()).filter(|name| !name.is_empty()),
                ..column
            });
        }
        // A key that leads to a partition holds for the table, and the copies of a key for each partition are left out.
        table.references = Reference::all(&self.texts(&format!(
    "SELECT k.oid, nspname, relname, own.attname, referenced.attname
             FROM pg_constraint AS k JOIN pg_class AS c ON c.oid = conrelid JOIN pg_namespace AS n ON n.oid = relnamespace
             CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS pair(own, referenced, place)
             JOIN pg_attribute AS own ON own.attrelid = conrelid AND own.attnum = pair.own
             JOIN pg_attribute AS referenced ON referenced.attrelid = confrelid AND referenced.attnum = pair.referenced
             WHERE contype = 'f' AND (confrelid = {oid} OR (conparentid = 0 AND confrelid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = {oid})))
               AND NOT (relispartition AND conparentid <> 0)
             ORDER BY 1, place"
))?);
        let held = self.texts(&format!(
            "SELECT NOT has_table_privilege({oid}, 'TRUNCATE') OR relkind = 'f' OR relhastriggers OR relrowsecurity,
                 EXISTS (SELECT FROM pg_depend WHERE refobjid = {oid} AND classid = 'pg_rewrite'::regclass),
                 relhassubclass AND relkind = 'r', relhasrules AND relkind IN ('r', 'p')
             FROM pg_class WHERE oid = {oid}"
        ))?;
        let flagged = held
            .concat()
            .into_iter()
            .zip([traits::NO_TRUNCATE, traits::HAS_VIEWS, Table::LOOSE_KEY, traits::HAS_RULES])
            .filter(|(is_held, _)| is_held == "t");
        Ok(Table { traits: flagged.map(|(_, name)| name.to_owned()).collect(), ..table })
    }

    /// A query's columns, by way of a temporary view.
    pub(super) fn view_columns(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        let view = TableName::new(Some("pg_temp"), "tutti_described");
        let oid = self.value(&format!("CREATE VIEW {view} AS\n{sql}\n; SELECT '{view}'::regclass::oid"))?;
        let described = self.with_details(Table::new(view.clone(), TableKind::View), &oid)?;
        self.execute(&format!("DROP VIEW {view}")).map(|_| described.columns)
    }

    /// A column that comes straight from a table keeps its size.
    pub(super) fn query_columns(&mut self, found: &[PgColumn]) -> Result<Vec<TableColumn>, Problem> {
        let list = |number: &dyn Fn(&PgColumn) -> i64| {
            format!("'{{{}}}'", found.iter().map(|column| number(column).to_string()).collect::<Vec<_>>().join(","))
        };
        let types = self.texts(&format!(
            "SELECT format_type(t.oid, CASE WHEN atttypid = t.oid THEN atttypmod END), typcategory
             FROM unnest({}::oid[], {}::oid[], {}::int[]) WITH ORDINALITY AS given(id, relation, number, place)
             JOIN pg_type AS t ON t.oid = id LEFT JOIN pg_attribute ON attrelid = relation AND attnum = number ORDER BY place",
            list(&|column| column.type_info().oid().map_or(25, |oid| oid.0).into()),
            list(&|column| column.relation_id().map_or(0, |oid| oid.0).into()),
            list(&|column| column.relation_attribute_no().unwrap_or(0).into()),
        ))?;
        Ok(found.iter().zip(types).map(|(found, row)| column(found.name(), &row[0], &row[1])).collect())
    }

    /// A number with no declared size gets the scale that its rows need.
    pub(super) fn measure_numbers(&mut self, sql: &str, columns: &mut [&mut TableColumn]) -> Result<(), Problem> {
        let mut unsized_numbers: Vec<_> = columns.iter_mut().filter(|column| column.data_type.is_none()).collect();
        let scales: Vec<String> =
            unsized_numbers.iter().map(|column| format!("max(scale({}))", dialect().quote(&column.name))).collect();
        let scales = if scales.is_empty() {
            Vec::new()
        } else {
            self.texts(&format!("SELECT {} FROM (\n{sql}\n) AS measured", scales.join(", ")))?.concat()
        };
        for (column, scale) in unsized_numbers.iter_mut().zip(scales) {
            let scale = u8::try_from(scale.parse::<u32>().unwrap_or(0))
                .ok()
                .filter(|scale| *scale <= DataType::MAX_PRECISION)
                .ok_or_else(|| {
                    Problem::error(format!(
                        "The column {} has {scale} decimal places, and the limit is 38.",
                        names::show(&column.name)
                    ))
                    .cure("Cast it to a float or to text, or round it, in a view or in the step's SQL.")
                })?;
            column.data_type = Some(DataType::Decimal(38, scale));
            column.read = Some(format!("CAST({{0}} AS DECIMAL(38,{scale}))"));
        }
        Ok(())
    }
}
