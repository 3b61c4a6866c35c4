use std::collections::HashMap;
use std::time::Duration;

use glob::{MatchOptions, Pattern};
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::Entry;
use tutti_model::{Problem, names};

use super::sensor::{self, Observation, Polling};
use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Scheduling};

/// Waits for a file to arrive, on this machine or on a file store.
///
/// A file has arrived once it has not changed for one polling interval. That wait is at least a second, at most ten
/// seconds, and never more than half of the timeout. If the folder is missing, the step keeps waiting.
#[derive(Deserialize, JsonSchema)]
pub struct FileWatch {
    /// The file store to watch. If not set, the folder is on this machine.
    #[schemars(extend("x-widget" = "store", "x-unset" = "This machine"))]
    connection: Option<String>,
    /// The folder to look in.
    #[schemars(title = "Folder", extend("x-widget" = "store_folder", "x-example" = "incoming"))]
    directory: String,
    /// The file's name. The wildcards `*` and `?` match any characters except a leading dot.
    #[serde(default = "any_name")]
    #[schemars(extend("x-widget" = "value"))]
    pattern: String,
    /// Delete the files after they arrive. Use this for flag files.
    #[serde(default)]
    delete: bool,
    #[serde(flatten)]
    polling: Polling,
}

fn any_name() -> String {
    "*".into()
}

/// The files of the last look, each with how long it had been waited when it last changed.
#[derive(Default)]
struct Arrivals(HashMap<String, (Entry, Duration)>);

impl Arrivals {
    /// The names of those that have not changed for `quiet`.
    fn settled(&mut self, files: Vec<Entry>, now: Duration, quiet: Duration) -> Vec<String> {
        let since =
            |file: &Entry| self.0.get(&file.name).filter(|(old, _)| old == file).map_or(now, |(_, since)| *since);
        self.0 = files.into_iter().map(|file| (file.name.clone(), (file.clone(), since(&file)))).collect();
        let mut names: Vec<String> =
            self.0.iter().filter(|(_, (_, since))| now - *since >= quiet).map(|(name, _)| name.clone()).collect();
        names.sort();
        names
    }
}

impl StepType for FileWatch {
    const INFO: Info = super::info("FILE_WATCH", "File watch", super::SENSORS, "file-clock");
    const KEYWORDS: &str = "wait, sensor, trigger, arrival";
    const ALIASES: &[&str] = &["FILEWATCH"];
    const SUBTITLE: &str = "directory";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling { changes: Vec::from_iter(self.connection.filter(|_| self.delete)), ..self.polling.scheduling() }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let place = binder.folder(("connection", self.connection.as_deref()), ("directory", &self.directory));
        let (folder, interval) = (place.path.clone(), self.polling.interval(binder));
        let text = binder.text("pattern", &self.pattern).unwrap_or_else(any_name);
        let pattern = Pattern::new(&text).ok().filter(|_| !text.contains('/')).ok_or_else(|| {
            Problem::error(format!("{} is not a pattern of names.", names::show(&text)))
                .cure("Write it like *.csv, with no folder.")
        });
        let pattern = binder.ok("pattern", pattern).unwrap_or_default();
        let quiet = interval.clamp(Duration::from_secs(1), Duration::from_secs(10));
        let quiet = binder.timeout.map_or(quiet, |timeout| quiet.min(timeout / 2));
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        super::doing(move |context| {
            let (mut arrivals, mut arrived, is_run) =
                (Arrivals::default(), Vec::new(), context.mode == ExecutionMode::Run);
            sensor::watch(context, interval, |context, waited| {
                let Some(mut files) = context.listing.files_in(&place)? else {
                    return Ok(Observation::NotYet(format!("There is no folder {folder}.")));
                };
                files.retain(|file| file.name == text || pattern.matches_with(&file.name, options));
                let first = files.iter().map(|file| names::show(&file.name)).min();
                arrived = arrivals.settled(files, waited, if is_run { quiet } else { Duration::ZERO });
                Ok(match first {
                    None => Observation::NotYet(format!("No file in {folder} is named like {text}.")),
                    Some(first) if arrived.is_empty() => {
                        Observation::Soon(format!("{first} may still be growing."), quiet)
                    }
                    Some(_) => {
                        Observation::There(format!("Found {}.", names::show_all(arrived.iter().map(String::as_str))))
                    }
                })
            })?;
            let mut flags = arrived.iter().filter(|_| self.delete && is_run);
            flags.try_for_each(|name| context.files.remove_file(&place, name)).map_err(|problem| problem.at("delete"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_counts_once_it_has_stopped_growing() {
        let mut arrivals = Arrivals::default();
        let mut look = |second, sizes: &[(&str, u64)]| {
            let files = sizes.iter().map(|&(name, bytes)| Entry { name: name.into(), bytes, ..Entry::default() });
            arrivals.settled(files.collect(), Duration::from_secs(second), Duration::from_secs(2)).join(" ")
        };
        assert_eq!(look(0, &[("a", 1), ("b", 1)]), "");
        assert_eq!(look(1, &[("a", 2)]), "");
        assert_eq!(look(2, &[("a", 2), ("b", 1)]), "");
        assert_eq!(look(3, &[("a", 2), ("b", 1)]), "a");
    }
}
