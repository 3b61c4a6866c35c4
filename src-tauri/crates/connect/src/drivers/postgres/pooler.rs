//! Working through a pooler such as PgBouncer, which may give each transaction another of its server connections.
//!
//! So nothing is kept outside a transaction: each one gets the settings anew. While there is a lock or a temporary
//! table, the message that ends one transaction also begins the next, and the pooler cannot switch in between.

use tutti_model::Problem;
use tutti_model::sql_text::{Syntax, split};

use super::Postgres;
use super::open::{NEEDS_NO_TRANSACTION, Server};
use super::simple::SimpleQueries;

#[derive(Default)]
pub struct Pooled {
    /// `SET LOCAL` statements, each with its semicolon.
    settings: String,
    /// The keys of its advisory locks.
    locks: Vec<String>,
    /// The open transaction has made something that must outlast it.
    needs_pin: bool,
    /// It stays on one server connection, at a savepoint that keeps the locks when a statement fails.
    is_pinned: bool,
    /// Between `begin` and `end`.
    is_open: bool,
}

impl Pooled {
    pub fn new(settings: String) -> Pooled {
        Pooled { settings, ..Pooled::default() }
    }

    /// What leaves the server connection as it was found, if it is still this client's.
    pub fn release(&self) -> Option<&'static str> {
        (self.is_pinned || self.is_open).then_some(if self.is_pinned { "ROLLBACK; DISCARD TEMP" } else { "ROLLBACK" })
    }

    fn ending(&self, commits: bool) -> String {
        let ending = if commits { "COMMIT" } else { "ROLLBACK" };
        if !(self.is_pinned || self.needs_pin && commits) {
            return ending.into();
        }
        // A COMMIT that fails would end the message, so deferred constraints are checked before it.
        let first = if commits { "SET CONSTRAINTS ALL IMMEDIATE" } else { "ROLLBACK TO tutti" };
        let each = |call: &str| -> String { self.locks.iter().map(|key| call.replace("{}", key)).collect() };
        format!(
            "{first}; {}{ending}; BEGIN ISOLATION LEVEL READ COMMITTED; {}{}SAVEPOINT tutti",
            each("SELECT pg_advisory_lock({}); "),
            self.settings,
            each("SELECT pg_advisory_xact_lock({}); SELECT pg_advisory_unlock({}); ")
        )
    }
}

/// A user's `SET` or `RESET`, for one transaction. `words` are its own, in upper case.
fn for_transaction(sql: &str, words: &[&str]) -> Option<String> {
    let after = |word: &str| Some(sql.get(sql.to_ascii_uppercase().find(word)? + word.len()..)?.trim_start());
    match words {
        ["SET", "LOCAL" | "TRANSACTION" | "CONSTRAINTS", ..] | ["SET", "SESSION", "CHARACTERISTICS", ..] => None,
        ["SET", "SESSION", next, ..] if *next != "AUTHORIZATION" => Some(format!("SET LOCAL {}\n;", after("SESSION")?)),
        ["SET", ..] => Some(format!("SET LOCAL {}\n;", after("SET")?)),
        ["RESET", _] => Some(format!("SET LOCAL {}\nTO DEFAULT;", after("RESET")?)),
        _ => None,
    }
}

impl Postgres {
    /// Sends a text as it is.
    pub(super) fn send(&mut self, sql: &str) -> Result<u64, Problem> {
        self.parts().and_then(|(connection, watchdog)| watchdog.execute(connection, sql))
    }

    pub(super) fn begin(&mut self) -> Result<(), Problem> {
        let sql = match &mut self.pooled {
            None => Some("BEGIN".to_owned()),
            Some(pooled) => {
                pooled.is_open = true;
                (!pooled.is_pinned).then(|| format!("BEGIN; {}", pooled.settings))
            }
        };
        sql.map_or(Ok(()), |sql| self.send(&sql).map(drop))
    }

