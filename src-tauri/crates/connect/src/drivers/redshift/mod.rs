//! Redshift, over the part of PostgreSQL's protocol that it has: no prepared statements, type look-ups or `COPY` streams.

mod catalog;
mod connector;
mod iam;
mod load;
mod widen;

pub use connector::CONNECTOR;

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::{PgConnection, Row};
use tutti_model::{Cancel, Column, DataType, Problem, Rows, TableName};
use tutti_sql::dialect::Publication;
use tutti_sql::{Change, Dialect, Platform, Table, TableColumn, TableKind};

use self::iam::Iam;
use crate::batch::cells::BatchBuilder;
use crate::batch::{self, BatchSink, Batches};
use crate::config::Address;
use crate::drivers::postgres::open::{Server, first_value, problem};
use crate::drivers::postgres::simple::{SimpleQueries, cell, raw};
use crate::net::watchdog::{Remote, Watchdog};
use crate::net::{network, tls};
use crate::staging;
use crate::traits::notes::{Client, Note, Notes, tag_of};
use crate::traits::{CommitRecorder, Database, Driver, Loading, work_prefix};

const PORT: u16 = 5439;

pub fn check(address: &Address) -> Result<(), Problem> {
    let own = ["schema", "currentschema", "read_timeout", "iam_role"];
    address.check_options(&[&own[..], &tls::OPTIONS, &staging::OPTIONS, &iam::OPTIONS].concat())?;
    Iam::new(address, Path::new(""))?;
    tls::given_mode(address).and(crate::staging::own_stage(address)).map(drop)
}

struct Cluster {
    server: Server,
    iam: Option<Iam>,
    /// The server's id for the connection.
    process: String,
}

impl Cluster {
    async fn connect(&self) -> Result<PgConnection, Problem> {
        let login = match &self.iam {
            Some(iam) => Some(iam.login().await?),
            None => None,
        };
        self.server.connect_as::<Cluster>(login.as_ref(), true).await
    }

    /// One value, from a connection of its own.
    async fn aside(&self, sql: &str) -> Result<Option<String>, Problem> {
        first_value::<Cluster>(self.connect().await?, sql).await
    }
}

impl Remote for Cluster {
    const TITLE: &str = "Redshift";

    async fn stop(&self) {
        let _ = self.aside(&format!("SELECT pg_cancel_backend({})", self.process)).await;
    }

    /// Its views of queries lag behind, so only a session that has ended counts against it.
    async fn is_working(&self) -> Result<bool, Problem> {
        let sql = format!(
            "SELECT trim(status) FROM sys_session_history WHERE session_id = {} ORDER BY start_time DESC LIMIT 1",
            self.process
        );
        Ok(self.aside(&sql).await?.is_none_or(|status| status == "active"))
    }
}

pub struct Redshift {
    /// `None` while it is being closed.
    connection: Option<PgConnection>,
    watchdog: Watchdog<Cluster>,
    client: Client,
    iam_role: Option<String>,
    database: String,
    /// The schemas of the search path.
    searched: Vec<String>,
    work_schema: Option<String>,
    /// The call that gives the last query's id, and what it has given.
    last_query: (&'static str, String),
}

fn dialect() -> &'static dyn Dialect {
    Platform::Redshift.dialect()
}

impl Redshift {
    pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Redshift, Problem> {
        // The relay that keeps the connection alive needs a thread of its own.
        let (runtime, server) = (network::background_runtime()?, Server::new(address, PORT, root, &tag_of(token))?);
        let cluster = Cluster { server, iam: Iam::new(address, root)?, process: "NULL".into() };
        let connection = network::unless_cancelled(&runtime, cancel, cluster.connect())?;
        let mut redshift = Redshift {
            connection: Some(connection),
            watchdog: Watchdog::new(runtime, cluster, address, cancel)?,
            client: Client::new(token),
            iam_role: address.option(&["iam_role"]).map(str::to_owned),
            database: String::new(),
            searched: Vec::new(),
            work_schema: None,
            last_query: ("pg_last_query_id()", "-1".into()),
        };
        let mut set_up = dialect().settings();
        set_up.extend(
            address
                .option(&["schema", "currentschema"])
                .map(|schema| format!("SET search_path TO {}", dialect().quote(schema))),
        );
        set_up
            .extend([redshift.tagging(), "SELECT pg_backend_pid(), current_database(), current_schemas(false)".into()]);
        let [process, database, path] =
            <[String; 3]>::try_from(redshift.texts(&set_up.join("; "))?.concat()).unwrap_or_default();
        (redshift.watchdog.remote.process, redshift.database, redshift.searched) =
            (process, database, catalog::list(&path));
        Ok(redshift)
    }

