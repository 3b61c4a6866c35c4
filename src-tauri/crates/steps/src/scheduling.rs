//! What the runner must know of a step before it is bound.

use tutti_model::flow::{Gate, Lane};

#[derive(Default)]
pub struct Scheduling {
    pub gate: Gate,
    pub lane: Lane,
    /// A Switch's steps, by id.
    pub on_success: Vec<String>,
    pub on_failure: Vec<String>,
    /// A Switch's failure path does not make up for the failure.
    pub fails_run: bool,
    /// A Branch's steps by id: those for true, and those for false.
    pub branches: Option<[Vec<String>; 2]>,
    pub succeeds_on_timeout: bool,
    /// Its count of rows is worth showing.
    pub writes_rows: bool,
    /// The variable that it sets.
    pub sets: Option<String>,
    /// It runs a user's statements or programs, which may change any table.
    pub runs_scripts: bool,
    /// An attempt goes on from the pieces that an earlier one has finished.
    pub has_pieces: bool,
    /// The connections that it changes, as they are written.
    pub changes: Vec<String>,
}

impl Scheduling {
    /// It lets only some of the steps after it run.
    pub fn has_paths(&self) -> bool {
        self.gate == Gate::Switch || self.branches.is_some()
    }
}
