//! The tables and folders that a step names, by which readers are put after writers.

use tutti_model::TableName;
use tutti_model::files::Folder;
use tutti_sql::NamedTables;

use crate::{Binder, Peer};

#[derive(Clone, Debug)]
pub struct Access {
    pub place: Place,
    pub writes: bool,
}

#[derive(Clone, Debug)]
pub enum Place {
    Table {
        connection: String,
        name: TableName,
    },
    /// For a read it may also be a file or a pattern.
    Folder(Folder),
}

impl Access {
    /// In the place of a table's name: every table of the schema.
    pub const ANY: &str = "*";
}

impl Binder<'_> {
    /// With no peer, the table is on the connection that the step is bound on.
    pub(crate) fn note_table(&mut self, peer: Option<&Peer>, name: &TableName, writes: bool) {
        if let Some(accesses) = &mut self.accesses
            && let Some(peer) = peer.cloned().or_else(|| self.catalog.peer(None).ok())
        {
            accesses.push(Access { place: Place::Table { connection: peer.name, name: name.clone() }, writes });
        }
    }

    pub(crate) fn note_folder(&mut self, folder: &Folder, writes: bool) {
        self.accesses
            .iter_mut()
            .for_each(|accesses| accesses.push(Access { place: Place::Folder(folder.clone()), writes }));
    }

    /// For one statement in a database's own SQL.
    pub(crate) fn note_sql(&mut self, peer: &Peer, statement: &str) {
        if self.accesses.is_some() && peer.vendor.has_sql() {
            let NamedTables { read, written, .. } = NamedTables::of(statement, peer.vendor);
            read.iter().for_each(|name| self.note_table(Some(peer), name, false));
            written.iter().for_each(|name| self.note_table(Some(peer), name, true));
        }
    }
}
