//! Steps that order the work, run scripts and other jobs, and wait.

pub mod branch;
pub mod database_watch;
pub mod file_watch;
pub mod job;
pub mod script_watch;
mod sensor;
pub mod set_variable;
mod shell;
pub mod shell_script;
pub mod smart_script;
mod sql;
pub mod sql_script;
pub mod switch;
pub mod sync;
pub mod watermark;

use tutti_model::{Problem, variables};
use tutti_sql::Relation;

use crate::{Binder, Bound, Done, Info, Layer, StepContext};

pub(crate) use self::sql::Sql;

const fn info(step_type: &'static str, label: &'static str, category: &'static str, icon: &'static str) -> Info {
    Info { step_type, label, category, layer: Layer::Control, icon, inputs: (0, Some(0)) }
}

const CONTROL: &str = "Control";
const SCRIPTS: &str = "Scripts";
const SENSORS: &str = "Sensors";

/// An effect that writes no rows and gives none.
fn doing(effect: impl FnOnce(&StepContext) -> Result<(), Problem> + 'static) -> Bound {
    Bound::effect(Relation::nothing(), |context| {
        effect(context).map(|()| Done { rows: 0, output: Relation::nothing() })
    })
}

/// People write a name with its `$` too.
fn bare(name: &str) -> &str {
    name.trim().trim_start_matches('$')
}

impl Binder<'_> {
    fn variable_name(&mut self, setting: &str, name: &str) -> String {
        if !name.is_empty() {
            self.ok(setting, variables::check_name(bare(name)));
        }
        bare(name).to_owned()
    }

    /// Reports it unless exactly one of these settings is given.
    pub(crate) fn exactly_one(&mut self, settings: &[(&str, bool)]) {
        if settings.iter().filter(|(_, is_given)| *is_given).count() != 1 {
            let names: Vec<&str> = settings.iter().map(|(name, _)| *name).collect();
            let at = settings.iter().rfind(|(_, is_given)| *is_given).unwrap_or(&settings[0]).0;
            self.report(at, Problem::error(format!("Exactly one of these must be given: {}.", names.join(", "))));
        }
    }
}
