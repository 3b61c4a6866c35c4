use tutti_model::{Problem, names};

use crate::Binder;

/// A number of rows, or a share of them.
#[derive(Clone, Copy)]
pub enum RemovalLimit {
    Rows(u64),
    Percent(f64),
}

impl RemovalLimit {
    pub fn bind(binder: &mut Binder, given: &Option<String>) -> Option<RemovalLimit> {
        RemovalLimit::named(binder, "max_removed", given)
    }

    pub fn named(binder: &mut Binder, setting: &str, given: &Option<String>) -> Option<RemovalLimit> {
        let text = binder.optional_text(setting, given)?;
        let limit = match text.trim().strip_suffix('%') {
            Some(share) => {
                share.trim().parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(RemovalLimit::Percent)
            }
            None => text.trim().parse().ok().map(RemovalLimit::Rows),
        };
        let unreadable =
            || Problem::error(format!("{} is not a limit.", names::show(&text))).cure("Write it like 1000 or 20%.");
        binder.ok(setting, limit.ok_or_else(unreadable))
    }

    /// The limit as it is shown, if so many of all the rows are too many.
    pub fn exceeded_by(self, going: u64, total: u64) -> Option<String> {
        let (is_within, shown) = match self {
            RemovalLimit::Rows(most) => (going <= most, most.to_string()),
            RemovalLimit::Percent(share) => (going as f64 * 100.0 <= share * total as f64, format!("{share}%")),
        };
        (!is_within).then_some(shown)
    }

    /// `verb` says what would happen to `going` of the table's `total` rows.
    pub fn check(self, going: u64, total: u64, verb: &str) -> Result<(), Problem> {
        let Some(shown) = self.exceeded_by(going, total) else { return Ok(()) };
        Err(Problem::error(format!(
            "The write would {verb} {going} of {total} rows, and max_removed is {shown}. Nothing was written."
        ))
        .cure("Check that the input is complete, or raise the limit.")
        .at("max_removed")
        .outside())
    }
}

/// For a write that removes what its input lacks: `going` of `total` rows. With no limit, only an empty input is refused.
pub fn check_removal(
    limit: Option<RemovalLimit>,
    (going, total): (u64, u64),
    is_input_empty: bool,
    verb: &str,
) -> Result<(), Problem> {
    match limit {
        Some(limit) => limit.check(going, total, verb),
        None if is_input_empty && going > 0 => Err(Problem::error(format!(
            "The input has no rows, so the write would {verb} all {going}. Nothing was written."
        ))
        .cure("Check the source. If it may be empty, set max_removed to 100%.")
        .at("max_removed")
        .outside()),
        None => Ok(()),
    }
}
