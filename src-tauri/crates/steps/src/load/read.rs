//! From a source's settings to its [`Extraction`].

use tutti_model::{DataType, Problem, TableName, limits, names};
use tutti_sql::extraction::{CONDITION_SLOT, Cleaning, Delta, Extraction, Lookback, Origin, Partitioning, PieceSize};
use tutti_sql::staging::Staging;
use tutti_sql::{Body, Relation, Source, TableColumn, TableKind, Vendor};

use super::ReadSettings;
use super::settings::{ChangeSource, Format, Partition};
use crate::{Binder, Peer};

const PARTITION_ROWS: u32 = 1_000_000;

pub struct Read {
    /// The setting that names the origin.
    pub setting: &'static str,
    pub origin: Origin,
    /// The setting that names the watermark column, and its value.
    pub delta: (&'static str, Option<String>),
    pub filter: Option<String>,
    pub excluded: Vec<String>,
    /// Its settings may be meant for other tables, so one that does not apply is no error.
    pub is_one_of_many: bool,
    pub changes: Option<ChangeSource>,
}

/// The columns of an extraction, whose rows are nowhere yet.
pub fn rows_of(extraction: &Extraction) -> Relation {
    Relation { open: !extraction.described.exists(), ..Relation::new(extraction.columns.clone(), Body::Unknown) }
}

/// See [`crate::Bound::follows`].
pub fn followed(extraction: &Extraction) -> Option<(String, Vec<TableName>)> {
    extraction.follows_log.then(|| (extraction.connection.clone(), vec![extraction.described.name.clone()]))
}

/// What a source gives.
pub fn streaming(extraction: Extraction) -> crate::Bound {
    crate::Bound {
        is_row_by_row: true,
        follows: followed(&extraction),
        stream: Some(extraction.clone()),
        ..rows_of(&extraction).into()
    }
}

impl Binder<'_> {
    /// The job's own connection, if none is named.
    pub(crate) fn peer(&mut self, connection: Option<&str>) -> Option<Peer> {
        let name = connection.and_then(|name| self.text("connection", name));
        self.ok("connection", self.catalog.peer(name.as_deref()))
    }

    pub(crate) fn threads(&mut self, given: Option<u32>, usual: u32) -> usize {
        let threads = given.unwrap_or(usual);
        if !(1..=limits::THREADS).contains(&threads) {
            self.report("threads", Problem::error(format!("There must be from 1 to {} threads.", limits::THREADS)));
        }
        threads as usize
    }

    /// SQL that goes to a database as typed, with only its variables replaced. `pieces` stand for SQL.
    pub(crate) fn native_sql(
        &mut self,
        setting: &str,
        vendor: Vendor,
        sql: &str,
        pieces: &[(&str, &str)],
    ) -> Option<String> {
        let mut variables = self.variables.clone();
        pieces.iter().for_each(|(name, stand_in)| variables.set(name, *stand_in));
        let expanded = self.ok(setting, variables.expand_native(sql, vendor.syntax()))?;
        expanded.warnings.into_iter().for_each(|warning| self.report(setting, warning));
        let sql = expanded.text.trim_end_matches(|last: char| last == ';' || last.is_whitespace());
        (!sql.is_empty()).then(|| sql.to_owned())
    }

    pub(crate) fn origin_table(&mut self, setting: &str, name: &str) -> Option<Origin> {
        let name = self.text(setting, name)?;
        self.ok(setting, name.parse()).map(Origin::Table)
    }

    pub(crate) fn origin_query(&mut self, peer: &Peer, typed: &str) -> Option<Origin> {
        let sql = self.native_sql("sql", peer.vendor, typed, &[("EXTRACT_CONDITION", CONDITION_SLOT)])?;
        Some(Origin::Query { sql, typed: typed.to_owned() })
    }
}

impl Read {
    pub fn new(setting: &'static str, origin: Origin) -> Read {
        Read {
            setting,
            origin,
            delta: ("", None),
            filter: None,
            excluded: Vec::new(),
            is_one_of_many: false,
            changes: None,
        }
    }

