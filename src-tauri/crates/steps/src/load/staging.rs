//! The settings by which a warehouse is loaded from staged files.

use tutti_model::Problem;
use tutti_sql::Vendor;
use tutti_sql::staging::{Staging, slot};

use crate::Binder;

pub struct StageRequest<'a> {
    /// The setting that names the store, and its value.
    pub store: (&'static str, &'a Option<String>),
    pub iam_role: &'a Option<String>,
    pub command: &'a Option<String>,
    pub upload: &'a Option<String>,
    pub clean: &'a Option<String>,
}

impl StageRequest<'_> {
    /// Gives the command apart if it reads a work table, and not the files.
    pub fn bind(self, binder: &mut Binder, vendor: Vendor, delimiter: Option<char>) -> (Staging, Option<String>) {
        let (setting, store) = self.store;
        let store =
            binder.optional_text(setting, store).and_then(|name| binder.ok(setting, binder.catalog.store(&name)));
        let delimiter = delimiter.map(String::from);
        let slots = [
            ("TARGET", slot::TARGET),
            ("STAGE", slot::STAGE),
            ("COLUMNS", slot::COLUMNS),
            ("STAGEPATH", slot::STAGE_PATH),
            ("CREDENTIALS", slot::CREDENTIALS),
            ("FORMAT", slot::FORMAT),
        ];
        let slots = Vec::from_iter(slots.into_iter().chain(delimiter.as_deref().map(|sign| ("DELIMITER", sign))));
        let mut other = self.command.as_ref().and_then(|sql| binder.native_sql("load_command", vendor, sql, &slots));
        let command = other.take_if(|sql| sql.contains(slot::STAGE_PATH));
        if command.as_ref().is_some_and(|sql| !sql.contains(slot::TARGET)) {
            let problem =
                Problem::error("The command does not load $TARGET, so the write could not be all or nothing.");
            binder.report("load_command", problem.cure("Write $TARGET in the place of the table's name."));
        } else if command.is_some() && vendor.platform().is_none_or(|platform| platform.dialect().copying().is_none()) {
            binder.report(
                "load_command",
                Problem::note(format!("Nothing is staged for {vendor}, so this command is not used there.")),
            );
        }
        let iam_role = binder.optional_text("iam_role", self.iam_role);
        let [upload, clean] =
            [self.upload, self.clean].map(|script| script.clone().filter(|text| !text.trim().is_empty()));
        (Staging { store, iam_role, command, upload, clean, ..Staging::default() }, other)
    }
}
