//! What a session says about its step.

use tutti_model::run::{EventKind, Progress};

#[derive(Clone, Copy)]
pub struct Voice<'a> {
    pub report: &'a (dyn Fn(EventKind) + Sync),
    pub step: &'a str,
    /// One of the tables of a step that loads many.
    pub part: Option<&'a str>,
    pub is_quiet: bool,
}

impl Voice<'_> {
    fn of_part(self, message: String) -> String {
        self.part.map_or(message.clone(), |part| format!("Table {part}: {message}"))
    }

    pub fn tell(self, message: String) {
        if !self.is_quiet {
            (self.report)(EventKind::Log { step: Some(self.step.to_owned()), message: self.of_part(message) });
        }
    }

    pub fn warn(self, message: String) {
        (self.report)(EventKind::Warning { step: self.step.to_owned(), message: self.of_part(message) });
    }

    pub fn show(self, sql: &str) {
        if !self.is_quiet {
            (self.report)(EventKind::Sql { step: self.step.to_owned(), sql: sql.to_owned() });
        }
    }

    pub fn remark(self, text: &str) {
        self.show(&format!("-- {}", text.replace(['\r', '\n'], " ")));
    }

    pub fn progress(self, progress: Progress) {
        let progress = Progress { part: self.part.map(str::to_owned), ..progress };
        (self.report)(EventKind::StepProgress { step: self.step.to_owned(), progress });
    }
}
