use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_model::sql_text::Statement;
use tutti_sql::Relation;

use crate::step::StepType;
use crate::{Binder, Bound, Done, ExecutionMode, Info, Scheduling};

/// Runs SQL statements exactly as written, one after another.
///
/// Separate statements with `;`, which is optional after the last statement. A `;` inside a literal, a quoted name, a
/// comment or a routine's body does not end a statement. A retry or a resume starts again at the first statement, so
/// set `transaction` if a statement must not take effect twice.
#[derive(Deserialize, JsonSchema)]
pub struct SqlScript {
    /// The connection, if it is not the job's.
    #[schemars(extend("x-widget" = "connection"))]
    connection: Option<String>,
    /// The statements, in the database's own SQL.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: String,
    /// Run all statements in one transaction. A statement that would commit implicitly, such as TRUNCATE on MySQL, is
    /// refused.
    #[serde(default)]
    transaction: bool,
}

/// Whether the statement starts a transaction, ends one, or does neither.
fn opens(statement: &Statement) -> Option<bool> {
    let has = |word: &str| statement.text.split_whitespace().take(3).any(|other| other.eq_ignore_ascii_case(word));
    match statement.verb().as_str() {
        "BEGIN" if !has("atomic") && !statement.text.contains(';') => Some(true),
        "START" if has("transaction") => Some(true),
        "COMMIT" | "END" | "ABORT" => Some(false),
        "ROLLBACK" if !has("to") => Some(false),
        _ => None,
    }
}

impl StepType for SqlScript {
    const INFO: Info = super::info("SQL_SCRIPT", "SQL script", super::SCRIPTS, "scroll-text");
    const KEYWORDS: &str = "ddl, execute, statement, procedure, delete";
    const ALIASES: &[&str] = &["SQLSCRIPT"];
    const SUBTITLE: &str = "sql";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling {
            changes: Vec::from_iter(self.connection),
            writes_rows: true,
            runs_scripts: true,
            ..Scheduling::default()
        }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let Some(sql) = binder.typed_sql(&self.connection, &self.sql, binder.variables) else {
            return Bound::unknown();
        };
        let (vendor, own) =
            (sql.peer.vendor, sql.split().iter().rev().find_map(|last| Some((opens(last)?, last.line))));
        // There a statement may be a whole block, which starts with BEGIN too.
        let own = own.filter(|_| !matches!(vendor, tutti_sql::Vendor::SqlServer | tutti_sql::Vendor::Oracle));
        let commits = |statement: &&Statement| {
            vendor.commits_at(&Vec::from_iter(statement.first_words(vendor.syntax()).iter().map(String::as_str)))
        };
        let committing = sql.split().iter().find(commits).map(|statement| statement.line);
        let refusal = match own {
            _ if self.transaction && !vendor.has_transactions() => {
                Some(("transaction", format!("{vendor} has no transactions."), "Turn the setting transaction off."))
            }
            _ if let Some(line) = committing.filter(|_| self.transaction && own.is_none()) => Some((
                "transaction",
                format!("The statement at line {line} would commit the transaction on {vendor}."),
                "Move it to a script of its own. In the place of TRUNCATE, DELETE works.",
            )),
            Some((_, line)) if self.transaction => Some((
                "transaction",
                format!("The script has a transaction of its own, at line {line}."),
                "Keep only one of the two: the setting transaction, or the script's own transaction.",
            )),
            Some((true, line)) => Some((
                "sql",
                format!("The transaction that starts at line {line} never ends, and would be lost."),
                "Add COMMIT.",
            )),
            _ => None,
        };
        refusal.into_iter().for_each(|(setting, cause, cure)| binder.report(setting, Problem::error(cause).cure(cure)));
        Bound::effect(Relation::nothing(), move |context| {
            if context.mode == ExecutionMode::Test && (own.is_some() || !vendor.rolls_back_everything()) {
                let why = if own.is_some() {
                    "the script commits by itself".into()
                } else {
                    format!("{vendor} cannot undo every statement")
                };
                return Err(Problem::error(format!("A test rolls the script back, and {why}."))
                    .cure("Run up to this step instead."));
            }
            let statements = sql.statements(&context.variables.all())?;
            let rows = context
                .scripts
                .statements(&sql.peer.name, &statements, self.transaction)
                .map_err(|problem| problem.at("sql"))?;
            Ok(Done { rows, output: Relation::nothing() })
        })
    }
}
