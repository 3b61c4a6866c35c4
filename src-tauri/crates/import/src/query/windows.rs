//! Window functions and `QUALIFY`. A Window step takes those that it computes alike, and a Function step the others.

use serde_json::{Value, json};
use sqlparser::ast::{self, Expr as Ast, FunctionArg, FunctionArgExpr, WindowType};
use tutti_model::Problem;
use tutti_sql::Platform;

use super::scope::{Item, Scope};
use super::stage::{Slot, Stage, bare, fresh_name, has, is_window, rewrite};
use crate::builder::Builder;
use crate::unfit;

/// Puts each named window's definition in the place of its name.
pub fn write_out(value: &mut Ast, named: &[ast::NamedWindowDefinition], scope: &Scope) -> Result<(), Problem> {
    rewrite(value, |part| {
        let Ast::Function(ast::Function { over: Some(over), .. }) = part else { return Ok(()) };
        let (name, own) = match over.clone() {
            WindowType::NamedWindow(name) => (name, None),
            WindowType::WindowSpec(own) if let Some(name) = own.window_name.clone() => (name, Some(own)),
            WindowType::WindowSpec(_) => return Ok(()),
        };
        let mut spec = match named.iter().find(|window| window.0.value.eq_ignore_ascii_case(&name.value)) {
            Some(ast::NamedWindowDefinition(_, ast::NamedWindowExpr::WindowSpec(spec)))
                if spec.window_name.is_none() =>
            {
                spec.clone()
            }
            _ => return unfit("a window that builds on two others"),
        };
        for key in spec.partition_by.iter_mut().chain(spec.order_by.iter_mut().map(|key| &mut key.expr)) {
            *key = scope.resolve(key, &[])?;
        }
        if let Some(own) = own {
            spec.order_by.extend(own.order_by);
            spec.window_frame = own.window_frame;
        }
        *over = WindowType::WindowSpec(spec);
        Ok(())
    })
}

/// A call's name in lower case, its arguments and its window, if it has nothing else.
fn parts(value: &Ast) -> Option<(String, Vec<&Ast>, &ast::WindowSpec)> {
    let Ast::Function(
        call @ ast::Function { over: Some(WindowType::WindowSpec(spec)), filter: None, null_treatment: None, .. },
    ) = bare(value)
    else {
        return None;
    };
    let ast::FunctionArguments::List(list @ ast::FunctionArgumentList { duplicate_treatment: None, .. }) = &call.args
    else {
        return None;
    };
    let values = list.args.iter().filter_map(|arg| {
        if let FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) = arg { Some(value) } else { None }
    });
    (list.clauses.is_empty() && call.within_group.is_empty())
        .then(|| (call.name.to_string().to_lowercase(), values.collect(), spec))
}

fn partition(spec: &ast::WindowSpec, stage: &Stage) -> Option<Vec<String>> {
    spec.partition_by.iter().map(|key| stage.column(key).cloned()).collect()
}

