//! The near end of an SSH tunnel, as drivers see it.

use std::path::PathBuf;

pub struct Tunnel {
    /// Where drivers connect instead of the database's host and port.
    pub(crate) end: TunnelEnd,
    pub(crate) _folder: Option<tempfile::TempDir>,
}

pub(crate) enum TunnelEnd {
    /// Named as PostgreSQL's driver expects, after the database's port.
    #[cfg_attr(windows, allow(dead_code))]
    Socket(PathBuf),
    Port(u16),
}
