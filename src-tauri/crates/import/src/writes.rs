//! The statements that write a query's rows, as Table and View steps.

use serde_json::{Value, json};
use sqlparser::ast::{self, Expr as Ast, MergeAction, MergeClauseKind};
use sqlparser::tokenizer::Token;
use tutti_model::{Column, DataType, Problem, TableName, names};
use tutti_sql::{Body, Platform, Relation};

use crate::builder::{Builder, step_id};
use crate::unfit;

/// Whether a query reads the clock, which a View step would do only once.
fn reads_clock(query: &ast::Query) -> bool {
    const WORDS: [&str; 10] = [
        "current_date",
        "current_timestamp",
        "now",
        "today",
        "getdate",
        "sysdate",
        "localtimestamp",
        "curdate",
        "yesterday",
        "unix_timestamp",
    ];
    let text = query.to_string().to_lowercase();
    WORDS.iter().any(|word| names::places_of(word, &text).next().is_some()) || text.contains("_timestamp()")
}

impl Builder<'_> {
    /// The steps of a query whose rows go to this table.
    pub fn rows_for(&mut self, query: &ast::Query, table: &TableName) -> Result<String, Problem> {
        self.reserved.insert(step_id(&table.name));
        let rows = self.query(query, &format!("{}_rows", table.name))?;
        self.refuse_native_output(&rows).map(|()| rows)
    }

    /// A Table step keeps the columns of a table that exists, where SQL makes the table anew.
    pub fn refuse_other_columns(&self, table: &TableName, rows: &str) -> Result<(), Problem> {
        let (Some(stored), given) = (self.table(table)?, self.rows(rows)) else { return Ok(()) };
        let kind = |column: &Column| column.data_type.map(|own| (own.is_text(), own.is_number(), own.is_dated()));
        let is_alike = |(old, new): (&Column, &Column)| {
            names::same_ignoring_case(&old.name, &new.name)
                && kind(old).zip(kind(new)).is_none_or(|(old, new)| old == new)
        };
        match given.open
            || (stored.columns.len() == given.columns.len() && stored.columns.iter().zip(&*given.columns).all(is_alike))
        {
            true => Ok(()),
            false => unfit(format!(
                "a way to replace {table}, which has other columns now. Drop that table and import again to get steps"
            )),
        }
    }

    /// A Table, View or SCD step, which has the table's name if no other step has.
    pub fn target(&mut self, step_type: &str, table: &TableName, rows: String, mut settings: Value) -> String {
        self.reserved.remove(&step_id(&table.name));
        settings[if step_type == "VIEW" { "view" } else { "table" }] = table.to_string().into();
        let is_taken = self.steps.iter().any(|step| step.id == step_id(&table.name));
        let (name, output) =
            (if is_taken { format!("write_{}", table.name) } else { table.name.clone() }, self.rows(&rows).clone());
        self.push(&name, step_type, &[rows], settings, output)
    }

    /// Has later statements find a table with the columns of this step.
    pub fn learn(&mut self, table: &TableName, id: &str) {
        let rows = Some(self.rows(id)).filter(|rows| !rows.open);
        let plain = |rows: &Relation| {
            Vec::from_iter(rows.columns.iter().map(|column| Column::new(&column.name, column.data_type)))
        };
        self.known.tables.push((table.clone(), rows.map(|rows| Relation::new(plain(rows), Body::Unknown))));
    }

    pub fn written_table(&self, name: &ast::ObjectName) -> Result<TableName, Problem> {
        Ok(self.qualified(self.language.table_name(name)?))
    }

    /// A Table step's flags for the words between a table's name and its query.
    fn layout(&self, options: &str, columns: &[String]) -> Result<Vec<Value>, Problem> {
        const FILLERS: [&str; 9] = ["AS", "BY", "COMPOUND", "ENGINE", "MERGETREE", "TUPLE", "DISTSTYLE", "KEY", "AUTO"];
        let (mut role, mut flagged) = (None, indexmap::IndexMap::<&String, Value>::new());
        for token in self.language.0.unwrap_or(Platform::DuckDb).tokens(options).unwrap_or_default() {
            let Token::Word(word) = token.token else { continue };
            match (
                word.value.to_uppercase().as_str(),
                names::find(&word.value, columns.iter().map(String::as_str))?.zip(role),
            ) {
                ("DISTKEY", _) => role = Some("dist"),
                ("SORTKEY" | "ORDER", _) => role = Some("sort"),
                ("CLUSTER", _) => role = Some("cluster"),
                (filler, _) if FILLERS.contains(&filler) => {}
                (_, Some((position, role))) => {
                    flagged.entry(&columns[position]).or_insert(json!({"name": columns[position]}))[role] = true.into()
                }
                _ => return unfit(format!("the option {word}")),
            }
        }
        Ok(flagged.into_values().collect())
    }

    pub fn create_table(&mut self, create: &ast::CreateTable) -> Result<String, Problem> {
        let Some(query) = create
            .query
            .as_ref()
            .filter(|_| !create.if_not_exists && !create.external && !create.dynamic && !create.iceberg)
        else {
            return unfit("this way to create a table");
        };
        let table = self.written_table(&create.name)?;
        let rows = self.rows_for(query, &table)?;
        self.refuse_other_columns(&table, &rows)?;
        let rest = ast::CreateTable { query: None, name: ast::Ident::new("\0").into(), ..create.clone() }.to_string();
        let columns = self.layout(rest.split_once('\0').unwrap_or_default().1, &self.columns(&rows))?;
        Ok(self.replace(&table, rows, create.temporary, columns))
    }

    pub fn replace(&mut self, table: &TableName, rows: String, is_temporary: bool, columns: Vec<Value>) -> String {
        let construct = if is_temporary { "temp" } else { "create" };
        let id = self.target(
            "TABLE",
            table,
            rows,
            json!({"table": "", "construct": construct, "truncate": true, "columns": columns}),
        );
        self.learn(table, &id);
        id
    }

    pub fn create_view(&mut self, create: &ast::CreateView) -> Result<String, Problem> {
        let has_options =
            create.options != ast::CreateTableOptions::None || create.comment.is_some() || create.to.is_some();
        if create.materialized || create.secure || create.temporary || create.if_not_exists || has_options {
            return unfit("this kind of view");
        }
        let columns = Vec::from_iter(create.columns.iter().map(|column| self.language.name(&column.name)));
        self.view(&self.written_table(&create.name)?, &create.query, &columns)
    }

    pub fn view(&mut self, view: &TableName, query: &ast::Query, columns: &[String]) -> Result<String, Problem> {
        if reads_clock(query) {
            return unfit("a view that reads the clock each time that it is queried");
        }
        let rows = self.rows_for(query, view)?;
        let rows = self.with_names(rows, columns, &view.name)?;
        let id = self.target("VIEW", view, rows, json!({}));
        self.learn(view, &id);
        Ok(id)
    }

    /// The rows under the names of these columns of a table, or else of its first ones. SQL rounds a value to fit its column.
    fn fitted(&mut self, rows: String, table: &TableName, listed: &[String]) -> Result<String, Problem> {
        let (Some(stored), given) = (self.table(table)?, self.rows(&rows).clone()) else {
            return unfit("a way to fill a table whose columns are not known");
        };
        let position =
            |name: &String| names::find(name, stored.names())?.map_or_else(|| unfit(format!("the column {name}")), Ok);
        let positions = if listed.is_empty() {
            (0..stored.columns.len().min(given.columns.len())).collect()
        } else {
            listed.iter().map(position).collect::<Result<Vec<_>, _>>()?
        };
        if given.open || positions.len() != given.columns.len() {
            return unfit("a way to match these columns with the table's");
        }
        let column = |(given, position): (&Column, usize)| {
            let (own, mut column) = (&stored.columns[position], json!({"column": given.name}));
            let needs_cast = |(from, to): &(DataType, DataType)| !(to.holds(*from) || (from.is_text() && to.is_text()));
            Some(&own.name)
                .filter(|name| **name != given.name)
                .into_iter()
                .for_each(|name| column["name"] = json!(name));
            given
                .data_type
                .zip(own.data_type)
                .filter(needs_cast)
                .into_iter()
                .for_each(|(_, to)| column["type"] = json!(to.to_string()));
            column
        };
        let columns = Vec::from_iter(given.columns.iter().zip(positions).map(column));
        match columns.iter().all(|column| column.as_object().is_some_and(|settings| settings.len() == 1)) {
            true => Ok(rows),
            false => self.add(&format!("{}_columns", table.name), "SELECT", &[rows], json!({"columns": columns})),
        }
    }

    pub fn insert(&mut self, insert: &ast::Insert) -> Result<String, Problem> {
        let has_more = insert.on.is_some()
            || insert.returning.is_some()
            || insert.partitioned.is_some()
            || insert.or.is_some()
            || insert.overriding.is_some()
            || insert.settings.is_some()
            || insert.multi_table_insert_type.is_some()
            || insert.ignore
            || insert.replace_into;
        let (ast::TableObject::TableName(name), Some(query), false) = (&insert.table, &insert.source, has_more) else {
            return unfit("this kind of INSERT");
        };
        if matches!(*query.body, ast::SetExpr::Values(_)) {
            return unfit("a list of values");
        }
        let table = self.written_table(name)?;
        let rows = self.rows_for(query, &table)?;
        let listed = if insert.by_name {
            self.columns(&rows)
        } else {
            insert.columns.iter().filter_map(|name| self.language.parts(name).pop()).collect()
        };
        let rows = self.fitted(rows, &table, &listed)?;
        Ok(self.target("TABLE", &table, rows, json!({"table": "", "truncate": insert.overwrite})))
    }

    /// One that updates all that it would insert, by keys that are equal.
    pub fn merge(&mut self, merge: &ast::Merge) -> Result<String, Problem> {
        let other = || unfit("a MERGE that is more than an update or an insert by key");
        let action = |kind: MergeClauseKind| {
            merge
                .clauses
                .iter()
                .find(|clause| clause.clause_kind == kind && clause.predicate.is_none())
                .map(|clause| &clause.action)
        };
        let (
            ast::TableFactor::Table { name, alias, .. },
            Some(MergeAction::Update(update)),
            Some(MergeAction::Insert(insert)),
            2,
            None,
        ) = (
            &merge.table,
            action(MergeClauseKind::Matched),
            action(MergeClauseKind::NotMatched),
            merge.clauses.len(),
            &merge.output,
        )
        else {
            return other();
        };
        let (table, last) =
            (self.written_table(name)?, |name: &ast::ObjectName| self.language.parts(name).pop().unwrap_or_default());
        let Some(stored) = self.table(&table)? else { return other() };
        let all = Vec::from_iter(stored.names().map(str::to_owned));
        let columns = if insert.columns.is_empty() { all } else { insert.columns.iter().map(last).collect() };
        // A value with its source's name, if that is a column, in lower case.
        let plain = |value: &Ast| match value {
            Ast::CompoundIdentifier(parts) if parts.len() == 2 => {
                self.language.reference(&self.language.name(&parts[1])).to_lowercase()
            }
            other => other.to_string(),
        };
        let by_name = || {
            Vec::from_iter(
                columns
                    .iter()
                    .map(|name| Ast::Identifier(ast::Ident::new(self.language.reference(name).to_lowercase()))),
            )
        };
        let values = match &insert.kind {
            ast::MergeInsertKind::Values(values) if values.rows.len() == 1 => values.rows[0].content.clone(),
            ast::MergeInsertKind::Wildcard => by_name(),
            _ => return other(),
        };
        let own = alias.as_ref().map_or(table.name.clone(), |alias| alias.name.value.clone());
        let is_stored = |value: &Ast| matches!(value, Ast::CompoundIdentifier(parts) if parts.len() > 1 && names::same_ignoring_case(&parts[parts.len() - 2].value, &own));
        let is_inserted = |column: &str, value: &Ast| {
            !is_stored(value)
                && columns
                    .iter()
                    .zip(&values)
                    .any(|(name, own)| names::same_ignoring_case(name, column) && plain(own) == plain(value))
        };
        let key = |condition: &Ast| {
            let Ast::BinaryOp { left, op: ast::BinaryOperator::Eq, right } = condition else { return None };
            let (Ast::CompoundIdentifier(parts), value) =
                [(&**left, right), (&**right, left)].into_iter().find(|(side, _)| is_stored(side))?
            else {
                return None;
            };
            Some(self.language.name(parts.last()?)).filter(|column| is_inserted(column, value))
        };
        let Some(keys) = crate::query::conjuncts(&merge.on).iter().map(key).collect::<Option<Vec<_>>>() else {
            return other();
        };
        let assigned = |assignment: &ast::Assignment| match &assignment.target {
            ast::AssignmentTarget::ColumnName(name) => {
                Some(last(name)).filter(|column| is_inserted(column, &assignment.value))
            }
            ast::AssignmentTarget::Tuple(_) => None,
        };
        let updated = match &update.kind {
            ast::MergeUpdateKind::Set(all) => all.iter().map(assigned).collect::<Option<Vec<_>>>(),
            ast::MergeUpdateKind::Wildcard => {
                Some(columns.clone()).filter(|_| insert.kind == ast::MergeInsertKind::Wildcard)
            }
        };
        let is_whole = |updated: &Vec<String>| {
            columns.iter().all(|name| keys.iter().chain(updated).any(|other| names::same_ignoring_case(name, other)))
        };
        if !updated.as_ref().is_some_and(is_whole)
            || update.update_predicate.is_some()
            || insert.insert_predicate.is_some()
            || values.len() != columns.len()
        {
            return other();
        }
        let items = Vec::from_iter(
            values.iter().zip(&columns).map(|(value, name)| format!("{value} AS {}", self.language.reference(name))),
        );
        let rows = self
            .rows_for(&*self.language.query(&format!("SELECT {} FROM {}", items.join(", "), merge.source))?, &table)?;
        let rows = self.fitted(rows, &table, &columns)?;
        Ok(self.target("TABLE", &table, rows, json!({"table": "", "upsert": true, "keys": keys})))
    }
}
