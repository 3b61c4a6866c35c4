//! Lists, structs, intervals and enums. Steps would see them as JSON or as text, in which an index, a length or an order
//! means something else. So a statement that works with them is run as typed.

use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::TableColumn;

use crate::builder::Builder;
use crate::unfit;

const MAKERS: &str = "list array array_agg collect_list collect_set grouparray struct struct_pack named_struct row map tuple \
    split string_split str_split string_to_array regexp_split_to_array list_value histogram age interval enum";

fn has_word(sql: &str, word: &str) -> bool {
    names::places_of(word, sql).next().is_some()
}

/// Whether SQL, in lower case, may tell the column from what Tutti makes of it.
fn depends_on_type(sql: &str, column: &TableColumn) -> bool {
    let (native, is_named) =
        (column.native.as_deref().unwrap_or_default().to_lowercase(), has_word(sql, &column.name.to_lowercase()));
    let is_document =
        ["json", "variant", "super"].iter().any(|kind| native.starts_with(kind)) && !native.ends_with(']');
    match column.data_type {
        Some(DataType::Json) if is_document => false,
        _ if column.data_type == Some(DataType::Json) || native.starts_with("interval") => {
            is_named || sql.replace("(*)", "").contains('*')
        }
        _ if native.contains("char") || native.contains("text") || native.contains("string") => false,
        _ => is_named && ["min", "max", "order"].iter().any(|word| has_word(sql, word)),
    }
}

impl Builder<'_> {
    pub fn refuse_native_input(&mut self, table: &TableName) -> Result<(), Problem> {
        let is_made_so = self.known.native_tables.iter().any(|known| self.is_same_table(known, table));
        let columns = self.environment.converted_columns(table)?;
        let found = columns.iter().find(|column| depends_on_type(&self.statement, column));
        self.uses_native_types |= found.is_some() || is_made_so;
        match found {
            Some(column) => unfit(format!(
                "the type {} of the column {}",
                column.native.as_deref().unwrap_or_default(),
                column.name
            )),
            None if is_made_so => unfit(format!("the lists, structs or intervals that {table} may have")),
            None => Ok(()),
        }
    }

    /// For the rows that are about to be stored.
    pub fn refuse_native_output(&mut self, rows: &str) -> Result<(), Problem> {
        let is_at_home = self.language.0.is_none_or(|own| own == self.environment.platform());
        let makes_one = self.statement.contains(['[', '{'])
            || MAKERS.split_whitespace().any(|word| has_word(&self.statement, word));
        let untyped =
            self.rows(rows).columns.iter().find(|column| column.data_type.is_none()).map(|column| column.name.clone());
        let Some(name) = untyped.filter(|_| is_at_home && makes_one) else { return Ok(()) };
        self.uses_native_types = true;
        unfit(format!("the type of the column {name}, which may be a list, a struct or an interval"))
    }

    /// A script writes this table. If it stayed one for its types, whatever reads the table must too.
    pub fn note_native_table(&mut self, table: &TableName) {
        self.known.native_tables.retain(|known| known != table);
        self.known.native_tables.extend(self.uses_native_types.then(|| table.clone()));
    }
}
