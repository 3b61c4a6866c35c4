//! A web API's rows. All pages go to a file first, which decides the types as a JSON file does, and is then read.

use tutti_connect::batch::inference::outgrown;
use tutti_connect::files::Extent;
use tutti_connect::files::documents::{DocumentFile, INPUT, no_columns};
use tutti_connect::traits::{ReadRequest, Source, SqlSource};
use tutti_model::{Column, DataType, Problem, names};
use tutti_sql::extraction::web::WebRequest;
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{Expr, Output, Platform, Relation, Renderer, Select, Table, TableColumn, TableKind, Vendor, convert};
use tutti_steps::Lifetime;

use super::extractor::Extractor;
use crate::exec::state::execution::Downloads;
use crate::project::metadata::{find, key_of};

/// The most rows that a sample asks for, since each request may give only a few.
const SAMPLE_ROWS: u64 = 1_001;

pub struct WebReader<'a> {
    pub extractor: &'a Extractor<'a>,
    pub connection: &'a str,
    pub origin: &'a Origin,
    pub request: &'a WebRequest,
}

/// The columns that were known keep their places, also those that no row has now. Values decide the types.
fn merged(mut columns: Vec<TableColumn>, files: Vec<Vec<TableColumn>>) -> Vec<TableColumn> {
    let mut has_values = vec![false; columns.len()];
    for found in files.into_iter().flatten() {
        let Some(index) = columns.iter().position(|known| names::same_ignoring_case(&known.name, &found.name)) else {
            has_values.push(!found.flags.blank);
            columns.push(found);
            continue;
        };
        if !found.flags.blank {
            let earlier = columns[index].data_type.filter(|_| std::mem::replace(&mut has_values[index], true));
            let data_type = earlier.into_iter().chain(found.data_type).reduce(DataType::or_wider);
            columns[index] = TableColumn { name: columns[index].name.clone(), data_type, ..found };
        }
    }
    columns
}

