//! SQL as steps. The platform itself, running the original, gives the expected rows.

use serde_json::{Value, json};

use crate::on_every_platform;
use crate::support::{Platform, Project, assert_mentions};

fn shop(platform: Platform) -> Project {
    let project = Project::on(platform);
    let tables = [
        (
            "customers",
            "id INTEGER, name VARCHAR, city VARCHAR",
            "(1, 'a', 'Oslo'), (2, 'b', 'Oslo'), (3, 'c', NULL), (4, 'd', 'Lima')",
        ),
        (
            "orders",
            "id INTEGER, customer_id INTEGER, status VARCHAR, amount DECIMAL(8,2), day DATE",
            "(1, 1, 'paid', 1.5, '2024-01-01'), (2, 1, 'paid', 2, '2024-02-01'), (3, 2, 'paid', 9, '2024-02-02'),
             (4, 2, 'open', NULL, '2024-03-01'), (5, NULL, 'paid', 1, '2024-03-05'), (6, 9, 'open', 4, NULL)",
        ),
    ];
    let load = |(name, columns, rows)| {
        format!(
            "{}, {{id: w_{name}, type: TABLE, from: [{name}], table: {name}, construct: create}}",
            project.given(name, columns, rows)
        )
    };
    project.run(&tables.map(load).join(", ")).unwrap();
    project
}

fn import(project: &Project, sql: &str, verify: bool) -> Result<Value, String> {
    let request = json!({"name": "job", "sql": sql, "connection": project.connection, "dialect": null, "verify": verify, "token": ""});
    project.api.call("import_sql", request).map_err(|error| error.problems[0].to_string())
}

fn stored(project: &Project) -> Value {
    project.api.call("get_job", json!({"name": "job"})).unwrap()["job"].take()
}

fn listed(job: &Value, key: &str) -> String {
    Vec::from_iter(job["steps"].as_array().unwrap().iter().map(|step| step[key].as_str().unwrap())).join(" ")
}

/// Each query, the types of its steps after the sources, and the platforms that lack its syntax.
#[rustfmt::skip]
const QUERIES: [(&str, &str, &str); 27] = [
    ("SELECT * FROM orders WHERE status = 'paid'", "FILTER", ""),
    ("SELECT *, amount * 2 AS twice FROM orders", "FUNCTION", ""),
    ("SELECT c.name, o.id FROM orders o LEFT JOIN customers c ON c.id = o.customer_id AND c.city = 'Oslo'", "JOIN", ""),
    ("SELECT a.name, b.name AS other FROM customers a, orders o, customers b WHERE a.city = b.city AND o.customer_id = b.id AND a.id <> b.id AND o.amount > 1", "JOIN FILTER SELECT", ""),
    ("SELECT * FROM orders FULL JOIN customers USING (id)", "JOIN", "clickhouse"),
    ("SELECT status, sum(amount) / count(*) AS mean FROM orders GROUP BY 1 HAVING count(*) > 2", "SUMMARIZE", ""),
    ("SELECT count(*) + 1 AS n FROM orders GROUP BY status", "SUMMARIZE FUNCTION", ""),
    ("SELECT status FROM orders GROUP BY status", "SELECT DEDUPE", ""),
    ("SELECT DISTINCT status FROM orders ORDER BY 1 DESC LIMIT 1", "SELECT DEDUPE SORT", ""),
    ("SELECT id FROM orders ORDER BY amount DESC, id LIMIT 2 OFFSET 1", "SELECT SORT", ""),
    ("SELECT DISTINCT ON (status) id FROM orders ORDER BY status, id DESC", "SELECT DEDUPE SORT", ""),
    ("SELECT id, row_number() OVER (PARTITION BY status ORDER BY id) AS n FROM orders", "WINDOW SELECT", ""),
    ("SELECT id, sum(amount) OVER w AS total FROM orders WINDOW w AS (ORDER BY status)", "FUNCTION", ""),
    ("SELECT status, rank() OVER (ORDER BY sum(amount)) AS place FROM orders GROUP BY status", "SUMMARIZE WINDOW SELECT", ""),
    ("SELECT * FROM orders QUALIFY row_number() OVER (PARTITION BY status ORDER BY id DESC) = 1", "DEDUPE", "postgres"),
    ("SELECT id, name FROM customers UNION ALL SELECT customer_id, status FROM orders", "SELECT SELECT UNION", ""),
    ("SELECT id FROM customers EXCEPT DISTINCT SELECT customer_id FROM orders", "SELECT SELECT MINUS", ""),
    ("SELECT customer_id FROM orders INTERSECT DISTINCT SELECT id FROM customers", "SELECT SELECT JOIN DEDUPE", ""),
    ("SELECT * FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id AND amount > 2)", "FILTER JOIN", "clickhouse"),
    ("SELECT * FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)", "SELECT JOIN", "clickhouse"),
    ("SELECT * FROM customers WHERE id IN (SELECT customer_id FROM orders)", "SELECT JOIN", ""),
    ("SELECT name, (SELECT count(*) FROM orders o WHERE o.customer_id = c.id) AS n FROM customers c", "SUMMARIZE JOIN FUNCTION", "clickhouse"),
    ("SELECT id FROM orders WHERE amount > (SELECT min(amount) * 2 FROM orders)", "SUMMARIZE JOIN FILTER SELECT", ""),
    ("SELECT name FROM customers c WHERE city = 'Lima' OR EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id)", "SUMMARIZE JOIN FILTER SELECT", "clickhouse"),
    ("SELECT status, count(*) AS n FROM orders WHERE id > 1 GROUP BY ROLLUP (status)", "FILTER SQL_QUERY", "clickhouse"),
    ("WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 3) SELECT name FROM customers JOIN up ON n = id", "SQL_QUERY JOIN", "clickhouse"),
    ("WITH orders AS (SELECT id + 1 AS id FROM orders) SELECT x.id FROM orders x JOIN orders y ON x.id = y.id + 1", "FUNCTION SELECT JOIN", ""),
];

