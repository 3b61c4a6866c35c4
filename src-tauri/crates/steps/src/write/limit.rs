use tutti_model::{Problem, names};

use crate::Binder;

/// The setting `max_removed`.
#[derive(Clone, Copy)]
pub enum RemovalLimit {
    Rows(u64),
    Percent(f64),
}

impl RemovalLimit {
    pub fn bind(binder: &mut Binder, given: &Option<String>) -> Option<RemovalLimit> {
        let text = binder.optional_text("max_removed", given)?;
        let limit = match text.trim().strip_suffix('%') {
            Some(share) => {
                share.trim().parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(RemovalLimit::Percent)
            }
            None => text.trim().parse().ok().map(RemovalLimit::Rows),
        };
        let unreadable =
            || Problem::error(format!("{} is not a limit.", names::show(&text))).cure("Write it like 1000 or 20%.");
        binder.ok("max_removed", limit.ok_or_else(unreadable))
    }

    /// `verb` says what would happen to `going` of the table's `total` rows.
    pub fn check(self, going: u64, total: u64, verb: &str) -> Result<(), Problem> {
        let (is_within, shown) = match self {
            RemovalLimit::Rows(most) => (going <= most, most.to_string()),
            RemovalLimit::Percent(share) => (going as f64 * 100.0 <= share * total as f64, format!("{share}%")),
        };
        if is_within {
            return Ok(());
        }
        Err(Problem::error(format!(
            "The write would {verb} {going} of {total} rows, and max_removed is {shown}. Nothing was written."
        ))
        .cure("Check that the input is complete, or raise the limit.")
        .at("max_removed")
        .outside())
    }
}
