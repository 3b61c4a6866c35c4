//! Every step, in the palette's order.

use std::sync::LazyLock;

use serde_json::Value;
use tutti_model::{Problem, Settings, Step, names, yaml};
use tutti_sql::Source;

use crate::conform::{self, Findings};
use crate::step::StepType;
use crate::{
    Binder, Bound, Example, Info, Lists, Scheduling, Streams, control, dimensions, files, ml, references, schema,
    systems, tables, transforms,
};

/// The text of the example that lies beside a step's code.
macro_rules! example {
    ($path:literal) => {
        include_str!(concat!($path, ".example.yaml"))
    };
}

static REGISTRY: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<transforms::select::SelectStep>(example!("transforms/select")),
        Entry::of::<transforms::filter::Filter>(example!("transforms/filter")),
        Entry::of::<transforms::function::Function>(example!("transforms/function")),
        Entry::of::<transforms::function::Aggregate>(example!("transforms/aggregate")),
        Entry::of::<transforms::join::Join>(example!("transforms/join")),
        Entry::of::<transforms::union::Union>(example!("transforms/union")),
        Entry::of::<transforms::minus::Minus>(example!("transforms/minus")),
        Entry::of::<transforms::dedupe::Dedupe>(example!("transforms/dedupe")),
        Entry::of::<transforms::sort::Sort>(example!("transforms/sort")),
        Entry::of::<transforms::group_by::GroupBy>(example!("transforms/group_by")),
        Entry::of::<transforms::window::Window>(example!("transforms/window")),
        Entry::of::<transforms::pivot::Pivot>(example!("transforms/pivot")),
        Entry::of::<transforms::unpivot::Unpivot>(example!("transforms/unpivot")),
        Entry::of::<transforms::flatten::Flatten>(example!("transforms/flatten")),
        Entry::of::<transforms::series::Series>(example!("transforms/series")),
        Entry::of::<transforms::mask::Mask>(example!("transforms/mask")),
        Entry::of::<transforms::sql_query::SqlQuery>(example!("transforms/sql_query")),
        Entry::of::<transforms::cache::Cache>(example!("transforms/cache")),
        Entry::of::<crate::components::component::Component>(example!("components/component")),
        Entry::of::<crate::components::input::Input>(example!("components/input")),
        Entry::of::<tables::local_file::LocalFile>(example!("tables/local_file")),
        Entry::of::<tables::table::TableStep>(example!("tables/table")),
        Entry::of::<tables::view::View>(example!("tables/view")),
        Entry::of::<tables::export::ExportStep>(example!("tables/export")),
        Entry::of::<systems::source::DatabaseSource>(example!("systems/source")),
        Entry::of::<systems::data_source::DataSource>(example!("systems/data_source")),
        Entry::of::<systems::rest::Rest>(example!("systems/rest/rest")),
        Entry::of::<systems::target::DatabaseTarget>(example!("systems/target")),
        Entry::of::<systems::group::SchemaLoader>(example!("systems/group")),
        Entry::of::<systems::delta_loop::DeltaLoop>(example!("systems/delta_loop")),
        Entry::of::<systems::write::WriteDatabase>(example!("systems/write")),
        Entry::of::<files::scanner::FileScanner>(example!("files/scanner")),
        Entry::of::<files::remote_scanner::RemoteFileScanner>(example!("files/remote_scanner")),
        Entry::of::<files::sftp::Sftp>(example!("files/sftp")),
        Entry::of::<files::pull::PullFile>(example!("files/pull")),
        Entry::of::<files::push::PushFile>(example!("files/push")),
        Entry::of::<files::move_files::MoveFile>(example!("files/move_files")),
        Entry::of::<files::bulk_load::FileLoader>(example!("files/bulk_load")),
        Entry::of::<files::write_file::WriteFile>(example!("files/write_file")),
        Entry::of::<files::dataframe::Dataframe>(example!("files/dataframe")),
        Entry::of::<dimensions::scd1::Scd1>(example!("dimensions/scd1")),
        Entry::of::<dimensions::scd2::Scd2>(example!("dimensions/scd2")),
        Entry::of::<crate::quality::control_test::ControlTest>(example!("quality/control_test")),
        Entry::of::<crate::quality::metrics::Metrics>(example!("quality/metrics")),
        Entry::of::<crate::quality::profile::ProfileStep>(example!("quality/profile")),
        Entry::of::<crate::quality::incident::WriteIncident>(example!("quality/incident")),
        Entry::of::<ml::engineer::Engineer>(example!("ml/engineer")),
        Entry::of::<ml::engineer::PolyEngineer>(example!("ml/poly_engineer")),
        Entry::of::<ml::trainer::Trainer>(example!("ml/trainer")),
        Entry::of::<ml::predictor::Predictor>(example!("ml/predictor")),
        Entry::of::<control::job::JobStep>(example!("control/job")),
        Entry::of::<control::sync::SyncStep>(example!("control/sync")),
        Entry::of::<control::switch::Switch>(example!("control/switch")),
        Entry::of::<control::branch::Branch>(example!("control/branch")),
        Entry::of::<control::set_variable::SetVariable>(example!("control/set_variable")),
        Entry::of::<control::watermark::Watermark>(example!("control/watermark")),
        Entry::of::<control::sql_script::SqlScript>(example!("control/sql_script")),
        Entry::of::<control::shell_script::ShellScript>(example!("control/shell_script")),
        Entry::of::<control::smart_script::SmartScript>(example!("control/smart_script")),
        Entry::of::<control::file_watch::FileWatch>(example!("control/file_watch")),
        Entry::of::<control::database_watch::DatabaseWatch>(example!("control/database_watch")),
        Entry::of::<control::script_watch::ScriptWatch>(example!("control/script_watch")),
    ]
});

