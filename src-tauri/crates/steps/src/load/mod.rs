//! The load that the steps between systems share: from its settings to a [`Plan`].

mod fingerprint;
mod hold;
mod keyed;
mod keyless;
mod layout;
mod logged;
mod plan;
mod read;
mod settings;
mod staging;
mod uncommitted;
mod watermark;

pub use hold::Hold;
pub use logged::LogState;

use indexmap::IndexMap;
use tutti_model::run::Reload;
use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::staging::Staging;
use tutti_sql::staging::slot::TARGET;
use tutti_sql::{Expr, Op, Output, Relation, Source, Table, TableColumn, Vendor};

use self::plan::Plan;
use self::settings::{Deletes, OnNewColumn};
use self::watermark::{COLUMN, Watermark};
use crate::files::folder_load::FolderLoad;
use crate::write::{self, Declared, OnMissingColumn, RemovalLimit, Rules, Target};
use crate::{Binder, Bound, Peer, SubTask};

pub use read::{Read, followed, rows_of, streaming};
pub use settings::{ChangeSource, Format, ReadSettings, WriteSettings};
pub use staging::StageRequest;

#[derive(Clone)]
pub struct Load {
    /// The setting that names the table.
    pub setting: &'static str,
    pub table: TableName,
    pub may_create: bool,
    /// Its columns follow the source's.
    pub may_grow: bool,
    /// The table's content is the step's output.
    pub gives_content: bool,
    /// With none given, an incremental load takes its source's primary key.
    pub keys: Option<Vec<String>>,
    pub truncate: bool,
    pub mapping: IndexMap<String, String>,
    pub declared: Vec<Declared>,
    pub loaders: usize,
    /// No row before this watermark is loaded.
    pub start: Option<String>,
    pub reload: Reload,
    pub settings: WriteSettings,
    /// Its sort and partition columns are meant for other tables too, so one that it lacks is no error.
    pub shares_layout: bool,
}

impl Load {
    pub fn new(binder: &Binder, table: TableName, settings: WriteSettings) -> Load {
        Load {
            setting: "table",
            table,
            may_create: true,
            may_grow: true,
            gives_content: true,
            keys: None,
            truncate: false,
            mapping: IndexMap::new(),
            declared: Vec::new(),
            loaders: 1,
            start: None,
            reload: binder.reload.clone(),
            shares_layout: false,
            settings,
        }
    }

    /// Loads an extraction on the job's connection.
    pub fn bind_stream(&self, binder: &mut Binder, extraction: Extraction) -> Bound {
        binder.peer(None).map_or_else(Bound::unknown, |own| self.bind_stream_on(binder, &own, extraction))
    }

    /// Its effect is right only on the connection that the step is bound on.
    pub fn bind_stream_on(&self, binder: &mut Binder, peer: &Peer, extraction: Extraction) -> Bound {
        self.bind(binder, peer, &rows_of(&extraction).aliased("input"), Some(extraction))
    }

    /// Loads the step's input on any platform. On another than the job's, it is bound again when it runs there.
    pub fn bind_on(self, binder: &mut Binder, peer: Peer) -> Bound {
        let (input, stream) = (binder.input(), binder.stream.cloned());
        let bound = self.bind(binder, &peer, &input, stream.clone());
        if peer.is_own {
            return bound;
        }
        binder.write_target.iter_mut().for_each(|write_target| write_target.connection = Some(peer.name.clone()));
        let rows = stream.is_none().then_some(input.relation);
        let subtask = SubTask {
            connection: Some(peer.name),
            input: rows,
            brings_output: self.gives_content,
            ..SubTask::default()
        };
        let effect = Bound::effect(bound.output, move |context| {
            context.subtasks.delegate(subtask, &|binder| self.bind_there(binder, &stream))
        });
        Bound { is_row_by_row: bound.is_row_by_row, only_appends: bound.only_appends, ..effect }
    }