    fn tagging(&self) -> String {
        format!("SET query_group TO {}", dialect().text(&self.client.tag()))
    }

    fn parts(&mut self) -> Result<(&mut PgConnection, &Watchdog<Cluster>), Problem> {
        Ok((self.watchdog.usable(&mut self.connection)?, &self.watchdog))
    }

    /// Notes the id of the statement that has had this outcome. One that only the leader node sees has none.
    fn noted<T>(&mut self, outcome: Result<T, Problem>) -> Result<T, Problem> {
        let ask = self.client.is_listening().then(|| format!("SELECT {}", self.last_query.0));
        match ask.map(|sql| self.value(&sql)) {
            Some(Ok(id)) if id != self.last_query.1 && id != "-1" => {
                self.client.note(Note::Log(format!("Redshift's query id: {id}")));
                self.last_query.1 = id;
            }
            // The question has ended any open transaction, so a COMMIT would now keep nothing and yet succeed.
            Some(Err(problem)) => return outcome.and(Err(problem)),
            _ => {}
        }
        outcome
    }

    /// Ends the sessions whose statements carry this tag and are not over. Says whether there were any.
    fn end_sessions(&mut self, tag: &str) -> Result<bool, Problem> {
        let sql = format!(
            "SELECT DISTINCT session_id FROM sys_query_history WHERE query_label LIKE {} \
             AND trim(status) IN ('planning', 'queued', 'running', 'returning') AND session_id <> {}",
            dialect().text(&format!("{tag}%")),
            self.watchdog.remote.process
        );
        let sessions = self.texts(&sql)?.concat();
        // One may have ended by itself meanwhile.
        sessions.iter().for_each(|session| drop(self.texts(&format!("SELECT pg_terminate_backend({session})"))));
        Ok(!sessions.is_empty())
    }
}

/// Creates the mark, and undoes that. While a transaction that has made it is open, this waits for its end.
fn probe(mark: &str) -> String {
    format!("BEGIN; CREATE TABLE {mark} (mark INTEGER); ROLLBACK")
}

fn is_there(probed: Result<(), Problem>) -> Result<bool, Problem> {
    match probed {
        Ok(()) => Ok(false),
        Err(taken) if ["already exists", "duplicate key"].iter().any(|words| taken.cause.contains(words)) => Ok(true),
        Err(problem) => Err(problem),
    }
}

impl Drop for Redshift {
    fn drop(&mut self) {
        self.watchdog.close(self.connection.take());
    }
}

impl Database for Redshift {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.watchdog.cancel = cancel;
    }

    fn attach(&mut self, job: &str, run: i64, notes: &Notes) -> Result<(), Problem> {
        self.client.attach(job, run, notes);
        // This one gives the ids of the SYS views, and older clusters lack it.
        if self.texts("SELECT last_user_query_id()").is_ok() {
            self.last_query.0 = "last_user_query_id()";
        }
        self.texts(&self.tagging()).map(drop)
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        let outcome = self.parts().and_then(|(connection, watchdog)| watchdog.execute(connection, sql));
        self.noted(outcome)
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Problem> {
        self.parts().and_then(|(connection, watchdog)| watchdog.texts(connection, sql))
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        let outcome = self.parts().and_then(|(connection, watchdog)| watchdog.query(connection, sql, limit));
        self.noted(outcome).map(Option::unwrap_or_default)
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        let (connection, watchdog) = self.parts()?;
        let (mut found, mut is_over) = (raw(sql).fetch(connection), false);
        let fill = |builder: &mut BatchBuilder| {
            watchdog.wait_for_rows(async {
                while let Some(row) =
                    found.try_next().await.map_err(problem::<Cluster>).inspect_err(|_| is_over = true)?
                {
                    watchdog.has_heard.set(true);
                    if take(&row, builder)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            })
        };
        let outcome = BatchBuilder::new(columns).pump(fill, sink);
        drop(found);
        // After the server's own error the query is over. After any other, rows may still be coming.
        watchdog.is_broken.set(watchdog.is_broken.get() || (outcome.is_err() && !is_over));
        self.noted(outcome)
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        self.query_columns(sql)
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name)
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        self.list_schemas()
    }

    /// The receipt is the name of a table that the write's transaction has made.
    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        let probed = self.texts(&probe(receipt)).map(drop);
        probed.is_err().then(|| self.texts("ROLLBACK")).transpose()?;
        is_there(probed)
    }

    fn discard(&mut self, receipt: &str) -> Result<(), Problem> {
        self.texts(&format!("DROP TABLE IF EXISTS {receipt}")).map(drop)
    }
}

