//! Documents as batches.

use std::collections::HashMap;
use std::ops::ControlFlow;

use bson::{Bson, Document, RawBsonRef, RawDocument, RawDocumentBuf, doc};
use futures_util::FutureExt;
use indexmap::IndexMap;
use mongodb::action::Action;
use tutti_model::{Column, DataType, Problem, Rows};
use tutti_sql::extraction::Since;

use super::{ID, Mongo, note_types, values};
use crate::batch::inference::{self, WideningBatches};
use crate::batch::{self, BatchSink};
use crate::traits::ReadRequest;

type Visit<'a> = &'a mut dyn FnMut(&RawDocument) -> Result<ControlFlow<()>, Problem>;

/// Bounds the memory of a read, together with the server's own 16 MB.
const BATCH_DOCUMENTS: u32 = 20_000;

struct Reader<'a> {
    fields: &'a [String],
    positions: HashMap<&'a str, usize>,
    is_whole: bool,
    /// By column, the number of the last document that had it.
    filled: Vec<usize>,
    count: usize,
    rows: WideningBatches,
}

impl<'a> Reader<'a> {
    fn new(fields: &'a [String], columns: &[Column], is_whole: bool) -> Reader<'a> {
        let positions = fields.iter().enumerate().map(|(index, name)| (name.as_str(), index)).collect();
        Reader {
            fields,
            positions,
            is_whole,
            filled: vec![0; fields.len()],
            count: 0,
            rows: WideningBatches::new(columns),
        }
    }

    fn take(&mut self, document: &RawDocument, sink: BatchSink) -> Result<ControlFlow<()>, Problem> {
        let mut next = 0;
        self.count += 1;
        for field in document {
            let (name, value) = field.map_err(values::damaged)?;
            // Most documents have their fields in one order.
            let (name, is_next) = (name.as_str(), self.fields.get(next).is_some_and(|known| known == name.as_str()));
            let Some(index) = is_next.then_some(next).or_else(|| self.positions.get(name).copied()) else {
                values::type_of(value)
                    .filter(|_| self.is_whole)
                    .into_iter()
                    .for_each(|own| self.rows.outgrow(name, own));
                continue;
            };
            next = index + 1;
            if self.filled[index] == self.count || matches!(value, RawBsonRef::Null | RawBsonRef::Undefined) {
                continue;
            }
            let cells = &mut self.rows.builder.cells[index];
            match (values::push(cells, value, name == ID)?, cells.data_type) {
                (true, _) => self.filled[index] = self.count,
                (false, held) => {
                    self.rows.outgrow(name, values::type_of(value).map_or(DataType::TEXT, |own| held.or_wider(own)))
                }
            }
        }
        let row = self.rows.builder.rows;
        let empty = self.rows.builder.cells.iter_mut().zip(&self.filled).filter(|(_, filled)| **filled != self.count);
        empty.for_each(|(cells, _)| cells.push_null(row));
        self.rows.end_row(document.as_bytes().len(), sink)
    }
}

/// A command's answer.
pub fn as_rows(documents: &[RawDocumentBuf], limit: usize) -> Result<Rows, Problem> {
    let mut found = IndexMap::new();
    documents.iter().try_for_each(|document| note_types(&mut found, document))?;
    let fields: Vec<String> = found.keys().cloned().collect();
    let columns: Vec<Column> = inference::columns(found).iter().map(|column| column.column()).collect();
    let (mut reader, mut rows) = (Reader::new(&fields, &columns, false), Rows::new(columns.clone()));
    if !columns.is_empty() {
        let sink = &mut |batch| batch::append_text(&batch, &mut rows, limit);
        documents.iter().try_for_each(|document| reader.take(document, sink).map(drop))?;
        reader.rows.finish(sink)?;
    }
    Ok(rows)
}

fn bound(Since { value, data_type, .. }: &Since) -> Option<Bson> {
    Some(match data_type {
        dated if dated.is_dated() => {
            let moment = chrono::NaiveDateTime::parse_from_str(value, "%Y-%m-%d %H:%M:%S%.f").ok()?;
            bson::DateTime::from_millis(moment.and_utc().timestamp_millis()).into()
        }
        &values::OBJECT_ID => bson::oid::ObjectId::parse_str(value).ok()?.into(),
        DataType::Varchar(_) => value.into(),
        DataType::Double => value.parse::<f64>().ok()?.into(),
        _ => value
            .parse::<i64>()
            .map(Bson::from)
            .ok()
            .or_else(|| value.parse::<bson::Decimal128>().ok().map(Bson::from))?,
    })
}

impl Mongo {
    /// Visits the documents of a command that gives a cursor.
    pub(super) fn each(&self, database: &str, command: Document, visit: Visit) -> Result<(), Problem> {
        // A cursor that is dropped asks the server to end it.
        let (_entered, database) = (self.runtime.enter(), self.client.database(database));
        // A command goes to the primary unless it is told the connection's readPreference.
        let command = database.run_cursor_command(command).batch_size(BATCH_DOCUMENTS);
        let mut cursor =
            self.wait(command.optional(self.client.selection_criteria().cloned(), |command, chosen| {
                command.selection_criteria(chosen)
            }))?;
        loop {
            let has_more = {
                // Only the last of a batch has to wait.
                let mut advancing = std::pin::pin!(cursor.advance());
                (&mut advancing)
                    .now_or_never()
                    .map_or_else(|| self.wait(advancing), |ready| ready.map_err(super::problem))?
            };
            if !has_more || visit(cursor.current())?.is_break() {
                return Ok(());
            }
        }
    }

