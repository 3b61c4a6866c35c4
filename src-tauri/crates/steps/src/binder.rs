//! What a step can use while it works out its output.

use tutti_model::files::{FileList, Folder, ReadOptions};
use tutti_model::run::Reload;
use tutti_model::{DataType, Problem, TableName, Variables, names};
use tutti_sql::bind::{self, Context, Scope};
use tutti_sql::convert::{self, Place};
use tutti_sql::extraction::Extraction;
use tutti_sql::{Dialect, Expr, Op, Platform, Relation, Source, Table, TableKind};

use crate::{Access, Catalog, ColumnReferences, FileSet, Files, WriteTarget};

pub struct Binder<'a> {
    pub job: &'a str,
    pub step: &'a str,
    pub inputs: &'a [Source],
    /// The source of the first input, if the step can read that as a stream.
    pub stream: Option<&'a Extraction>,
    /// The files that its input carries, if they are known.
    pub files: Option<&'a FileList>,
    /// The step that its first input comes from.
    pub upstream: Option<&'a tutti_model::Step>,
    pub reload: &'a Reload,
    pub variables: &'a Variables,
    /// When the run started, to the microsecond, so that two runs in one second differ.
    pub started_at: &'a str,
    /// The step's own.
    pub timeout: Option<std::time::Duration>,
    pub catalog: &'a dyn Catalog,
    pub jobs: &'a dyn crate::StoredJobs,
    /// Those that the step is inside of, from the outermost on.
    pub components: &'a [String],
    pub dialect: &'static dyn Dialect,
    /// The job's `dialect`.
    pub source: Option<Platform>,
    pub problems: Vec<Problem>,
    /// How the step fills its table, if it writes one.
    pub write_target: Option<WriteTarget>,
    /// What it reads and writes, if that is asked.
    pub accesses: Option<Vec<Access>>,
    /// Only an edit asks for them.
    pub references: Option<&'a ColumnReferences<'a>>,
}

/// An expression that stands in for one with an error.
pub(crate) fn broken() -> Expr {
    Expr::native("NULL", Vec::new(), None)
}

fn existing(catalog: &dyn Catalog, name: &TableName) -> Result<Table, Problem> {
    let table = catalog.table(name)?;
    if table.kind != TableKind::Missing {
        return Ok(table);
    }
    let problem = Problem::error(format!("There is no table or view {}.", names::show(&name.to_string()))).outside();
    Err(match catalog.may_appear(Some(name)) {
        true => problem.cure("It must be there by the time that this step runs.").into_warning(),
        false => problem.cure("Check its name, or run the job that makes it."),
    })
}

impl<'a> Binder<'a> {
    pub(crate) fn report(&mut self, setting: &str, problem: Problem) {
        self.problems.push(problem.in_step(self.step).at(setting));
    }

