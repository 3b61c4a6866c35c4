//! Shell scripts, and SQL as typed.

use tutti_connect::Database;

use tutti_connect::shell::{self, Script};
use tutti_model::run::EventKind;
use tutti_model::{DataType, Problem, Rows, Variables};
use tutti_steps::{Exit, Hearer, Logged, Shell, SqlStatement};

use super::{Mode, Session};

/// Of each stream, for the message of a failure.
const LAST_LINES: usize = 3;
const LAST_BYTES: usize = 500;

fn last_words(text: &str) -> String {
    let mut lines: Vec<&str> =
        text.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(LAST_LINES).collect();
    lines.reverse();
    let words = lines.join(" ⏎ ");
    words[words.ceil_char_boundary(words.len().saturating_sub(LAST_BYTES))..].to_owned()
}

impl Session<'_> {
    pub(super) fn run_shell(
        &self,
        shell: &Shell,
        variables: &Variables,
        logged: Logged,
        hearer: Hearer,
    ) -> Result<Exit, Problem> {
        let (project, voice, mut endings) =
            (self.shared.setup.project, self.voice.get(), [String::new(), String::new()]);
        let mut listen = |text: &str, is_error: bool| {
            if is_error || logged == Logged::Everything {
                let ending = &mut endings[usize::from(is_error)];
                ending.push_str(text);
                ending.drain(..ending.floor_char_boundary(ending.len().saturating_sub(8 * LAST_BYTES)));
            }
            if logged == Logged::Everything || (is_error && logged == Logged::Errors) {
                (voice.report)(EventKind::Output { step: voice.step.into(), text: text.into(), is_error });
            }
            hearer(text, is_error)
        };
        let script = Script { text: &shell.script, interpreter: &shell.interpreter, variables };
        let code = match &shell.host {
            Some(name) => project.host(name)?.connect(&self.cancel)?.run(&script, &self.cancel, &mut listen),
            None => shell::run(&script, &project.root, &self.shared.scratch.folder, &self.cancel, &mut listen),
        }?;
        // Before they are cut, which could leave half of a secret.
        endings.iter_mut().for_each(|ending| project.mask.hide(ending));
        let last_words =
            endings.iter().rev().map(|ending| last_words(ending)).find(|words| !words.is_empty()).unwrap_or_default();
        if code == 127 && last_words.contains(shell::NO_INTERPRETER) {
            return Err(Problem::error(last_words).at("interpreter").outside());
        }
        Ok(Exit { code, last_words })
    }

    /// A connection whose statements are the run's, so that the next run stops them if this one dies.
    fn writer(&self, connection: &str) -> Result<Box<dyn Database>, Problem> {
        let link = self.shared.setup.link_to(connection)?;
        if link.vendor.platform().is_none() {
            return link.open_any(&self.cancel, &|_| {});
        }
        let mut driver = link.open(Some(self.shared.scratch), &self.cancel, &|message| self.tell(message))?;
        self.shared.prepare(&link, &mut *driver)?;
        self.attach(&mut *driver)?;
        Ok(driver)
    }

    /// After a failure the connection is closed, which rolls back what is open.
    pub(super) fn run_statements(
        &self,
        connection: &str,
        statements: &[SqlStatement],
        in_transaction: bool,
    ) -> Result<u64, Problem> {
        if connection != self.link.connection.name {
            self.voice.get().remark(&format!("On {connection}:"));
        }
        let is_test = self.shared.mode == Mode::Test;
        let kept = self.writers.borrow_mut().remove(connection);
        let mut database = match kept {
            _ if self.shared.mode == Mode::Print => None,
            None => Some(self.writer(connection)?),
            kept => kept,
        };
        let mut send = |sql: &str| {
            self.show(sql);
            let outcome = database.as_mut().map_or(Ok(0), |database| database.execute(sql));
            self.pass_notes();
            outcome.map_err(|problem| problem.with_sql(sql))
        };
        // In an XA transaction MySQL refuses a statement that would commit, also one inside a procedure.
        let may_commit = self.shared.setup.link_to(connection)?.vendor == tutti_sql::Vendor::MySql
            && statements.iter().any(|statement| statement.is_opaque);
        let (beginning, ending) = match () {
            _ if is_test => (Some("BEGIN".to_owned()), vec!["ROLLBACK".to_owned()]),
            _ if !in_transaction => (None, Vec::new()),
            _ if may_commit => {
                let id = self.work_name();
                (
                    Some(format!("XA START '{id}'")),
                    vec![format!("XA END '{id}'"), format!("XA COMMIT '{id}' ONE PHASE")],
                )
            }
            _ => (Some("BEGIN".to_owned()), vec!["COMMIT".to_owned()]),
        };
        let mut rows = 0;
        beginning.map(|sql| send(&sql)).transpose()?;
        for (number, SqlStatement { sql, line, writes_rows, .. }) in (1..).zip(statements) {
            let count = send(sql)
                .map_err(|problem| problem.about(format_args!("Statement {number}, line {line}")).outside())?;
            rows += count * u64::from(*writes_rows);
        }
        ending.iter().try_for_each(|sql| send(sql).map(drop))?;
        if is_test {
            self.tell(format!("The statements work, and have been rolled back. Rows that they would write: {rows}."));
        }
        self.writers.borrow_mut().extend(database.map(|database| (connection.to_owned(), database)));
        Ok(rows)
    }

    /// Timestamps are spelled as the built-in variables are.
    pub(super) fn typed_query(&self, connection: &str, sql: &str, limit: usize) -> Result<Rows, Problem> {
        if !self.has_waited.get() {
            self.show(sql);
        }
        if self.shared.mode == Mode::Print {
            return Ok(Rows::default());
        }
        let mut rows =
            self.with_source(connection, |source| source.query(sql, limit)).map_err(|problem| problem.with_sql(sql))?;
        for (cell, column) in rows.rows.iter_mut().flat_map(|row| row.iter_mut().zip(&rows.columns)) {
            if let Some(text) = cell.as_mut().filter(|_| column.data_type.is_some_and(DataType::is_dated)) {
                *text = text.trim_end_matches('Z').replacen('T', " ", 1);
            }
        }
        Ok(rows)
    }
}