/// Those that most jobs are made of, which the palette starts with.
pub const COMMON: [&str; 10] = [
    "LOCAL_FILE",
    "DATABASE_SOURCE",
    "SELECT",
    "FILTER",
    "FUNCTION",
    "JOIN",
    "SUMMARIZE",
    "TABLE",
    "DATABASE_TARGET",
    "EXPORT",
];

pub struct Entry {
    pub info: Info,
    /// Built at its first use, since a job needs few of them.
    pub schema: LazyLock<Value>,
    pub aliases: &'static [&'static str],
    pub streams: Streams,
    pub lists: Lists,
    pub needs_every_input: bool,
    pub has_output: bool,
    pub is_incremental: bool,
    pub can_test: bool,
    needs_mllib: bool,
    only_measures: bool,
    writes_its_connection: bool,
    scheduling: fn(Value) -> Option<Scheduling>,
    subtitle: &'static str,
    example: &'static str,
    has_effect: fn(usize) -> bool,
    bind: fn(Value, &mut Binder) -> Result<Bound, serde_json::Error>,
    pub keywords: &'static str,
    pub new_settings: fn() -> Settings,
    pub(crate) complete: fn(&mut Settings, &[Source]),
    pub(crate) forget_input: fn(&mut Settings, &str, Option<&str>),
    pub(crate) keep_matched: fn(Value, &mut Settings, &[Source], &[Source]),
}

pub fn all() -> &'static [Entry] {
    &REGISTRY
}

pub fn find(step_type: &str) -> Result<&'static Entry, Problem> {
    let is_named = |name: &&str| name.eq_ignore_ascii_case(step_type);
    all().iter().find(|entry| is_named(&entry.info.step_type) || entry.aliases.iter().any(is_named)).ok_or_else(|| {
        let cause = if step_type.is_empty() {
            "The step has no type.".into()
        } else {
            format!("There is no step type {}.", names::show(step_type))
        };
        Problem::error(cause)
            .cure(names::suggest(step_type, all().iter().map(|entry| entry.info.step_type), "types"))
            .at("type")
    })
}

/// Whether the step is of this type, by any of its names.
pub fn is(step: &Step, step_type: &str) -> bool {
    find(&step.step_type).is_ok_and(|entry| entry.info.step_type == step_type)
}

/// The store that gets a copy of the folders that a step loads.
fn exported_to(step: &Step) -> Option<&str> {
    step.settings.get("export")?.get("connection")?.as_str()
}

impl Entry {
    fn of<K: StepType>(example: &'static str) -> Entry {
        Entry {
            info: K::INFO,
            schema: LazyLock::new(schema::of::<K>),
            aliases: K::ALIASES,
            streams: K::STREAMS,
            lists: K::LISTS,
            needs_every_input: K::NEEDS_EVERY_INPUT,
            has_output: K::HAS_OUTPUT,
            is_incremental: K::IS_INCREMENTAL,
            writes_its_connection: K::WRITES_ITS_CONNECTION,
            can_test: K::CAN_TEST,
            needs_mllib: K::NEEDS_MLLIB,
            only_measures: K::ONLY_MEASURES,
            scheduling: |settings| serde_json::from_value(settings).map(K::scheduling).ok(),
            subtitle: K::SUBTITLE,
            example,
            has_effect: K::has_effect,
            bind: |settings, binder| Ok(serde_json::from_value::<K>(settings)?.bind(binder)),
            keywords: K::KEYWORDS,
            new_settings: K::new_settings,
            complete: K::complete,
            forget_input: K::forget_input,
            keep_matched: |given, settings, before, after| {
                serde_json::from_value::<K>(given).into_iter().for_each(|own| own.keep_matched(settings, before, after))
            },
        }
    }

    /// The first paragraph of the step's description.
    pub fn summary(&self) -> &str {
        self.schema["description"].as_str().and_then(|text| text.split("\n\n").next()).unwrap_or_default()
    }

    /// Its text is part of the program, and the tests read every step's.
    pub fn example(&self) -> Example {
        Example::parse(self.example).unwrap_or_else(|cause| panic!("the example of {}: {cause}", self.info.step_type))
    }

    pub fn runs_on(&self, dialect: &dyn tutti_sql::Dialect) -> bool {
        !self.needs_mllib || dialect.features().has_mllib
    }

