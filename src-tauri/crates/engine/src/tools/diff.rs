//! The rows by which two tables differ. Tables of one platform connection are compared there. Any others are copied to
//! a DuckDB of its own, which spills to disk.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_connect::duck::is_out_of_memory;
use tutti_connect::files::Extent;
use tutti_model::{Cancel, DataType, Job, LOCAL_CONNECTION, Problem, Rows, names};
use tutti_sql::convert::widen;
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{Expr, JoinKind, Output, Platform, Select, Source};
use tutti_steps::{Lifetime, Queries};

use crate::exec::platform::queries::counted;
use crate::exec::preview::Preview;
use crate::exec::session::{Session, SessionSpec};
use crate::exec::state::execution::Execution;
use crate::plan::Plan;
use crate::project::Project;
use crate::project::link::Link;
use crate::project::metadata::with_wider_types;

const MEMORY_LIMIT: &str = "240MB";

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct DiffSide {
    pub connection: String,
    pub table: String,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct DiffRequest {
    pub old: DiffSide,
    pub new: DiffSide,
    /// With none, the old table's primary key, or else the new one's.
    pub keys: Vec<String>,
    /// Columns that are not compared.
    pub ignore: Vec<String>,
    /// The most rows of each sample.
    pub limit: usize,
}

#[derive(Default, Serialize, Deserialize, TS)]
pub struct Diff {
    pub keys: Vec<String>,
    pub same: u64,
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
    /// Each column that differs, with the number of rows in which it does.
    pub changed_columns: Vec<(String, u64)>,
    pub added_columns: Vec<String>,
    pub removed_columns: Vec<String>,
    pub added_rows: Rows,
    pub removed_rows: Rows,
    /// The keys, and then the old and the new value of each column that differs.
    pub changed_rows: Rows,
}

fn other_name<'a>(name: &str, table: &'a Extraction) -> Option<&'a String> {
    names::find(name, table.columns.iter().map(|column| column.name.as_str()))
        .ok()?
        .map(|index| &table.columns[index].name)
}

/// A table's rows under the old one's names, in types that hold the other's too.
fn aligned(rows: &Source, [own, other]: [&Extraction; 2], shared: &[String], alias: &str) -> Source {
    let output = |name: &String| {
        let value = rows.column(other_name(name, own).unwrap_or(name));
        let theirs = other_name(name, other).and_then(|name| other.described.column(name)?.data_type);
        let common = value
            .data_type
            .zip(theirs)
            .and_then(|(a, b)| a.common(b).filter(|common| common.is_float() || common.holds(a) && common.holds(b)));
        Output::new(name, widen(value, common.unwrap_or(DataType::TEXT)))
    };
    rows.select(shared.iter().map(output).collect()).finish().aliased(alias)
}

/// The tables where they are, if the session is on the connection of both.
fn in_place(session: &Session, tables: [&Extraction; 2]) -> Result<Option<[Source; 2]>, Problem> {
    if tables.iter().any(|table| table.connection != session.parts.connection.name()) {
        return Ok(None);
    }
    let [old, new] = tables.map(|table| session.services.catalog.table(&table.described.name));
    let found = [old?.relation().aliased("stored"), new?.relation().aliased("stored")];
    // The type of a number with no declared size is known only to an extraction.
    let is_alike = |(rows, table): (&Source, &Extraction)| {
        rows.relation
            .columns
            .iter()
            .map(|own| (&own.name, own.data_type))
            .eq(table.columns.iter().map(|own| (&own.name, own.data_type)))
    };
    Ok(found.iter().zip(tables).all(is_alike).then_some(found))
}

