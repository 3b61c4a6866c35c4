//! Several steps run as one statement. When it fails, this finds the step and the column at fault.

use tutti_model::{Problem, names};
use tutti_sql::{Body, Expr, Output, Relation, convert};

use super::{Session, counted};

/// A query that counts the rows and computes the chosen columns, and returns just one row.
pub fn evaluation(rows: &Relation, is_chosen: impl Fn(usize) -> bool) -> Relation {
    let source = rows.aliased("rows");
    let greatest = |index: usize| {
        let column = source.column_at(index);
        let data_type = column.data_type;
        Output::new(format!("c{index}"), Expr::aggregate("max", [column], data_type))
    };
    counted(rows, (0..rows.columns.len()).filter(|index| is_chosen(*index)).map(greatest).collect())
}

impl Session<'_> {
    /// `problem` came from a statement that computes these relations.
    pub(super) fn explain(&self, problem: Problem, computed: &[&Relation]) -> Problem {
        if let Some(mut raised) = convert::raised_problem(&problem.cause) {
            raised.sql.clone_from(&problem.sql);
            return raised;
        }
        if problem.outside || problem.step.is_some() {
            return problem;
        }
        let steps = computed.iter().filter_map(|rows| self.render(rows).ok()).flat_map(|query| query.steps);
        let earlier = steps.filter_map(|id| Some((id.to_string(), self.shared.relation(&id)?)));
        let mut suspects = earlier.chain(computed.iter().map(|rows| (self.step().to_owned(), (*rows).clone())));
        let is_at_fault = |(_, rows): &(String, Relation)| {
            !matches!(rows.body, Body::Table { is_view: false, .. }) && self.fails(&evaluation(rows, |_| true))
        };
        match suspects.find(is_at_fault) {
            Some((id, rows)) => match self.faulty_column(&rows) {
                Some(column) => problem.about(format_args!("Column {}", names::show(column))).in_step(&id),
                None => problem.in_step(&id),
            },
            None => problem,
        }
    }

    fn fails(&self, probe: &Relation) -> bool {
        let outcome =
            self.render(probe).and_then(|query| self.with_driver(|driver| driver.rows(&query.text, &probe.columns, 1)));
        outcome.is_err_and(|problem| !problem.outside)
    }

    /// Halves the columns until one is left. `None` if the rows fail whatever the columns.
    fn faulty_column<'r>(&self, rows: &'r Relation) -> Option<&'r str> {
        let mut range = (!self.fails(&evaluation(rows, |_| false))).then_some(0..rows.columns.len())?;
        while range.len() > 1 {
            let middle = range.start + range.len() / 2;
            let is_in_first_half = self.fails(&evaluation(rows, |index| (range.start..middle).contains(&index)));
            range = if is_in_first_half { range.start..middle } else { middle..range.end };
        }
        rows.columns.get(range.start).map(|column| column.name.as_str())
    }
}