    /// Loads a folder, from an extraction or else from the step's input.
    pub fn bind_into(self, binder: &mut Binder, folder: FolderLoad, stream: Option<Extraction>) -> Bound {
        let input = stream.as_ref().map_or_else(|| binder.input(), |stream| rows_of(stream).aliased("input"));
        let outputs = write::mapped(binder, &input, &self.mapping, &self.declared);
        // The folder may have more columns, from earlier loads.
        let output = Relation { open: true, ..input.select(outputs).finish() };
        binder.columns(
            "keys",
            &Relation { open: input.relation.open, ..output.clone() }.aliased("folder"),
            self.given_keys(),
        );
        let only_appends = !self.truncate
            && self.given_keys().is_empty()
            && stream.as_ref().is_none_or(|stream| stream.delta.is_none() && !stream.follows_log);
        let subtask = SubTask {
            input: stream.is_none().then_some(input.relation),
            brings_output: self.gives_content,
            ..SubTask::default()
        };
        let load = Load { table: folder.table(), loaders: 1, ..self };
        Bound { only_appends, ..folder.doing(subtask, output, move |binder| load.bind_there(binder, &stream)) }
    }

    /// On the connection that a subtask has led to.
    fn bind_there(&self, binder: &mut Binder, stream: &Option<Extraction>) -> Bound {
        match (stream, binder.peer(None)) {
            (Some(extraction), _) => self.bind_stream(binder, extraction.clone()),
            (None, Some(own)) => self.bind(binder, &own, &binder.input(), None),
            (None, None) => Bound::unknown(),
        }
    }

    fn given_keys(&self) -> &[String] {
        self.keys.as_deref().unwrap_or_default()
    }