fn copies(
    session: &Session,
    tables: [&Extraction; 2],
    shared: &[String],
    saves_memory: bool,
) -> Result<[Source; 2], Problem> {
    session.parts.connection.use_file_engine()?;
    let limit = if saves_memory { format!("SET memory_limit = '{MEMORY_LIMIT}';") } else { String::new() };
    session
        .parts
        .connection
        .with_driver(|driver| driver.execute(&format!("{limit} SET preserve_insertion_order = false")))?;
    let copy = |own: &Extraction| {
        let names: Vec<String> = shared.iter().filter_map(|name| other_name(name, own).cloned()).collect();
        let rows = session.services.sources.extract(&own.narrowed(&names), 1, Lifetime::Step)?.rows.aliased("copy");
        // A DuckDB file keeps all that was read in memory for as long as it is open.
        session.parts.pool.close_files();
        Ok::<_, Problem>(rows)
    };
    Ok([copy(tables[0])?, copy(tables[1])?])
}

/// `None` if the tables have to be copied, and the session is not on DuckDB.
fn compare(session: &Session, request: &DiffRequest, saves_memory: bool) -> Result<Option<Diff>, Problem> {
    let find = |DiffSide { connection, table }: &DiffSide| {
        let (peer, origin) = (session.services.catalog.peer(Some(connection))?, Origin::Table(table.parse()?));
        let missing = || {
            Problem::error(format!("The connection {connection} has no table or view {}.", names::show(table)))
                .cure("Check its name.")
        };
        let found = Some(session.services.catalog.origin(&peer, &origin)?)
            .filter(|found| found.exists())
            .ok_or_else(missing)?;
        Ok::<_, Problem>(Extraction { threads: 2, ..Extraction::of(&peer.name, peer.vendor, origin, found) })
    };
    let (old, new) = (find(&request.old)?, find(&request.new)?);
    let named = |name: &String| {
        other_name(name, &old)
            .filter(|_| other_name(name, &new).is_some())
            .cloned()
            .ok_or_else(|| Problem::error(format!("The tables do not both have a column {}.", names::show(name))))
    };
    let given = [request.keys.clone(), old.primary_key(), new.primary_key()].into_iter().find(|keys| !keys.is_empty());
    let keys = given
        .ok_or_else(|| {
            Problem::error("Neither table has a primary key.")
                .cure("Give the columns that identify a row as the keys (--keys).")
        })?
        .iter()
        .map(named)
        .collect::<Result<Vec<_>, _>>()?;
    let compared = |table: &Extraction| {
        Vec::from_iter(table.columns.iter().map(|column| column.name.clone()).filter(|name| {
            keys.contains(name) || !request.ignore.iter().any(|ignored| names::same_ignoring_case(ignored, name))
        }))
    };
    let (shared, removed_columns): (Vec<_>, _) =
        compared(&old).into_iter().partition(|name| other_name(name, &new).is_some());
    let added_columns = compared(&new).into_iter().filter(|name| other_name(name, &old).is_none()).collect();

    let [before, after] = match in_place(session, [&old, &new])? {
        Some(tables) => tables,
        None if session.parts.connection.platform != Platform::DuckDb => return Ok(None),
        None => copies(session, [&old, &new], &shared, saves_memory)?,
    };
    let (before, after) =
        (aligned(&before, [&old, &new], &shared, "old"), aligned(&after, [&new, &old], &shared, "new"));
    for (rows, side) in [(&before, &request.old), (&after, &request.new)] {
        if let Some(key) = tutti_steps::repeated_key(session.parts.queries, rows, &keys)? {
            return Err(Problem::error(format!("Several rows of {} have the key {key}.", side.table))
                .cure("Add a column to the keys.")
                .outside());
        }
    }
    let values: Vec<&String> = shared.iter().filter(|name| !keys.contains(name)).collect();
    let (matching, differs) = (
        Expr::all(keys.iter().map(|key| Expr::test("same_key", [before.column(key), after.column(key)]))),
        |name: &&String| Expr::test("differs", [before.column(name), after.column(name)]),
    );
    let count = |(index, condition): (usize, Expr)| {
        Output::new(
            format!("count_{index}"),
            Expr::aggregate("count", [Expr::integer(1).only_if(condition)], DataType::BigInt),
        )
    };
    let conditions =
        [Expr::boolean(true), Expr::any(values.iter().map(differs))].into_iter().chain(values.iter().map(differs));
    let joined = |outputs| before.select(outputs).join(JoinKind::Inner, &after, matching.clone());
    let numbers = |rows| {
        Ok::<_, Problem>(Vec::from_iter(
            session
                .parts
                .queries
                .fetch(&rows, 1)?
                .rows
                .concat()
                .into_iter()
                .map(|cell| cell.and_then(|cell| cell.parse().ok()).unwrap_or(0_u64)),
        ))
    };
    let counts = numbers(joined(conditions.enumerate().map(count).collect()).finish())?;
    let (removed, added) = (
        numbers(counted(&before.relation, Vec::new()))?[0].saturating_sub(counts[0]),
        numbers(counted(&after.relation, Vec::new()))?[0].saturating_sub(counts[0]),
    );
    let changed_columns: Vec<(String, u64)> = values
        .iter()
        .map(|name| (*name).clone())
        .zip(counts[2..].iter().copied())
        .filter(|(_, rows)| *rows > 0)
        .collect();

    let limit = request.limit.min(10_000);
    let sample = |count: u64, rows: Select, of: &Source| match count.min(limit as u64) {
        0 => Ok(Rows::default()),
        _ => session.parts.queries.fetch(
            &Select {
                order_by: of.columns(&keys).into_iter().map(Expr::ascending).collect(),
                ..rows.limit(limit as u64)
            }
            .finish(),
            limit,
        ),
    };
    let only = |own: &Source, other: &Source| {
        own.select(own.outputs_named(&shared)).join(JoinKind::Anti, other, matching.clone())
    };
    let pairs = changed_columns.iter().flat_map(|(name, _)| {
        [
            Output::new(format!("{name} (old)"), before.column(name)),
            Output::new(format!("{name} (new)"), after.column(name)),
        ]
    });
    let changes = joined(before.outputs_named(&keys).into_iter().chain(pairs).collect())
        .filter(Expr::any(changed_columns.iter().map(|(name, _)| differs(&name))));
    Ok(Some(Diff {
        added_rows: sample(added, only(&after, &before), &after)?,
        removed_rows: sample(removed, only(&before, &after), &before)?,
        changed_rows: sample(counts[1], changes, &before)?,
        keys: keys.clone(),
        same: counts[0] - counts[1],
        changed: counts[1],
        added,
        removed,
        changed_columns,
        added_columns,
        removed_columns,
    }))
}

