//! A step's table: the statement that would create it, and what fills its columns.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_engine::analysis::{Purpose, analyze};
use tutti_engine::tools::preview::preview_step;
use tutti_engine::tools::refresh::refresh_job_metadata;
use tutti_model::{Column, Job, Problem, TableName, names};
use tutti_sql::{TableColumn, Vendor};
use tutti_steps::WriteTarget;

use super::{Nothing, StepOfJob};
use crate::{Api, Reply};

#[derive(Serialize, TS)]
pub struct DdlKind {
    kind: &'static str,
    label: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct DdlRequest {
    pub job: Job,
    pub step: String,
    /// By default that of the step's own target, like `table`.
    pub kind: Option<String>,
    pub table: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Ddl {
    pub sql: String,
    /// The same, for a database that takes one at a time.
    pub statements: Vec<String>,
    pub kind: String,
    pub table: String,
    /// The one that the step writes to.
    pub connection: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum MappingStatus {
    ByName,
    Mapped,
    /// The column will be created.
    New,
    Unfilled,
}

#[derive(Serialize, TS)]
pub struct MappingRow {
    pub target: String,
    pub target_type: Option<String>,
    pub source: Option<String>,
    pub source_type: Option<String>,
    pub status: MappingStatus,
}

#[derive(Serialize, TS)]
pub struct Mapping {
    pub sources: Vec<Column>,
    pub rows: Vec<MappingRow>,
    pub target_exists: bool,
}

impl Api {
    pub fn ddl_kinds(&self, _: Nothing) -> Reply<Vec<DdlKind>> {
        Ok(Vendor::all().map(|vendor| DdlKind { kind: vendor.name(), label: vendor.to_string() }).collect())
    }

    /// The columns that a step writes, or else those that leave it. Where they are not known, the systems are asked.
    pub fn ddl_template(&self, DdlRequest { job, step, kind, table }: DdlRequest) -> Reply<Ddl> {
        let (project, kind) = (self.project()?, kind.map(|kind| kind.parse::<Vendor>()).transpose()?);
        let inputs = &job.steps[job.position(&step)?].from;
        let mut analysis = analyze(&project, &job, Purpose::Checking)?;
        let is_typed =
            |columns: &[Column]| !columns.is_empty() && columns.iter().all(|column| column.data_type.is_some());
        let shaped_by = inputs.first().filter(|_| analysis.write_targets.contains_key(&step)).unwrap_or(&step).clone();
        if !analysis.outputs.get(&shaped_by).is_some_and(|rows| is_typed(&rows.columns)) {
            refresh_job_metadata(&project, &job, Some(&step), &self.shutdown)?;
            analysis = analyze(&project, &job, Purpose::Checking)?;
        }
        let write_target = analysis.write_targets.get(&step);
        let written = write_target.map(|write_target| {
            write_target.outputs.iter().map(|output| Column::new(&output.name, output.expr.data_type)).collect()
        });
        let mut columns: Vec<Column> =
            written.or_else(|| Some(analysis.outputs.get(&step)?.columns.to_vec())).unwrap_or_default();
        if !is_typed(&columns) {
            // Only the platform knows them, and a preview of no rows asks it.
            let found = preview_step(&project, &job, &shaped_by, 0, &self.shutdown, &self.tell)?.columns;
            let type_of =
                |name: &str| found.iter().find(|column| column.name == name).and_then(|column| column.data_type);
            columns.iter_mut().for_each(|column| column.data_type = column.data_type.or(type_of(&column.name)));
            columns = if columns.is_empty() { found } else { columns };
        }
        let connection =
            write_target.map(|write_target| write_target.connection.clone().unwrap_or(job.connection.clone()));
        let own_kind = || {
            let name = connection.as_ref().unwrap_or(&job.connection);
            let known =
                project.connections().list()?.into_iter().find(|known| names::same_ignoring_case(&known.name, name));
            known.ok_or_else(|| Problem::error(format!("There is no connection {}.", names::show(name))))?.kind.parse()
        };
        let vendor: Vendor = kind.map_or_else(own_kind, Ok)?;
        // As it is typed: a default schema of one kind of database means nothing to another.
        let typed = || {
            ["table", "target"].iter().find_map(|key| {
                analysis.variables.expand_plain(job.steps[job.position(&step).ok()?].settings.get(*key)?.as_str()?).ok()
            })
        };
        let mut name = table.or_else(typed).map_or(Ok(TableName::new(None, &step)), |name| name.parse())?;
        if vendor == Vendor::Sqlite {
            name = TableName::new(None, &name.name);
        }
        let statements = vendor.create_table(&name, &columns, false).map_err(|problem| problem.in_step(&step))?;
        // To ask for a schema needs a right that few users have, even if it is there.
        let is_in_known_schema = |target: &WriteTarget| {
            kind.is_none() && target.table.name.may_be(&name) && (target.table.schema_exists || target.table.exists())
        };
        let usual = vendor.platform().map(|platform| platform.dialect().features().default_schema);
        let is_usual = name.schema.as_deref().zip(usual).is_some_and(|(own, usual)| own.eq_ignore_ascii_case(usual));
        let schema = vendor.create_schema(&name).filter(|_| !is_usual && !write_target.is_some_and(is_in_known_schema));
        let statements = Vec::from_iter(schema.into_iter().chain(statements));
        let sql = statements.iter().map(|statement| format!("{statement};\n")).collect();
        Ok(Ddl { sql, statements, kind: vendor.name().into(), table: name.to_string(), connection })
    }

    pub fn column_mapping(&self, StepOfJob { job, step }: StepOfJob) -> Reply<Mapping> {
        let mut analysis = analyze(&*self.project()?, &job, Purpose::Editing)?;
        let step = &job.steps[job.position(&step)?];
        let Some(write_target) = analysis.write_targets.remove(&step.id) else {
            let sources = analysis.inputs(step).first().map(|input| input.relation.columns.to_vec());
            return Ok(Mapping { sources: sources.unwrap_or_default(), rows: Vec::new(), target_exists: false });
        };
        let row = |column: &TableColumn| {
            let filling = names::find(&column.name, write_target.outputs.iter().map(|output| output.name.as_str()))
                .ok()
                .flatten();
            let source = filling.and_then(|index| write_target.outputs[index].expr.first_column());
            let status = match source {
                _ if !write_target.old_columns.contains(&column.name) => MappingStatus::New,
                None => MappingStatus::Unfilled,
                Some(source) if names::same_ignoring_case(source, &column.name) => MappingStatus::ByName,
                Some(_) => MappingStatus::Mapped,
            };
            let source_type = write_target
                .sources
                .iter()
                .find(|known| Some(known.name.as_str()) == source)
                .and_then(|known| known.data_type);
            MappingRow {
                target: column.name.clone(),
                target_type: column.data_type.map(String::from),
                source: source.map(str::to_owned),
                source_type: source_type.map(String::from),
                status,
            }
        };
        Ok(Mapping {
            rows: write_target.table.columns.iter().map(row).collect(),
            target_exists: write_target.table.exists(),
            sources: write_target.sources,
        })
    }
}