    fn bind(&self, binder: &mut Binder, peer: &Peer, input: &Source, stream: Option<Extraction>) -> Bound {
        let limit = RemovalLimit::bind(binder, &self.settings.max_removed);
        let mut outputs = write::mapped(binder, input, &self.mapping, &self.declared);
        let follows_log = stream.as_ref().is_some_and(|stream| stream.follows_log);
        let deletes = self.settings.deletes.unwrap_or(if follows_log { Deletes::Remove } else { Deletes::Ignore });
        let mark = binder.optional_text("deleted_column", &self.settings.deleted_column).unwrap_or("_deleted".into());
        let flag = (deletes == Deletes::Mark).then(|| self.flag(binder, &outputs, &mark));
        let Some(mut table) = Target::look_up(binder, self.setting, Some(peer), &self.table, self.may_create) else {
            return Bound::unknown();
        };
        self.refuse_own_source(binder, peer, &table, stream.as_ref());
        if table.exists() && self.may_grow {
            self.leave_out_new_columns(binder, &table, &mut outputs);
        }
        outputs.extend(flag.iter().map(|name| Output::new(name, Expr::boolean(false))));
        if !table.exists() {
            table.columns = write::new_columns(binder, &outputs, &self.declared);
        }
        let has_delta = follows_log || stream.as_ref().is_some_and(|stream| stream.delta.is_some());
        let is_filtered = stream.as_ref().is_some_and(|stream| stream.filter.is_some());
        let is_refreshed = self.may_grow
            && self.reload == Reload::Everything
            && (has_delta || self.truncate || !self.given_keys().is_empty());
        let is_whole = (self.truncate || is_refreshed) && !is_filtered;
        // A document need not have every field, nor one type in each.
        let has_documents = stream.as_ref().is_some_and(|stream| stream.vendor == Vendor::MongoDb);
        let loses_columns = follows_log || stream.as_ref().is_some_and(|stream| stream.vendor == Vendor::Web);
        let usual = if has_documents || loses_columns { OnMissingColumn::Keep } else { OnMissingColumn::Fail };
        let rules = Rules {
            follows: self.may_grow,
            on_missing: Some(self.settings.on_missing_column.unwrap_or(usual)),
            replaces: is_whole && flag.is_none(),
            takes_anything: has_documents,
            own: self
                .declared
                .iter()
                .map(|declared| declared.name.clone())
                .filter(|name| !outputs.iter().any(|output| names::same_ignoring_case(&output.name, name)))
                .chain([mark])
                .collect(),
            ..Rules::default()
        };
        let mut target = Target::fit(binder, input, outputs, table, rules);
        if target.rows.columns.is_empty() && !input.relation.open {
            binder.report(
                "mapping",
                Problem::error("No column of the source is in the table.").cure("Set mapping.").outside(),
            );
        }
        binder.ok(self.setting, peer.vendor.check_columns(&target.rows.columns));
        let source_keys = stream.as_ref().filter(|_| has_delta).map(|stream| stream.primary_key());
        let source_keys: Option<Vec<String>> = source_keys.and_then(|keys| {
            keys.iter().map(|key| target.filled_from(key, &self.mapping).map(str::to_owned)).collect()
        });
        let keys = source_keys.clone().filter(|_| self.keys.is_none());
        let keys = keys.unwrap_or_else(|| target.keys(binder, self.given_keys(), &self.mapping));
        let has_log_keys = source_keys
            .is_some_and(|own| !own.is_empty() && own.len() == keys.len() && own.iter().all(|key| keys.contains(key)));
        if follows_log && self.keys.as_ref().is_some_and(Vec::is_empty) {
            let problem = Problem::error("A load from a log has each row's latest version, and no earlier ones.");
            binder.report("keys", problem.cure("Remove the empty list, and keep the history with an SCD2 step."));
        }
        if (deletes == Deletes::Mark || deletes == Deletes::Remove && !follows_log)
            && keys.is_empty()
            && self.given_keys().is_empty()
            && !self.truncate
            && !input.relation.open
        {
            let problem = Problem::error("Deleted rows are found by their keys, and there are none.");
            binder.report("deletes", problem.cure("Choose the columns that identify a row."));
        }
        // Rows that are marked have to stay.
        let replaces = is_whole && (flag.is_none() || keys.is_empty());
        let rules = &mut target.write.rules;
        (rules.replaces, rules.refreshes, rules.keys) = (replaces, replaces && is_refreshed, keys.clone());
        self.lay_out(binder, &mut target, &keys, (peer.vendor, replaces || !keys.is_empty()));
        let mut watermark = stream.as_ref().and_then(|stream| self.watermark(binder, peer.vendor, stream, &target));
        watermark.iter_mut().for_each(|watermark| watermark.is_ignored = self.truncate || is_filtered);
        stream.iter().filter(|_| !replaces).for_each(|stream| refuse_respelled_keys(binder, stream, &target));
        let WriteSettings {
            staging_connection,
            iam_role,
            load_command,
            upload_command: upload,
            clean_command: clean,
            ..
        } = &self.settings;
        let request = StageRequest {
            store: ("staging_connection", staging_connection),
            iam_role,
            command: load_command,
            upload,
            clean,
        };
        let delimiter = stream.as_ref().and_then(|stream| stream.staging.delimiter);
        let (staging, command) = request.bind(binder, peer.vendor, delimiter);
        if stream.is_none() && staging != Staging::default() {
            let problem =
                Problem::warning("The input's rows are not staged by this step, so its staging settings do nothing.");
            binder.report("staging_connection", problem.cure("Set them on a File loader after the file's step."));
        }
        let stream = stream.map(|stream| {
            let Staging { delimiter, encoded, .. } = stream.staging;
            Extraction { staging: Staging { delimiter, encoded, ..staging }, ..stream }
        });
        let is_row_by_row = limit.is_none() && keys.is_empty() && (replaces || watermark.is_none());
        let only_appends = !replaces && self.given_keys().is_empty() && !has_delta;
        let plan = Plan {
            flag: flag.and_then(|flag| {
                target.rows.names().find(|name| names::same_ignoring_case(name, &flag)).map(str::to_owned)
            }),
            write: target.write,
            stream,
            has_source_keys: self.keys.is_none() && !follows_log,
            keeps_versions: self.keys.as_ref().is_some_and(Vec::is_empty),
            keys,
            watermark,
            reads_all: is_whole,
            deletes,
            limit,
            loaders: self.loaders,
            command,
            vendor: peer.vendor,
            clock: None,
            has_log_keys,
            written_keys: Vec::new(),
        };
        let bound = Bound::writing(target.table, move |context| plan.run(context));
        Bound {
            only_appends,
            is_row_by_row,
            output: Relation { open: bound.output.open || input.relation.open, ..bound.output },
            ..bound
        }
    }

    fn flag(&self, binder: &mut Binder, outputs: &[Output], name: &str) -> String {
        if outputs.iter().any(|output| names::same_ignoring_case(&output.name, name)) {
            let problem = Problem::error(format!("The source has a column {} of its own.", names::show(name)));
            binder.report(
                "deleted_column",
                problem.cure("Set deleted_column to another name for the column that marks deleted rows.").outside(),
            );
        }
        name.to_owned()
    }

