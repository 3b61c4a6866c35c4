//! Columns that change on Redshift and Snowflake, where that can lose more than it should.

use crate::support::{Platform, Project, assert_mentions};

fn write(project: &Project, columns: &str, rows: &str) -> Result<(), String> {
    let target = "{id: w, type: DATABASE_TARGET, from: [g], table: t}";
    project.run(&format!("{}, {target}", project.given("g", columns, rows))).map(drop)
}

#[test]
fn an_inferred_integer_widens_on_snowflake() {
    let project = Project::on(Platform::Snowflake);
    for (values, expected) in [("1", "1"), ("2.5e0", "1.0 2.5")] {
        project.write("a.csv", format!("n\n{values}\n"));
        project
            .run("{id: f, type: LOCAL_FILE, path: a.csv}, {id: w, type: DATABASE_TARGET, from: [f], table: t}")
            .unwrap();
        assert_eq!(project.table("t").join(" "), expected);
    }
    for (column, rows) in [("n int", "(1)"), ("n varchar", "('007')")] {
        project
            .run(&format!(
                "{}, {{id: w, type: DATABASE_TARGET, from: [g], table: u}}",
                project.given("g", column, rows)
            ))
            .unwrap();
    }
    assert_eq!(project.table("u"), ["007", "1"]);
}

#[test]
fn snowflake_fails_first_where_a_change_would_break_or_lose_something() {
    let (added, retyped) =
        (("id int, day date, more int", "(2, NULL, 2)"), ("id int, day timestamp", "(2, '2031-01-02 03:04:05')"));
    for (day, dependent, (columns, rows), said) in [
        ("", "CREATE VIEW v AS SELECT * FROM t", added, "view"),
        ("", "CREATE MATERIALIZED VIEW m AS SELECT id FROM t", retyped, "materialized view"),
        ("", "CREATE STREAM s ON TABLE t", retyped, "stream"),
        ("", "ALTER TABLE t MODIFY COLUMN day SET MASKING POLICY hide", retyped, "masking policy"),
        ("NOT NULL DEFAULT '2031-01-01'", "SELECT 1", retyped, "default and NOT NULL"),
        ("NOT NULL", "CREATE VIEW v AS SELECT id FROM t", ("id int, day date, more int", "(2, '2031-01-01', 2)"), ""),
    ] {
        let project = Project::on(Platform::Snowflake);
        [&format!("CREATE TABLE t (id INT, day DATE {day})"), "INSERT INTO t VALUES (1, '2031-01-01')", dependent]
            .iter()
            .for_each(|sql| drop(project.sql(sql)));
        match write(&project, columns, rows) {
            Ok(()) => assert_eq!((said, project.table("t").len()), ("", 2)),
            Err(failure) => {
                assert_mentions(&failure, &[said, "Nothing was written"]);
                assert_eq!((project.table("t"), said.is_empty()), (vec!["1|2031-01-01".into()], false));
            }
        }
    }
}

#[test]
fn redshift_widens_text_that_has_a_key_a_default_or_a_dictionary() {
    let project = Project::on(Platform::Redshift);
    project.sql("CREATE TABLE t (k VARCHAR(2) PRIMARY KEY, d VARCHAR(2) NOT NULL DEFAULT 'no', e VARCHAR(2))");
    project.sql("ALTER TABLE t ALTER COLUMN e SET STATISTICS 1; CREATE TABLE child (k VARCHAR(2) REFERENCES t)");
    project.sql("INSERT INTO t VALUES ('a', 'b', 'c')");
    write(&project, "k varchar, d varchar, e varchar", "('long k', 'long d', 'long e')").unwrap();
    project.sql("INSERT INTO t (k) VALUES ('z')");
    assert_eq!(project.sql("SELECT k, d, e FROM t ORDER BY k"), ["a|b|c", "long k|long d|long e", "z|no|NULL"]);
    let keys = "SELECT conname FROM pg_constraint WHERE conname LIKE 't\\\\_%' OR conname LIKE 'child%' ORDER BY 1";
    assert_eq!(project.sql(keys), ["child_k_fkey", "t_pkey"]);
}
