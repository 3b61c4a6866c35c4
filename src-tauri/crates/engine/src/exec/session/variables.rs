//! Variables and watermarks, as a step reads and sets them.

use std::sync::Arc;

use tutti_model::{Variables, names, variables};
use tutti_steps::{ExecutionMode, StepLog, VariableOps};

use crate::exec::state::execution::Execution;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::step::StepState;

pub struct VariableSetter<'a> {
    pub execution: &'a Execution<'a>,
    pub log: &'a StepLogger<'a>,
    pub step: &'a StepState,
    pub mode: ExecutionMode,
}

impl VariableOps for VariableSetter<'_> {
    fn all(&self) -> Arc<Variables> {
        self.step.variables()
    }

    fn set(&self, name: &str, value: Option<String>) {
        // While nothing else holds the variables, they are changed in place.
        self.step.variables.take();
        self.execution.variables.set(self.execution.plan.project, name, value.as_deref());
        match value {
            Some(value) if matches!(self.mode, ExecutionMode::Run | ExecutionMode::Test) => {
                let shown = if variables::is_secret(name) { "set".into() } else { names::show(&value) };
                self.log.info(format!("${name} is {shown}."));
                self.log.outputs().variable = Some((name.to_owned(), value));
            }
            Some(_) => {}
            None => self.log.remark(&format!("This sets ${name}. Below, another value stands in for it.")),
        }
    }

    fn keep_secret(&self, name: &str, value: &str) {
        self.execution.plan.project.keep_secret(name, value);
    }

    fn choose_path(&self, is_true: bool) {
        self.log.info(format!("The answer is {is_true}."));
        self.log.outputs().answer = Some(is_true);
    }

    fn set_watermark(&self, name: &str, value: String) {
        self.log.outputs().watermarks.insert(name.to_owned(), value);
    }
}
