use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::flow::Lane;
use tutti_model::run::Reload;
use tutti_model::{Problem, duration};
use tutti_sql::Relation;

use crate::load::{ChangeSource, Load, Read, ReadSettings, WriteSettings, followed};
use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Layer, Peer, Scheduling, SubTask};

/// Repeats an incremental load of a table until the run is stopped.
///
/// Each round is one complete load. If a server cannot be reached, the next round tries again. Any other failure ends
/// the step. Between rounds, other programs can open the job's DuckDB file.
#[derive(Deserialize, JsonSchema)]
pub struct DeltaLoop {
    /// The connection to read from.
    #[schemars(extend("x-widget" = "connection"))]
    connection: String,
    /// The table or view to read, as name or schema.name.
    #[schemars(extend("x-widget" = "table"))]
    source: String,
    /// The table to load. It is created if it is missing.
    #[schemars(extend("x-widget" = "job_table"))]
    target: String,
    /// The target table's connection, if it is not the job's.
    #[schemars(extend("x-widget" = "connection", "x-unset" = "The job's"))]
    target_connection: Option<String>,
    /// How changed rows are found. See [Change logs](change-logs.md).
    #[schemars(extend("x-unset" = "Query"))]
    changes: Option<ChangeSource>,
    /// The watermark column, which increases with every new or changed row. It is required unless the step follows the
    /// change log.
    #[schemars(extend("x-widget" = "source_column"), title = "Watermark column")]
    watermark: Option<String>,
    /// The columns that identify a row, if they are not the primary key. An empty list keeps every version of a row.
    #[schemars(extend("x-widget" = "source_column", "x-empty" = "Keep every version"))]
    keys: Option<Vec<String>>,
    /// The pause between two rounds.
    #[schemars(extend("x-unset" = "60s, or 1s when following a change log"))]
    delay: Option<String>,
    /// The lowest watermark value to load. If not set, the first round loads every row.
    #[schemars(extend("x-unset" = "From the first row"))]
    start: Option<String>,
    /// End after this many rounds.
    #[schemars(extend("x-unset" = "No limit"))]
    max_rounds: Option<u32>,
    /// Maps a column of the target to the source column that fills it.
    #[serde(default)]
    #[schemars(extend("x-widget" = "mapping", "x-advanced" = true))]
    mapping: IndexMap<String, String>,
    #[serde(flatten)]
    reading: ReadSettings,
    #[serde(flatten)]
    writing: WriteSettings,
}

impl StepType for DeltaLoop {
    const INFO: Info = Info {
        step_type: "DELTA_LOOP",
        label: "Delta loop",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "repeat",
        inputs: (0, Some(0)),
    };
    const KEYWORDS: &str = "continuous, poll, stream, incremental, watermark";
    const ALIASES: &[&str] = &["ONSTAGEDELTA"];
    const SUBTITLE: &str = "source";
    const HAS_OUTPUT: bool = false;
    const IS_INCREMENTAL: bool = true;

    fn scheduling(self) -> Scheduling {
        let lane = if self.max_rounds.is_some() { Lane::Data } else { Lane::Waiting };
        Scheduling { lane, writes_rows: true, changes: Vec::from_iter(self.target_connection), ..Scheduling::default() }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let follows_log = self.changes == Some(ChangeSource::Log);
        if !follows_log && self.watermark.as_ref().is_none_or(|name| name.trim().is_empty()) {
            let problem = Problem::error("The setting watermark is missing.");
            binder.report("watermark", problem.cure("Choose a column that rises, or set changes to log."));
        }
        let delay = binder.optional_text("delay", &self.delay).unwrap_or(if follows_log { "1s" } else { "60s" }.into());
        let delay = binder.ok("delay", duration::parse(&delay)).unwrap_or_default();
        if self.max_rounds == Some(0) {
            binder.report("max_rounds", Problem::error("There must be at least one round."));
        }
        // In a run the source may be down just now, which is for the first round to find.
        let name = binder.optional_text("target_connection", &self.target_connection);
        let Some(peer) = binder.ok("target_connection", binder.catalog.peer(name.as_deref())) else {
            return Bound::unknown();
        };
        if peer.vendor.platform().is_none() {
            let problem = Problem::error(format!("{} is not a platform, so it has no bulk path.", peer.vendor));
            binder.report("target_connection", problem.cure("Choose a connection that jobs can run on."));
        }
        let first = if binder.catalog.is_live() { Bound::unknown() } else { self.round(binder, Some(&peer), true) };
        let Bound { writes, follows, .. } = first;
        let (writes, connection) = (writes.filter(|_| peer.is_own), (!peer.is_own).then_some(peer.name));
        binder.write_target.iter_mut().for_each(|target| target.connection.clone_from(&connection));
        let effect = Bound::effect(Relation::nothing(), move |context| {
            let (mut rows, mut has_loaded, mut is_down) = (0, false, false);
            for round in 1_u64.. {
                let subtask = SubTask {
                    is_quiet: has_loaded || is_down,
                    is_repeated: true,
                    connection: connection.clone(),
                    ..SubTask::default()
                };
                let is_last = self.max_rounds.is_some_and(|most| round >= most.into());
                match context.subtasks.delegate(subtask, &|binder| self.round(binder, None, !has_loaded)) {
                    Ok(done) => {
                        if done.rows > 0 || is_down {
                            context.log.info(format!("Round {round} wrote {} rows.", done.rows));
                        }
                        (rows, has_loaded, is_down) = (rows + done.rows, true, false);
                    }
                    Err(problem) if !problem.is_outage || is_last => return Err(problem),
                    Err(_) if is_down => {}
                    Err(problem) => {
                        context
                            .log
                            .info(format!("Round {round} failed, and the next ones will try again. {}", problem.cause));
                        is_down = true;
                    }
                }
                if is_last || !context.subtasks.pause(delay)? {
                    break;
                }
            }
            Ok(Done { rows, output: Relation::nothing() })
        });
        Bound { writes, follows, ..effect }
    }
}

impl DeltaLoop {
    /// With no peer, it loads on the connection that it is bound on.
    fn round(&self, binder: &mut Binder, peer: Option<&Peer>, is_first: bool) -> Bound {
        let (origin, table) = (binder.origin_table("source", &self.source), binder.table_name("target", &self.target));
        let read = origin.map(|origin| Read {
            delta: ("watermark", self.watermark.clone()),
            changes: self.changes,
            ..Read::new("source", origin)
        });
        let extraction = binder
            .peer(Some(&self.connection))
            .zip(read)
            .and_then(|(peer, read)| read.bind(binder, &peer, &self.reading));
        let Some((extraction, table)) = extraction.zip(table) else { return Bound::unknown() };
        let load = Load {
            setting: "target",
            keys: self.keys.clone(),
            mapping: self.mapping.clone(),
            start: binder.optional_text("start", &self.start),
            reload: if is_first { binder.reload.clone() } else { Reload::FromWatermark },
            ..Load::new(binder, table, self.writing.clone())
        };
        let follows = followed(&extraction);
        let bound = match peer {
            Some(peer) => load.bind_stream_on(binder, peer, extraction),
            None => load.bind_stream(binder, extraction),
        };
        Bound { follows, ..bound }
    }
}