    /// For a step of the component that this step uses.
    pub(crate) fn within<'i>(
        &self,
        inputs: &'i [Source],
        variables: &'i Variables,
        components: &'i [String],
    ) -> Binder<'i>
    where
        'a: 'i,
    {
        let (problems, accesses) = (Vec::new(), self.accesses.as_ref().map(|_| Vec::new()));
        let (stream, files, upstream, write_target, references) = Default::default();
        Binder {
            inputs,
            variables,
            components,
            problems,
            accesses,
            stream,
            files,
            upstream,
            write_target,
            references,
            ..*self
        }
    }

    /// Binds one item of a list, whose settings are reported under its path.
    pub(crate) fn under(&mut self, path: &str, bind: impl FnOnce(&mut Self)) {
        let earlier = self.problems.len();
        bind(self);
        for problem in &mut self.problems[earlier..] {
            problem.setting = problem.setting.as_ref().map(|setting| format!("{path}.{setting}"));
        }
    }

    /// The value, or `None` after reporting the problem.
    pub(crate) fn ok<T>(&mut self, setting: &str, outcome: Result<T, Problem>) -> Option<T> {
        outcome.map_err(|problem| self.report(setting, problem)).ok()
    }

    pub(crate) fn place<'p>(&self, column: &'p str) -> Place<'p>
    where
        'a: 'p,
    {
        Place { step: self.step, column: Some(column).filter(|name| !name.is_empty()) }
    }

    /// The first input. A step that lacks one gets rows of which nothing is known.
    pub(crate) fn input(&self) -> Source {
        self.inputs.first().cloned().unwrap_or_else(|| Relation::unknown().aliased("input"))
    }

    /// A plain setting with its variables replaced. `None` if it is empty or wrong.
    pub(crate) fn text(&mut self, setting: &str, text: &str) -> Option<String> {
        self.ok(setting, self.variables.expand_plain(text)).filter(|_| !text.is_empty())
    }

    /// The same for a column's name, in which `$USD` may well be meant as it stands.
    pub(crate) fn column_name(&self, text: &str) -> Option<String> {
        (!text.is_empty()).then(|| self.variables.expand_plain(text).unwrap_or_else(|_| text.to_owned()))
    }

    pub(crate) fn optional_text(&mut self, setting: &str, text: &Option<String>) -> Option<String> {
        self.text(setting, text.as_deref()?)
    }

    pub(crate) fn data_type(&mut self, setting: &str, text: &Option<String>) -> Option<DataType> {
        let text = self.optional_text(setting, text)?;
        self.ok(setting, text.parse())
    }

    pub(crate) fn table_name(&mut self, setting: &str, text: &str) -> Option<TableName> {
        let text = self.text(setting, text)?;
        let name: TableName = self.ok(setting, text.parse())?;
        self.ok(setting, name.parts().try_for_each(|part| self.dialect.features().check_name(part)))?;
        Some(name)
    }

    /// The rows of a table or view.
    pub(crate) fn read_table(&mut self, setting: &str, text: &str) -> Relation {
        self.read_table_with(setting, text, |_| {})
    }

    /// The same, with each column first changed in how it is read.
    pub(crate) fn read_table_with(
        &mut self,
        setting: &str,
        text: &str,
        change: impl Fn(&mut tutti_sql::TableColumn),
    ) -> Relation {
        let Some(name) = self.table_name(setting, text) else { return Relation::unknown() };
        self.note_table(None, &name, false);
        match self.ok(setting, existing(self.catalog, &name)) {
            Some(mut table) => {
                table.columns.iter_mut().for_each(change);
                Relation { open: table.kind == TableKind::Unknown, ..table.relation() }
            }
            None => Table::new(name, TableKind::Unknown).relation(),
        }
    }

    /// The rows in data files.
    pub(crate) fn data_files(&mut self, setting: &str, files: FileSet, options: &ReadOptions) -> Option<Relation> {
        if let FileSet::Path(path) = files {
            self.note_folder(&Folder { store: None, path: path.to_owned() }, false);
        }
        let may_appear = |problem: Problem| {
            if problem.outside && self.catalog.may_appear(None) { problem.into_warning() } else { problem }
        };
        let found = self.catalog.files(files, options).map_err(may_appear);
        let Files { relation, warnings } = self.ok(setting, found)?;
        warnings.into_iter().for_each(|warning| self.report(setting, warning));
        Some(relation)
    }

    /// A setting's name for one of these columns, or the one that an edit puts in its place.
    pub(crate) fn followed(&self, setting: &str, rows: &Relation, name: &str) -> String {
        self.references.and_then(|references| references.follow(setting, name, rows)).unwrap_or_else(|| name.to_owned())
    }

    /// A column that a setting names, as the source spells it.
    pub(crate) fn column(&mut self, setting: &str, source: &Source, name: &str) -> Option<String> {
        let name = self.followed(setting, &source.relation, &self.column_name(name)?);
        let (column, doubt) = self.ok(setting, Scope::of(std::slice::from_ref(source)).column(&name))?;
        doubt.into_iter().for_each(|doubt| self.report(setting, doubt));
        if let Op::Column { name, .. } = &column.op { Some(name.clone()) } else { None }
    }

    /// The same for a list, without repeats.
    pub(crate) fn columns(&mut self, setting: &str, source: &Source, names: &[String]) -> Vec<String> {
        let found = names.iter().filter_map(|name| self.column(setting, source, name));
        found.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// Binds SQL that a user typed. `column` names what it computes, for the messages of a run.
    pub(crate) fn sql<T>(
        &mut self,
        setting: &str,
        column: &str,
        text: &str,
        bind: impl FnOnce(Context, &str) -> bind::Bound<T>,
    ) -> Option<T> {
        if text.trim().is_empty() {
            return None;
        }
        let (catalog, doubts) = (self.catalog, std::cell::RefCell::new(Vec::new()));
        let read = std::cell::RefCell::new(Vec::new());
        let tables = |name: &TableName| match (read.borrow_mut().push(name.clone()), existing(catalog, name)).1 {
            Err(doubt) if !doubt.is_error() => {
                doubts.borrow_mut().push(doubt);
                Ok(Table::new(name.clone(), TableKind::Unknown).relation())
            }
            found => found.map(|table| table.relation()),
        };
        let context = Context {
            place: self.place(column),
            dialect: self.dialect,
            source: self.source,
            variables: self.variables,
            inputs: self.inputs,
            tables: &tables,
            rewrite: None,
        };
        let bound = match self.references {
            Some(references) => {
                references.bind_sql(setting, text, |rewrite| bind(Context { rewrite: Some(rewrite), ..context }, text))
            }
            None => bind(context, text),
        };
        read.take().iter().for_each(|name| self.note_table(None, name, false));
        bound.problems.into_iter().chain(doubts.into_inner()).for_each(|problem| self.report(setting, problem));
        bound.value
    }

    /// For SQL that the step has written itself, which is Tutti's whatever the job's dialect is.
    pub(crate) fn own_sql<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let source = self.source.take();
        let outcome = bind(self);
        self.source = source;
        outcome
    }

    pub(crate) fn expression(&mut self, setting: &str, column: &str, scope: &Scope, text: &str) -> Expr {
        self.sql(setting, column, text, |context, text| context.expression(scope, text)).unwrap_or_else(broken)
    }

    /// An expression in which `$COLUMN` stands for a value.
    pub(crate) fn template(&mut self, setting: &str, column: &str, value: Expr, text: &str) -> Expr {
        const STAND_IN: &str = "the_column_itself";
        let (mut variables, merged) = (self.variables.clone(), [tutti_sql::Output::new(STAND_IN, value)]);
        variables.set("COLUMN", STAND_IN);
        let scope = Scope { merged: &merged, ..Scope::of(self.inputs) };
        let bound = self.sql(setting, column, text, |context, text| {
            Context { variables: &variables, ..context }.expression(&scope, text)
        });
        bound.unwrap_or_else(broken)
    }

    /// A condition on single rows.
    pub(crate) fn row_condition(&mut self, setting: &str, scope: &Scope, text: &str) -> Option<Expr> {
        let condition = self.sql(setting, "", text, |context, text| context.condition(scope, text))?;

        if condition.has_aggregate || condition.has_window {
            let problem = Problem::error(
                "This condition looks at one row at a time, so it cannot have an aggregate or a window.",
            );
            self.report(setting, problem.cure("Put it under having, or compute the value in an earlier step."));
        }
        Some(condition)
    }

    /// A value in the type that the user gave its column.
    pub(crate) fn cast(&mut self, setting: &str, column: &str, value: Expr, to: Option<DataType>) -> Expr {
        let Some(to) = to else { return value };
        self.ok(setting, convert::cast(value, to, self.place(column))).unwrap_or_else(|| broken().typed(to))
    }
}

/// The platform in whose SQL a job is written.
pub fn dialect_of(job: &tutti_model::Job) -> Result<Option<Platform>, Problem> {
    job.dialect.as_deref().map(str::parse).transpose().map_err(|problem: Problem| problem.at("dialect"))
}
