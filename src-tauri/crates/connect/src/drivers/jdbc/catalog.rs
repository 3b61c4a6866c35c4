//! What tables a database has, by its driver's account.

use tutti_model::{Problem, TableName, names};
use tutti_sql::{Table, TableKind, Vendor};

use super::Jdbc;
use super::types::{Field, code};
use super::wire::Request;

/// The databases' own.
const SYSTEM_SCHEMAS: [&str; 22] = [
    "information_schema",
    "pg_catalog",
    "mysql",
    "performance_schema",
    "sys",
    "guest",
    "system",
    "system_lobs",
    "syscat",
    "sysibm",
    "sysibmadm",
    "sysstat",
    "systools",
    "sysfun",
    "sysproc",
    "nullid",
    "sqlj",
    "xdb",
    "ctxsys",
    "mdsys",
    "wmsys",
    "audsys",
];

fn kind(table_type: &str) -> Option<TableKind> {
    let has = |word: &str| table_type.to_uppercase().contains(word);
    match () {
        _ if has("INDEX") || has("SEQUENCE") || has("TYPE") || has("TOAST") => None,
        _ => Some(if has("TABLE") { TableKind::Table } else { TableKind::View }),
    }
}

/// The sign that a pattern's letters are escaped by differs, so `%` becomes `_`, and the matches are sifted.
fn pattern(name: &str) -> String {
    name.replace(['%', '\\', '[', ']'], "_")
}

impl Jdbc {
    /// The rows of one of `DatabaseMetaData`'s lists.
    pub(super) fn list(&mut self, what: &str, of: &TableName) -> Result<Vec<Vec<String>>, Problem> {
        let (catalog, schema) = if self.has_schemas {
            (of.catalog.as_ref().or(self.catalog.as_ref()), of.schema.as_ref())
        } else {
            (of.schema.as_ref(), None)
        };
        let spelled = |name: &String| if matches!(what, "keys" | "references") { name.clone() } else { pattern(name) };
        let table = if of.name.is_empty() { "%".into() } else { spelled(&of.name) };
        let mut request = Request::new(b'm');
        request.text(what).text(catalog.map(String::as_str)).text(schema.map(spelled).as_deref()).text(&*table);
        // Drivers describe these lists loosely.
        let as_text = |field: Field| Field { name: field.name, code: code::VARCHAR, ..Field::default() };
        let fields: Vec<Field> = Field::all(self.channel.call(&request.0)?).into_iter().map(as_text).collect();
        Ok(self
            .shown(&fields, usize::MAX)?
            .rows
            .into_iter()
            .map(|row| row.into_iter().map(Option::unwrap_or_default).collect())
            .collect())
    }

    fn all_schemas(&mut self) -> Result<Vec<String>, Problem> {
        let rows = self.list(if self.has_schemas { "schemas" } else { "catalogs" }, &TableName::new(None, ""))?;
        Ok(rows
            .into_iter()
            .filter_map(|row| row.into_iter().next())
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect())
    }

    pub(super) fn list_schemas(&mut self) -> Result<Vec<String>, Problem> {
        let mut schemas = self.all_schemas()?;
        // SQL Server has a schema for each of its roles.
        let is_role = |name: &str| name.starts_with("db_") && self.vendor == Vendor::SqlServer;
        schemas.retain(|name| {
            *name == self.schema
                || !(SYSTEM_SCHEMAS.contains(&&*name.to_lowercase()) || name.starts_with("_SYS") || is_role(name))
        });
        schemas.sort_by_key(|name| *name != self.schema);
        Ok(if schemas.is_empty() { vec![self.schema.clone()] } else { schemas })
    }

