//! What Tutti reads of dbt's `manifest.json`.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use tutti_model::{Problem, TableName};

#[derive(Deserialize)]
pub struct Manifest {
    pub metadata: Metadata,
    pub nodes: IndexMap<String, Node>,
    #[serde(default)]
    pub sources: IndexMap<String, Node>,
    #[serde(default)]
    pub macros: IndexMap<String, Macro>,
    /// Exposures, metrics and the like.
    #[serde(flatten)]
    pub others: IndexMap<String, Value>,
}

#[derive(Deserialize)]
pub struct Metadata {
    pub project_name: Option<String>,
    pub adapter_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub resource_type: String,
    pub package_name: String,
    pub name: String,
    pub alias: Option<String>,
    pub identifier: Option<String>,
    pub source_name: Option<String>,
    pub version: Value,
    pub database: Option<String>,
    pub schema: Option<String>,
    pub relation_name: Option<String>,
    pub language: Option<String>,
    pub description: String,
    pub columns: IndexMap<String, Described>,
    pub tags: Vec<String>,
    pub config: Value,
    pub depends_on: DependsOn,
    pub original_file_path: String,
    #[serde(alias = "raw_sql")]
    pub raw_code: String,
    #[serde(alias = "compiled_sql")]
    pub compiled_code: Option<String>,
    pub constraints: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Described {
    pub description: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DependsOn {
    pub nodes: Vec<String>,
    pub macros: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Macro {
    package_name: String,
    macro_sql: String,
    depends_on: DependsOn,
}

impl Manifest {
    pub fn read(text: &str) -> Result<Manifest, Problem> {
        serde_json::from_str(text).map_err(|error| {
            Problem::error(format!("This is no manifest of dbt's: {error}."))
                .cure("Run dbt compile, and import target/manifest.json.")
        })
    }

    /// The database that most models are built in, which the connection stands for.
    pub fn database(&self) -> Option<&str> {
        let all = || self.nodes.values().filter_map(|node| node.database.as_deref());
        all().max_by_key(|one| all().filter(|other| other == one).count())
    }

    /// A node's own text, and then that of each macro which it reaches, except dbt's. Each with whether it is the project's own.
    pub fn jinja_of<'m>(&'m self, node: &'m Node) -> impl Iterator<Item = (bool, &'m str)> {
        let adapter = format!("dbt_{}", self.metadata.adapter_type.as_deref().unwrap_or_default());
        let (mut reached, mut next) = (IndexMap::<&String, &Macro>::new(), Vec::from_iter(&node.depends_on.macros));
        while let Some(id) = next.pop() {
            let found =
                self.macros.get(id).filter(|found| found.package_name != "dbt" && found.package_name != adapter);
            next.extend(
                found
                    .filter(|found| reached.insert(id, *found).is_none())
                    .into_iter()
                    .flat_map(|found| &found.depends_on.macros),
            );
        }
        let macros =
            reached.into_values().map(|found| (found.package_name == node.package_name, found.macro_sql.as_str()));
        std::iter::once((true, node.raw_code.as_str())).chain(macros)
    }

    /// The ids of the nodes, each after those that it reads.
    pub fn order(&self) -> Vec<&String> {
        let mut placed = indexmap::IndexSet::new();
        loop {
            let is_ready = |node: &Node| {
                node.depends_on.nodes.iter().all(|id| placed.contains(id) || !self.nodes.contains_key(id))
            };
            let ready = Vec::from_iter(
                self.nodes.iter().filter(|(id, node)| !placed.contains(id) && is_ready(node)).map(|(id, _)| id),
            );
            if ready.is_empty() {
                return placed.into_iter().collect();
            }
            placed.extend(ready);
        }
    }
}

impl Node {
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.config[key].as_str().filter(|text| !text.is_empty())
    }

    /// A setting that is one name, several with commas between them, or a list.
    pub fn names(&self, key: &str) -> Vec<String> {
        match &self.config[key] {
            Value::Array(all) => all.iter().filter_map(|name| Some(name.as_str()?.to_owned())).collect(),
            Value::String(one) if one.contains('(') => vec![one.clone()],
            Value::String(all) => all.split(',').map(|name| name.trim().to_owned()).collect(),
            _ => Vec::new(),
        }
    }

    pub fn set_among<'k>(&self, keys: &[&'k str]) -> Vec<&'k str> {
        keys.iter().copied().filter(|key| ![json!(null), json!({}), json!([])].contains(&self.config[*key])).collect()
    }

    pub fn is_ephemeral(&self) -> bool {
        self.setting("materialized") == Some("ephemeral")
    }

    /// Without its database, if that is `own`.
    pub fn table(&self, own: Option<&str>) -> TableName {
        let catalog = self.database.clone().filter(|database| !database.is_empty() && Some(database.as_str()) != own);
        let name = self.alias.as_ref().or(self.identifier.as_ref()).unwrap_or(&self.name).clone();
        TableName { catalog, schema: self.schema.clone(), name }
    }
}
