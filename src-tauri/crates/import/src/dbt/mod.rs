//! A compiled dbt project as jobs: one for each model, seed and snapshot, under a batch in their order.

mod jinja;
mod manifest;
mod models;
mod snapshots;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde_json::json;
use tutti_model::{Job, Problem, TableName, names};
use tutti_sql::{Platform, Relation};

pub use self::manifest::Manifest;
use self::manifest::Node;
use crate::Environment;
use crate::builder::{Builder, Known};
use crate::language::Language;

/// How the ids start of the steps that stand for what could not be imported.
pub const UNFINISHED: &str = "needs_a_person";

#[derive(Default)]
pub struct ImportedProject {
    /// The batch is last.
    pub jobs: Vec<Job>,
    /// Each seed's file, and its path in the project.
    pub files: Vec<(PathBuf, String)>,
    pub report: Vec<Problem>,
}

struct Importer<'a> {
    manifest: &'a Manifest,
    /// The dbt project's folder.
    root: &'a Path,
    language: Language,
    database: Option<&'a str>,
    /// By a node's id.
    job_names: HashMap<&'a String, String>,
}

impl Manifest {
    /// The platform whose SQL it has.
    pub fn dialect(&self) -> Result<Option<Platform>, Problem> {
        let adapter = self
            .metadata
            .adapter_type
            .as_deref()
            .map(|adapter| if adapter == "databricks" { "spark" } else { adapter });
        adapter
            .map(str::parse)
            .transpose()
            .map_err(|problem: Problem| problem.cure("Name the nearest one with --dialect."))
    }
}

impl Importer<'_> {
    fn table(&self, node: &Node) -> TableName {
        // dbt quotes no name on Snowflake, where a plain one is shown in lower case.
        let folded =
            |part: String| if self.language.0 == Some(Platform::Snowflake) { part.to_lowercase() } else { part };
        let TableName { catalog, schema, name } = node.table(self.database);
        TableName { catalog: catalog.map(folded), schema: schema.map(folded), name: folded(name) }
    }

    fn node(&self, id: &str) -> Option<&Node> {
        self.manifest.nodes.get(id).or(self.manifest.sources.get(id))
    }

    /// A node's compiled SQL. Its tables are named without the database, which the connection may call otherwise.
    fn sql(&self, node: &Node) -> Result<String, Problem> {
        let missing = || {
            Problem::error(format!("dbt has not compiled {}.", names::show(&node.name)))
                .cure("Run dbt compile on the whole project, and import again.")
        };
        let mut sql = node.compiled_code.clone().ok_or_else(missing)?;
        let all = self.manifest.nodes.values().chain(self.manifest.sources.values());
        let mut named = Vec::from_iter(
            all.filter_map(|other| Some((other.relation_name.as_ref().filter(|name| sql.contains(*name))?, other))),
        );
        named.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        for (name, other) in named {
            // In quotes it is a value, as in the column by which a union tells its tables apart.
            let (reference, text) = (self.language.table_reference(&self.table(other)), format!("'{name}'"));
            sql = Vec::from_iter(sql.split(&text).map(|part| part.replace(name, &reference))).join(&text);
        }
        Ok(sql.trim().trim_end_matches(';').to_owned())
    }

    /// What `this`, `ref` and `source` give in a node.
    fn value(&self, node: &Node, call: &str) -> Option<String> {
        let is_meant = |other: &&Node| match &other.source_name {
            Some(source) => call == format!("source('{source}','{}')", other.name),
            None => {
                call == format!("ref('{}')", other.name)
                    || call == format!("ref('{}','{}')", other.package_name, other.name)
            }
        };
        let found = if call == "this" {
            node
        } else {
            node.depends_on.nodes.iter().filter_map(|id| self.node(id)).find(is_meant)?
        };
        Some(if found.is_ephemeral() {
            format!("__dbt__cte__{}", found.name)
        } else {
            self.language.table_reference(&self.table(found))
        })
    }

    /// The nodes with a job that this one reads, also through ephemeral models.
    fn parents(&self, node: &Node) -> IndexSet<&String> {
        let found = node.depends_on.nodes.iter().filter_map(|id| self.manifest.nodes.get_key_value(id));
        found
            .flat_map(|(id, parent)| if parent.is_ephemeral() { self.parents(parent) } else { IndexSet::from([id]) })
            .collect()
    }

    /// A test's SQL gives the rows that break it.
    fn test(&self, builder: &mut Builder, node: &Node) -> Result<String, Problem> {
        let is_warning = node.setting("severity").is_some_and(|severity| severity.eq_ignore_ascii_case("warn"));
        let condition = node.setting(if is_warning { "warn_if" } else { "error_if" }).unwrap_or("!=0").replace(' ', "");
        let tolerance = condition.strip_prefix('>').filter(|most| most.parse::<u64>().is_ok());
        let sql = format!(
            "SELECT {} FROM (\n{}\n) AS failures",
            node.setting("fail_calc").unwrap_or("count(*)"),
            self.sql(node)?.trim()
        );
        let (bound, on_miss) = (tolerance.map(|_| "upper"), is_warning.then_some("warn"));
        let settings = json!({"expected": {"sql": "SELECT 0"}, "actual": {"sql": sql}, "tolerance": tolerance, "bound": bound, "on_miss": on_miss});
        let id = builder.push(&node.name, "CONTROL_TEST", &[], settings, Relation::nothing());
        builder.note(&id, &node.description);
        if tolerance.is_none() && condition != "!=0" {
            builder.tell(
                &id,
                format!("The test misses on any failure, where dbt has the condition {condition}."),
                "Set its tolerance.",
            );
        }
        Ok(id)
    }

    /// The tests whose tables are all there once these nodes' jobs have run.
    fn tests_of(&self, is_own: impl Fn(&IndexSet<&String>) -> bool) -> Vec<&Node> {
        self.manifest
            .nodes
            .values()
            .filter(|node| node.resource_type == "test" && is_own(&self.parents(node)))
            .collect()
    }

    fn batch(&self, builder: &mut Builder, order: &[&String]) -> Result<(), Problem> {
        let mut steps = IndexMap::<&String, String>::new();
        let after = |steps: &IndexMap<&String, String>, node: &Node| {
            Vec::from_iter(self.parents(node).iter().filter_map(|id| steps.get(id).cloned()))
        };
        for &id in
            order.iter().filter(|id| self.job_names.contains_key(**id) && !self.manifest.nodes[**id].is_ephemeral())
        {
            builder.after = after(&steps, &self.manifest.nodes[id]);
            steps.insert(
                id,
                builder.push(&self.job_names[id], "JOB", &[], json!({"job": self.job_names[id]}), Relation::nothing()),
            );
        }
        for test in self.tests_of(|parents| parents.len() != 1) {
            builder.after = after(&steps, test);
            self.test(builder, test)?;
        }
        Ok(())
    }
}