/// Says whether the batch is full.
fn take(row: &sqlx::postgres::PgRow, builder: &mut BatchBuilder) -> Result<bool, Problem> {
    let mut bytes = 0;
    for position in 0..builder.cells.len().min(row.len()) {
        let (cells, Some(text)) = (&mut builder.cells[position], cell(row, position)) else {
            builder.cells[position].push_null(builder.rows);
            continue;
        };
        let taken = match cells.data_type {
            DataType::Binary => {
                batch::from_hex(text.trim_start_matches("\\x")).and_then(|value| cells.push_spelled(&value))
            }
            _ => cells.push_spelled(text.as_bytes()),
        };
        taken.ok_or_else(|| builder.misfit(position, text.as_bytes()))?;
        bytes += text.len();
    }
    Ok(builder.end_row(bytes))
}

impl Driver for Redshift {
    /// Only a superuser can ask about a transaction, so a table that is made in it stands for it.
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        let mark = recorder
            .map(|recorder| self.work_table(recorder.mark, false))
            .transpose()?
            .map(|mark| dialect().table(&mark));
        self.texts("BEGIN")?;
        let outcome = crate::traits::execute_atomic(self, publication, recorder, sent).and_then(|rows| {
            if let Some((recorder, mark)) = recorder.zip(mark.as_ref()) {
                self.texts(&format!("CREATE TABLE {mark} (mark INTEGER)"))?;
                (recorder.record)(mark)?;
            }
            self.watchdog.cancel.check().map(|()| rows)
        });
        // Neither ending is cancelled, so that the outcome is known.
        let cancel = std::mem::take(&mut self.watchdog.cancel);
        let ended = self.texts(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" });
        self.watchdog.cancel = cancel;
        let rows = outcome?;
        ended.map(|_| rows).or_else(|failure| {
            let ask = |mark: &str| {
                let sql = [dialect().settings(), vec![probe(mark)]].concat().join("; ");
                let probed =
                    async { tokio::time::timeout(network::CONNECT_TIMEOUT, self.watchdog.remote.aside(&sql)).await };
                is_there(self.watchdog.runtime.block_on(probed).ok()?.map(drop)).ok()
            };
            match mark.filter(|_| failure.is_outage).map(|mark| network::persistently(|| ask(&mark))) {
                Some(Some(true)) => Ok(rows),
                Some(None) => Err(network::in_doubt(failure)),
                None if failure.is_outage => Err(network::in_doubt(failure)),
                _ => Err(failure),
            }
        })
    }

    fn load(
        &mut self,
        table: &TableName,
        columns: &[Column],
        loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        self.copy_in(table, columns, loading, batches)
    }

    fn work_table(&mut self, name: &str, is_private: bool) -> Result<TableName, Problem> {
        if is_private {
            return Ok(TableName::new(None, name));
        }
        if self.work_schema.is_none() {
            self.work_schema = Some(self.find_work_schema()?);
        }
        Ok(TableName::new(self.work_schema.as_deref(), name))
    }

    fn prepare_change(&mut self, change: &mut Change) -> Result<(), Problem> {
        self.widen_constrained(change)
    }

    fn stop(&mut self, token: &str) -> Result<(), Problem> {
        // The view may go on showing a statement that has been stopped.
        network::persistently(|| Some(self.end_sessions(&tag_of(token))).filter(|found| *found != Ok(true)))
            .transpose()
            .map(drop)
    }

    fn clean(&mut self, token: &str) -> Result<(), Problem> {
        let sql = format!(
            "SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace \
             WHERE relkind = 'r' AND nspname NOT LIKE 'pg%temp%' AND relname LIKE {}",
            dialect().text(&format!("{}%", work_prefix(token)))
        );
        let tables = self.texts(&sql)?;
        tables
            .iter()
            .try_for_each(|row| self.texts(&dialect().drop_table(&TableName::new(Some(&row[0]), &row[1]))).map(drop))
    }
}
