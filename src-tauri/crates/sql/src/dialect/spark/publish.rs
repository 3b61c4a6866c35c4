//! A Parquet table has no `UPDATE`, and an overwrite that is cut short leaves it empty. So its new content is written
//! aside, and one statement points the table at that folder. A format that has `MERGE` is changed by one.

use tutti_model::{DataType, Problem, TableName, names};

use super::{NEW_FOLDER, Spark, count_of, traits};
use crate::dialect::aside::{kept_rows, numbered, stored_rows};
use crate::dialect::transactional::{as_written, declared_type};
use crate::dialect::{Dialect, Publication, Statement, Switched};
use crate::render::parenthesised;
use crate::{Change, Expr, KeyedRows, Output, Relation, Removal, Renderer, SetKind, Table, TableColumn};

const ACTION: &str = "tutti action";

/// The comment keeps what Spark's type does not say.
pub fn note(column: &TableColumn) -> Option<String> {
    match declared_type(column) {
        _ if column.flags.identity => Some("IDENTITY".into()),
        own @ (DataType::Varchar(Some(_)) | DataType::Time | DataType::Uuid | DataType::Json) => Some(own.to_string()),
        _ => None,
    }
}

fn definition(column: &TableColumn) -> String {
    let stored =
        column.native.clone().filter(|_| column.read.is_some()).unwrap_or(Spark.type_name(declared_type(column)));
    format!(
        "{} {stored}{}",
        Spark.quote(&column.name),
        note(column).map(|note| format!(" COMMENT '{note}'")).unwrap_or_default()
    )
}

pub fn create(name: &TableName, columns: &[TableColumn]) -> String {
    let definitions = parenthesised(&columns.iter().map(definition).collect::<Vec<_>>().join(",\n"));
    let partitions = TableColumn::clustering(columns).filter(|column| column.flags.partition);
    let partitions = partitions.map(|column| Spark.quote(&column.name)).reduce(|all, name| format!("{all}, {name}"));
    let partitions = partitions.map(|names| format!(" PARTITIONED BY ({names})")).unwrap_or_default();
    format!("CREATE TABLE {} {definitions} USING parquet{partitions}", Spark.table(name))
}

/// A partition is a folder, and that of empty text is the one of NULL.
fn is_unnamed(column: &TableColumn, value: &Expr) -> Option<(Expr, String)> {
    let is_empty = || Expr::test("=", [value.clone(), Expr::text("")]);
    (column.flags.partition && value.is(DataType::is_text))
        .then(|| (is_empty(), "would become NULL as a partition".into()))
}

fn is_stored_alike(new: &TableColumn, old: &TableColumn) -> bool {
    let is_sized = old.native.as_ref().is_some_and(|native| native.contains("char("));
    new.data_type == old.data_type
        || (!is_sized && Spark.type_name(declared_type(new)) == Spark.type_name(declared_type(old)))
}

/// A pivot's new columns as an addition to the old ones, unless those may go.
fn without_dropping(change: &Change) -> Change {
    let Removal::Columns(old) = &change.remove else { return change.clone() };
    let only_adds = old.len() <= change.table.columns.len()
        && old.iter().zip(&change.table.columns).all(|(old, new)| old.name == new.name);
    if change.table.has_trait(traits::MAY_TEAR) && !only_adds {
        return change.clone();
    }
    let is_kept =
        |column: &&TableColumn| change.table.names().all(|name| !names::same_ignoring_case(name, &column.name));
    let columns = change.table.columns.iter().chain(old.iter().filter(is_kept)).cloned().collect();
    Change {
        table: Table { columns, ..change.table.clone() },
        old_columns: Some(old.clone()),
        remove: Removal::Everything,
        ..change.clone()
    }
}

struct Writer<'a> {
    change: &'a Change,
    renderer: &'a Renderer<'a>,
    aside: &'a TableName,
    target: String,
    work: String,
    /// The new rows, as the table stores them.
    inserted: Option<Relation>,
    before: Vec<Statement>,
    keeping: Option<String>,
}

