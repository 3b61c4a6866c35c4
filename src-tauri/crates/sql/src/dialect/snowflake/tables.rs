//! Creating and changing tables. Any DDL commits, so rows change in a transaction of their own, and a table that is
//! new or changes its types is put together aside and switched in by one statement.

use tutti_model::{DataType, Problem, TableName};

use super::{NO_COLLATION, Snowflake, names, traits};
use crate::dialect::transactional::{self, Transactional, declared_type};
use crate::dialect::{Dialect, Proof, Publication, Statement};
use crate::{Change, Expr, Removal, Renderer, Table, TableColumn};

fn column_type(data_type: DataType) -> String {
    match data_type {
        DataType::Varchar(Some(_)) => data_type.to_string(),
        DataType::Time | DataType::Timestamp | DataType::TimestampTz => {
            format!("{}(6)", Snowflake.type_name(data_type))
        }
        other => Snowflake.type_name(other),
    }
}

/// The comment keeps what Snowflake's type and name do not say.
pub fn note(column: &TableColumn) -> Option<String> {
    let own = declared_type(column);
    let data_type =
        (own.is_integer() || matches!(own, DataType::Real | DataType::Uuid | DataType::Json)).then(|| own.to_string());
    let case =
        (column.stored_name.is_none() && names::is_upper_case(&column.name)).then(|| names::UPPER_CASE.to_owned());
    data_type.into_iter().chain(case).reduce(|first, second| format!("{first}, {second}"))
}

/// Whether `ALTER COLUMN` can make the one of the other. It only adds characters or whole digits.
fn widens_in_place(column: &TableColumn, old: &TableColumn) -> bool {
    let (new, is_converted, old) = (declared_type(column), old.write.is_some(), declared_type(old));
    match (new.digits(), old.digits()) {
        _ if !new.holds(old) => false,
        (Some((_, places)), Some((_, scale))) => places == scale && (new.is_integer() || !old.is_integer()),
        _ if new.is_text() => (old.is_text() || matches!(old, DataType::Uuid | DataType::Json)) && !is_converted,
        _ => new.is_float() && old.is_float(),
    }
}

/// All integers are one type there, and so are both floats.
fn is_resized(wider: DataType) -> bool {
    !wider.is_integer() && !wider.is_float()
}

impl Transactional for Snowflake {
    fn column_definition(&self, _table: &Table, column: &TableColumn) -> String {
        let numbering = if column.flags.identity { " IDENTITY(1, 1) ORDER" } else { "" };
        let note = note(column).map(|note| format!(" COMMENT '{note}'")).unwrap_or_default();
        format!("{} {}{numbering}{note}", self.quote(column.stored_name()), column_type(declared_type(column)))
    }

    fn around_create(&self, table: &Table, mut create: String) -> Vec<String> {
        let keys = TableColumn::clustering(&table.columns).map(|column| self.quote(&column.name));
        create.extend(keys.reduce(|all, key| format!("{all}, {key}")).map(|keys| format!(" CLUSTER BY ({keys})")));
        vec![format!("{create} {NO_COLLATION}")]
    }

    fn grows_first(&self, _column: &TableColumn, _old: Option<&TableColumn>) -> bool {
        true
    }

    fn grow(&self, table: &Table, column: &TableColumn, old: Option<&TableColumn>) -> Vec<String> {
        let alter = format!("ALTER TABLE {}", self.table(&table.name));
        let Some(old) = old else {
            return vec![format!("{alter} ADD COLUMN {}", self.column_definition(table, column))];
        };
        if !widens_in_place(column, old) {
            return transactional::retyped(self, table, column);
        }
        let (alter, new) =
            (format!("{alter} ALTER COLUMN {}", self.quote(column.stored_name())), declared_type(column));
        let resize = is_resized(new).then(|| format!("{alter} SET DATA TYPE {}", column_type(new)));
        let renote =
            (note(column) != note(old)).then(|| format!("{alter} COMMENT '{}'", note(column).unwrap_or_default()));
        resize.into_iter().chain(renote).collect()
    }

    fn reshape(&self, table: &Table, old: &[TableColumn]) -> Vec<String> {
        transactional::reshaped(self, table, old)
    }
}