    pub(super) fn read_documents(&self, request: &ReadRequest, sink: BatchSink) -> Result<(), Problem> {
        let (extraction, limit) = (request.extraction, request.limit.unwrap_or(0));
        let ((name, mut filter), wanted) = (self.subject(&extraction.origin)?, extraction.fields());
        let is_plain = |field: &str| !field.contains('.') && !field.starts_with('$');
        let mut find = doc! {"find": &name.name, "limit": limit as i64};
        if let Some((since, bound)) =
            wanted.since.as_ref().filter(|since| is_plain(&since.field)).and_then(|since| Some((since, bound(since)?)))
        {
            // So a document comes too if its field is missing, null or of another type. A collection's own order of text is not Tutti's.
            if !matches!(bound, Bson::String(_)) || !self.has_collation(&name)? {
                filter = doc! {"$and": [filter, {&since.field: {"$not": {"$lt": bound}}}]};
            }
        }
        if !wanted.is_whole && wanted.names.iter().all(|field| is_plain(field)) {
            find.insert(
                "projection",
                wanted.names.iter().map(|field| (field.clone(), Bson::from(1))).collect::<Document>(),
            );
        }
        find.insert("filter", filter);
        if let Some(concern) = self.client.read_concern().and_then(|concern| bson::serialize_to_bson(concern).ok()) {
            find.insert("readConcern", concern);
        }
        let mut reader = Reader::new(&wanted.names, &extraction.columns, wanted.is_whole);
        self.each(name.schema.as_deref().unwrap_or(&self.database), find, &mut |document| reader.take(document, sink))?;
        reader.rows.finish(sink)
    }

    fn has_collation(&self, name: &tutti_model::TableName) -> Result<bool, Problem> {
        let (mut has, list) = (false, doc! {"listCollections": 1, "filter": {"name": &name.name}});
        let listed = self.each(name.schema.as_deref().unwrap_or(&self.database), list, &mut |entry| {
            has = entry.get_document("options").is_ok_and(|options| options.get_document("collation").is_ok());
            Ok(ControlFlow::Continue(()))
        });
        self.cancel.check().map(|()| has || listed.is_err())
    }
}
