//! What a task has brought about, besides its writes. It is kept with its checkpoint.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tutti_model::run::RowCounts;
use tutti_model::{Problem, TableName};

/// What a task has brought about, besides its writes.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskOutputs {
    pub variable: Option<(String, String)>,
    /// A Branch's.
    pub answer: Option<bool>,
    pub watermarks: IndexMap<String, String>,
    /// The table whose content is its output, with its keys.
    pub table: Option<(TableName, Vec<String>)>,
    /// A table that it wrote, and that goes with the run.
    pub temporary: Option<String>,
    /// A sub-job left something out, or recovered from a failure.
    pub is_incomplete: bool,
    /// That failure.
    pub recovered: Option<Problem>,
    /// The files that it gives.
    pub files: Option<tutti_model::files::FileList>,
    /// The one that it has exported.
    pub file: Option<String>,
    pub seen: Option<tutti_store::Seen>,
    #[serde(rename = "litter")]
    pub pending_cleanup: Vec<PendingCleanup>,
    /// In the name of the file that it has added to a folder.
    pub mark: Option<String>,
    /// By step, and by the part of one that has parts.
    pub counts: Vec<(String, Option<String>, RowCounts)>,
}

impl TaskOutputs {
    pub fn count(&mut self, step: &str, part: Option<&str>, more: RowCounts) {
        match self.counts.iter_mut().find(|(own, own_part, _)| own == step && own_part.as_deref() == part) {
            Some((.., counts)) => *counts = *counts + more,
            None => self.counts.push((step.into(), part.map(str::to_owned), more)),
        }
    }

    /// Those of one part, or else of the whole step.
    pub fn counts_of(&self, step: &str, part: Option<&str>) -> RowCounts {
        let own = self
            .counts
            .iter()
            .filter(|(own, own_part, _)| own == step && (part.is_none() || own_part.as_deref() == part));
        own.fold(RowCounts::default(), |sum, (.., counts)| sum + *counts)
    }
}

/// Files that a step has written, and that its settings want removed.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingCleanup {
    pub files: tutti_model::files::FileList,
    pub when: tutti_steps::CleanUp,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_counts_the_rows_of_all_its_parts_and_of_no_other_step() {
        let mut outputs = TaskOutputs::default();
        outputs.count("load", Some("a"), RowCounts::written(1, 0, 0));
        outputs.count("load", Some("a"), RowCounts::written(2, 5, 0));
        outputs.count("load", Some("b"), RowCounts::written(10, 0, 7));
        outputs.count("other", None, RowCounts::written(100, 0, 0));
        assert_eq!(outputs.counts_of("load", Some("a")), RowCounts::written(3, 5, 0));
        assert_eq!(outputs.counts_of("load", None), RowCounts::written(13, 5, 7));
    }

    #[test]
    fn a_stored_checkpoint_keeps_its_files_to_clean_up() {
        let stored = r#"{"litter": [{"files": {"store": "far", "files": []}, "when": {"on_success": true, "on_failure": false}}]}"#;
        let outputs: TaskOutputs = serde_json::from_str(stored).unwrap();
        assert_eq!(outputs.pending_cleanup[0].files.store.as_deref(), Some("far"));
    }
}
