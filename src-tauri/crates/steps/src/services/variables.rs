//! The variables and watermarks that steps read and set.

use std::sync::Arc;

use tutti_model::Variables;

pub trait VariableOps {
    /// As they were when the step started.
    fn all(&self) -> Arc<Variables>;

    /// With no value, it has one that only a run can find.
    fn set(&self, name: &str, value: Option<String>);

    /// Has the value masked in logs, if the variable is named like a secret.
    fn keep_secret(&self, name: &str, value: &str);

    /// A Branch's answer.
    fn choose_path(&self, is_true: bool);

    /// It is saved once the whole run has succeeded.
    fn set_watermark(&self, name: &str, value: String);
}