fn job_names<'m>(manifest: &'m Manifest, order: &[&'m String]) -> HashMap<&'m String, String> {
    let mut found = HashMap::<&String, String>::new();
    for &id in
        order.iter().filter(|id| ["model", "seed", "snapshot"].contains(&manifest.nodes[**id].resource_type.as_str()))
    {
        let node = &manifest.nodes[id];
        let name = if node.version.is_null() {
            node.name.clone()
        } else {
            format!("{}_v{}", node.name, node.version.to_string().replace('"', ""))
        };
        found.insert(
            id,
            names::unique(&name, |name| found.values().any(|other| names::same_ignoring_case(other, name))),
        );
    }
    found
}

/// The jobs have no connection and no dialect yet.
pub fn import(environment: &dyn Environment, manifest: &Manifest, root: &Path) -> Result<ImportedProject, Problem> {
    let (order, language) = (manifest.order(), Language(environment.dialect()));
    let importer =
        Importer { manifest, root, language, database: manifest.database(), job_names: job_names(manifest, &order) };
    let (mut found, mut known) = (ImportedProject::default(), Known::default());
    let finish = |found: &mut ImportedProject, job: Job, builder: Builder| {
        found.report.extend(builder.report.into_iter().map(|entry| entry.about(format_args!("Job {}", job.name))));
        found.jobs.extend((!builder.steps.is_empty()).then_some(Job { steps: builder.steps, ..job }));
        builder.known
    };
    for &id in &order {
        let (node, Some(name)) = (&manifest.nodes[id], importer.job_names.get(id)) else { continue };
        let mut builder = Builder::new(environment, known);
        importer.build(&mut builder, node, name, &mut found.files)?;
        for test in importer.tests_of(|parents| parents.len() == 1 && parents.contains(id)) {
            importer.test(&mut builder, test)?;
        }
        let description = Some(node.description.trim().to_owned()).filter(|text| !text.is_empty());
        known = finish(&mut found, Job { description, tags: node.tags.clone(), ..Job::new(name) }, builder);
    }
    let mut builder = Builder::new(environment, known);
    importer.batch(&mut builder, &order)?;
    let name = names::unique(manifest.metadata.project_name.as_deref().unwrap_or("dbt"), |name| {
        importer.job_names.values().any(|other| names::same_ignoring_case(other, name))
    });
    finish(
        &mut found,
        Job { description: Some("Builds the dbt project's models in their order.".into()), ..Job::new(&name) },
        builder,
    );
    for node in manifest
        .nodes
        .values()
        .filter(|node| !["model", "seed", "snapshot", "test"].contains(&node.resource_type.as_str()))
    {
        let cause = format!("The {} {} is not imported.", node.resource_type, names::show(&node.name));
        found.report.push(Problem::warning(cause).cure("If it is needed, add its SQL to the batch as a script."));
    }
    for kind in ["exposures", "metrics", "semantic_models", "unit_tests"] {
        let count = manifest.others.get(kind).and_then(|all| all.as_object()).map_or(0, |all| all.len());
        found.report.extend((count > 0).then(|| {
            Problem::warning(format!("The project's {} are not imported. It has {count}.", kind.replace('_', " ")))
        }));
    }
    Ok(found)
}