    fn tables_like(&mut self, like: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let place = usize::from(self.has_schemas);
        let table = |row: Vec<String>| {
            Some((
                TableName::new(Some(row[place].as_str()).filter(|schema| !schema.is_empty()), &row[2]),
                kind(&row[3])?,
            ))
        };
        Ok(self.list("tables", like)?.into_iter().filter(|row| row.len() > 3).filter_map(table).collect())
    }

    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let (schemas, mut tables) = (self.list_schemas()?, self.tables_like(&TableName::new(None, ""))?);
        tables.retain(|(table, _)| table.schema.as_ref().is_none_or(|schema| schemas.contains(schema)));
        tables.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(tables)
    }

    /// Where there are no schemas, the catalogs stand for those.
    pub(super) fn list_catalogs(&mut self) -> Result<Vec<String>, Problem> {
        let all = if self.has_schemas { self.list("catalogs", &TableName::new(None, ""))? } else { Vec::new() };
        let names = all.into_iter().filter_map(|row| row.into_iter().next());
        Ok(names.filter(|name| self.catalog.as_ref().is_some_and(|own| own != name)).collect())
    }

    pub(super) fn list_tables_of(&mut self, catalog: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let rows = self.list("tables", &TableName { catalog: Some(catalog.into()), ..TableName::new(None, "") })?;
        // Some drivers answer with the tables of their own catalog.
        let is_own = |row: &Vec<String>| {
            row.len() > 3 && row[0] == catalog && !SYSTEM_SCHEMAS.contains(&&*row[1].to_lowercase())
        };
        Ok(rows
            .into_iter()
            .filter(is_own)
            .filter_map(|row| Some((TableName::new(Some(&row[1]), &row[2]), kind(&row[3])?)))
            .collect())
    }

    /// The name that a new table or column gets.
    pub(super) fn new_name(&self, name: &str) -> String {
        if self.folds_up { tutti_sql::upper_if_plain(name) } else { name.to_owned() }
    }

    pub(super) fn find_table(&mut self, wanted: &TableName) -> Result<Table, Problem> {
        let (schema, schema_exists) = match &wanted.schema {
            None => (self.schema.clone(), true),
            Some(schema) if wanted.catalog.is_some() => (schema.clone(), true),
            Some(schema) => {
                let mut all = self.all_schemas()?;
                names::find(schema, all.iter().map(String::as_str))?
                    .map_or((self.new_name(schema), false), |index| (all.swap_remove(index), true))
            }
        };
        let name = TableName {
            schema: Some(schema).filter(|schema| !schema.is_empty()),
            name: self.new_name(&wanted.name),
            catalog: wanted.catalog.clone(),
        };
        // Those of its length, since a pattern may mind the case.
        let mut alike =
            self.tables_like(&TableName { name: "_".repeat(wanted.name.chars().count()), ..name.clone() })?;
        alike.retain(|(table, _)| {
            name.schema.is_none()
                || table.schema.as_ref().zip(name.schema.as_ref()).is_none_or(|(a, b)| names::same_ignoring_case(a, b))
        });
        let Some((found, kind)) = names::find(&wanted.name, alike.iter().map(|(table, _)| table.name.as_str()))?
            .map(|index| alike.swap_remove(index))
        else {
            return Ok(Table { schema_exists, ..Table::new(name, TableKind::Missing) });
        };
        let mut table = Table { schema_exists, ..Table::new(TableName { catalog: name.catalog, ..found }, kind) };
        // A query's description has the sizes right where a list of columns has not.
        table.columns = self.stored_fields(&table.name)?.iter().map(|field| field.column(self.vendor)).collect();
        let (keys, listed) =
            (self.list("keys", &table.name).unwrap_or_default(), self.list("columns", &table.name).unwrap_or_default());
        for column in &mut table.columns {
            let is_it = |row: &&Vec<String>| row.len() > 3 && row[2] == table.name.name && row[3] == column.name;
            let says_yes = |index: usize| {
                listed.iter().find(is_it).and_then(|row| row.get(index)).is_some_and(|word| word == "YES")
            };
            let (is_key, is_identity, is_generated) = (keys.iter().any(|row| is_it(&row)), says_yes(22), says_yes(23));
            (column.flags.key, column.flags.identity) = (is_key, is_identity);
            column.flags.generated |= is_generated && !is_identity;
        }
        // Each row: the key's name, the other table's schema and name, its column, ours, and the place in the key.
        let place = 4 + usize::from(self.has_schemas);
        let listed = self.list("references", &table.name).unwrap_or_default().into_iter().filter(|row| row.len() > 11);
        let mut references =
            Vec::from_iter(listed.map(|row| [11, place, 6, 7, 3, 8].map(|index| row[index].clone()).to_vec()));
        references.sort_by_key(|row| (row[..3].to_vec(), row[5].parse::<u32>().ok()));
        table.references = tutti_sql::Reference::all(&references);
        // A driver does not say whether the database enforces a key, and a scan under locks may give a row twice.
        let is_loose = matches!(self.vendor, Vendor::Jdbc { .. } | Vendor::SqlServer | Vendor::Db2);
        table.traits.extend(is_loose.then(|| Table::LOOSE_KEY.to_owned()));
        Ok(table)
    }

    pub(super) fn stored_fields(&mut self, table: &TableName) -> Result<Vec<Field>, Problem> {
        self.fields(&format!("SELECT * FROM {} WHERE 1 = 0", self.vendor.table(table)))
    }
}
