//! When a step may start, and what it occupies while it runs.

/// What a step makes of the steps before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gate {
    /// Every one must have succeeded.
    #[default]
    All,
    /// One must have run, and none have failed.
    Any,
    /// One must have run or failed.
    Permissive,
    /// The same, and it chooses between two paths by whether anything upstream has failed.
    Switch,
}

/// When an arrow is followed. Only those from a Switch or a Branch have a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Path {
    Always,
    Success,
    Failure,
    /// From a Branch, if that has this answer.
    Answer(bool),
    /// No one has drawn it: the later step reads what the earlier one writes. It only waits, or passes a failure on.
    Implied,
}

/// Which limit on parallel steps it counts towards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lane {
    /// It takes no time.
    Instant,
    /// It holds a connection to a database.
    #[default]
    Data,
    Script,
    /// It may wait for another step of the job, or never end, so it counts towards none.
    Waiting,
}