fn queries_become_steps_with_their_rows(platform: Platform) {
    let project = shop(platform);
    let (_open, queries) =
        (project.keep_open(), Vec::from_iter(QUERIES.iter().filter(|(_, _, lacking)| *lacking != platform.name())));
    let mut faults = Vec::new();
    for (sql, types, _) in &queries {
        let found = import(&project, sql, false).map(|_| listed(&stored(&project), "type").replace("TABLE ", ""));
        faults.extend((found.as_deref() != Ok(types)).then(|| format!("{sql}: {found:?}")));
    }
    let all = Vec::from_iter(queries.iter().map(|(sql, ..)| *sql)).join(";\n");
    let comparisons = import(&project, &all, true).unwrap()["comparisons"].take();
    faults
        .extend(comparisons.as_array().unwrap().iter().filter(|found| found["is_same"] != true).map(Value::to_string));
    assert_eq!((faults, comparisons.as_array().unwrap().len()), (Vec::new(), queries.len()));
}

on_every_platform!(queries_become_steps_with_their_rows);

const SCRIPT: &str = "-- Rebuilt every night.
DROP TABLE IF EXISTS totals;
CREATE TABLE totals AS
WITH paid AS (SELECT * FROM orders WHERE status = 'paid'), /* One row for
each customer. */ summed AS (SELECT customer_id AS id, sum(amount) AS total FROM paid GROUP BY 1)
SELECT * FROM summed WHERE id IS NOT NULL;
CREATE TABLE IF NOT EXISTS log (n INTEGER, share DECIMAL(4,1));
INSERT INTO log SELECT count(*), avg(total) / 7 FROM totals;
UPDATE customers SET city = 'Rome' WHERE city IS NULL;
MERGE INTO customers c USING (SELECT id + 2 AS id, 'new' AS name FROM totals) s ON c.id = s.id
  WHEN MATCHED THEN UPDATE SET name = s.name WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, s.name);
CREATE VIEW named AS SELECT name, city, total FROM customers LEFT JOIN totals USING (id);
GRANT SELECT ON named TO PUBLIC;
CALL nothing();";

