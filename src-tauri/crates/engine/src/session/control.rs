//! What steps ask of the run: variables, sub-jobs, and pieces that a resume does not repeat.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use tutti_model::run::{Progress, Reload};
use tutti_model::{Problem, Rows, TableName, Variables, names, variables};
use tutti_steps::{Control, Effort, Exit, Hearer, JobCall, Logged, Shell, SqlStatement, Work};

use super::{Mode, Session};
use crate::locks::digest;
use crate::run::Caller;
use crate::setup::RunOptions;

impl Control for Session<'_> {
    fn effort(&self) -> Effort {
        match self.shared.mode {
            Mode::Run => Effort::Run,
            Mode::Test => Effort::Test,
            Mode::Preview(_) => Effort::Preview,
            Mode::Print => Effort::Print,
        }
    }

    fn variables(&self) -> Arc<Variables> {
        self.variables.clone()
    }

    fn set_variable(&mut self, name: &str, value: Option<String>) {
        // While nothing else holds the variables, they are changed in place.
        self.variables = Arc::default();
        self.shared.set_variable(name, value.as_deref());
        match value {
            Some(value) if matches!(self.shared.mode, Mode::Run | Mode::Test) => {
                self.tell(format!(
                    "${name} is {}.",
                    if variables::is_secret(name) { "set".into() } else { names::show(&value) }
                ));
                self.gains.lock().variable = Some((name.to_owned(), value));
            }
            Some(_) => {}
            None => self.voice.get().remark(&format!("This sets ${name}. Below, another value stands in for it.")),
        }
    }

    fn keep_secret(&self, name: &str, value: &str) {
        self.shared.setup.project.keep_secret(name, value);
    }

    fn set_watermark(&mut self, name: &str, value: String) {
        self.gains.lock().watermarks.insert(name.to_owned(), value);
    }

    fn shell(&mut self, shell: &Shell, variables: &Variables, logged: Logged, hearer: Hearer) -> Result<Exit, Problem> {
        self.let_go_of_files();
        self.run_shell(shell, variables, logged, hearer)
    }

    fn statements(
        &mut self,
        connection: &str,
        statements: &[SqlStatement],
        in_transaction: bool,
    ) -> Result<u64, Problem> {
        self.run_statements(connection, statements, in_transaction)
    }

    fn query(&mut self, connection: &str, sql: &str, limit: usize) -> Result<Rows, Problem> {
        let vendor = self.shared.setup.link_to(connection)?.vendor;
        if matches!(self.effort(), Effort::Preview | Effort::Test)
            && vendor.has_sql()
            && tutti_sql::surely_writes(sql, vendor)
        {
            return Err(Problem::error("Its query changes a table, which only a run may do.")
                .cure("Run the job, or move the change to a SQL script."));
        }
        self.typed_query(connection, sql, limit)
    }

    fn missing_table(&mut self, connection: &str, tables: &[TableName]) -> Result<Option<String>, Problem> {
        if connection != tutti_model::LOCAL_CONNECTION && self.shared.setup.link_to(connection)?.is_missing_file() {
            return Ok(Some(format!("file of {connection}")));
        }
        for name in tables {
            if !self.with_source(connection, |source| source.table(name))?.exists() {
                return Ok(Some(format!("table {name}")));
            }
        }
        Ok(None)
    }

    fn run_job(&mut self, call: &JobCall) -> Result<Result<(), Problem>, Problem> {
        let (setup, Some(run), Some(place)) = (self.shared.setup, self.shared.run, &self.place) else {
            return Ok(Ok(()));
        };
        let mut job = setup.stored_job(&call.job).map_err(|problem| problem.at("job"))?;
        crate::flow::check_lineage(&run.lineage, &job.name)?;
        job.overrides = setup.inherited(&self.variables).into_iter().chain(call.variables.clone()).collect();
        let reload = if call.reloads { setup.options.reload.clone() } else { Reload::FromWatermark };
        let (name, options) = (
            job.name.clone(),
            RunOptions { reload, up_to: None, pinned: Some(setup.pinned()), ..setup.options.clone() },
        );
        let instances = [Some(&setup.options.instance), call.instance.as_ref()].into_iter().flatten();
        let instance = Vec::from_iter(instances.filter(|own| !own.is_empty()).cloned()).join("/");
        let checkpoint = place.under("round").under("job");
        self.let_go_of_files();
        let ending = setup.project.run(
            job,
            options,
            &self.cancel,
            Some(&Caller { run, step: self.step(), instance, checkpoint }),
            |_, _| {},
        );
        let ending = ending.map_err(|problems| {
            let all: Vec<String> = problems.iter().take(5).map(Problem::to_string).collect();
            Problem::error(format!("The job {name} cannot run: {}", all.join(" "))).at("job").outside()
        })?;
        let Some(failure) = ending.failure else {
            let mut gains = self.gains.lock();
            gains.watermarks.extend(ending.gains.watermarks);
            gains.is_incomplete |= ending.gains.is_incomplete;
            let recovered = |failure| {
                Problem::error(format!("The job {name} took its failure path in run {}: {failure}", ending.id))
            };
            gains.recovered = gains.recovered.take().or(ending.gains.recovered.map(recovered));
            return Ok(Ok(()));
        };
        if !failure.is_in_doubt {
            self.cancel.check()?;
        }
        let mut problem =
            Problem::error(format!("The job {name} failed in run {}: {failure}", ending.id)).at("job").outside();
        (problem.sql, problem.is_in_doubt) = (failure.sql.clone(), failure.is_in_doubt);
        Ok(Err(problem))
    }

    fn rounds_done(&self) -> Result<u64, Problem> {
        let count = self.place.as_ref().map(|place| self.shared.setup.project.store.checkpoint(&place.under("round")));
        Ok(count.transpose()?.flatten().unwrap_or(0))
    }

    fn next_round(&mut self, done: u64) -> Result<(), Problem> {
        self.place
            .iter()
            .try_for_each(|place| self.shared.setup.project.store.replace_checkpoints(&place.under("round"), &done))
    }

    fn once(&mut self, name: &str, piece: &dyn Fn(&mut dyn Work) -> Result<(), Problem>) -> Result<(), Problem> {
        self.within(name, |session| piece(session).map(|()| 0)).map(drop)
    }

    fn for_each(
        &mut self,
        items: &[String],
        threads: usize,
        handle: &(dyn Fn(&str, &mut dyn Work) -> Result<(), Problem> + Sync),
    ) -> Result<Vec<(usize, Problem)>, Problem> {
        self.let_go_of_files();
        let mut twins = HashMap::new();
        let name =
            |item| format!("{}n{}", digest(item), twins.entry(item).and_modify(|count| *count += 1).or_insert(0));
        let (names, voice): (Vec<String>, _) = (items.iter().map(String::as_str).map(name).collect(), self.voice.get());
        let (done, last_shown) = (AtomicUsize::new(0), Mutex::new(Instant::now()));
        let outcomes = self.in_parallel(items.len(), threads, &|session, index| {
            let outcome = session.within(&names[index], |session| handle(&items[index], session).map(|()| 0));
            if let Some(problem) = outcome.as_ref().err().filter(|_| !session.cancel.is_cancelled()) {
                voice.tell(format!("Item {}: {}", names::show(&items[index]), problem.cause));
            }
            let (done, mut last_shown) = (done.fetch_add(1, Ordering::Relaxed) + 1, last_shown.lock());
            if last_shown.elapsed() >= Duration::from_millis(200) {
                *last_shown = Instant::now();
                session
                    .show_progress(format!("{done} of {} items", items.len()), Some(done as f64 / items.len() as f64));
            }
            outcome
        })?;
        Ok(outcomes.into_iter().enumerate().filter_map(|(index, outcome)| Some((index, outcome.err()?))).collect())
    }

    fn show_progress(&mut self, note: String, fraction: Option<f64>) {
        self.voice.get().progress(Progress { note: Some(note), fraction, ..Progress::default() });
    }
}
