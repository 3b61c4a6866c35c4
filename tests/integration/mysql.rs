//! MySQL itself, where it differs from MariaDB.

use tutti_sql::Vendor;

use crate::support::servers::{MYSQL, USES_OTHERS};
use crate::support::{Project, Source, assert_mentions, copy, lines};

fn mysql(project: &Project) -> Source<'_> {
    USES_OTHERS.set(true);
    project.source(Vendor::MySql)
}

#[test]
fn a_point_has_its_longitude_first() {
    let project = Project::local();
    let source = mysql(&project);
    source.sql("CREATE TABLE places (p point SRID 4326); CREATE TABLE again LIKE places");
    source.sql("INSERT INTO places VALUES (ST_SRID(point(151.2, -33.9), 4326))");
    project.run(&copy("table: places", "")).unwrap();
    assert_eq!(project.table("t"), ["SRID=4326;POINT(151.2 -33.9)"]);
    let back =
        "{id: t, type: TABLE, table: t}, {id: w, type: WRITE_TO_DATABASE, from: [t], connection: src, table: again}";
    project.run(back).unwrap();
    assert_eq!(source.sql("SELECT ST_Longitude(p), ST_Latitude(p) FROM again"), ["151.2|-33.9"]);
}

#[test]
fn tables_are_created_and_merged_where_a_primary_key_is_required() {
    let project = Project::local();
    let source = mysql(&project);
    let (user, database) = (format!("hosted_{}", source.database), &source.database);
    source.sql(&format!(
        "CREATE USER {user}; GRANT ALL ON {database}.* TO {user}; GRANT SESSION_VARIABLES_ADMIN ON *.* TO {user}"
    ));
    project.connect("src", &source.url(MYSQL.port).replace("root", &user));
    assert_mentions(&project.query("src", "CREATE TABLE bare (n int)").unwrap_err(), &["sql_require_primary_key"]);
    for (rows, settings) in [
        ("('a', 1), (NULL, 1)", "keys: [k]"),
        ("('A', 2), (NULL, 2)", "keys: [k]"),
        ("('a', 3)", ""),
        ("('a', 4), ('A', 2), (NULL, 2)", "truncate: true"),
    ] {
        let given = project.given("g", "k varchar, v int", rows);
        let write = format!(
            "{{id: w, type: WRITE_TO_DATABASE, from: [g], connection: src, table: made, create: true, {settings}}}"
        );
        project.run(&format!("{given}, {write}")).unwrap();
    }
    project.run(&copy("table: made", "")).unwrap();
    assert_eq!(project.table("t"), ["A|2", "NULL|2", "a|4"]);
}

#[test]
fn the_advice_for_its_own_certificate_works() {
    let project = Project::local();
    let source = mysql(&project);
    let user = format!("secure_{}", source.database);
    source.sql(&format!("CREATE USER {user} IDENTIFIED BY 'word' REQUIRE SSL"));
    let test = |options: &str, code| {
        project.connect("far", &format!("mysql://{user}:${{env:WORD}}@127.0.0.1:{}?{options}", MYSQL.port));
        let output = crate::support::Output::from(
            project.command(&["connection", "test", "far"]).env("WORD", "word").output().unwrap(),
        );
        assert_eq!(output.code, code, "{}", output.err);
        output.err
    };
    let trusting = format!("sslrootcert={}", MYSQL.authority.display());
    assert_mentions(&test("sslmode=verify-full", 1), &["ca.pem", "sslmode=verify-ca"]);
    assert_mentions(&test(&trusting, 1), &["sslmode=verify-ca"]);
    test(&format!("{trusting}&sslmode=verify-ca"), 0);
    assert!(lines(&project.query("src", "SELECT version()").unwrap())[0].starts_with("8.4"));
}