/// Its integers have 38 digits, so their arithmetic never overflows.
fn beyond_bigint(column: &TableColumn, value: &Expr) -> Option<(Expr, String)> {
    let beyond = |test, bound| Expr::test(test, [value.clone(), Expr::integer(bound)]);
    let misfit = Expr::any([beyond("<", i64::MIN), beyond(">", i64::MAX)]);
    (column.data_type == Some(DataType::BigInt)).then(|| (misfit, "does not fit BIGINT".into()))
}

/// What a change does to the columns that a table has now.
pub struct ColumnChanges {
    /// A clone takes the table's place.
    pub swaps: bool,
    /// A column gets a longer type in place.
    pub resizes: bool,
    /// `SELECT *` gives other columns, or gives them in another order.
    pub shifts: bool,
    /// The stored names of the columns that are dropped and made again.
    pub recreated: Vec<String>,
}

impl ColumnChanges {
    pub fn of(change: &Change) -> ColumnChanges {
        let (mut recreated, mut resizes, mut adds) = (Vec::new(), false, false);
        for (column, old) in change.grown() {
            match old {
                None => adds = true,
                Some(old) if widens_in_place(column, old) => resizes |= is_resized(declared_type(column)),
                Some(old) => recreated.push(old.stored_name().to_owned()),
            }
        }
        let mut swaps = !recreated.is_empty() || change.dropped().next().is_some();
        if let Removal::Columns(old) = &change.remove {
            let moved = &old[transactional::shared_columns(&change.table, old)..];
            let stay = moved.iter().filter(|old| change.table.column(&old.name).is_some());
            recreated.extend(stay.map(|old| old.stored_name().to_owned()));
            swaps = true;
        }
        ColumnChanges { swaps, resizes, shifts: swaps || adds, recreated }
    }
}

pub(super) fn publish(change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem> {
    let (change, table) = (change.checked(&beyond_bigint), &change.table);
    if table.exists() && !ColumnChanges::of(&change).swaps {
        return transactional::publish(&Snowflake, &change, renderer);
    }
    let (target, work) = (Snowflake.table(&table.name), Snowflake.table(aside));
    let on_aside = Change { table: Table { name: aside.clone(), ..table.clone() }, ..change };
    let Publication { before, atomic, .. } = transactional::publish(&Snowflake, &on_aside, renderer)?;
    // A clone costs nothing, and has the table's defaults, policies and comments.
    let kind = if table.has_trait(traits::TRANSIENT) { "TRANSIENT " } else { "" };
    let clone =
        table.exists().then(|| Statement::from(format!("CREATE {kind}TABLE {work} CLONE {target} COPY GRANTS")));
    let resume = table.has_trait(traits::RECLUSTERS).then(|| format!("ALTER TABLE {work} RESUME RECLUSTER").into());
    let switch = match table.exists() {
        true => format!("ALTER TABLE {target} SWAP WITH {work}"),
        false => format!("ALTER TABLE {work} RENAME TO {target}"),
    };
    Ok(Publication {
        before: clone.into_iter().chain(before).chain(atomic).chain(resume).collect(),
        atomic: vec![switch.into()],
        proof: Some(proof(&table.name, aside)),
        ..Publication::default()
    })
}

/// Either switch gives the target's name to a table with other columns.
fn proof(target: &TableName, aside: &TableName) -> Proof {
    let fenced = TableName { name: format!("{}_fenced", aside.name), ..aside.clone() };
    let view = TableName { schema: Some("information_schema".into()), name: "columns".into(), ..target.clone() };
    let native = |name: &str| Snowflake.text(&names::stored(name));
    Proof {
        query: format!(
            "SELECT column_name, data_type, numeric_precision, numeric_scale, character_maximum_length, comment FROM {} \
             WHERE table_schema = {} AND table_name = {} ORDER BY ordinal_position",
            Snowflake.table(&view),
            native(target.schema.as_deref().unwrap_or_default()),
            native(&target.name)
        ),
        last_block: None,
        fence: format!("ALTER TABLE IF EXISTS {} RENAME TO {}", Snowflake.table(aside), Snowflake.table(&fenced)),
        tidy: Snowflake.drop_table(&fenced),
    }
}
