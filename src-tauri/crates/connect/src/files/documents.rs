//! A web API's rows, kept in a file so that all of them decide the types and none is asked for twice.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tutti_model::files::{FileFormat, ReadOptions};
use tutti_model::{Cancel, Column, DataType, Problem};
use tutti_sql::{ColumnFlags, Relation, TableColumn};

use super::{Extent, FileCache, FileRead};
use crate::batch::Batches;
use crate::batch::arrow::array::AsArray;
use crate::batch::arrow::datatypes::Int64Type;

/// The column that has the position of a row's input, from 1.
pub const INPUT: &str = "tutti_input";

#[derive(Clone)]
pub struct DocumentFile {
    path: PathBuf,
    pub rows: u64,
}

pub fn no_columns() -> Problem {
    Problem::error("The API gave no rows, so their columns are not known.")
        .cure("Declare them under columns, or run the step once when there are rows.")
        .outside()
}

impl DocumentFile {
    /// From the batches of a web API's [`crate::traits::Source::read`].
    pub fn write(path: PathBuf, has_inputs: bool, batches: Batches) -> Result<DocumentFile, Problem> {
        let unwritable = |error: std::io::Error| Problem::io("write", &path, &error);
        let (mut out, mut rows) = (BufWriter::with_capacity(1 << 18, File::create(&path).map_err(unwritable)?), 0);
        batches(&mut |batch| {
            let inputs = batch.column(0).as_primitive::<Int64Type>().values();
            for (input, object) in inputs.iter().zip(batch.column(1).as_string::<i32>().iter().flatten()) {
                let members = object[1..].trim_start();
                match (has_inputs, members) {
                    (false, _) => writeln!(out, "{object}"),
                    (true, "}") => writeln!(out, "{{\"{INPUT}\":{}}}", input + 1),
                    (true, _) => writeln!(out, "{{\"{INPUT}\":{},{members}", input + 1),
                }
                .map_err(unwritable)?;
            }
            rows += batch.num_rows() as u64;
            Ok(ControlFlow::Continue(()))
        })?;
        out.flush().map_err(unwritable)?;
        Ok(DocumentFile { path, rows })
    }

    /// The rows, for DuckDB to read. Without a folder to work in, it only has the right columns.
    pub fn relation(
        &self,
        cache: &FileCache,
        declared: &[(String, DataType)],
        work_folder: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Relation, Problem> {
        let options = &ReadOptions {
            format: Some(FileFormat::Jsonl),
            encoding: Some("utf-8".into()),
            declared: declared.to_vec(),
            ..ReadOptions::default()
        };
        let (root, paths) = (self.path.parent().unwrap_or(&self.path), std::slice::from_ref(&self.path));
        let read = FileRead {
            root,
            paths,
            names: &[],
            options,
            extent: Extent::Whole,
            work_folder,
            cancel,
            progress: &|_| {},
        };
        cache.read(&read).map(|source| source.relation).map_err(|mut problem| {
            problem.cause = problem.cause.replace(&*self.path.to_string_lossy(), "The API's rows");
            problem.setting = None;
            problem
        })
    }

    pub fn columns(
        &self,
        cache: &FileCache,
        declared: &[(String, DataType)],
        cancel: &Cancel,
    ) -> Result<Vec<TableColumn>, Problem> {
        let mut found =
            if self.rows == 0 { Vec::new() } else { self.relation(cache, declared, None, cancel)?.columns.to_vec() };
        for (name, data_type) in declared {
            match found.iter_mut().find(|column| column.name.eq_ignore_ascii_case(name)) {
                Some(column) => (column.data_type, column.blank) = (Some(*data_type), false),
                None => found.push(Column::new(name, *data_type)),
            }
        }
        let column = |Column { name, data_type, blank, inferred, .. }: Column| TableColumn {
            flags: ColumnFlags { blank, inferred, ..ColumnFlags::default() },
            ..TableColumn::new(&name, data_type)
        };
        Ok(found.into_iter().map(column).collect())
    }
}