    pub fn bind(self, binder: &mut Binder, peer: &Peer, settings: &ReadSettings) -> Option<Extraction> {
        match &self.origin {
            Origin::Table(name) => binder.note_table(Some(peer), name, false),
            Origin::Documents { .. } | Origin::Web(_) => {}
            Origin::Query { .. } => binder.note_sql(peer, &self.origin.select_all(peer.vendor)),
        }
        let mut described = binder.ok(self.setting, binder.catalog.origin(peer, &self.origin))?;
        let cuts_nanoseconds = settings.cut_nanoseconds == Some(true);
        described.columns.iter_mut().filter(|_| cuts_nanoseconds).for_each(TableColumn::cut_nanoseconds);
        if described.kind == TableKind::Missing {
            let cause = format!(
                "The connection {} has no table or view {}.",
                peer.name,
                names::show(&described.name.to_string())
            );
            let problem = Problem::error(cause).cure("Check its name under Connections (tutti browse).").outside();
            let may_appear = binder.catalog.may_appear(None) && !binder.catalog.is_live();
            binder.report(self.setting, if may_appear { problem.into_warning() } else { problem });
        } else if described.exists() && described.columns.is_empty() {
            binder.report(self.setting, Problem::error("This gives no columns.").cure("Write a SELECT.").outside());
        }
        let mut extraction = Extraction::of(&peer.name, peer.vendor, self.origin.clone(), described);
        for (column, described) in extraction.columns.iter_mut().zip(&extraction.described.columns) {
            column.inferred = peer.vendor == Vendor::Web && described.flags.inferred;
        }
        extraction.refuses_nanoseconds = (!cuts_nanoseconds).then(|| binder.step.to_owned());
        let all = rows_of(&extraction).aliased("source");
        let excluded = binder.columns("exclude_columns", &all, &self.excluded);
        extraction.columns.retain(|column| !excluded.contains(&column.name));
        if extraction.columns.is_empty() && !all.relation.columns.is_empty() {
            binder.report("exclude_columns", Problem::error("No column is left to read.").outside());
        }
        let rows = rows_of(&extraction).aliased("source");
        extraction.filter =
            self.filter.as_ref().and_then(|filter| binder.native_sql("filter", peer.vendor, filter, &[]));
        if !peer.vendor.has_sql() && (extraction.filter.is_some() || settings.partition.is_some()) {
            let problem = Problem::error(format!("{} has no SQL for a filter or for partitions.", peer.vendor));
            binder.report(self.setting, problem.cure("Read it with a Data source step."));
        }
        // An empty collection has no fields to show.
        let is_empty = peer.vendor == Vendor::MongoDb
            && matches!(&extraction.described.columns[..], [only] if !only.flags.inferred);
        extraction.delta = (!is_empty).then(|| self.delta(binder, &rows, settings)).flatten();
        extraction.follows_log = self.changes == Some(ChangeSource::Log);
        if let Some((cause, cure)) = self.refuse_log(peer, settings).filter(|_| extraction.follows_log) {
            binder.report("changes", Problem::error(cause).cure(cure));
        }
        extraction.threads = binder.threads(settings.threads, 4);
        extraction.partitioning = settings
            .partition
            .as_ref()
            .and_then(|given| self.partitioning(binder, peer, &all, given))
            .unwrap_or_default();
        (extraction.cleanings, extraction.staging) = self.cleanings(binder, &rows, settings);
        if extraction
            .delta
            .as_ref()
            .is_some_and(|delta| extraction.cleanings.iter().any(|(name, _)| *name == delta.column))
        {
            let problem = Problem::error(
                "The watermark column would be changed on its way by standardize or zero_pad, so its watermark would be wrong.",
            );
            binder.report(self.delta.0, problem.cure("List it under encode, and not under zero_pad.").outside());
        }
        Some(extraction)
    }

    fn refuse_log(&self, peer: &Peer, settings: &ReadSettings) -> Option<(String, &'static str)> {
        let has_conditions = settings.partition.as_ref().is_some_and(|partition| !partition.conditions.is_empty());
        Some(match &self.origin {
            _ if ![Vendor::POSTGRES, Vendor::MySql].contains(&peer.vendor) => {
                (format!("Tutti cannot follow the log of {}.", peer.vendor), "Use a watermark column instead.")
            }
            Origin::Query { .. } => ("A log has the changes of tables, and not of a query.".into(), "Give a table."),
            _ if self.delta.1.as_ref().is_some_and(|name| !name.is_empty()) => (
                "A load from a log needs no watermark column.".into(),
                "Remove one of the two: the watermark column, or the setting changes.",
            ),
            _ if self.filter.is_some() || has_conditions => (
                "A load from a log takes all of a table's rows.".into(),
                "Remove the filter, or the partitions' conditions.",
            ),
            _ => return None,
        })
    }

    /// A column that a shared setting names.
    fn column(&self, binder: &mut Binder, setting: &str, rows: &Source, name: &str) -> Option<String> {
        let is_there = names::find(name, rows.relation.names()).is_ok_and(|found| found.is_some());
        (is_there || !self.is_one_of_many).then(|| binder.column(setting, rows, name)).flatten()
    }

    fn delta(&self, binder: &mut Binder, rows: &Source, settings: &ReadSettings) -> Option<Delta> {
        let ((setting, name), lookback) = (&self.delta, binder.optional_text("lookback", &settings.lookback));
        let Some(name) = name.as_ref().filter(|name| !name.is_empty()) else {
            if lookback.is_some() && !self.is_one_of_many {
                binder.report(
                    "lookback",
                    Problem::warning("The lookback has no effect: with no watermark column, every row is read anyway."),
                );
            }
            return None;
        };
        let column = binder.column(setting, rows, name)?;
        let data_type = rows.column(&column).data_type;
        if let Some(other) = data_type
            .filter(|kind| !(kind.is_dated() || kind.is_text() || kind.digits().is_some() || *kind == DataType::Double))
        {
            let problem =
                Problem::error(format!("The column {} is {other}, which cannot be a watermark.", names::show(&column)));
            binder.report(
                setting,
                problem.cure("Choose a timestamp, a date, a number or text that only rises.").outside(),
            );
        }
        let lookback = lookback.and_then(|text| binder.ok("lookback", Lookback::parse(&text, data_type)));
        Some(Delta { column, lookback })
    }

