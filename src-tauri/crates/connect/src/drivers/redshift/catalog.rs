//! What tables a Redshift database has, and its types as Tutti's.

use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::dialect::redshift_column_type;
use tutti_sql::{Table, TableColumn, TableKind};

use super::{Redshift, dialect};
use crate::traits::Database;

const SYSTEM_SCHEMAS: &str = "'^(pg_|information_schema$|catalog_history$)'";

/// The items of an array, as the server spells it.
pub(super) fn list(array: &str) -> Vec<String> {
    let (mut items, mut is_quoted) = (vec![String::new()], false);
    let mut letters = array.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default().chars();
    while let Some(letter) = letters.next() {
        match (letter, items.last_mut()) {
            ('"', _) => is_quoted = !is_quoted,
            (',', _) if !is_quoted => items.push(String::new()),
            ('\\', Some(item)) => item.extend(letters.next()),
            (_, item) => item.into_iter().for_each(|item| item.push(letter)),
        }
    }
    items.into_iter().filter(|item| !item.is_empty()).collect()
}

fn kind(table_type: &str) -> TableKind {
    if table_type.contains("VIEW") { TableKind::View } else { TableKind::Table }
}

/// `comment` may hold the type that Tutti has created it for.
fn column(name: &str, native: &str, comment: &str) -> TableColumn {
    let converted = |data_type: DataType, read: &str, write: &str| TableColumn {
        read: Some(read.into()),
        write: Some(write.into()),
        ..TableColumn::new(name, data_type)
    };
    let (bare, size) = native
        .split_once('(')
        .map_or((native, None), |(bare, rest)| (bare, rest.trim_end_matches(')').parse::<u32>().ok()));
    let noted = comment.parse::<DataType>().ok().filter(|noted| {
        noted.to_string() == comment
            && size.is_some_and(|size| redshift_column_type(*noted) == format!("VARCHAR({size})"))
    });
    let column = match bare {
        "character varying" | "varchar" | "string" | "text" => {
            TableColumn::new(name, noted.unwrap_or(DataType::Varchar(size.filter(|size| *size < 65_535))))
        }
        // Its padding is not part of the value.
        "character" | "char" | "bpchar" | "\"char\"" | "name" => TableColumn {
            read: Some("rtrim(CAST({0} AS VARCHAR(4096)))".into()),
            ..TableColumn::new(name, DataType::Varchar(size))
        },
        "binary varying" | "varbyte" | "varbinary" => TableColumn::new(name, DataType::Binary),
        "super" => converted(DataType::Json, "json_serialize({0})", "json_parse({0})"),
        "geometry" => converted(DataType::TEXT, "ST_AsEWKT({0})", "ST_GeomFromEWKT({0})"),
        "geography" => converted(DataType::TEXT, "ST_AsEWKT({0})", "ST_GeogFromText({0})"),
        "time without time zone" => TableColumn::new(name, DataType::Time),
        "numeric" if native == bare => TableColumn::new(name, DataType::Decimal(38, 0)),
        _ => match native.parse::<DataType>() {
            Ok(known) => TableColumn::new(name, known),
            Err(_) => converted(DataType::TEXT, "CAST({0} AS VARCHAR(65535))", &format!("CAST({{0}} AS {native})")),
        },
    };
    column.declared_as(native)
}

impl Redshift {
    /// The default one first.
    pub(super) fn list_schemas(&mut self) -> Result<Vec<String>, Problem> {
        let mut schemas = self
            .texts(&format!("SELECT nspname FROM pg_namespace WHERE nspname !~ {SYSTEM_SCHEMAS} ORDER BY 1"))?
            .concat();
        schemas.sort_by_key(|schema| Some(schema) != self.searched.first());
        Ok(schemas)
    }

    pub(super) fn find_work_schema(&mut self) -> Result<String, Problem> {
        let sql = format!(
            "SELECT nspname FROM pg_namespace WHERE nspname !~ {SYSTEM_SCHEMAS} AND has_schema_privilege(nspname, 'CREATE') ORDER BY 1"
        );
        let schemas = self.texts(&sql)?.concat().into_iter();
        schemas.min_by_key(|schema| (schema != "tutti_work", Some(schema) != self.searched.first())).ok_or_else(|| {
            Problem::error("The user may not create tables in any schema.")
                .cure("Give the user a schema named tutti_work for work tables.")
                .outside()
        })
    }

