//! What the steps that look for files share: which of those found go on.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use glob::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::files::{FileList, Folder, Found, split, still_being_written};
use tutti_model::run::Reload;
use tutti_model::variables::built_in;
use tutti_model::{Problem, duration, limits, names};

use crate::control::Sql;
use crate::{Binder, ExecutionMode, FileListing, Scan, StepContext};

#[derive(Deserialize, JsonSchema)]
pub struct Choosing {
    /// A pattern for the file names, such as *.csv. A pattern that contains / is matched against the path relative to
    /// the folder.
    #[schemars(extend("x-widget" = "value", "x-unset" = "*"))]
    pattern: Option<String>,
    /// Skip files that a successful run has already processed, unless they have changed since.
    #[serde(default)]
    only_new: bool,
    /// The name under which the list of processed files is saved.
    #[schemars(extend("x-advanced" = true, "x-unset" = "The step's id"))]
    watermark_name: Option<String>,
    /// Skip files that were last modified at or before this time, in UTC.
    #[schemars(extend("x-widget" = "value", "x-advanced" = true, "x-example" = "2024-03-01 00:00:00", "x-unset" = "Any time"))]
    modified_after: Option<String>,
    /// Skip the files that a query lists.
    #[schemars(title = "Ignore list", extend("x-advanced" = true))]
    ignore: Option<Ignore>,
    /// How long a file must stay unchanged before it counts as complete.
    #[schemars(extend("x-advanced" = true, "x-unset" = "1s"))]
    settle: Option<String>,
    /// What happens to a file that is still being written.
    #[serde(default)]
    #[schemars(title = "If a file is growing", extend("x-advanced" = true))]
    on_growing: OnGrowing,
}