    fn partitioning(&self, binder: &mut Binder, peer: &Peer, rows: &Source, given: &Partition) -> Option<Partitioning> {
        let condition = |(index, sql): (usize, &String)| {
            binder.native_sql(&format!("partition.conditions[{index}]"), peer.vendor, sql, &[])
        };
        let conditions: Vec<String> = given.conditions.iter().enumerate().filter_map(condition).collect();
        if conditions.len() > limits::PARTITIONS as usize {
            binder.report(
                "partition.conditions",
                Problem::error(format!("The limit is {} conditions.", limits::PARTITIONS)),
            );
        }
        if !conditions.is_empty() {
            return Some(Partitioning::Conditions(conditions));
        }
        if given.rows == Some(0) {
            binder.report("partition.rows", Problem::error("A partition needs at least one row."));
        }
        if given.count.is_some_and(|count| !(1..=limits::PARTITIONS).contains(&count)) {
            binder.report(
                "partition.count",
                Problem::error(format!("There must be from 1 to {} partitions.", limits::PARTITIONS)),
            );
        }
        let size = given.count.map_or(PieceSize::Rows(given.rows.unwrap_or(PARTITION_ROWS).into()), PieceSize::Count);
        let Some(column) = given.column.as_ref().and_then(|name| self.column(binder, "partition.column", rows, name))
        else {
            return (given.count.is_some() || given.rows.is_some()).then_some(Partitioning::Sized(size));
        };
        if let Some(other) = rows.column(&column).data_type.filter(|kind| !kind.is_number() && !kind.is_dated()) {
            let problem = Problem::error(format!(
                "The column {} is {other}, whose range cannot be split into partitions.",
                names::show(&column)
            ));
            binder.report(
                "partition.column",
                problem.cure("Choose a number, a date or a timestamp, or give conditions.").outside(),
            );
        }
        let reference = binder.optional_text("partition.reference_table", &given.reference_table);
        let reference = reference.and_then(|name| binder.ok("partition.reference_table", name.parse()));
        Some(Partitioning::Column { column, size, reference })
    }

    fn cleanings(
        &self,
        binder: &mut Binder,
        rows: &Source,
        settings: &ReadSettings,
    ) -> (Vec<(String, Cleaning)>, Staging) {
        let kept: Vec<String> =
            settings.encode.iter().flatten().filter_map(|name| self.column(binder, "encode", rows, name)).collect();
        let delimiter = binder.optional_text("delimiter", &settings.delimiter).unwrap_or("|".into());
        if delimiter.chars().count() != 1 {
            binder.report("delimiter", Problem::error("The delimiter must be one character."));
        }
        let staged = delimiter.chars().next().filter(|_| settings.staging == Some(Format::Delimited));
        if staged
            .is_some_and(|letter| !letter.is_ascii() || letter.is_ascii_alphanumeric() || "\"\\\r\n\0".contains(letter))
        {
            binder.report(
                "delimiter",
                Problem::error("That cannot separate the fields of a staged file.")
                    .cure("Use a character such as | or a tab."),
            );
        }
        let strip = Cleaning::Strip("\r\n\"".chars().chain(delimiter.chars()).collect());
        let is_text = |name: &str| rows.column(name).data_type.is_none_or(DataType::is_text);
        let stripped = rows.relation.names().filter(|name| {
            settings.standardize == Some(true) && is_text(name) && !kept.iter().any(|kept| kept == name)
        });
        let mut cleanings: Vec<_> = stripped.map(|name| (name.to_owned(), strip.clone())).collect();
        for (name, length) in settings.zero_pad.iter().flatten() {
            let setting = format!("zero_pad.{name}");
            let Some(name) = self.column(binder, &setting, rows, name) else { continue };
            let room =
                if let Some(DataType::Varchar(Some(room))) = rows.column(&name).data_type { room } else { 1_000 };
            match length.trim().parse().ok().filter(|length| (1..=room as usize).contains(length)) {
                _ if !is_text(&name) => binder.report(
                    &setting,
                    Problem::error("Only text can have zeros in front.")
                        .cure("Cast the column in the source's SQL.")
                        .outside(),
                ),
                Some(length) => cleanings.push((name, Cleaning::Pad(length))),
                None => binder.report(&setting, Problem::error(format!("The length must be from 1 to {room}."))),
            }
        }
        (cleanings, Staging { delimiter: staged, encoded: kept, ..Staging::default() })
    }
}
