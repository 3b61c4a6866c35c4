//! `tutti diff`.

use serde_json::json;

use crate::on_every_platform;
use crate::support::{Platform, Project, SOURCES, assert_mentions};

#[test]
fn tables_on_two_connections_are_compared_by_their_keys() {
    for vendor in SOURCES {
        let project = Project::local();
        let source = project.source(vendor);
        source.create("old", "id INTEGER, name VARCHAR(20), amount DECIMAL(8,2), gone INTEGER");
        source.sql("INSERT INTO old VALUES (1, 'same', 1.5, 0), (2, NULL, 2, 0), (3, 'removed', 3, 0), (NULL, 'no key', NULL, 0)");
        project.sql("CREATE TABLE new (ID BIGINT, name VARCHAR, amount DECIMAL(12,4)); INSERT INTO new VALUES (1, 'same', 1.5), (2, '', 2), (4, 'added', 4), (NULL, 'no key', NULL)");
        let diff = project.json(&["diff", "src:old", "local:new", "--keys", "id"], 1);
        let found = json!([
            diff["same"],
            diff["added"],
            diff["removed"],
            diff["changed_rows"]["rows"],
            diff["removed_columns"]
        ]);
        assert_eq!(found, json!([2, 1, 1, [["2", null, ""]], ["gone"]]), "{vendor:?}");
        project.tutti(&["diff", "src:old", "src:old", "--keys", "id"], 0);
        assert_eq!((project.sql("SHOW TABLES"), project.leftovers()), (vec!["new".into()], vec![]));
    }
}

#[test]
fn a_diff_without_a_real_key_is_refused() {
    let project = Project::local();
    project.sql("CREATE TABLE twice AS SELECT 1 AS id FROM range(2); CREATE TABLE keyed (id int PRIMARY KEY)");
    assert_mentions(&project.tutti(&["diff", "twice", "twice"], 2).err, &["--keys"]);
    assert_mentions(&project.tutti(&["diff", "keyed", "twice"], 1).err, &["Several rows of twice"]);
    assert_mentions(&project.tutti(&["diff", "keyed", "gone"], 2).err, &["no table or view"]);
}

fn tables_on_one_connection_are_compared_there(platform: Platform) {
    let project = Project::on(platform);
    let load = |name: &str, columns: &str, rows: &str| {
        format!(
            "{}, {{id: w_{name}, type: TABLE, from: [{name}], table: {name}, construct: create}}",
            project.given(name, columns, rows)
        )
    };
    let old = load(
        "before",
        "id INTEGER, name VARCHAR, amount DECIMAL(8,2)",
        "(1, 'same', 1.5), (2, NULL, 2), (3, 'removed', 3), (NULL, 'no key', NULL)",
    );
    let new = load(
        "later",
        "id BIGINT, name VARCHAR, amount DECIMAL(12,4)",
        "(1, 'same', 1.5), (2, '', 2), (4, 'added', 4), (NULL, 'no key', NULL)",
    );
    project.run(&format!("{old}, {new}")).unwrap();
    let [old, new] = ["before", "later"].map(|table| format!("{}:{table}", project.connection));
    let diff = project.json(&["diff", &old, &new, "--keys", "id"], 1);
    let found = json!([
        diff["same"],
        diff["added_rows"]["rows"][0][1],
        diff["removed_rows"]["rows"][0][1],
        diff["changed_rows"]["rows"]
    ]);
    assert_eq!(found, json!([2, "added", "removed", [["2", null, ""]]]));
}

on_every_platform!(tables_on_one_connection_are_compared_there);
