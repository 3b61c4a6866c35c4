//! Rows into a work table: files on S3, a manifest that lists them, and `COPY`.

use serde_json::json;
use tutti_model::{Column, Problem, TableName, names};
use tutti_sql::staging::StagedFiles;

use super::{Redshift, dialect};
use crate::batch::Batches;
use crate::staging::{Credentials, StageFolder, load_name, write_parts};
use crate::traits::notes::Note;
use crate::traits::{Database, Keys, Loading, check_count, work_prefix};

impl Redshift {
    pub(super) fn copy_in(
        &mut self,
        table: &TableName,
        columns: &[Column],
        loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        let store = loading.store.as_ref().ok_or_else(|| {
            Problem::error("Redshift loads rows through S3, and its connection names no place there.")
                .cure("Set the connection's option staging to an S3 connection, or to s3://bucket/folder.")
                .outside()
        })?;
        let (path, cancel) =
            (format!("{}/{}", work_prefix(&self.client.token), load_name(table)), self.watchdog.cancel.clone());
        StageFolder::with(store, loading, path, &cancel, |folder| {
            let (credentials, mut entries) = (self.credentials(loading, folder)?, Vec::new());
            let rows = write_parts(dialect(), columns, loading, batches, &mut |file, name| {
                let bytes = folder.put(file, name)?;
                // A file that is missing would otherwise be passed over.
                entries.push(json!({"url": format!("{}/{name}", folder.url), "mandatory": true, "meta": {"content_length": bytes}}));
                Ok(())
            })?;
            if rows == 0 {
                return Ok(0);
            }
            let manifest = tempfile::NamedTempFile::new_in(&loading.folder)
                .and_then(|file| std::fs::write(&file, json!({"entries": entries}).to_string()).map(|()| file))
                .map_err(|error| Problem::io("write to", &loading.folder, &error))?;
            folder.put(manifest.path(), "manifest")?;

            let files = StagedFiles {
                path: dialect().text(&format!("{}/manifest", folder.url)),
                credentials: credentials.sql.clone(),
            };
            for statement in
                dialect().copying().iter().flat_map(|copying| copying.copy(table, columns, &loading.staging, &files))
            {
                self.client.note(Note::Sql(credentials.hidden(&statement.sql)));
                let sent = self.execute(&statement.sql);
                sent.map_err(|problem| {
                    credentials.hide_in(self.with_load_errors(problem, &folder.url), &statement.sql)
                })?;
                if statement.counts {
                    check_count(rows, self.value("SELECT pg_last_copy_count()")?.parse().unwrap_or(0))?;
                }
            }
            Ok(rows)
        })
    }

    fn credentials(&self, loading: &Loading, folder: &StageFolder) -> Result<Credentials, Problem> {
        let not_s3 =
            || Problem::error("Redshift loads only from S3.").cure("Stage through an S3 connection.").outside();
        match loading
            .staging
            .iam_role
            .as_ref()
            .or(self.iam_role.as_ref())
            .filter(|role| !role.eq_ignore_ascii_case("keys"))
        {
            _ if !folder.url.starts_with("s3://") => Err(not_s3()),
            Some(role) if role.eq_ignore_ascii_case("default") => Ok(Credentials::open("IAM_ROLE default".into())),
            Some(role) => Ok(Credentials::open(format!("IAM_ROLE {}", dialect().text(role)))),
            None => match folder.keys()? {
                // A COPY of Parquet takes them only in this form.
                Keys::Aws { id, secret, token } => {
                    let token = token.as_deref().map(|token| ("token", token));
                    let keys: Vec<_> = [("aws_access_key_id", &*id), ("aws_secret_access_key", &*secret)]
                        .into_iter()
                        .chain(token)
                        .collect();
                    let mut credentials = Credentials::of(&keys, "=")?;
                    credentials.sql = format!("CREDENTIALS '{}'", credentials.sql.replace("' ", ";").replace('\'', ""));
                    Ok(credentials)
                }
                Keys::Signature(_) => Err(not_s3()),
            },
        }
    }

    /// Its error often says only where to look.
    fn with_load_errors(&mut self, mut problem: Problem, folder: &str) -> Problem {
        let sql = format!(
            "SELECT line_number, trim(column_name), trim(error_message) FROM sys_load_error_detail \
             WHERE session_id = {} AND strpos(file_name, {}) = 1 ORDER BY start_time DESC, line_number LIMIT 3",
            self.watchdog.remote.process,
            dialect().text(&format!("{folder}/"))
        );
        for row in self.texts(&sql).unwrap_or_default() {
            problem.cause +=
                &format!(" Line {}, column {}: {}.", row[0], names::show(&row[1]), row[2].trim_end_matches('.'));
        }
        problem
    }
}