    /// It is not cancelled, so that the outcome is known.
    pub(super) fn end(&mut self, commits: bool) -> Result<(), Problem> {
        let direct = Pooled::default();
        let (cancel, sql) =
            (std::mem::take(&mut self.watchdog.cancel), self.pooled.as_ref().unwrap_or(&direct).ending(commits));
        let ended = self.send(&sql).map(drop);
        self.watchdog.cancel = cancel;
        let Some(pooled) = &mut self.pooled else { return ended };
        pooled.is_pinned |= std::mem::take(&mut pooled.needs_pin) && commits && ended.is_ok();
        pooled.is_open = false;
        match &ended {
            Err(_) if commits => drop(self.end(false)),
            // Its locks may be gone.
            Err(_) => self.watchdog.is_broken.set(true),
            Ok(()) => {}
        }
        ended
    }

    /// Behind a pooler, does the work in a transaction.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Postgres) -> Result<T, Problem>) -> Result<T, Problem> {
        if self.pooled.as_ref().is_none_or(|pooled| pooled.is_open) {
            return work(self);
        }
        let outcome = self.begin().and_then(|()| work(self));
        let ended = self.end(outcome.is_ok());
        outcome.and_then(|done| ended.map(|()| done))
    }

    /// The same for SQL that may be a user's, and may begin or end a transaction itself.
    pub(super) fn statement<T: Default>(
        &mut self,
        sql: &str,
        run: impl FnOnce(&mut Postgres) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let Some(pooled) = &mut self.pooled else { return run(self) };
        let (statements, was_open) = (split(sql, Syntax::Standard), pooled.is_open);
        let all = Vec::from_iter(statements.iter().flat_map(|statement| statement.words(Syntax::Standard)));
        pooled.needs_pin |= all.iter().any(|word| ["TEMP", "TEMPORARY", "PG_TEMP"].contains(&word.as_str()));
        let words = Vec::from_iter(all.iter().map(String::as_str).filter(|_| statements.len() == 1));
        let done = match words[..] {
            ["BEGIN" | "START", ..] if !was_open => self.begin().and_then(|()| self.send(sql).map(drop)),
            ["COMMIT" | "END"] | ["COMMIT" | "END", "WORK" | "TRANSACTION"] if was_open => self.end(true),
            ["ROLLBACK" | "ABORT"] | ["ROLLBACK" | "ABORT", "WORK" | "TRANSACTION"] if was_open => self.end(false),
            _ if let Some(setting) = statements.first().and_then(|only| for_transaction(only.text, &words)) => self
                .scoped(|postgres| {
                    postgres.send(&setting)?;
                    postgres.pooled.iter_mut().for_each(|pooled| pooled.settings += &setting);
                    Ok(())
                }),
            _ => match self.scoped(run) {
                Err(refusal) if !was_open && refusal.cure.as_deref() == Some(NEEDS_NO_TRANSACTION) => {
                    self.outside_transaction(sql, words.first() == Some(&"VACUUM"), refusal)
                }
                outcome => return outcome,
            },
        };
        done.map(|()| T::default())
    }

    /// Runs a statement that refuses a transaction, and so can have no settings.
    fn outside_transaction(&mut self, sql: &str, is_harmless: bool, refusal: Problem) -> Result<(), Problem> {
        if !is_harmless && self.pooled.as_ref().is_some_and(|pooled| pooled.settings.contains("search_path")) {
            return Err(refusal.cure(
                "Behind a connection pooler, the statement would not get the default schema. Run it on a direct connection, or on a connection with no schema option.",
            ));
        }
        self.watchdog.wait(self.watchdog.remote.aside::<Server>(sql)).map(drop)
    }

    /// Takes an advisory lock until the connection closes.
    pub(super) fn lock(&mut self, key: String) -> Result<(), Problem> {
        if self.pooled.is_none() {
            return self.send(&format!("SELECT pg_advisory_lock({key})")).map(drop);
        }
        self.scoped(|postgres| {
            postgres.send(&format!("SELECT pg_advisory_xact_lock({key})"))?;
            if let Some(pooled) = &mut postgres.pooled {
                pooled.locks.push(key);
                pooled.needs_pin = true;
            }
            Ok(())
        })
    }
}
