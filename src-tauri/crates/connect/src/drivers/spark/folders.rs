//! The cluster's own folders, through nothing but Spark.
//!
//! Spark writes a folder where others write a file. So each write to a folder is the sub-folder `tutti_write=NAME`,
//! which Tutti lists as the file `NAME`, and which Spark's own readers take for a partition.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tutti_model::files::{Entry, FileFormat, Found, ReadOptions, join, split};
use tutti_model::{Problem, TableName, limits};
use tutti_sql::TableColumn;

use super::wire::{self, Relation};
use super::{Spark, dialect};
use crate::batch::ByteSink;
use crate::batch::arrow::array::AsArray;
use crate::stores::dataset::Write;
use crate::stores::partitions::{self, Partition};
use crate::traits::{ClusterFiles, Database, Driver, Store, Upload};

const WRITE: &str = "tutti_write=";

pub struct Folders(Mutex<Spark>);

/// Where a file of a listing really is.
fn real(path: &str) -> String {
    let (folder, name) = split(path);
    if Write::of(name).is_some() { join(folder, &format!("{WRITE}{name}")) } else { path.to_owned() }
}

/// Spark takes every path that it reads for a pattern.
pub(super) fn escaped(path: &str) -> String {
    path.chars().flat_map(|letter| "\\{}[]*?".contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}

type Options = Vec<(&'static str, &'static str)>;

fn source(format: FileFormat) -> Result<(&'static str, Options), Problem> {
    Ok(match format {
        FileFormat::Parquet | FileFormat::Orc => {
            (format.extension(), vec![("compression", "snappy"), ("mergeSchema", "true")])
        }
        FileFormat::Csv => {
            let trimming = ["ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace"].map(|option| (option, "false"));
            (
                "csv",
                [
                    [("header", "true"), ("escape", "\""), ("multiLine", "true"), ("mode", "FAILFAST")].as_slice(),
                    &trimming,
                ]
                .concat(),
            )
        }
        FileFormat::Json | FileFormat::Jsonl => ("json", vec![("mode", "FAILFAST"), ("ignoreNullFields", "false")]),
        FileFormat::Text => ("text", Vec::new()),
        FileFormat::Xlsx => {
            return Err(Problem::error("Spark cannot read or write Excel workbooks.")
                .cure("Choose another format.")
                .at("format"));
        }
    })
}

fn partition_value(partition: &Partition) -> String {
    // Spark's function would take a plus sign for a space.
    let decoded = |text: &str| format!("url_decode(replace({text}, '+', '%2B'))");
    let found = format!("regexp_extract({}, {}, 1)", decoded("input_file_name()"), dialect().text(&partition.pattern));
    let text = partitions::NULLS.iter().fold(found, |value, null| format!("nullif({value}, '{null}')"));
    let text = if partition.is_escaped { decoded(&text) } else { text };
    format!("CAST({text} AS {})", dialect().type_name(partition.data_type))
}

impl Spark {
    fn read_view(
        &self,
        format: &str,
        paths: Vec<String>,
        options: Vec<(&str, &str)>,
        schema: Option<String>,
    ) -> Result<String, Problem> {
        let options = options
            .into_iter()
            .chain([("recursiveFileLookup", "true")])
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        let source = Some(wire::Source { format: format.into(), schema, options, paths });
        self.view(Relation { read: Some(wire::Read { source }), ..Relation::default() })
    }

    /// Every file under a path, named from there. It is named by the empty string if the path is a file.
    fn files_under(&mut self, path: &str) -> Result<Option<Vec<Entry>>, Problem> {
        let path = real(path.trim_end_matches('/'));
        if !path.starts_with('/') && !path.contains(":/") || path.ends_with(":") || path.is_empty() {
            return Err(Problem::error(format!(
                "{} is not a whole path to a folder on the cluster.",
                tutti_model::names::show(&path)
            ))
            .cure("Write it like /data/orders, hdfs://host/data/orders or s3a://bucket/orders.")
            .outside());
        }
        let view = match self.read_view("binaryFile", vec![escaped(&path)], Vec::new(), None) {
            Err(missing) if missing.cause.starts_with("[PATH_NOT_FOUND]") => return Ok(None),
            view => view?,
        };
        let rows = self.texts(&format!(
            "SELECT path, length, unix_millis(modificationTime) FROM {view} LIMIT {}",
            limits::LISTED_FILES + 1
        ))?;
        crate::traits::check_listed(rows.len())?;
        let start = path
            .split_once("://")
            .map_or(path.trim_start_matches("file:"), |(_, rest)| &rest[rest.find('/').unwrap_or(0)..]);
        let entry = |row: &Vec<String>| {
            let name = row[0].split_once(start)?.1.trim_start_matches('/').to_owned();
            let modified = Some(SystemTime::UNIX_EPOCH + Duration::from_millis(row[2].parse().ok()?));
            Some(Entry { name, bytes: row[1].parse().ok()?, modified, is_folder: false, tag: None })
        };
        Ok(Some(rows.iter().filter_map(entry).collect()))
    }
}

fn refusal() -> Problem {
    Problem::error("Files cannot be copied to a cluster's folders through Spark.")
        .cure("Use an HDFS, S3 or Azure connection, or a Dataframe step.")
        .outside()
}

impl Store for Folders {
    fn list(&self, folder: &str) -> Result<Option<Vec<Entry>>, Problem> {
        let Some(files) = self.0.lock().files_under(folder)? else { return Ok(None) };
        let mut own: BTreeMap<String, Entry> = BTreeMap::new();
        for file in files {
            let (first, is_deeper) = file.name.split_once('/').map_or((&*file.name, false), |(first, _)| (first, true));
            let (name, is_folder) = first.strip_prefix(WRITE).map_or((first, is_deeper), |name| (name, false));
            own.entry(name.to_owned())
                .or_insert(Entry { name: name.to_owned(), bytes: 0, is_folder, ..file.clone() })
                .bytes += file.bytes;
        }
        Ok(Some(own.into_values().collect()))
    }

    fn stat(&self, path: &str) -> Result<Option<Entry>, Problem> {
        let first = self.0.lock().files_under(path)?.and_then(|files| files.into_iter().next());
        Ok(first.map(|file| Entry { is_folder: !file.name.is_empty(), name: split(path).1.to_owned(), ..file }))
    }

    fn get(&self, file: &Found, sink: ByteSink) -> Result<(), Problem> {
        let spark = self.0.lock();
        let view = spark.read_view("binaryFile", vec![escaped(&file.path)], Vec::new(), None)?;
        spark.fetch(Relation::of(&format!("SELECT content FROM {view}")), &mut |batch| {
            batch
                .column(0)
                .as_binary_opt::<i32>()
                .into_iter()
                .flatten()
                .flatten()
                .try_for_each(&mut *sink)
                .map(ControlFlow::Continue)
        })
    }

    fn put(&self, _upload: &Upload, _path: &str) -> Result<(), Problem> {
        Err(refusal())
    }

    fn rename(&self, _file: &Found, _to: &str) -> Result<(), Problem> {
        Err(refusal())
    }

    /// Spark deletes only by dropping a table, and all that lies under it. So this takes only Tutti's own writes.
    fn remove(&self, path: &str) -> Result<(), Problem> {
        let (mut spark, folder) =
            (self.0.lock(), Some(real(path)).filter(|folder| folder != path).ok_or_else(refusal)?);
        let name = format!("{}_sweep", crate::traits::work_prefix(&spark.token));
        let table = spark.work_table(&name, true)?;
        spark.execute(&format!("CREATE TABLE {} (unused INT) USING parquet", dialect().table(&table)))?;
        let moved =
            spark.execute(&format!("ALTER TABLE {} SET LOCATION {}", dialect().table(&table), dialect().text(&folder)));
        spark.execute(&dialect().drop_table(&table)).and(moved).map(drop)
    }
}

impl ClusterFiles for Spark {
    fn store(&self) -> Box<dyn Store> {
        Box::new(Folders(Mutex::new(self.clone())))
    }

    fn files_view(&mut self, files: &[Found], options: &ReadOptions) -> Result<(TableName, Vec<TableColumn>), Problem> {
        let endings = files.iter().flat_map(|file| split(&file.entry.name).1.split('.').skip(1));
        let by_name = endings.filter_map(FileFormat::of_extension).find(|format| *format != FileFormat::Xlsx);
        let (name, mut settings) = source(options.format.or(by_name).unwrap_or(FileFormat::Parquet))?;
        let paths: Vec<String> = files.iter().map(|file| escaped(&real(&file.path))).collect();
        let mut schema = None;
        if matches!(name, "csv" | "json") {
            settings.push(("inferSchema", "true"));
            // To guess across line breaks, Spark takes the names for patterns a second time, and finds no such file.
            let by_line = name == "csv" && paths.iter().any(|path| path.contains('\\'));
            let guessing = settings.iter().copied().filter(|(key, _)| !by_line || !["multiLine", "mode"].contains(key));
            let guessed = self.read_view(name, paths.clone(), guessing.collect(), None)?;
            // A guess must not turn 007 into 7 where the type is known.
            let typed = |row: &Vec<String>| {
                let declared =
                    options.declared.iter().find(|(name, _)| tutti_model::names::same_ignoring_case(name, &row[0]));
                format!(
                    "{} {}",
                    dialect().quote(&row[0]),
                    declared.map_or(row[1].clone(), |(_, own)| dialect().type_name(*own))
                )
            };
            schema = Some(self.texts(&format!("DESCRIBE {guessed}"))?.iter().map(typed).collect::<Vec<_>>().join(", "))
                .filter(|all| !all.is_empty());
        }
        let mut view = self.read_view(name, paths, settings, schema)?;
        let names = Vec::from_iter(files.iter().map(|file| file.entry.name.clone()));
        let (partitions, mut added) = (partitions::columns(&names, options), Vec::new());
        let own = if partitions.is_empty() { Vec::new() } else { self.texts(&format!("DESCRIBE {view}"))? };
        let is_new = |partition: &&Partition| {
            !own.iter().any(|row| tutti_model::names::same_ignoring_case(&row[0], &partition.name))
        };
        added.extend(partitions.iter().filter(is_new).map(|partition| (partition_value(partition), &partition.name)));
        added.extend(options.file_column.iter().map(|name| ("input_file_name()".to_owned(), name)));
        if !added.is_empty() {
            let added =
                Vec::from_iter(added.iter().map(|(value, name)| format!("{value} AS {}", dialect().quote(name))));
            view = self.view(Relation::of(&format!("SELECT *, {} FROM {view}", added.join(", "))))?;
        }
        Ok((TableName::new(None, &view), self.declared(&format!("SELECT * FROM {view}"))?))
    }
}

/// The statement that writes a query's rows as one file of a listing.
pub fn write_statement(path: &str, format: FileFormat, query: &str) -> Result<String, Problem> {
    let (name, options) = source(format)?;
    let options: Vec<String> = options.iter().map(|(key, value)| format!("{key} {}", dialect().text(value))).collect();
    let options = if options.is_empty() { String::new() } else { format!(" OPTIONS ({})", options.join(", ")) };
    Ok(format!("INSERT OVERWRITE DIRECTORY {} USING {name}{options}\n{query}", dialect().text(&real(path))))
}