pub fn publish(change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem> {
    let change = &without_dropping(change).checked(&is_unnamed);
    let table = &change.table;
    let next = "coalesce({0}, 0) + row_number() OVER (ORDER BY monotonically_increasing_id())";
    let inserted = change.insert.as_ref().map(|rows| as_written(table, &numbered(table, rows, next)));
    let (target, work) = (Spark.table(&table.name), Spark.table(aside));
    let mut writer = Writer { change, renderer, aside, target, work, inserted, before: Vec::new(), keeping: None };
    let is_retyped = change.grown().any(|(new, old)| old.is_some_and(|old| !is_stored_alike(new, old)));
    let atomic = if !table.exists() {
        writer.create()?
    } else if is_retyped || change.dropped().next().is_some() || matches!(change.remove, Removal::Columns(_)) {
        writer.rebuild()?
    } else {
        writer.grow();
        match &change.remove {
            Removal::Nothing if change.update.is_none() => writer.write_stored("INTO")?,
            Removal::Everything if table.has_trait(traits::MERGES) => writer.write_stored("OVERWRITE")?,
            _ if table.has_trait(traits::MERGES) => writer.merge()?,
            _ => writer.replace()?,
        }
    };
    let switched = Some(Switched { target: table.name.clone(), aside: aside.clone(), keeping: writer.keeping });
    Ok(Publication {
        before: writer.before,
        atomic: atomic.into_iter().map(Statement::from).collect(),
        switched,
        ..Publication::default()
    })
}

impl Writer<'_> {
    fn insert(&self, how: &str, table: &str, rows: &Relation) -> Result<String, Problem> {
        let columns: Vec<String> = rows.names().map(|name| Spark.quote(name)).collect();
        Ok(format!("INSERT {how} {table} ({})\n{}", columns.join(", "), self.renderer.query(rows)?.text))
    }

    /// Makes the table aside, with the new rows and then those that stay.
    fn fill(&mut self, create: String, kept: Option<Relation>) -> Result<(), Problem> {
        self.before.push(create.into());
        if let Some(rows) = &self.inserted {
            self.before.extend([self.insert("INTO", &self.work, rows)?.into(), count_of(&self.work)]);
        }
        self.keeping = kept.map(|rows| self.insert("INTO", &self.work, &rows)).transpose()?;
        Ok(())
    }

    fn create(&mut self) -> Result<Vec<String>, Problem> {
        let table = &self.change.table;
        if let Some(schema) = table.name.schema.as_ref().filter(|_| !table.schema_exists) {
            let name = TableName { catalog: None, schema: table.name.catalog.clone(), name: schema.clone() };
            self.before.push(format!("CREATE SCHEMA IF NOT EXISTS {}", Spark.table(&name)).into());
        }
        self.fill(create(self.aside, &table.columns), None)?;
        Ok(vec![self.rename(self.aside, &table.name)])
    }

    fn rename(&self, old: &TableName, new: &TableName) -> String {
        format!(
            "ALTER TABLE {} RENAME TO {}",
            Spark.table(old),
            Spark.table(&TableName { catalog: None, ..new.clone() })
        )
    }

    fn refusal(&self, why: &str) -> Problem {
        Problem::error(format!("Spark cannot {why} {} all at once.", self.change.table.name)).outside()
    }

    fn rebuild(&mut self) -> Result<Vec<String>, Problem> {
        let table = &self.change.table;
        if table.has_trait(traits::FIXED) || table.has_trait(traits::MERGES) {
            return Err(self.refusal("change the columns of").cure("Change them with a script, or drop the table."));
        } else if !table.has_trait(traits::MAY_TEAR) {
            return Err(self
                .refusal("change the columns of")
                .cure("Set the connection's option allow_non_atomic, or drop the table."));
        }
        let kept =
            self.change.kept_rows(&self.change.content_before(), |_, value| value).map(|rows| as_written(table, &rows));
        self.fill(create(self.aside, &table.columns), kept)?;
        // Not a work table's name, so that no clean-up takes the only copy.
        let old = TableName { name: format!("{}_before_{}", table.name.name, self.aside.name), ..table.name.clone() };
        Ok(vec![self.rename(&table.name, &old), self.rename(self.aside, &table.name), Spark.drop_table(&old)])
    }

    /// No row changes by it, so it need not be part of the switch.
    fn grow(&mut self) {
        let alter = |(column, old): (&TableColumn, Option<&TableColumn>)| match old {
            None => format!("ALTER TABLE {} ADD COLUMNS ({})", self.target, definition(column)),
            Some(_) => format!(
                "ALTER TABLE {} ALTER COLUMN {} COMMENT '{}'",
                self.target,
                Spark.quote(&column.name),
                note(column).unwrap_or_default()
            ),
        };
        self.before.extend(self.change.grown().map(alter).map(Statement::from).collect::<Vec<_>>());
    }

    /// The new rows, counted and in a table: the statement that writes them then only copies.
    fn stored(&mut self) -> Result<Option<Relation>, Problem> {
        let Some(rows) = &self.inserted else { return Ok(None) };
        let query = self.renderer.query(rows)?;
        if rows.is_stored() && !query.may_read(&self.change.table.name) {
            self.before.push(count_of(&parenthesised(&query.text)));
            return Ok(Some(rows.clone()));
        }
        self.before.extend(Spark.create_work_table(self.aside, &rows.columns, Some(&query.text), false));
        Ok(Some(Relation::table(self.aside.clone(), rows.columns.clone())))
    }

    fn write_stored(&mut self, how: &str) -> Result<Vec<String>, Problem> {
        let none = (how == "OVERWRITE").then(|| format!("DELETE FROM {}", self.target));
        Ok(self.stored()?.map(|rows| self.insert(how, &self.target, &rows)).transpose()?.or(none).into_iter().collect())
    }

    fn replace(&mut self) -> Result<Vec<String>, Problem> {
        let (is_fixed, may_tear) =
            (self.change.table.has_trait(traits::FIXED), self.change.table.has_trait(traits::MAY_TEAR));
        if is_fixed && !may_tear {
            return Err(self
                .refusal("rewrite the partitioned or external table")
                .cure("Append to it, keep it as Delta or Iceberg, or set the connection's option allow_non_atomic."));
        }
        self.fill(
            format!("CREATE TABLE {} LIKE {}", self.work, self.target),
            kept_rows(self.change, &stored_rows(&self.change.table, &self.change.table.name)),
        )?;
        Ok(vec![match is_fixed {
            true => format!("INSERT OVERWRITE {} SELECT * FROM {}", self.target, self.work),
            false => format!("ALTER TABLE {} SET LOCATION {NEW_FOLDER}", self.target),
        }])
    }

    /// One source has the rows to remove, to update and to insert, each with its action.
    fn merge(&mut self) -> Result<Vec<String>, Problem> {
        let (change, inserted) = (self.change, self.stored()?);
        let (table, removed) =
            (&change.table, if let Removal::Matching(removed) = &change.remove { Some(removed) } else { None });
        let keyed = |rows: Option<&KeyedRows>| rows.map(|keyed| as_written(table, &keyed.rows));
        let parts = [("remove", keyed(removed)), ("update", keyed(change.update.as_ref())), ("insert", inserted)];
        let marked = |(action, rows): &(&str, Option<Relation>)| {
            let source = rows.as_ref()?.aliased("rows");
            let value = |name: &str| {
                if source.relation.names().any(|own| own == name) {
                    source.column(name)
                } else {
                    Expr::native("NULL", Vec::new(), None)
                }
            };
            Some(
                source
                    .select(
                        table
                            .names()
                            .map(|name| Output::new(name, value(name)))
                            .chain([Output::new(ACTION, Expr::text(*action))])
                            .collect(),
                    )
                    .finish(),
            )
        };
        let source =
            self.renderer.query(&Relation::set(SetKind::Union, true, parts.iter().filter_map(marked).collect()))?.text;
        let (new, action) =
            (|name: &str| format!("changed.{}", Spark.quote(name)), format!("changed.{}", Spark.quote(ACTION)));
        let keys = removed.or(change.update.as_ref()).into_iter().flat_map(|keyed| &keyed.keys);
        let matching: String = keys.map(|key| format!(" AND target.{} <=> {}", Spark.quote(key), new(key))).collect();
        let mut sql = format!(
            "MERGE INTO {} AS target\nUSING {} AS changed\nON {action} <> 'insert'{matching}",
            self.target,
            parenthesised(&source)
        );
        sql.extend(removed.map(|_| format!("\nWHEN MATCHED AND {action} = 'remove' THEN DELETE")));
        if let Some(update) = &change.update {
            let changing = update.rows.names().filter(|name| !update.is_key(name));
            let assignments: Vec<String> =
                changing.map(|name| format!("{} = {}", Spark.quote(name), new(name))).collect();
            sql += &format!("\nWHEN MATCHED THEN UPDATE SET {}", assignments.join(", "));
        }
        if let Some(rows) = &parts[2].1 {
            let (columns, values): (Vec<String>, Vec<String>) =
                rows.names().map(|name| (Spark.quote(name), new(name))).unzip();
            sql += &format!(
                "\nWHEN NOT MATCHED AND {action} = 'insert' THEN INSERT ({}) VALUES ({})",
                columns.join(", "),
                values.join(", ")
            );
        }
        Ok(vec![sql])
    }
}
