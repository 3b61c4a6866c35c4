//! Rows in and out, by binary `COPY`.

use std::ops::ControlFlow;

use futures_util::TryStreamExt;
use sqlx::{Column as _, TypeInfo};
use tutti_model::{Column, Problem};

use super::open::{Server, problem};
use super::{Postgres, decode, encode};
use crate::batch::cells::BatchBuilder;
use crate::batch::{BatchSink, Batches};
use crate::traits::check_count;

impl Postgres {
    pub(super) fn copy_out(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        let found: Vec<String> =
            self.prepared(sql)?.iter().flatten().map(|column| column.type_info().name().into()).collect();
        let (copy, mut is_over) = (decode::statement(sql, columns, &found), false);
        let (connection, watchdog) = self.parts()?;
        let mut messages = watchdog.wait(async { connection.copy_out_raw(&copy).await.map_err(problem::<Server>) })?;
        let fill = |builder: &mut BatchBuilder| {
            watchdog.wait_for_rows(async {
                while let Some(message) =
                    messages.try_next().await.map_err(problem::<Server>).inspect_err(|_| is_over = true)?
                {
                    watchdog.has_heard.set(true);
                    if decode::take(&message, builder, columns)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            })
        };
        // After the server's own error the copy is over. After any other, rows are still coming.
        let outcome = BatchBuilder::new(columns).pump(fill, sink);
        outcome.inspect_err(|failure| watchdog.is_broken.set(watchdog.is_broken.get() || failure.outside || !is_over))
    }

    pub(super) fn copy_in(&mut self, sql: &str, columns: &[Column], batches: Batches) -> Result<u64, Problem> {
        let (connection, watchdog) = self.parts()?;
        let mut copy = watchdog.wait(async { connection.copy_in_raw(sql).await.map_err(problem::<Server>) })?;
        let (mut bytes, mut rows) = (encode::HEADER.to_vec(), 0);
        let mut flush = |bytes: &mut Vec<u8>| {
            watchdog
                .wait(async { copy.send(&bytes[..]).await.map(drop).map_err(problem::<Server>) })
                .map(|()| bytes.clear())
        };
        let sent = batches(&mut |batch| {
            rows += batch.num_rows() as u64;
            encode::rows(&batch, columns, &mut bytes)?;
            if bytes.len() >= 1 << 18 { flush(&mut bytes) } else { Ok(()) }.map(ControlFlow::Continue)
        });
        bytes.extend(encode::TRAILER);
        if let Err(failure) = sent.and_then(|()| flush(&mut bytes)) {
            // Unless the server has been told that the copy failed, the connection is of no more use.
            let aborted = watchdog.wait(async { copy.abort("The rows broke off").await.map_err(problem::<Server>) });
            watchdog.is_broken.set(watchdog.is_broken.get() || aborted.is_err());
            return Err(failure);
        }
        check_count(rows, watchdog.wait(async { copy.finish().await.map_err(problem::<Server>) })?)
    }
}
