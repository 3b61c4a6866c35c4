//! The medallion example, and what a release has stored.

use std::path::{Path, PathBuf};

use crate::support::{Project, assert_mentions, repository};

/// A project with nothing but these files.
fn copy_of(folder: &str) -> Project {
    fn copy(from: &Path, to: &Path) {
        std::fs::create_dir_all(to).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() { copy(&from, &to) } else { std::fs::write(to, std::fs::read(from).unwrap()).unwrap() }
        }
    }
    let project = Project::local();
    copy(&repository().join(folder), &project.path("copy"));
    project
}

fn tutti(project: &Project, arguments: &[&str], code: i32) -> String {
    project.tutti(&[&["--project", "copy", "--format", "csv"], arguments].concat(), code).out
}

fn releases() -> Vec<PathBuf> {
    let all = repository().join("tests/fixtures").read_dir().unwrap();
    all.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

#[test]
fn the_medallion_example_runs_with_no_set_up() {
    let project = copy_of("examples/medallion");
    tutti(&project, &["test", "--all"], 0);
    tutti(&project, &["run", "medallion", "--var", "MAX_REJECTED=1%"], 1);
    tutti(&project, &["run", "medallion", "--resume", "--var", "MAX_REJECTED=5%"], 0);
    let report = || tutti(&project, &["query", "local", "FROM gold.daily_rides ORDER BY ALL"], 0);
    let first = report();
    tutti(&project, &["run", "medallion"], 0);
    assert_eq!(report(), first);
    assert_mentions(&tutti(&project, &["query", "local", "SELECT sum(rides) AS n FROM gold.daily_rides"], 0), &["116"]);
}

/// Each folder has a release's project, and the files that it exported. Neither may ever be rewritten.
#[test]
fn what_each_release_stored_opens_whole() {
    assert!(!releases().is_empty());
    for release in releases() {
        let project = copy_of(release.to_str().unwrap());
        let expected: Vec<(Vec<String>, String)> = serde_json::from_str(&project.read("copy/expected.json")).unwrap();
        for (command, said) in expected {
            let now = tutti(&project, &Vec::from_iter(command.iter().map(String::as_str)), 0);
            assert_mentions(&now, &Vec::from_iter(said.lines()));
        }
        project.tutti(&["import", "copy/files"], 0);
        let exported =
            |from: &str, to: &str| project.tutti(&["--project", from, "export", project.path(to).to_str().unwrap()], 0);
        drop((exported("copy", "stored"), exported(".", "imported")));
        for file in project
            .path("copy/files")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap())
            .filter(|entry| entry.path().is_file())
        {
            let name = file.file_name().into_string().unwrap();
            let [then, stored, imported] =
                ["copy/files", "stored", "imported"].map(|folder| project.read(&format!("{folder}/{name}")));
            assert_eq!([&stored, &imported], [&then; 2], "{name}");
        }
        tutti(&project, &["run", "medallion"], 0);
    }
}

/// `scripts/make-fixture` has made these, with the first of two days. The reference is a new project that gets both.
#[test]
fn what_each_release_has_loaded_goes_on_loading() {
    let fresh = copy_of("tests/fixtures/0.1.0");
    tutti(&fresh, &["run", "medallion"], 0);
    let loaded = Vec::from_iter(releases().into_iter().filter(|release| release.join("warehouse.duckdb").exists()));
    assert!(!loaded.is_empty());
    for release in loaded.iter().map(|release| release.to_str().unwrap()) {
        let project = copy_of(release);
        for file in ["copy/data/rides_2024-06-02.csv", "copy/data/stations_2024-06-02.csv"] {
            project.write(file, fresh.read(file));
        }
        tutti(&project, &["run", "medallion"], 0);
        for query in
            ["FROM gold.daily_rides ORDER BY ALL", "SELECT * EXCLUDE (dim_id) FROM silver.stations ORDER BY ALL"]
        {
            assert_eq!(
                tutti(&project, &["query", "local", query], 0),
                tutti(&fresh, &["query", "local", query], 0),
                "{release}"
            );
        }
        tutti(&project, &["query", "club", "INSERT OR REPLACE INTO members VALUES (2, 'month', 3), (3, 'day', 4)"], 0);
        for (environment, table) in [(&[][..], "members"), (&["--env", "prod"], "prod_members")] {
            tutti(&project, &[environment, &["run", "members", "--yes"]].concat(), 0);
            let rows =
                tutti(&project, &[environment, &["query", "local", &format!("FROM {table} ORDER BY id")]].concat(), 0);
            assert_eq!(rows, "id,plan,changed\n1,day,1\n2,month,3\n3,day,4\n", "{release}");
        }
    }
}
