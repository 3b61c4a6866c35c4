//! What the engine can ask of an outside system, whichever it is.

mod change_log;
mod connector;
mod database;
mod driver;
mod loading;
pub(crate) mod notes;
mod row_writer;
mod source;
mod sql_source;
mod store;
mod upload;

pub use change_log::{ChangeLog, Definition, LogRequest, LogUsage, TableChanges, Window};
pub(crate) use connector::{ConnectTo, Connector, Form, Open};
pub use database::{Database, SharedSession, Snapshots};
pub(crate) use database::{execute_all, hidden_rows};
pub(crate) use driver::execute_atomic;
pub use driver::{ClusterFiles, CommitRecorder, Driver, MachineLearning, Sent, check_count, work_prefix};
pub use loading::{Loading, StageStore};
pub use notes::{Note, Notes};
pub use row_writer::{Filled, RowWriter};
pub use source::{FirstReply, ReadEnd, ReadRequest, Source};
pub use sql_source::SqlSource;
pub(crate) use store::check_listed;
pub use store::{Keys, Store};
pub use upload::Upload;
