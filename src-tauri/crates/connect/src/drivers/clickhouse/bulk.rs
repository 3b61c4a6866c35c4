//! Rows in and out, as Arrow streams.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use tutti_model::{Column, DataType, Problem};
use tutti_sql::dialect::clickhouse_carrier;

use super::greeting::BYTES_AS_TEXT;
use super::http::Answer;
use super::{ClickHouse, dialect};
use crate::batch::arrow::array::{ArrayRef, AsArray, BinaryArray};
use crate::batch::arrow::buffer::Buffer;
use crate::batch::arrow::compute::cast;
use crate::batch::arrow::datatypes::DataType as Arrow;
use crate::batch::{self, BatchSink, Batches, arrow_problem};
use crate::traits::check_count;

const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

impl ClickHouse {
    pub(super) fn read(&self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        // Servers differ in how they put a UUID into Arrow, and its text takes only bytes that are UTF-8.
        let has_hex = self.server().locked.contains(&BYTES_AS_TEXT);
        let replacement = |column: &Column| match (column.data_type?, dialect().quote(&column.name)) {
            (DataType::Uuid, name) => Some(format!("toString({name}) AS {name}")),
            (DataType::Binary, name) if has_hex => Some(format!("hex({name}) AS {name}")),
            _ => None,
        };
        let replaced = Vec::from_iter(columns.iter().filter_map(replacement)).join(", ");
        let sql = if replaced.is_empty() {
            sql.to_owned()
        } else {
            format!("SELECT * REPLACE ({replaced}) FROM (\n{sql}\n)")
        };
        let mut answer = self.wait(Answer::to(self.http().request(sql, &[("default_format", "ArrowStream")])))?;
        let (schema, mut decoder, mut malformed) = (batch::schema(columns), StreamDecoder::new(), None);
        while let Some(chunk) = self.wait(answer.chunk())? {
            let mut bytes = Buffer::from(chunk);
            while !bytes.is_empty() && malformed.is_none() {
                let Some(rows) =
                    decoder.decode(&mut bytes).map_err(|error| malformed = Some(arrow_problem(error))).ok().flatten()
                else {
                    continue;
                };
                let as_text = |(array, column): (&ArrayRef, &Column)| match column.data_type {
                    Some(DataType::Time) => cast(array, &Arrow::Utf8).map_err(arrow_problem),
                    Some(DataType::Binary) if let Some(texts) = array.as_string_opt::<i32>().filter(|_| has_hex) => {
                        Ok(Arc::new(BinaryArray::from_iter(texts.iter().map(|hex| batch::from_hex(hex?)))) as ArrayRef)
                    }
                    _ => Ok(array.clone()),
                };
                let arrays = rows.columns().iter().zip(columns).map(as_text).collect::<Result<Vec<_>, _>>()?;
                if sink(batch::conform(&arrays, &schema)?)?.is_break() {
                    return Ok(());
                }
            }
        }
        if malformed.is_none() && decoder.finish().is_ok() && answer.ends_with(&END_OF_STREAM) {
            return Ok(());
        }
        Err(answer
            .appended_error()
            .or(malformed)
            .unwrap_or_else(|| Problem::error("ClickHouse's answer was cut short.").cure("Run again.").outside()))
    }

    /// Runs an `INSERT` that reads the stream with this name.
    pub(super) fn write(&self, insert: &str, name: &str, columns: &[Column], batches: Batches) -> Result<u64, Problem> {
        let carried =
            |(index, column): (usize, &Column)| Column::new(format!("{name}_{index}"), clickhouse_carrier(column).0);
        let carried: Vec<Column> = columns.iter().enumerate().map(carried).collect();
        let sql = format!("{insert}\nFORMAT ArrowStream\n");
        let (sender, mut parts) = tokio::sync::mpsc::channel::<std::io::Result<Vec<u8>>>(2);
        let body = reqwest::Body::wrap_stream(futures_util::stream::poll_fn(move |context| parts.poll_recv(context)));
        let request = self.http().request(body, &[("wait_end_of_query", "1")]);
        let answer = self.watchdog.runtime.spawn(async {
            let answer = Answer::to(request).await?;
            Ok((answer.written_rows(), answer.whole().await?).0)
        });
        let schema = batch::schema(&carried);
        let mut writer = StreamWriter::try_new(sql.into_bytes(), &schema).map_err(arrow_problem)?;
        // A send fails only if the request has, and then its answer says why.
        let flush = |bytes: &mut Vec<u8>| self.wait(async { Ok(sender.send(Ok(std::mem::take(bytes))).await.is_ok()) });
        let mut rows = 0;
        let sent = batches(&mut |batch| {
            // The server's functions would get other dates wrong. A table's own range is checked when it is written.
            let range = if self.server().has_narrow_timestamps {
                (-25_567..120_530, "1900 to 2299")
            } else {
                batch::COMMON_ERA
            };
            batch::check_dates(&batch, columns, range, "ClickHouse")?;
            writer.write(&batch::conform(batch.columns(), &schema)?).map_err(arrow_problem)?;
            rows += batch.num_rows() as u64;
            // An empty batch only shows the server that more is to come.
            Ok(if (writer.get_ref().len() < 1 << 20 && batch.num_rows() > 0) || flush(writer.get_mut())? {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        });
        sent.and_then(|()| writer.finish().map_err(arrow_problem))
            .and_then(|()| flush(writer.get_mut()))
            .inspect_err(|_| answer.abort())?;
        drop(sender);
        let written: u64 = self.wait(async { answer.await.map_err(|error| Problem::error(error.to_string()))? })?;
        check_count(rows, written)
    }
}
