//! A snapshot as an SCD2 step. The history has a table of its own, from which the snapshot's is filled in dbt's form.

use serde_json::{Value, json};
use tutti_model::{DataType, Problem, TableName};
use tutti_sql::{Platform, Relation};

use super::Importer;
use super::manifest::Node;
use crate::builder::Builder;

const END: &str = "CAST('9999-12-31 00:00:00' AS TIMESTAMP)";

/// The name of one of the columns that dbt adds.
fn own_column(node: &Node, usual: &str) -> String {
    node.config["snapshot_meta_column_names"][usual].as_str().unwrap_or(usual).to_lowercase()
}

impl Importer<'_> {
    fn passed_on(&self, columns: &[String]) -> Vec<Value> {
        columns.iter().map(|name| json!({"name": name, "expr": self.language.reference(name)})).collect()
    }

    /// Once, the history takes over the versions that dbt has kept.
    fn take_over(&self, builder: &mut Builder, node: &Node, [table, history]: [&TableName; 2], columns: &[String]) {
        let [id, from, to] = ["dbt_scd_id", "dbt_valid_from", "dbt_valid_to"]
            .map(|usual| self.language.reference(&own_column(node, usual)));
        let settings = json!({"exists": [table.to_string()], "missing": [history.to_string()], "then": ["dbt_versions"], "otherwise": ["has_history"]});
        let branch = builder.push("only_dbt_has_history", "BRANCH", &[], settings, Relation::nothing());
        builder.after = vec![branch.clone()];
        let read = builder.push("dbt_versions", "TABLE", &[], json!({"table": table.to_string()}), Relation::unknown());
        let current =
            node.setting("dbt_valid_to_current").map_or(to.clone(), |current| format!("nullif({to}, {current})"));
        let columns = [
            vec![json!({"name": "dim_id", "expr": format!("row_number() OVER (ORDER BY {from}, {id})")})],
            self.passed_on(columns),
            vec![
                json!({"name": "eff_ts", "expr": from, "type": "TIMESTAMP"}),
                json!({"name": "exp_ts", "expr": format!("coalesce({current}, {END})"), "type": "TIMESTAMP"}),
            ],
        ];
        let versions =
            builder.push("as_history", "FUNCTION", &[read], json!({"columns": columns.concat()}), Relation::unknown());
        let write = builder.push(
            "take_over",
            "TABLE",
            &[versions],
            json!({"table": history.to_string(), "construct": "create"}),
            Relation::unknown(),
        );
        builder.after = vec![branch, write];
        builder.after = vec![builder.push("has_history", "SYNC", &[], json!({}), Relation::nothing())];
    }

    pub(super) fn snapshot(&self, builder: &mut Builder, node: &Node) -> Result<String, Problem> {
        let (table, sql) = (self.table(node), self.sql(node)?);
        let history = table.beside(&format!("{}_history", table.name));
        let deletes = node.setting("hard_deletes").unwrap_or(if node.config["invalidate_hard_deletes"] == true {
            "invalidate"
        } else {
            "ignore"
        });
        let outcome = builder.attempt(|builder| {
            // The query is tried first, since the steps before it need its columns.
            let mut trial = Builder::new(builder.environment, builder.known.clone());
            let rows = trial.model_rows(&sql, &table);
            let (columns, found) = (trial.columns(&rows), |key: &str| trial.named_columns(&rows, &node.names(key)));
            let time = found("updated_at").filter(|_| node.config["updated_at"].is_string()).and_then(|mut time| time.pop());
            let change = match node.setting("strategy") {
                Some("timestamp") => time.clone().map(|time| vec![time]),
                Some("check") if node.config["check_cols"] == "all" => Some(Vec::new()),
                Some("check") => found("check_cols"),
                _ => None,
            };
            let (Some(keys), Some(change), false, "ignore" | "invalidate") = (found("unique_key"), change, trial.rows(&rows).open, deletes) else {
                return crate::unfit(match () {
                    _ if trial.rows(&rows).open => "a snapshot of columns that are not known".to_owned(),
                    _ if found("unique_key").is_none() => "a snapshot whose unique_key is computed".to_owned(),
                    _ if deletes == "new_record" => format!("hard_deletes: {deletes}"),
                    _ => "a snapshot with this strategy".to_owned(),
                });
            };
            self.take_over(builder, node, [&table, &history], &columns);
            let rows = builder.model_rows(&sql, &table);
            let time_type = builder.rows(&rows).columns.iter().find(|column| Some(&column.name) == time.as_ref()).and_then(|column| column.data_type);
            let settings = json!({"table": "", "match": keys, "change": change, "as_of_column": time, "close_missing": deletes == "invalidate"});
            let versions = builder.target("SCD2", &history, rows, settings);
            let text = if matches!(self.language.0, Some(Platform::Spark | Platform::ClickHouse)) { "STRING" } else { "VARCHAR" };
            let start = time.as_ref().map_or("eff_ts".into(), |time| self.language.reference(time));
            let parts = keys.iter().map(|key| self.language.reference(key)).chain([start]).map(|value| format!("coalesce(CAST({value} AS {text}), '')"));
            let end = node.setting("dbt_valid_to_current").map_or(format!("nullif(exp_ts, {END})"), |current| format!("coalesce(nullif(exp_ts, {END}), {current})"));
            let timed = |usual: &str, expr: &str| json!({"name": own_column(node, usual), "expr": expr, "type": time_type.unwrap_or(DataType::Timestamp).to_string()});
            let own = vec![
                json!({"name": own_column(node, "dbt_scd_id"), "expr": format!("md5({})", Vec::from_iter(parts).join(" || '|' || "))}),
                timed("dbt_updated_at", "eff_ts"),
                timed("dbt_valid_from", "eff_ts"),
                timed("dbt_valid_to", &end),
            ];
            let stored = builder.rows(&versions).columns.iter().cloned().chain(["eff_ts", "exp_ts"].map(|name| tutti_model::Column::new(name, DataType::Timestamp)));
            builder.declare(&versions, Relation::new(Vec::from_iter(stored), tutti_sql::Body::Unknown));
            let columns = [self.passed_on(&columns), own].concat();
            let shaped = builder.add("as_snapshot", "FUNCTION", &[versions], json!({"columns": columns}))?;
            Ok(builder.replace(&table, shaped, false, Vec::new()))
        });
        Ok(outcome.unwrap_or_else(|why| builder.blocked(&why.cause, "Draw it with an SCD Type 2 step.")))
    }
}