pub fn diff_tables(project: &Project, request: &DiffRequest, cancel: &Cancel) -> Result<Diff, Problem> {
    let attempt = |connection: &str, saves_memory: bool| {
        let job = Job { connection: connection.to_owned(), ..Job::new("diff") };
        let (plan, scratch) = (Plan::new(project, &job, &Default::default())?, project.locks.new_scratch()?);
        let (execution, preview) = (Execution::new(&plan, &scratch, Vec::new(), &|_| {}), Preview::new(Extent::Whole));
        let spec = || SessionSpec::new(&execution, cancel);
        let diff = with_wider_types(|| spec().open(&preview, |session| compare(session, request, saves_memory)));
        execution.finish();
        diff
    };
    let name = &request.old.connection;
    let is_shared = *name == request.new.connection && Link::new(project, name)?.platform().is_ok();
    let diff = match is_shared.then(|| attempt(name, true)).transpose().map(Option::flatten) {
        Ok(None) => attempt(LOCAL_CONNECTION, true),
        outcome => outcome,
    };
    let diff = diff
        .or_else(|problem| if is_out_of_memory(&problem) { attempt(LOCAL_CONNECTION, false) } else { Err(problem) })?;
    diff.ok_or_else(|| Problem::error("The connection local is not DuckDB, on which the copies would be compared."))
}