#[test]
fn statements_become_targets_in_their_order_and_verifying_changes_no_table() {
    let project = shop(Platform::Postgres);
    let state = || {
        (
            project.sql("SELECT table_name FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1"),
            project.table("customers"),
        )
    };
    let (before, found) = (state(), import(&project, SCRIPT, true).unwrap());
    let compared = Vec::from_iter(
        found["comparisons"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| format!("{} {} {}", own["subject"], own["rows"], own["is_same"])),
    );
    assert_eq!(compared.join(", "), r#""totals" 2 true, "log" 1 true, "customers" 4 true, "named" 4 true"#);
    assert_mentions(&found["report"].to_string(), &["line 14 was not run"]);
    assert_eq!(state(), before);
    let job = stored(&project);
    assert_mentions(
        &listed(&job, "id"),
        &["drop_totals orders paid summed totals_rows totals create_log", "named grant_select call_nothing"],
    );
    assert_eq!(
        [&job["steps"][0]["note"], &job["steps"][3]["note"]],
        ["Rebuilt every night.", "One row for\neach customer."]
    );
    assert_eq!(listed(&job, "type").matches("SQL_").count(), 5);
    project.sql("CREATE PROCEDURE nothing() LANGUAGE SQL AS 'SELECT 1'");
    project.tutti(&["run", "job"], 0);
    assert_eq!(project.table("log"), ["2|0.9"]);
    assert_eq!(project.table("named"), ["a|Oslo|3.50", "b|Oslo|9.00", "new|Lima|NULL", "new|Rome|NULL"]);
}

#[test]
fn other_rows_fail_the_command() {
    let project = shop(Platform::DuckDb);
    project.write("luck.sql", "\u{feff}SELECT id, random() AS r FROM orders;\r\n");
    assert_mentions(
        &project.tutti(&["import", "luck.sql", "--verify"], 1).err,
        &["other rows for the query at line 1"],
    );
    assert_mentions(
        &project.tutti(&["import", "luck.sql", "--verify", "--dialect", "snowflake"], 2).err,
        &["cannot run on DuckDB"],
    );
}

#[test]
fn a_setting_that_is_not_understood_keeps_the_rest_as_scripts() {
    let project = shop(Platform::Postgres);
    import(&project, "SET search_path TO public; CREATE TABLE a AS SELECT * FROM orders; SET TIME ZONE 'Asia/Tokyo'; CREATE TABLE b AS SELECT now()::date", false).unwrap();
    let job = stored(&project);
    assert_eq!(
        (listed(&job, "type").as_str(), &job["steps"][1]["settings"]["table"]),
        ("TABLE TABLE SQL_SCRIPT", &json!("public.a"))
    );
    assert_mentions(job["steps"][2]["settings"]["sql"].as_str().unwrap(), &["Asia/Tokyo", "CREATE TABLE b"]);
}

#[test]
fn a_sql_query_turns_into_steps_and_pasted_sql_keeps_its_meaning() {
    let project = shop(Platform::Postgres);
    let job = project.job(
        "{id: o, type: TABLE, table: orders}, {id: q, type: SQL_QUERY, from: [o], sql: 'SELECT status, sum(id) / 2 AS half FROM $o WHERE $o.id > 1 GROUP BY 1'},
         {id: f, type: FILTER, from: [q], condition: half > 0}",
    );
    let rows = |job: &Value, step: &Value| {
        let mut rows = project.api.call("preview", json!({"job": job, "step": step, "limit": 9, "token": ""})).unwrap()
            ["rows"]
            .as_array()
            .unwrap()
            .clone();
        rows.sort_by_key(Value::to_string);
        json!(rows)
    };
    let turned =
        project.api.call("turn_into_steps", json!({"job": job, "step": "q", "token": ""})).unwrap()["job"].take();
    assert_eq!(
        (listed(&turned, "id").as_str(), rows(&turned, &json!("f"))),
        ("o q_filtered q f", rows(&json!(job), &json!("f")))
    );
    let pasted = project
        .api
        .call("paste_sql", json!({"job": turned, "sql": "SELECT id / 2 AS half FROM customers", "token": ""}))
        .unwrap();
    assert_eq!(
        (&pasted["job"]["dialect"], rows(&pasted["job"], &pasted["steps"][1])),
        (&Value::Null, json!([["0"], ["1"], ["1"], ["2"]]))
    );
}

#[test]
fn what_steps_would_change_stays_a_script() {
    let project = shop(Platform::DuckDb);
    let run = |sql: &str| project.tutti(&["query", "local", sql, "--format", "csv"], 0).out;
    run("CREATE TABLE tagged AS SELECT ['a', 'b'] AS tags, 1 AS n; CREATE TABLE old (a VARCHAR, b INTEGER)");
    let sql = "CREATE TABLE lengths AS SELECT len(tags) AS n FROM tagged; CREATE TABLE plain AS SELECT n FROM tagged;
        CREATE TABLE lists AS SELECT list(id ORDER BY id) AS ids FROM orders; CREATE TABLE firsts AS SELECT ids[1] AS id FROM lists;
        CREATE OR REPLACE TABLE old AS SELECT id * 3 AS a FROM orders";
    import(&project, sql, false).unwrap();
    assert_eq!(listed(&stored(&project), "type"), "SQL_SCRIPT TABLE SELECT TABLE SQL_SCRIPT SQL_SCRIPT SQL_SCRIPT");
    project.tutti(&["run", "job"], 0);
    assert_eq!(run("SELECT n, id, (SELECT max(a) FROM old) AS a FROM lengths, firsts"), "n,id,a\n2,1,18\n");
}

#[test]
fn a_query_on_a_table_that_the_job_loads_turns_into_steps() {
    let project = shop(Platform::DuckDb);
    let job = project.job(
        "{id: first, type: SQL_SCRIPT, sql: 'DELETE FROM orders WHERE false'}, {id: orders, type: TABLE, after: [first], table: orders},
         {id: q, type: SQL_QUERY, from: [orders], sql: 'SELECT status, count(*) AS n FROM $orders GROUP BY status'}",
    );
    let turned = project.api.call("turn_into_steps", json!({"job": job, "step": "q", "token": ""})).unwrap();
    assert_eq!(listed(&turned["job"], "type"), "SQL_SCRIPT TABLE SUMMARIZE");
}
