//! Web APIs that answer in JSON, as a source.

mod call;
mod client;
mod connector;
mod page;
mod pager;
mod pasted;
mod sign_in;
mod signs;

pub use connector::CONNECTOR;
pub use pasted::{PastedRequest, read_pasted};

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use serde_json::value::RawValue;
use tutti_model::{Cancel, Problem, Rows, TableName};
use tutti_sql::extraction::web::WebRequest;
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{Table, TableColumn, TableKind, Vendor};

use self::call::Call;
use self::client::Client;
use self::pager::Pager;
use crate::batch::BatchSink;
use crate::batch::arrow::array::{ArrayRef, Int64Array, StringArray};
use crate::batch::arrow::record_batch::RecordBatch;
use crate::files::documents::{self, DocumentFile};
use crate::traits::{FirstReply, ReadEnd, ReadRequest, Source};

/// The longest reply that the editor gets.
const SHOWN_BYTES: usize = 4 << 20;

pub struct Web(Client);

fn no_sql() -> Problem {
    Problem::error("A web API has no tables and no SQL.").cure("Read it with a REST step.")
}

/// A row that is no object becomes one, with the key `value`.
fn batch_of(input: usize, rows: &[&RawValue]) -> Result<RecordBatch, Problem> {
    let object = |row: &&RawValue| match row.get() {
        object if object.starts_with('{') => object.to_owned(),
        other => format!("{{\"value\":{other}}}"),
    };
    let inputs: ArrayRef = Arc::new(Int64Array::from_value(input as i64, rows.len()));
    let objects: ArrayRef = Arc::new(StringArray::from_iter_values(rows.iter().map(object)));
    RecordBatch::try_from_iter([("input", inputs), ("object", objects)]).map_err(crate::batch::arrow_problem)
}

impl Web {
    fn pager<'a>(
        &'a self,
        request: &'a WebRequest,
        input: &[String],
        since: Option<&str>,
    ) -> Result<Pager<'a>, Problem> {
        let mut call = Call::new(&self.0.settings.base, request, input)?;
        if let Some((parameter, since)) = request.delta_parameter.as_ref().zip(since) {
            call.set(parameter, since.parse::<i64>().map_or_else(|_| since.into(), Into::into));
        }
        Ok(Pager::new(&self.0, request, call))
    }

    /// Each input's pages follow each other, while several inputs are asked for at once.
    fn read_pages(&self, read: &ReadRequest, sink: BatchSink) -> Result<(), Problem> {
        let Origin::Web(request) = &read.extraction.origin else { return Err(no_sql()) };
        let (since, next, cancel) =
            (request.since(read.extraction.since.as_ref()), AtomicUsize::new(0), &self.0.session.cancel);
        let threads = read.extraction.threads.min(read.inputs.len());
        let (sender, pages) = mpsc::sync_channel(threads);
        let work = |sender: mpsc::SyncSender<Result<RecordBatch, Problem>>| {
            let mut indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let outcome = indexes.by_ref().take_while(|index| *index < read.inputs.len()).try_for_each(|index| {
                self.pager(request, &read.inputs[index], since.as_deref())?.run(&mut |rows| {
                    sender
                        .send(batch_of(index, rows))
                        .map(ControlFlow::Continue)
                        .map_err(|_| Problem::error("Nothing takes the rows."))
                })
            });
            drop(outcome.map_err(|problem| sender.send(Err(problem))));
        };
        std::thread::scope(|scope| {
            for sender in vec![sender; threads] {
                scope.spawn(|| work(sender));
            }
            let mut rows = 0;
            let ending = pages.into_iter().find_map(|page| {
                match page.inspect(|page| rows += page.num_rows() as u64).and_then(&mut *sink) {
                    Ok(flow) if flow.is_continue() && read.limit.is_none_or(|limit| rows < limit) => None,
                    ending => Some(ending.map(drop)),
                }
            });
            cancel.cancel();
            ending.unwrap_or(Ok(()))
        })
    }
}

impl Source for Web {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.0.session.cancel = cancel;
    }

    /// It has none, so this only shows that the server answers and does not refuse the secrets.
    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        let call = Call { is_post: false, url: self.0.settings.base.clone(), headers: Vec::new(), body: None };
        match self.0.following(&call)? {
            (reply, sent) if reply.status == 401 => {
                Err(self.0.failure(&reply, "HTTP 401", &sent).cure("Check the connection's secrets."))
            }
            _ => Ok(Vec::new()),
        }
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        Ok(Vec::new())
    }

    fn table(&mut self, _name: &TableName) -> Result<Table, Problem> {
        Err(no_sql())
    }

    /// By the first page.
    fn describe(&mut self, origin: &Origin) -> Result<Vec<TableColumn>, Problem> {
        let Origin::Web(request) = origin else { return Err(no_sql()) };
        let folder = tempfile::tempdir().map_err(|error| Problem::io("write to", &std::env::temp_dir(), &error))?;
        let extraction =
            Extraction::of("", Vendor::Web, origin.clone(), Table::new(TableName::new(None, ""), TableKind::Unknown));
        let read = ReadRequest { inputs: &[Vec::new()], ..ReadRequest::first(&extraction, 1) };
        let file = DocumentFile::write(folder.path().join("reply.jsonl"), false, &mut |sink| {
            self.read(&read, sink).map(drop)
        })?;
        let columns = file.columns(&Default::default(), &request.declared, &self.0.session.cancel)?;
        if columns.is_empty() { Err(documents::no_columns()) } else { Ok(columns) }
    }

    fn read(&mut self, request: &ReadRequest, sink: BatchSink) -> Result<ReadEnd, Problem> {
        // The read ends its own threads by this.
        let own = self.0.session.cancel.child();
        let outer = std::mem::replace(&mut self.0.session.cancel, own);
        let outcome = self.read_pages(request, sink);
        self.0.session.cancel = outer;
        outcome.map(|()| ReadEnd::default())
    }

    fn first_reply(&mut self, request: &WebRequest, input: &[String]) -> Result<FirstReply, Problem> {
        let mut pager = self.pager(request, input, None)?;
        let reply = self.0.send(&pager.call)?;
        let page = pager.parse(&reply)?;
        let outcome = pager.take(&page, &mut |_| Ok(ControlFlow::Continue(())));
        let problem = outcome.clone().err();
        Ok(FirstReply {
            text: (reply.text.len() <= SHOWN_BYTES).then(|| self.0.settings.sign_in.hidden_in(&reply.text, &[])),
            arrays: page.arrays.iter().map(|(path, all)| (path.to_string(), all.len())).collect(),
            rows: pager.rows_path.map(|path| path.to_string()),
            paging: problem.as_ref().and_then(|problem| Some(problem.suggestions.first()?.value.clone())),
            is_followed: outcome == Ok(true),
            problem,
        })
    }

    fn query(&mut self, _typed: &str, _limit: usize) -> Result<Rows, Problem> {
        Err(no_sql())
    }

    fn execute(&mut self, _typed: &str) -> Result<u64, Problem> {
        Err(no_sql())
    }
}
