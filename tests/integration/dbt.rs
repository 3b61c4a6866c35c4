//! `examples/dbt` as real dbt builds it, as it is imported, and as dbt builds its export.

use std::path::Path;
use std::process::Command;

use crate::support::{Project, assert_mentions, lines, repository};

const TABLES: [&str; 6] = [
    "main.raw_payments",
    "main.stg_orders",
    "main.stg_payments",
    "main_mart.orders",
    "main_mart.customers",
    "snapshots.order_versions",
];

fn dbt(folder: &Path, arguments: &[&str]) {
    let program = std::env::var("TUTTI_DBT").expect("scripts/test installs dbt, and sets TUTTI_DBT");
    let done = Command::new(program)
        .args(arguments)
        .args(["--profiles-dir", "."])
        .current_dir(folder)
        .env("DO_NOT_TRACK", "1")
        .output()
        .unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}

/// Each table's columns and rows.
fn tables(project: &Project, connection: &str) -> Vec<Vec<String>> {
    let table = |name| {
        let rows = project.query(connection, &format!("SELECT * FROM {name} ORDER BY ALL")).unwrap();
        [vec![Vec::from_iter(rows.columns.iter().map(|column| column.name.as_str())).join("|")], lines(&rows)].concat()
    };
    TABLES.map(table).into()
}

/// `TUTTI_DBT_SEEDS` names a folder of other seeds with the same columns.
#[test]
fn all_three_give_the_same_tables() {
    let project = Project::local();
    let (original, exported) = (project.path("original"), project.path("exported"));
    copy(&repository().join("examples/dbt"), &original);
    std::env::var("TUTTI_DBT_SEEDS").into_iter().for_each(|seeds| copy(Path::new(&seeds), &original.join("seeds")));
    dbt(&original, &["build"]);
    project.connect("original", "duckdb:original/shop.duckdb");
    let said = project.tutti(&["import", "original/target/manifest.json"], 0).err;
    assert!(!said.contains("warning") && !said.contains("stays"), "{said}");
    project.tutti(&["run", "shop"], 0);
    assert_eq!(tables(&project, "local"), tables(&project, "original"));
    let orders = project.api.call("get_job", serde_json::json!({"name": "orders"})).unwrap().to_string();
    assert_mentions(&orders, &["COMPONENT", "BRANCH", "CONTROL_TEST", r#""replace_by":["order_id"]"#]);

    assert_mentions(&project.tutti(&["export", "exported", "--as", "dbt"], 0).err, &["take_over"]);
    project.write(
        "exported/profiles.yml",
        project.read("exported/profiles.yml").replace(project.path("").to_str().unwrap(), "./"),
    );
    let file = project
        .read("exported/profiles.yml")
        .lines()
        .find_map(|line| Some(line.split_once("path: ")?.1.split([',', '}']).next()?.trim_matches('"').to_owned()))
        .unwrap();
    std::fs::create_dir_all(exported.join(&file).parent().unwrap()).unwrap();
    dbt(&exported, &["build"]);
    project.connect("exported", &format!("duckdb:exported/{file}"));
    assert_eq!(tables(&project, "exported"), tables(&project, "original"));

    // An old order changes, which the filter must miss and the snapshot too. Another is moved and so is seen, and one is new.
    for file in ["original/seeds/raw_orders.csv", "seeds/raw_orders.csv", "exported/seeds/raw_orders.csv"] {
        let text = project
            .read(file)
            .replace("2018-01-01,returned", "2018-01-01,shipped")
            .replace("2018-01-02,completed", "2019-05-05,returned");
        project.write(file, text + "1000,2,2019-06-06,placed\n");
    }
    [&original, &exported].into_iter().for_each(|folder| dbt(folder, &["build"]));
    project.tutti(&["run", "shop"], 0);
    let expected = tables(&project, "original");
    assert_eq!([tables(&project, "local"), tables(&project, "exported")], [expected.clone(), expected.clone()]);

    // In dbt's own database, the jobs go on from the versions that dbt has kept.
    project.tutti(&["import", "original/target/manifest.json", "--connection", "original"], 0);
    project.tutti(&["run", "shop"], 0);
    assert_eq!(tables(&project, "original"), expected);
    project.write("seeds/raw_orders.csv", project.read("seeds/raw_orders.csv") + "1001,2,2019-07-07,lost\n");
    assert_mentions(&project.tutti(&["run", "shop"], 1).err, &["accepted_values"]);
}

#[test]
fn a_model_whose_later_runs_would_differ_is_not_taken_for_done() {
    let project = Project::local();
    let model = |name: &str, raw: &str, macros: &[&str], more: (&str, &str)| {
        let config = serde_json::json!({"materialized": "incremental", "unique_key": "id", more.0: more.1});
        serde_json::json!({"resource_type": "model", "package_name": "p", "name": name, "schema": "main", "config": config,
            "raw_code": raw, "compiled_code": "select 1 as id", "depends_on": {"macros": macros}})
    };
    let own = |sql: &str, macros: &[&str]| serde_json::json!({"package_name": "p", "macro_sql": sql, "depends_on": {"macros": macros}});
    let manifest = serde_json::json!({
        "metadata": {"project_name": "p", "adapter_type": "duckdb"},
        "nodes": {
            "a": model("plain", "select 1 as id", &[], ("tag", "x")),
            "b": model("by_macro", "select 1 as id {{ outer() }}", &["outer"], ("tag", "x")),
            "c": model("by_query", "select {{ ask() }} as id", &["ask"], ("tag", "x")),
            "d": model("by_condition", "select 1 as id", &[], ("merge_update_condition", "1 = 0")),
        },
        "macros": {
            "outer": own("{{ inner() }}", &["inner"]),
            "inner": own("{% if is_incremental() %} where false {% endif %}", &[]),
            "ask": own("{{ run_query('select 1')[0][0] }}", &[]),
        },
    });
    project.write("target/manifest.json", manifest.to_string());
    project.tutti(&["import", "target/manifest.json"], 0);
    project.tutti(&["run", "plain"], 0);
    for job in ["by_macro", "by_query", "by_condition"] {
        assert_mentions(&project.tutti(&["run", job], 1).err, &["needs_a_person", "not imported"]);
    }
}
