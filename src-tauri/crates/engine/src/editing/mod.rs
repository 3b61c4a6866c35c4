//! The edits that reach beyond one setting. Each keeps what the job means, leaves a problem, or is refused.

mod arrows;
pub mod clipboard;
pub mod components;
pub mod fixes;
mod follow;
pub mod portable;

use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;
use tutti_model::{Job, Problem, Step, names};

use self::arrows::Editor;
pub use self::arrows::{Arrow, ArrowKind};
use crate::project::Project;

#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Edit {
    /// The arrow takes the place of an open input, if its target has one.
    Connect {
        arrow: Arrow,
    },
    /// A step with one input closes its gap. Any other arrow that carried rows leaves an open input.
    Remove {
        steps: Vec<String>,
        arrows: Vec<Arrow>,
    },
    /// Every arrow from these steps leaves an open input, for them to be pasted into.
    Cut {
        steps: Vec<String>,
    },
    /// From carrying rows to only ordering the work, or back.
    SwitchArrow {
        arrow: Arrow,
    },
    /// Leads the arrow through a step of the job.
    Insert {
        step: String,
        arrow: Arrow,
    },
    SwapInputs {
        step: String,
        one: String,
        other: String,
    },
    RenameStep {
        step: String,
        id: String,
    },
    /// Sets a setting that names one of the step's columns, such as `columns[2].name`. An empty name removes it.
    RenameColumn {
        step: String,
        setting: String,
        name: String,
    },
}

pub fn edit_job(project: &Project, job: Job, edit: Edit) -> Result<Job, Problem> {
    let mut editor = Editor::new(project, job);
    match &edit {
        Edit::Connect { arrow } => editor.connect(arrow)?,
        Edit::Remove { steps, arrows } => {
            arrows.iter().try_for_each(|arrow| editor.disconnect(arrow))?;
            steps.iter().try_for_each(|step| editor.delete(step))?;
        }
        Edit::Cut { steps } => steps.iter().try_for_each(|step| editor.cut(step))?,
        Edit::SwitchArrow { arrow } => editor.switch(arrow)?,
        Edit::Insert { step, arrow } => editor.insert(step, arrow)?,
        Edit::SwapInputs { step, one, other } => editor.swap(step, one, other)?,
        Edit::RenameStep { step, id } => {
            Step::check_id(id)?;
            if id != step && editor.job.position(id).is_ok() {
                let problem = Problem::error(format!("There is already a step {}.", names::show(id)));
                return Err(problem.cure("Choose another id.").at("id"));
            }
            editor.keep_memory(step, id)?;
            editor.rename(step, id);
        }
        Edit::RenameColumn { step, setting, name } => set_text(editor.change(step)?, setting, name)?,
    }
    editor.finish(matches!(edit, Edit::SwapInputs { .. } | Edit::RenameStep { .. } | Edit::RenameColumn { .. }))
}

fn set_text(step: &mut Step, setting: &str, text: &str) -> Result<(), Problem> {
    let (parent, key) =
        setting.rsplit_once('.').map_or((String::new(), setting), |(parent, key)| (format!("/{parent}"), key));
    let mut settings = Value::Object(std::mem::take(&mut step.settings));
    let parent = settings.pointer_mut(&parent.replace(['.', '['], "/").replace(']', "")).and_then(Value::as_object_mut);
    let parent = parent.ok_or_else(|| Problem::error(format!("There is no setting {}.", names::show(setting))))?;
    if text.is_empty() {
        parent.shift_remove(key)
    } else {
        parent.insert(key.into(), text.into())
    };
    step.settings = settings.as_object().cloned().unwrap_or_default();
    Ok(())
}
