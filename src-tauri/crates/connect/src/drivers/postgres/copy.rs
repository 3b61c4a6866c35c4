//! Rows in and out, by binary `COPY`.

use std::ops::ControlFlow;

use futures_util::TryStreamExt;
use sqlx::{Column as _, TypeInfo};
use tutti_model::{Column, Problem, TableName};

use super::open::{Server, problem};
use super::{Postgres, decode, dialect, encode};
use crate::batch::cells::BatchBuilder;
use crate::batch::{BatchSink, Batches};
use crate::traits::Database;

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

    pub(super) fn copy_in(&mut self, table: &TableName, columns: &[Column], batches: Batches) -> Result<u64, Problem> {
        let name = dialect().table(table);
        let (connection, watchdog) = self.parts()?;
        let mut copy = watchdog.wait(async {
            connection.copy_in_raw(&format!("COPY {name} FROM STDIN (FORMAT binary)")).await.map_err(problem::<Server>)
        })?;
        let mut bytes = encode::HEADER.to_vec();
        let mut flush = |bytes: &mut Vec<u8>| {
            watchdog.wait(async { copy.send(std::mem::take(bytes)).await.map(drop).map_err(problem::<Server>) })
        };
        let sent = batches(&mut |batch| {
            encode::rows(&batch, columns, &mut bytes)?;
            if bytes.len() >= 1 << 18 { flush(&mut bytes) } else { Ok(()) }.map(ControlFlow::Continue)
        });
        bytes.extend(encode::TRAILER);
        sent.and_then(|()| flush(&mut bytes)).inspect_err(|_| watchdog.is_broken.set(true))?;
        let rows = watchdog.wait(async { copy.finish().await.map_err(problem::<Server>) })?;
        self.execute(&format!("ANALYZE {name}")).map(|_| rows)
    }
}
