use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::quality::Finding;
use tutti_model::run::RowCounts;
use tutti_model::variables::built_in::RUN_NUMBER;
use tutti_model::{DataType, Problem, names};
use tutti_sql::bind::Scope;
use tutti_sql::convert::widen;
use tutti_sql::{Change, Expr, Output, Source};

use super::measure::measure;
use crate::step::StepType;
use crate::write::{self, OnMissingColumn, RemovalLimit, RowChanges, Rules, Target};
use crate::{Binder, Bound, Done, ExecutionMode, Info, Lifetime};

const RULES: &str = "incident_rules";
const MOST_RULES: usize = 200;

/// Passes on the rows that meet every rule, and appends the other rows to a quarantine table.
///
/// A row breaks a rule if the condition is false or NULL. The table has the input's columns plus `incident_rules`,
/// `incident_run` and `incident_at`. A retry or a resume does not append the rows again.
#[derive(Deserialize, JsonSchema)]
pub struct WriteIncident {
    /// The rules that each row must meet.
    rules: Vec<Rule>,
    /// The table for the rows that break a rule. It is created if it is missing.
    #[schemars(extend("x-widget" = "table"))]
    table: String,
    /// Fail if more rows than this break a rule: a number of rows, or a percentage such as 5%. The rejected rows are
    /// still recorded.
    #[schemars(extend("x-unset" = "No limit"))]
    max_rejected: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Rule {
    /// The rule's name, as recorded in incident_rules.
    #[schemars(extend("x-widget" = "text"))]
    name: String,
    /// SQL that is true for a good row.
    #[schemars(extend("x-widget" = "expression", "x-example" = "amount > 0"))]
    condition: String,
}

impl WriteIncident {
    /// The names of the rules that a row breaks, each with a comma before it.
    fn broken(&self, binder: &mut Binder, input: &[Source; 1]) -> Expr {
        if self.rules.len() > MOST_RULES {
            binder.report(
                "rules",
                Problem::error(format!("The limit is {MOST_RULES} rules.")).cure("Use several steps."),
            );
        }
        let mut parts = vec![Expr::text("")];
        for (index, Rule { name, condition }) in self.rules.iter().enumerate().take(MOST_RULES) {
            if name.contains(',') || self.rules[..index].iter().any(|earlier| earlier.name == *name) {
                binder.report(
                    &format!("rules[{index}].name"),
                    Problem::error(format!("{} has a comma, or is the name of an earlier rule.", names::show(name)))
                        .cure("Rename it."),
                );
            }
            let condition = binder.row_condition(&format!("rules[{index}].condition"), &Scope::of(input), condition);
            parts.extend(
                condition.map(|condition| Expr::choose(condition, Expr::text(""), Expr::text(format!(",{name}")))),
            );
        }
        Expr::call("||", parts, DataType::TEXT)
    }
}

impl StepType for WriteIncident {
    const INFO: Info = super::info("QUARANTINE", "Quarantine", "shield-alert", (1, 1));
    const KEYWORDS: &str = "validate, reject, bad rows, rules, errors, incidents, check";
    const ALIASES: &[&str] = &["WRITEINCIDENT", "WRITE_INCIDENTS"];
    const SUBTITLE: &str = "table";

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (input, limit) = ([binder.input()], RemovalLimit::named(binder, "max_rejected", &self.max_rejected));
        let (own, verdict) =
            (Vec::from_iter(input[0].relation.names().map(str::to_owned)), self.broken(binder, &input));
        if let Some(taken) =
            own.iter().find(|name| [RULES, "incident_run", "incident_at"].contains(&name.to_lowercase().as_str()))
        {
            binder.report(
                "from",
                Problem::error(format!("The input has a column {} of its own.", names::show(taken)))
                    .cure("Rename or drop it in an earlier step."),
            );
        }
        let judged = input[0].select([input[0].outputs(), vec![Output::new(RULES, verdict)]].concat()).finish();
        let (rows, batch) = (
            judged.aliased("judged"),
            binder.variables.get(RUN_NUMBER).and_then(|number| number.parse().ok()).unwrap_or(0),
        );
        let (broken, is_good) = (rows.column(RULES), Expr::test("=", [rows.column(RULES), Expr::text("")]));
        let added = [
            Output::new(RULES, Expr::call("_substring", [broken.clone(), Expr::integer(2)], DataType::TEXT)),
            Output::new("incident_run", widen(Expr::integer(batch), DataType::BigInt)),
            Output::new("incident_at", Expr::literal(binder.started_at, DataType::Timestamp)),
        ];
        let (outputs, passing) = ([rows.outputs_named(&own), added.into()].concat(), input[0].relation.clone());
        let (Some(mut table), Some(peer)) = (Target::find(binder, "table", &self.table, true), binder.peer(None))
        else {
            return passing.into();
        };
        if !table.exists() {
            table.columns = write::new_columns(binder, &outputs, &[]);
        }
        // It is there for the rows that are not as expected.
        let rules =
            Rules { follows: true, takes_anything: true, on_missing: Some(OnMissingColumn::Keep), ..Rules::default() };
        let Target { table, mut write, .. } = Target::fit(binder, &rows, outputs, table, rules);
        // The step passes its input on, so that is what the editor shows of it.
        let (_, writes) = (binder.write_target.take(), Some(table.clone()));
        let bound = Bound::effect(passing, move |context| {
            let (is_written, rows) = (
                context.tables.already_written()?.is_some(),
                context.queries.stage(&judged, Lifetime::Run)?.rows.aliased("judged"),
            );
            let output = rows.select(rows.outputs_named(&own)).filter(is_good.clone()).finish();
            let count =
                |condition: Expr| Expr::aggregate("count", [Expr::integer(1).only_if(condition)], DataType::BigInt);
            let listed = Expr::call("||", [broken, Expr::text(",")], DataType::TEXT);
            let breaks = |rule: &Rule| {
                Expr::test(
                    ">",
                    [
                        Expr::call(
                            "strpos",
                            [listed.clone(), Expr::text(format!(",{},", rule.name))],
                            DataType::Integer,
                        ),
                        Expr::integer(0),
                    ],
                )
            };
            let counts = Vec::from_iter(
                [Expr::count_rows(), count(is_good.clone().negated())]
                    .into_iter()
                    .chain(self.rules.iter().map(breaks).map(count)),
            );
            let number = |count: super::measure::Measured| {
                Ok(count
                    .map_err(|why| Problem::error(why).outside())?
                    .and_then(|count| count.parse().ok())
                    .unwrap_or(0))
            };
            let counts = measure(context.queries, &rows, &counts)?
                .into_iter()
                .map(number)
                .collect::<Result<Vec<u64>, Problem>>()?;
            let (total, rejected) = (counts[0], counts[1]);
            if !is_written {
                write.open(context)?;
                let bad = write.fit(context.queries, &rows.select_all().filter(is_good.negated()).finish())?;
                write.publish_quietly(
                    context,
                    Change { insert: Some(bad), ..write.change() },
                    RowChanges::default(),
                )?;
                context.log.add_counts(RowCounts::quarantined(rejected));
                let rules = self.rules.iter().map(|rule| rule.name.clone()).zip(counts[2..].iter().copied()).collect();
                let finding = Finding::Incidents {
                    connection: peer.name,
                    table: table.name.to_string(),
                    rows: total,
                    rejected,
                    rules,
                    batch,
                };
                context.findings.record(&table.name.to_string(), vec![("incidents".into(), finding)])?;
            }
            match limit
                .and_then(|limit| limit.exceeded_by(rejected, total))
                .filter(|_| context.mode == ExecutionMode::Run)
            {
                Some(shown) => Err(Problem::error(format!(
                    "{rejected} of {total} rows break a rule, and max_rejected is {shown}. They are in {}.",
                    table.name
                ))
                .cure("Correct them at their source, or raise the limit.")
                .at("max_rejected")
                .outside()),
                None => Ok(Done { rows: rejected, output }),
            }
        });
        Bound { writes, is_row_by_row: true, ..bound }
    }
}