impl Builder<'_> {
    /// A Window step's own settings, and those of one of its functions.
    fn as_window_step(&self, value: &Ast, stage: &Stage) -> Option<(Value, Value)> {
        let ((name, args, spec), language) = (parts(value)?, self.language);
        let key = |key: &ast::OrderByExpr| {
            let column = stage.column(&key.expr).filter(|_| language.sorts_nulls_last(&key.options))?;
            Some(if key.options.sort == Some(ast::OrderBySort::Desc) {
                json!({"column": column, "descending": true})
            } else {
                json!({"column": column})
            })
        };
        let order = spec.order_by.iter().map(key).collect::<Option<Vec<_>>>()?;
        let is_running = spec.window_frame.as_ref().is_some_and(|frame| {
            frame.units == ast::WindowFrameUnits::Rows
                && frame.start_bound == ast::WindowFrameBound::Preceding(None)
                && frame.end_bound.as_ref().is_none_or(|end| *end == ast::WindowFrameBound::CurrentRow)
        });
        let is_usual = if order.is_empty() { spec.window_frame.is_none() } else { is_running };
        // The others give a sum of another type.
        let sums_alike = matches!(language.0, None | Some(Platform::DuckDb | Platform::Postgres | Platform::Snowflake));
        let function = match (name.as_str(), &args[..]) {
            ("row_number" | "rank" | "dense_rank", []) if !order.is_empty() => json!({"function": name}),
            ("lag" | "lead", [value]) if !order.is_empty() => json!({"function": name, "column": stage.column(value)?}),
            ("lag" | "lead", [value, count]) if !order.is_empty() => {
                json!({"function": name, "column": stage.column(value)?, "n": count.to_string().parse::<u32>().ok()?})
            }
            ("count", []) if is_usual => json!({"function": name}),
            ("count" | "min" | "max" | "sum", [value]) if is_usual && (sums_alike || name != "sum") => {
                json!({"function": name, "column": stage.column(value)?})
            }
            _ => return None,
        };
        Some((json!({"partition_by": partition(spec, stage)?, "order_by": order}), function))
    }

    /// `QUALIFY row_number() OVER (…) = 1` as a Dedupe step's settings.
    fn as_dedupe(&self, qualify: &[Ast], stage: &Stage) -> Option<Value> {
        let [Ast::BinaryOp { left, op: ast::BinaryOperator::Eq, right }] = qualify else { return None };
        let (name, _, spec) = parts(left)?;
        let keys = partition(spec, stage)
            .filter(|keys| name == "row_number" && right.to_string() == "1" && !keys.is_empty())?;
        let is_constant = spec.order_by.iter().any(|key| super::stage::slots(&key.expr).is_empty());
        Some(
            json!({"keys": keys, "order_by": stage.order_text(&spec.order_by, self.language).ok().filter(|_| !is_constant)?}),
        )
    }

    pub(super) fn windows(
        &mut self,
        mut stage: Stage,
        outputs: &mut [Item],
        mut qualify: Vec<Ast>,
        name: &str,
    ) -> Result<Stage, Problem> {
        if let Some(settings) =
            self.as_dedupe(&qualify, &stage).filter(|_| !outputs.iter().any(|item| has(&item.value, is_window)))
        {
            return self.extend(&stage, &format!("{name}_first"), "DEDUPE", settings, &[]);
        }
        let (named, keeps_all, mut calls) = (outputs.to_vec(), !qualify.is_empty(), Vec::<(Slot, Item)>::new());
        for value in outputs.iter_mut().map(|item| &mut item.value).chain(&mut qualify) {
            rewrite(value, |part| {
                if !is_window(part) || !(keeps_all || self.as_window_step(part, &stage).is_some()) {
                    return Ok(());
                }
                if calls.iter().all(|(_, call)| call.value != *part) {
                    let own = named.iter().find(|item| bare(&item.value) == part).map(|item| item.name.clone());
                    let taken =
                        stage.columns.iter().map(|(_, name)| name).chain(calls.iter().map(|(_, call)| &call.name));
                    let name =
                        fresh_name(&own.or(parts(part).map(|(name, ..)| name)).unwrap_or("windowed".into()), taken);
                    calls.push((Slot::new(), Item { name, value: part.clone() }));
                }
                let slot = calls.iter().find(|(_, call)| call.value == *part).map(|(slot, _)| *slot);
                slot.into_iter().for_each(|slot| *part = slot.value());
                Ok(())
            })?;
        }
        while let Some((_, first)) = calls.first() {
            let shared = |call: &Item| self.as_window_step(&call.value, &stage).map(|(shared, _)| shared);
            let own = shared(first);
            let (slots, items): (Vec<Slot>, Vec<Item>) = calls.extract_if(.., |(_, call)| shared(call) == own).unzip();
            let function = |item: &Item| {
                let (_, mut function) = self.as_window_step(&item.value, &stage)?;
                function["name"] = item.name.as_str().into();
                Some(function)
            };
            let (step_type, settings) = match own {
                Some(mut settings) => {
                    settings["functions"] = items.iter().filter_map(function).collect();
                    ("WINDOW", settings)
                }
                None => ("FUNCTION", json!({"keep_input": true, "columns": self.output_columns(&stage, &items)?})),
            };
            stage = self.extend(&stage, &format!("{name}_windowed"), step_type, settings, &slots)?;
        }
        self.filter(stage, &qualify, name)
    }
}