#[derive(Deserialize, JsonSchema)]
struct Ignore {
    /// The query's connection, if it is not the job's.
    #[schemars(extend("x-widget" = "connection", "x-unset" = "The job's"))]
    connection: Option<String>,
    /// A query whose first column returns the names or paths of the files to skip.
    #[schemars(title = "SQL", extend("x-widget" = "native_sql"))]
    sql: String,
    /// How a file's name or path is compared with the query's values.
    #[serde(default)]
    condition: Condition,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Condition {
    /// The name or path equals a value.
    #[default]
    Matches,
    /// The name or path contains a value.
    Contains,
    /// The name or path starts with a value.
    StartsWith,
    /// The name or path ends with a value.
    EndsWith,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum OnGrowing {
    /// The step fails.
    #[default]
    Fail,
    /// The file is left for the next run.
    Skip,
}

impl Condition {
    /// Looks up the pieces of a name, since the values may be very many.
    fn holds(self, name: &str, values: &HashSet<String>, lengths: &HashSet<usize>) -> bool {
        let is_value =
            |from: usize, length: usize| name.get(from..from + length).is_some_and(|piece| values.contains(piece));
        lengths.iter().filter(|length| **length <= name.len()).any(|&length| match self {
            Condition::Matches => length == name.len() && is_value(0, length),
            Condition::Contains => (0..=name.len() - length).any(|from| is_value(from, length)),
            Condition::StartsWith => is_value(0, length),
            Condition::EndsWith => is_value(name.len() - length, length),
        })
    }
}

pub struct Choice {
    pub pattern: Pattern,
    /// What seen files are remembered under, if they are.
    memory: Option<String>,
    is_refreshed: bool,
    modified_after: Option<SystemTime>,
    ignore: Option<(Sql, Condition)>,
    settle: Duration,
    on_growing: OnGrowing,
}

impl Choosing {
    pub fn bind(self, binder: &mut Binder) -> Choice {
        let text = binder.optional_text("pattern", &self.pattern).unwrap_or("*".into());
        let pattern = Pattern::new(&text).map_err(|error| {
            Problem::error(format!("{} is not a pattern: {}.", names::show(&text), error.msg))
                .cure("Write it like *.csv.")
        });
        let name = binder.optional_text("watermark_name", &self.watermark_name).unwrap_or(binder.step.into());
        let settle =
            binder.optional_text("settle", &self.settle).and_then(|text| binder.ok("settle", duration::parse(&text)));
        let since = binder.optional_text("modified_after", &self.modified_after);
        let since = since.and_then(|text| binder.ok("modified_after", built_in::parse_time(&text)));
        let mut ignore = None;
        if let Some(Ignore { connection, sql, condition }) = &self.ignore {
            binder.under("ignore", |binder| ignore = binder.typed_query(connection, sql).map(|sql| (sql, *condition)));
        }
        Choice {
            pattern: binder.ok("pattern", pattern).unwrap_or_default(),
            memory: self.only_new.then_some(name),
            modified_after: since.map(|time| time.and_utc().into()),
            is_refreshed: *binder.reload == Reload::Everything,
            ignore,
            settle: settle.unwrap_or(Duration::from_secs(1)),
            on_growing: self.on_growing,
        }
    }
}

impl Choice {
    pub fn scan(&self, folder: Folder, is_recursive: bool) -> Scan {
        Scan { folder, pattern: self.pattern.clone(), is_recursive, is_prefix: false }
    }

    /// Of the files that are there, those that this run is for.
    pub fn choose(&self, context: &StepContext, mut list: FileList) -> Result<FileList, Problem> {
        let (all, is_run) = (list.files.len(), context.mode == ExecutionMode::Run);
        // A file with no time is rather loaded than lost.
        list.files.retain(|file| file.entry.modified.zip(self.modified_after).is_none_or(|(own, bound)| own > bound));
        if let Some(name) = self.memory.as_ref().filter(|_| !self.is_refreshed) {
            context.listing.keep_unseen(name, &mut list)?;
        }
        if let Some((sql, condition)) = &self.ignore {
            let (values, has_more) =
                sql.first_column(context, limits::LISTED_FILES).map_err(|problem| problem.about("The ignore list"))?;
            if has_more {
                let cause = format!("The ignore list is longer than the limit of {}.", limits::LISTED_FILES);
                return Err(Problem::error(cause).cure("Filter it.").at("ignore.sql"));
            }
            // An empty value would be in every name.
            let values: HashSet<String> = values.into_iter().flatten().filter(|value| !value.is_empty()).collect();
            let lengths = values.iter().map(String::len).collect();
            let is_listed = |file: &Found| {
                [split(&file.path).1, &file.entry.name, &file.path]
                    .iter()
                    .any(|name| condition.holds(name, &values, &lengths))
            };
            list.files.retain(|file| !is_listed(file));
        }
        for path in if is_run { context.listing.growing(&list, self.settle)? } else { Vec::new() } {
            if self.on_growing == OnGrowing::Fail {
                let cure = "Run again when it is complete, or set on_growing to skip.";
                return Err(still_being_written(&path).cure(cure).suggesting("on_growing", "skip").at("on_growing"));
            }
            context.log.info(format!("{path} is still being written, and is left for the next run."));
            list.files.retain(|file| file.path != path);
        }
        self.memory.iter().for_each(|name| context.files.mark_seen(name, &list));
        if context.mode != ExecutionMode::Print && (is_run || list.files.len() < all) {
            context.log.info(format!("Files found: {all}. Of those, new and wanted: {}.", list.files.len()));
        }
        Ok(list)
    }
}

/// A folder that is missing is far more often a mistake than a day without files.
pub fn found(listing: &dyn FileListing, scan: &Scan, setting: &str) -> Result<FileList, Problem> {
    let missing = || {
        let place = scan.folder.store.as_deref().unwrap_or("this machine");
        Problem::error(format!("There is no folder {} on {place}.", names::show(&scan.folder.path)))
            .cure("Check the path, or create the folder.")
            .outside()
    };
    listing.scan(scan)?.ok_or_else(|| missing().at(setting))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_condition_compares_its_own_part_of_a_name() {
        let holds = |condition: Condition, value: &str| {
            condition.holds("día_1.csv", &[value.to_owned()].into(), &[value.len()].into())
        };
        let conditions = [Condition::Matches, Condition::Contains, Condition::StartsWith, Condition::EndsWith];
        assert_eq!(conditions.map(|condition| holds(condition, "día_1.csv")), [true; 4]);
        assert_eq!(conditions.map(|condition| holds(condition, "dí")), [false, true, true, false]);
        assert_eq!(conditions.map(|condition| holds(condition, "_1")), [false, true, false, false]);
        assert_eq!(conditions.map(|condition| holds(condition, "1.csv")), [false, true, false, true]);
        assert_eq!(conditions.map(|condition| holds(condition, "día_1.csv.gz")), [false; 4]);
    }
}
