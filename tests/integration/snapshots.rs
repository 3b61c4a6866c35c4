//! The SQL of the cases marked `snapshot`, as it is printed for each platform. `scripts/generate` rewrites them.

use tutti_api::JobSql;

use crate::conformance::{cases, rounds, steps};
use crate::support::{Platform, Project, repository};

#[test]
fn the_sql_is_as_reviewed() {
    let project = Project::local();
    let mut scripts = Platform::ALL.map(|platform| (platform, String::new()));
    for (number, (name, case)) in cases().into_iter().filter(|(_, case)| case["snapshot"] == true).enumerate() {
        let steps = steps(&project, &rounds(&case)[0], &format!("gold.t{number}"));
        // After a run the table is there, so the SQL is that of the second run, which does more.
        project.run(&steps).unwrap();
        for (platform, script) in &mut scripts {
            let sql = project
                .api
                .job_sql(JobSql { job: project.job(&steps), platform: Some(platform.name().into()) })
                .unwrap()
                .sql;
            let own: Vec<&str> = sql.lines().filter(|line| !line.starts_with("SET ") || !line.ends_with(';')).collect();
            *script += &format!(
                "-- CASE: {name}\n{}\n\n",
                own.join("\n").trim().replace(project.api.root().unwrap().to_str().unwrap(), "PROJECT")
            );
        }
    }
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(repository().join("tests/conformance/sql"));
    settings.set_prepend_module_to_snapshot(false);
    settings.bind(|| scripts.iter().for_each(|(platform, script)| insta::assert_snapshot!(platform.name(), script)));
}