impl WebReader<'_> {
    fn fetch(&self, extraction: &Extraction, inputs: Option<&[Vec<String>]>) -> Result<DocumentFile, Problem> {
        let Extractor { log, pool, loader, extent, .. } = self.extractor;
        let limit = if let Extent::Only(rows) = *extent { Some(rows.min(SAMPLE_ROWS)) } else { None };
        let only = [Vec::new()];
        let read = ReadRequest { limit, inputs: inputs.unwrap_or(&only), ..ReadRequest::all(extraction) };
        log.sql(&format!("/* On {}. */\n{}", self.connection.replace("*/", ""), self.request.summary()));
        let path = loader.execution.scratch.folder.join(loader.execution.work_name() + ".jsonl");
        pool.with_reader(self.connection, |source| {
            DocumentFile::write(path, inputs.is_some(), &mut |sink| {
                log.with_progress(sink, |sink| source.read(&read, sink).map(drop))
            })
        })
    }

    fn cache_key(&self) -> String {
        format!("{:?}", (self.connection, self.request))
    }

    fn files(&self) -> Downloads {
        self.extractor.loader.execution.downloads.lock().get(&self.cache_key()).cloned().unwrap_or_default()
    }

    /// A task that starts again, with wider types, finds the file of its first attempt.
    fn file(&self, extraction: &Extraction) -> Result<DocumentFile, Problem> {
        let since = self.request.since(extraction.since.as_ref());
        if let Some((_, file)) = self.files().into_iter().find(|(own, _)| *own == since) {
            return Ok(file);
        }
        let file = self.fetch(extraction, None)?;
        self.extractor
            .loader
            .execution
            .downloads
            .lock()
            .entry(self.cache_key())
            .or_default()
            .push((since, file.clone()));
        Ok(file)
    }

    /// With the columns of these files and those that are remembered, which it then remembers.
    fn table(&self, files: &[DocumentFile]) -> Result<Table, Problem> {
        let (project, key) = (self.extractor.plan.project, key_of(self.origin));
        let stored = project.store.metadata::<Table>(self.connection)?;
        let found =
            files.iter().map(|file| file.columns(&project.caches.files, &self.request.declared, self.extractor.cancel));
        let columns = merged(
            find(&stored, &key).map_or(Vec::new(), |table| table.columns.clone()),
            found.collect::<Result<_, _>>()?,
        );
        let kind = if columns.is_empty() { TableKind::Unknown } else { TableKind::View };
        let table = Table { columns, ..Table::new(key.clone(), kind) };
        project.metadata().remember(self.connection, &key, &table);
        Ok(table)
    }

    fn current_table(&self) -> Result<Table, Problem> {
        self.table(&Vec::from_iter(self.files().into_iter().map(|(_, file)| file)))
    }

    /// Where the watermark is still to come, the remembered columns have to do for now.
    pub fn describe(&self) -> Result<Table, Problem> {
        let known = self.current_table()?;
        if known.exists() && self.request.delta_parameter.is_some() {
            return Ok(known);
        }
        self.file(&Extraction::of(self.connection, Vendor::Web, self.origin.clone(), known))?;
        self.current_table()
    }

    /// The same rows as an extraction from a DuckDB that reads their file.
    pub fn open(&self, extraction: &Extraction) -> Result<(Extraction, Box<dyn Source>), Problem> {
        let (file, table) = (self.file(extraction)?, self.current_table()?);
        if !table.exists() {
            return Err(no_columns());
        }
        let changed =
            Vec::from_iter(table.columns.iter().filter(|column| !extraction.described.columns.contains(column)));
        if !changed.is_empty() {
            return Err(outgrown(changed.into_iter().map(TableColumn::column)));
        }
        self.through_duckdb(&file, extraction)
    }

    fn through_duckdb(
        &self,
        file: &DocumentFile,
        extraction: &Extraction,
    ) -> Result<(Extraction, Box<dyn Source>), Problem> {
        let Extractor { plan, cancel, loader, log, connection, .. } = self.extractor;
        let (cache, mut declared) = (&plan.project.caches.files, self.request.declared.clone());
        // Where another file has needed a wider type, this one's values are read as that.
        for found in file.columns(cache, &declared, cancel)?.into_iter().filter(|found| !found.flags.blank) {
            let wanted = extraction.columns.iter().find(|column| names::same_ignoring_case(&column.name, &found.name));
            declared.extend(
                wanted
                    .and_then(|wanted| wanted.data_type)
                    .filter(|wanted| Some(*wanted) != found.data_type)
                    .map(|wanted| (found.name, wanted)),
            );
        }
        let read =
            (file.rows > 0).then(|| file.relation(cache, &declared, Some(&loader.execution.scratch.folder), cancel));
        let rows = read.transpose()?.map(|rows| rows.aliased("rows"));
        let output = |Column { name, data_type, .. }: &Column| {
            let data_type = data_type.unwrap_or(DataType::TEXT);
            let own = |rows: &tutti_sql::Source| {
                Some(rows.column(rows.relation.names().find(|own| names::same_ignoring_case(own, name))?))
            };
            let value = rows.as_ref().and_then(own).filter(|value| !value.is_blank()).unwrap_or(Expr::null(data_type));
            convert::store(value, data_type, convert::Place { step: log.step(), column: Some(name) })
                .map(|value| Output::new(name, value))
        };
        let outputs = extraction.columns.iter().map(output).collect::<Result<Vec<_>, _>>()?;
        let select = match &rows {
            Some(rows) => rows.select(outputs),
            None => Select { outputs, ..Select::default() }.filter(Expr::boolean(false)),
        };
        let sql = Renderer::new(Platform::DuckDb.dialect(), &|_| None).query(&select.finish())?.text;
        let origin = Origin::Query { sql, typed: String::new() };
        let local = Extraction { vendor: Vendor::DUCKDB, origin, delta: None, since: None, ..extraction.clone() };
        Ok((local, SqlSource::boxed(Box::new(connection.file_engine()?), Vendor::DUCKDB)))
    }

    /// See [`tutti_steps::SourceOps::request_each`].
    pub fn request_each(&self, extraction: &Extraction, inputs: &[Vec<String>]) -> Result<Relation, Problem> {
        let file = self.fetch(extraction, Some(inputs))?;
        let mut table = self.table(std::slice::from_ref(&file))?;
        table.columns.retain(|column| column.name != INPUT);
        table.columns.insert(0, TableColumn::new(INPUT, DataType::BigInt));
        let mut typed =
            Extraction::of(self.connection, Vendor::Web, self.origin.clone(), Table { kind: TableKind::View, ..table });
        typed.columns.iter_mut().for_each(|column| column.inferred = true);
        let (local, source) = self.through_duckdb(&file, &typed)?;
        Ok(self.extractor.extract_from(&local, source, Lifetime::Step)?.rows)
    }
}