    pub fn has_effect(&self, step: &Step) -> bool {
        (self.has_effect)(step.from.len())
    }

    /// It only computes rows from its inputs and from the platform's tables.
    pub fn fits_component(&self, step: &Step) -> bool {
        self.has_output && !self.has_effect(step) && self.streams == Streams::Neither && self.lists == Lists::Neither
    }

    pub fn scheduling(&self, step: &Step) -> Scheduling {
        if self.has_output {
            let own = references::connection(step).filter(|_| self.writes_its_connection && !step.from.is_empty());
            let changes = own.into_iter().chain(exported_to(step)).map(str::to_owned).collect();
            return Scheduling { changes, writes_rows: !self.only_measures, ..Scheduling::default() };
        }
        let mut scheduling =
            (self.scheduling)(Findings::default().object(&self.schema, &step.settings, "").into()).unwrap_or_default();
        scheduling.changes.extend(exported_to(step).map(str::to_owned));
        scheduling
    }

    pub fn subtitle(&self, step: &Step) -> Option<String> {
        let item = |item: &Value| {
            yaml::scalar_text(item).or_else(|| {
                yaml::scalar_text(
                    ["name", "column", "function", "type", "output"].iter().find_map(|key| item.get(key))?,
                )
            })
        };
        let text = match step.settings.get(self.subtitle)? {
            Value::Array(items) => items.iter().take(12).filter_map(item).collect::<Vec<_>>().join(", "),
            other => yaml::scalar_text(other)?,
        };
        Some(text[..text.floor_char_boundary(120)].split_whitespace().collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())
    }

    /// Unknown keys and values of the wrong kind.
    pub fn malformed(&self, step: &Step) -> Vec<Problem> {
        let mut findings = Findings::default();
        findings.object(&self.schema, &step.settings, "");
        findings.malformed.into_iter().map(|problem| problem.in_step(&step.id)).collect()
    }

    pub fn bind(&self, step: &Step, binder: &mut Binder) -> Bound {
        let mut findings = Findings::default();
        let settings = findings.object(&self.schema, &step.settings, "");
        let found =
            self.check_inputs(step.from.len()).err().into_iter().chain(findings.malformed).chain(findings.missing);
        found.for_each(|problem| binder.report("from", problem));
        if !self.runs_on(binder.dialect) {
            let cause = format!(
                "{} runs on Spark's MLlib, which {} does not have.",
                self.info.label,
                binder.dialect.features().title
            );
            binder.report("type", Problem::error(cause).cure("Run the job on a Spark connection."));
        }
        let bound = (self.bind)(settings.into(), binder)
            .map_err(|error| Problem::error(format!("The settings cannot be read: {error}.")));
        let bound = binder.ok("type", bound).unwrap_or_else(Bound::unknown);
        binder.ok("columns", binder.dialect.features().check_columns(&bound.output.columns));
        bound
    }

    fn check_inputs(&self, given: usize) -> Result<(), Problem> {
        let inputs = |count: usize| if count == 1 { "one input".to_owned() } else { format!("{count} inputs") };
        match self.info.inputs {
            (least, _) if given < least => {
                Err(Problem::error(format!("{} needs {}, and has {given}.", self.info.label, inputs(least)))
                    .cure("Draw an arrow into it."))
            }
            (_, Some(0)) if given > 0 => Err(Problem::error(format!("{} takes no rows.", self.info.label))
                .cure("List the steps that it waits for under after.")),
            (_, Some(most)) if given > most => {
                Err(Problem::error(format!("{} takes {}, and has {given}.", self.info.label, inputs(most)))
                    .cure("Remove an arrow, or list it under after if it only orders the work."))
            }
            _ => Ok(()),
        }
    }

    pub fn sort_settings(&self, step: &mut Step) {
        conform::sort_keys(&self.schema, &mut step.settings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_properties(schema: &Value, path: &str) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            assert!(property["description"].as_str().is_some_and(|help| help.ends_with('.')), "{path} has no help");
            assert!(property["type"].is_string() && property["title"].is_string(), "{path} has no form: {property}");
            // An empty text or list means none. An empty number or choice has to say what it stands for.
            let is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|own| own == name));
            let is_plain = property["oneOf"].is_null()
                && !["boolean", "number", "integer"].iter().any(|own| property["type"] == *own);
            let has_default = ["default", "x-unset"].iter().any(|key| !property[key].is_null());
            assert!(is_required || is_plain || has_default, "{path} does not say what its default is");
            check_properties(&property["items"], &path);
            check_properties(property, &path);
        }
    }

    #[test]
    fn every_step_can_be_shown_and_documented() {
        for entry in all() {
            let properties = entry.schema["properties"].as_object().cloned().unwrap_or_default();
            assert!(
                !entry.summary().is_empty() && (entry.subtitle.is_empty() || properties.contains_key(entry.subtitle))
            );
            assert!(conform::COMMON_KEYS.iter().all(|key| !properties.contains_key(*key)), "{}", entry.info.step_type);
            check_properties(&entry.schema, entry.info.step_type);
        }
    }
}