    /// Unless they are to be added.
    fn leave_out_new_columns(&self, binder: &mut Binder, table: &Table, outputs: &mut Vec<Output>) {
        let policy = self.settings.on_new_column.unwrap_or_default();
        let is_new = |output: &mut Output| {
            policy != OnNewColumn::Add && !matches!(names::find(&output.name, table.names()), Ok(Some(_)))
        };
        for Output { name, .. } in outputs.extract_if(.., is_new).filter(|_| policy == OnNewColumn::Fail) {
            let problem = Problem::error(format!(
                "The source has a column {}, which the table {} lacks.",
                names::show(&name),
                table.name
            ));
            binder.report(
                "on_new_column",
                problem
                    .cure("Add it to the table, or set on_new_column to add or ignore.")
                    .suggesting("on_new_column", "add")
                    .suggesting("on_new_column", "ignore")
                    .outside(),
            );
        }
    }

    fn refuse_own_source(&self, binder: &mut Binder, peer: &Peer, table: &Table, stream: Option<&Extraction>) {
        let origin = Origin::Table(table.name.clone());
        if table.exists() && stream.is_some_and(|stream| stream.connection == peer.name && stream.origin == origin) {
            let problem = Problem::error(format!("The table {} would be loaded from itself.", table.name));
            binder.report(self.setting, problem.cure("Choose another table or schema to load.").outside());
        }
    }

    fn watermark(
        &self,
        binder: &mut Binder,
        vendor: Vendor,
        stream: &Extraction,
        target: &Target,
    ) -> Option<Watermark> {
        let delta = stream.delta.as_ref().filter(|_| !target.rows.open)?;
        let source_type = stream.described.column(&delta.column)?.data_type?;
        let filled = target.filled_from(&delta.column, &self.mapping).and_then(|name| target.write.table.column(name));
        // The table's rows go, so its column's type says nothing.
        let renewed =
            filled.filter(|_| target.write.rules.replaces).map(|column| TableColumn::new(&column.name, source_type));
        let filled = renewed.as_ref().or(filled);
        let Some(column) =
            filled.filter(|column| column.data_type.is_none_or(|stored| stored.common(source_type).is_some()))
        else {
            let cause = format!(
                "The table does not get the watermark column {} as {source_type}, so it has no watermark.",
                names::show(&delta.column)
            );
            binder.report(
                "mapping",
                Problem::error(cause)
                    .cure("Map it to a column of such a type, or run once as a full refresh (--full-refresh).")
                    .outside(),
            );
            return None;
        };
        let mut watermark = Watermark::new(&column.name, column.data_type.unwrap_or(source_type), source_type, delta);
        let pieces = [("TARGET", TARGET), ("COLUMN", COLUMN)];
        let sql = self
            .settings
            .watermark_sql
            .as_ref()
            .and_then(|sql| binder.native_sql("watermark_sql", vendor, sql, &pieces));
        watermark.sql = sql.map(|sql| {
            sql.replace(COLUMN, &vendor.quote(column.stored_name())).replace(TARGET, &vendor.table(&target.table.name))
        });
        watermark.start = self.start.as_ref().and_then(|start| binder.ok("start", watermark.mark(start)));
        if let Reload::Since(since) = &self.reload {
            watermark.since = binder.ok("since", watermark.mark(since));
        }
        Some(watermark)
    }
}

/// Where values decide a key's type, a mixture of types is text in a spelling that the table's keys do not have.
fn refuse_respelled_keys(binder: &mut Binder, stream: &Extraction, target: &Target) {
    for Output { name, expr } in
        target.write.outputs.iter().filter(|output| matches!(output.expr.op, Op::Column { .. }))
    {
        let source = expr.first_column().and_then(|name| stream.described.column(name));
        let incoming =
            source.filter(|source| source.flags.inferred && source.flags.key).and_then(|source| source.data_type);
        let stored = target.write.table.column(name).and_then(|column| column.data_type);
        let is_mixed = |(stored, incoming): (DataType, DataType)| {
            stored.or_wider(incoming) != stored && matches!(incoming, DataType::Double | DataType::TEXT)
        };
        if stored.zip(incoming).is_some_and(is_mixed) {
            let problem = Problem::error(format!(
                "The key {} now has values of several types, which changes how the keys are written in the table.",
                names::show(name)
            ));
            binder.report("keys", problem.cure("Run once as a full refresh (--full-refresh).").outside());
        }
    }
}