    /// The SVV views have external tables and late-binding views too.
    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let sql = format!(
            "SELECT table_schema, table_name, table_type FROM svv_tables WHERE table_schema !~ {SYSTEM_SCHEMAS} ORDER BY 1, 2"
        );
        Ok(self.texts(&sql)?.iter().map(|row| (TableName::new(Some(&row[0]), &row[1]), kind(&row[2]))).collect())
    }

    pub(super) fn find_table(&mut self, wanted: &TableName) -> Result<Table, Problem> {
        if let Some(other) =
            wanted.catalog.as_ref().filter(|catalog| !names::same_ignoring_case(catalog, &self.database))
        {
            let cause = format!("This connection is to the database {}, and not to {other}.", self.database);
            return Err(Problem::error(cause).cure("Read the table with a query in a Database source step.").outside());
        }
        let searched = match &wanted.schema {
            Some(schema) => {
                let mut all = self.texts("SELECT nspname FROM pg_namespace")?.concat();
                Vec::from_iter(names::find(schema, all.iter().map(String::as_str))?.map(|index| all.swap_remove(index)))
            }
            None => self.searched.clone(),
        };
        for schema in &searched {
            let sql = format!(
                "SELECT table_name, table_type FROM svv_tables WHERE table_schema = {}",
                dialect().text(schema)
            );
            let tables = self.texts(&sql)?;
            if let Some(index) = names::find(&wanted.name, tables.iter().map(|row| row[0].as_str()))? {
                return self.with_columns(Table::new(
                    TableName::new(Some(schema), &tables[index][0]),
                    kind(&tables[index][1]),
                ));
            }
        }
        let schema = searched.first().or(wanted.schema.as_ref()).map_or("public", String::as_str);
        Ok(Table {
            schema_exists: !searched.is_empty(),
            ..Table::new(TableName::new(Some(schema), &wanted.name), TableKind::Missing)
        })
    }

    fn with_columns(&mut self, table: Table) -> Result<Table, Problem> {
        let (schema, name) =
            (dialect().text(table.name.schema.as_deref().unwrap_or_default()), dialect().text(&table.name.name));
        let keys = self
            .texts(&format!(
                "SELECT attname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid \
             JOIN pg_namespace ON pg_namespace.oid = relnamespace JOIN pg_attribute ON attrelid = conrelid \
             WHERE contype = 'p' AND attnum = ANY (conkey) AND nspname = {schema} AND relname = {name}"
            ))?
            .concat();
        let found = self.texts(&format!(
            "SELECT column_name, data_type, character_maximum_length, numeric_precision, numeric_scale, column_default, remarks \
             FROM svv_columns WHERE table_schema = {schema} AND table_name = {name} ORDER BY ordinal_position"
        ))?;
        let described = |row: &Vec<String>| {
            let native = match &*row[1] {
                sized if sized.contains('(') => sized.to_owned(),
                "numeric" | "decimal" if !row[3].is_empty() => format!("numeric({},{})", row[3], row[4]),
                bare if row[2].parse::<u32>().is_ok() => format!("{bare}({})", row[2]),
                bare => bare.to_owned(),
            };
            let mut column = column(&row[0], &native, &row[6]);
            (column.flags.key, column.flags.identity) = (keys.contains(&row[0]), row[5].contains("identity"));
            column
        };
        // It does not enforce a primary key.
        Ok(Table {
            columns: found.iter().map(described).collect(),
            schema_exists: true,
            traits: vec![Table::LOOSE_KEY.into()],
            ..table
        })
    }

    /// By way of an empty table, since a result's description comes only with a row and has no sizes.
    pub(super) fn query_columns(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        self.texts(&format!(
            "CREATE TEMPORARY TABLE tutti_described AS SELECT * FROM (\n{sql}\n) AS described LIMIT 0"
        ))?;
        let found = self.texts(
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid \
             WHERE relname = 'tutti_described' AND pg_table_is_visible(attrelid) AND attnum > 0 ORDER BY attnum",
        );
        self.texts("DROP TABLE tutti_described")?;
        Ok(found?.iter().map(|row| column(&row[0], &row[1], "")).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_counts_only_where_it_fits_the_type() {
        let read = |native, comment| column("c", native, comment).data_type.unwrap().to_string();
        assert_eq!(read("character varying(20)", "VARCHAR(5)"), "VARCHAR(5)");
        assert_eq!(read("character varying(20)", "UUID"), "VARCHAR(20)");
        assert_eq!(read("character varying(65535)", "json"), "VARCHAR");
        assert_eq!(
            [read("super", ""), read("binary varying(9)", ""), read("time with time zone", "")],
            ["JSON", "BINARY", "VARCHAR"]
        );
        assert_eq!(list(r#"{public,"a, \"b\""}"#), ["public", "a, \"b\""]);
    }
}
