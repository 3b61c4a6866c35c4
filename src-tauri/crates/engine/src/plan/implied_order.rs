//! Putting a step that reads a table after the steps that write it, where the arrows leave that open.

use std::collections::HashSet;
use std::path::{Component, Path};

use serde::Serialize;
use ts_rs::TS;
use tutti_model::files::{FileFormat, FileList, Folder, ReadOptions};
use tutti_model::flow::Lane;
use tutti_model::{Catalogs, Problem, TableName, names};
use tutti_sql::extraction::Origin;
use tutti_sql::{Relation, Table, TableKind};
use tutti_steps::{Access, Binder, Catalog, FileSet, Files, Peer, Place, Scan, Stored};

use super::Plan;
use super::binding::BindInputs;
use crate::project::metadata::key_of;

/// An arrow that no one has drawn.
#[derive(Clone, Debug, Serialize, TS)]
pub struct ImpliedArrow {
    pub from: String,
    pub to: String,
    /// The table or the folder that the one writes and the other reads.
    pub table: String,
}

/// A place under one spelling, whatever the step's.
#[derive(PartialEq)]
enum Location {
    /// The connection's URL, and the table with its schema.
    Table(String, TableName),
    Folder(Option<String>, Vec<String>),
}

impl Location {
    /// Whether to write here may change what is read `there`. `Some(true)` if it surely does.
    fn reaches(&self, there: &Location) -> Option<bool> {
        match (self, there) {
            (Location::Table(own, written), Location::Table(other, read)) if own == other => {
                let is_any = written.name == Access::ANY || read.name == Access::ANY;
                let name = if is_any { &read.name } else { &written.name };
                TableName { name: name.clone(), ..written.clone() }.may_be(read).then_some(!is_any)
            }
            (Location::Folder(own, written), Location::Folder(other, read)) if own == other && !written.is_empty() => {
                read.starts_with(written).then_some(false)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
struct Uses {
    /// Each with its name as the step has it.
    reads: Vec<(Location, String)>,
    writes: Vec<Location>,
    /// The tables among `reads` that are on the job's platform, as the step names them.
    own_reads: Vec<TableName>,
}

impl Plan<'_> {
    fn location(&self, place: Place) -> Option<(Location, String)> {
        Some(match place {
            Place::Table { connection, name } => {
                let link = self.link_to(&connection).ok()?;
                let full = TableName { schema: name.schema.clone().or_else(|| link.default_schema()), ..name.clone() };
                (Location::Table(link.connection.url.clone(), full), name.to_string())
            }
            Place::Folder(Folder { store, path }) => {
                let parts = Path::new(&path).components().filter(|part| *part != Component::CurDir);
                (
                    Location::Folder(
                        store,
                        parts.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect(),
                    ),
                    path,
                )
            }
        })
    }

    /// Binds each step that may name a table, with nothing known of any.
    fn uses(&self) -> Vec<Uses> {
        let mut variables = self.variables.clone();
        // Two steps that name a table by one variable name the same, whatever a run sets it to.
        self.scheduling
            .iter()
            .filter_map(|scheduling| scheduling.sets.as_ref())
            .for_each(|name| variables.set(name, name));
        let of_step = |(index, step): (usize, &tutti_model::Step)| {
            let has_query = || {
                tutti_steps::registry::is(step, "COMPONENT")
                    || serde_json::json!(step.settings).to_string().to_lowercase().contains("from")
            };
            let mut uses = Uses::default();
            let Some(entry) =
                self.entry(index).filter(|entry| step.from.is_empty() || entry.has_effect(step) || has_query())
            else {
                return uses;
            };
            let inputs = self.inputs(index, |_| None);
            let given = BindInputs {
                inputs: &inputs,
                stream: None,
                files: None,
                variables: &variables,
                catalog: &EmptyCatalog(self),
            };
            let mut binder = Binder { accesses: Some(Vec::new()), ..self.binder(&step.id, given) };
            entry.bind(step, &mut binder);
            for Access { place, writes } in binder.accesses.unwrap_or_default() {
                if let Place::Table { connection, name } = &place
                    && !writes
                    && *connection == self.link.connection.name
                {
                    uses.own_reads.push(name.clone());
                }
                match self.location(place) {
                    // No one can wait for a loop that never ends.
                    Some((location, _)) if writes => {
                        uses.writes.extend((self.scheduling[index].lane != Lane::Waiting).then_some(location))
                    }
                    read => uses.reads.extend(read),
                }
            }
            uses
        };
        self.job.steps.iter().enumerate().map(of_step).collect()
    }

    pub fn put_readers_after_writers(&mut self) {
        let has_effect = |index: usize| self.entry(index).is_some_and(|entry| entry.has_effect(&self.job.steps[index]));
        if self.graph.order.len() < self.job.steps.len() || !self.graph.order.iter().copied().any(has_effect) {
            return;
        }
        let (uses, drawn) = (self.uses(), self.graph.clone());
        self.own_reads = uses.iter().map(|uses| uses.own_reads.clone()).enumerate().collect();
        let writers = Vec::from_iter((0..uses.len()).filter(|step| !uses[*step].writes.is_empty()));
        let writes = |step: usize, location: &Location| {
            uses[step].writes.iter().filter_map(|written| written.reaches(location)).max()
        };
        // From the end, so that of two branches which each read a table and then write it, the later waits.
        for &reader in drawn.order.iter().rev() {
            let found = uses[reader].reads.iter().flat_map(|(location, name)| {
                writers
                    .iter()
                    .filter(|writer| **writer != reader)
                    .filter_map(move |&writer| Some((writer, location, name, writes(writer, location)?)))
            });
            let found = Vec::from_iter(found);
            if found.is_empty() {
                continue;
            }
            let (mut before, own_later, later) = (
                HashSet::<usize>::from_iter(self.graph.up_to(reader)),
                drawn.downstream(&[reader]),
                self.graph.downstream(&[reader]),
            );
            for (writer, location, name, is_sure) in found.into_iter().rev() {
                let both_change_it =
                    writes(reader, location).is_some() && uses[writer].reads.iter().any(|(read, _)| read == location);
                let needs_variable = |name: &String| {
                    drawn
                        .up_to(writer)
                        .iter()
                        .any(|step| self.job.steps[*step].possible_variables().contains(&name.as_str()))
                };
                if before.contains(&writer)
                    || own_later.contains(&writer)
                    || both_change_it
                    || self.scheduling[reader].sets.as_ref().is_some_and(needs_variable)
                {
                    continue;
                }
                if !later.contains(&writer) {
                    self.graph.imply(writer, reader);
                    before.insert(writer);
                    self.implied.push(ImpliedArrow {
                        from: self.id(writer).into(),
                        to: self.id(reader).into(),
                        table: name.clone(),
                    });
                } else if is_sure && !own_later.iter().any(|step| writes(*step, location).is_some()) {
                    let cause = format!(
                        "It reads {name}, which the step {} writes. But that step waits for a table that this step's rows are written to.",
                        names::show(self.id(writer))
                    );
                    self.problems.push(
                        Problem::error(cause)
                            .cure("Draw an arrow to say which comes first.")
                            .in_step(self.id(reader))
                            .at("after"),
                    );
                }
            }
        }
        self.graph.sort(self.job);
    }
}

/// A catalog that knows the project's connections, and looks at no table and no file.
struct EmptyCatalog<'a>(&'a Plan<'a>);

impl Catalog for EmptyCatalog<'_> {
    fn table(&self, name: &TableName) -> Result<Table, Problem> {
        Ok(Table::new(name.clone(), TableKind::Unknown))
    }

    fn target(&self, name: &TableName) -> Result<Table, Problem> {
        self.table(name)
    }

    fn may_appear(&self, _table: Option<&TableName>) -> bool {
        true
    }

    fn files(&self, _files: FileSet, _options: &ReadOptions) -> Result<Files, Problem> {
        Ok(Files { relation: Relation::unknown(), warnings: Vec::new() })
    }

    fn foresee(&self, _scan: &Scan) -> Option<FileList> {
        None
    }

    fn stored_files(
        &self,
        _folder: &Folder,
        _format: Option<FileFormat>,
        _writes: bool,
    ) -> Result<Option<Stored>, Problem> {
        Ok(None)
    }

    fn store(&self, name: &str) -> Result<String, Problem> {
        Ok(self.0.project.file_stores().connection(name)?.name)
    }

    fn catalogs(&self) -> &Catalogs {
        &self.0.catalogs
    }

    fn is_output_read(&self) -> bool {
        false
    }

    fn is_live(&self) -> bool {
        false
    }

    fn peer(&self, name: Option<&str>) -> Result<Peer, Problem> {
        self.0.peer(name, &self.0.link)
    }

    fn host(&self, name: &str) -> Result<String, Problem> {
        Ok(name.to_owned())
    }

    fn table_of(&self, _peer: &Peer, name: &TableName) -> Result<Table, Problem> {
        self.table(name)
    }

    fn origin(&self, _peer: &Peer, origin: &Origin) -> Result<Table, Problem> {
        self.table(&key_of(origin))
    }

    fn tables_in(&self, _peer: &Peer, _beside: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem> {
        Ok(Vec::new())
    }
}
