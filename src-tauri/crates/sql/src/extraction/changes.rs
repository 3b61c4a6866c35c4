//! What a source's log says of one table.

pub struct Changes {
    /// Where the table stands once it has these.
    pub position: String,
    /// Why all of its rows have to be read, as a sentence without its full stop.
    pub reload: Option<String>,
    pub has_rows: bool,
    pub has_vacated_keys: bool,
}

#[derive(Clone, Copy)]
pub enum LogPart {
    /// Those that were inserted or updated, as they are now.
    Rows,
    /// Those of rows that were deleted, or have got another key. Another row may have one of them now.
    VacatedKeys,
}
