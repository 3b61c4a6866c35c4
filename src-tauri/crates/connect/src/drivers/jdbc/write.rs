//! Rows as batches of a prepared statement.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use tutti_model::{Column, DataType, Problem, TableName, names};
use tutti_sql::{RowWrite, Table, Vendor};

use super::types::{Field, code, is_bytes};
use super::wire::Request;
use super::{Jdbc, SQL_SERVER};
use crate::batch::arrow::array::{Array, ArrayRef, AsArray};
use crate::batch::arrow::compute::cast;
use crate::batch::arrow::datatypes::{DataType as Arrow, Float64Type, Int64Type};
use crate::batch::arrow::record_batch::RecordBatch;
use crate::batch::{self, Batches, arrow_problem};
use crate::net::network;
use crate::row_writer::unstorable;
use crate::traits::{Database, Filled, RowWriter, check_count};

/// One column of a write.
struct Slot {
    field: Field,
    data_type: DataType,
    letter: u8,
    /// The microseconds that a stored time is a multiple of.
    step: i64,
    is_key: bool,
}

impl Slot {
    /// Its values as bytes, floats or longs.
    fn carried(&self, array: &ArrayRef) -> Result<ArrayRef, Problem> {
        match self.letter {
            b'D' => cast(array, &Arrow::Float64).map_err(arrow_problem),
            letter if is_bytes(letter) => Ok(array.clone()),
            _ => cast(array, &Arrow::Int64).map_err(arrow_problem),
        }
    }

    fn put(
        &self,
        request: &mut Request,
        (given, carried): (&ArrayRef, &ArrayRef),
        row: usize,
        vendor: Vendor,
    ) -> Result<(), Problem> {
        let spelled = || batch::text(given, Some(self.data_type), row);
        match self.letter {
            letter if given.is_null(row) => {
                if is_bytes(letter) {
                    request.bytes(None)
                } else {
                    request.flag(false)
                }
            }
            b'X' => request.bytes(Some(given.as_binary::<i32>().value(row))),
            b'D' => request.flag(true).number(carried.as_primitive::<Float64Type>().value(row).to_bits() as i64),
            letter if is_bytes(letter) => request.text(&*spelled()),
            letter => {
                let number = carried.as_primitive::<Int64Type>().value(row);
                // SQL Server's datetime counts in 300ths of a second.
                let is_off = self.field.type_name == "datetime"
                    && vendor == Vendor::SqlServer
                    && ![0, 3, 7].contains(&(number / 1_000).rem_euclid(10));
                if matches!(letter, b't' | b'T' | b'Z') && (number % self.step != 0 || is_off) {
                    return Err(unstorable(&spelled(), &self.field.column(vendor)));
                }
                request.flag(true).number(number)
            }
        };
        Ok(())
    }
}

impl Jdbc {
    fn slot(&self, field: &Field, column: &Column, keys: &[String]) -> Slot {
        let data_type = column.data_type.unwrap_or(DataType::TEXT);
        let step = match field.type_name.as_str() {
            "smalldatetime" => 60_000_000,
            _ if !matches!(field.code, code::DATE | code::TIME | code::TIMESTAMP)
                && !field.type_name.contains("time") =>
            {
                1
            }
            _ => 10_i64.pow(6 - field.scale.clamp(0, 6) as u32),
        };
        let letter = match Field::default().letter(Some(data_type), self.vendor) {
            // A column with no zone gets the time in UTC.
            b'Z' if field.column(self.vendor).data_type == Some(DataType::Timestamp) => b'T',
            b't' if field.type_name.contains("char") => b'S',
            letter => letter,
        };
        Slot { field: field.clone(), data_type, letter, step, is_key: keys.contains(&column.name) }
    }

    fn parameter(&self, slot: &Slot) -> &'static str {
        if self.product == "H2" && slot.field.type_name == "json" { "? FORMAT JSON" } else { "?" }
    }

    /// The same where it is compared with a key.
    fn key_parameter(&self, slot: &Slot) -> String {
        match (self.vendor, slot.field.type_name.as_str()) {
            // It is bound as a datetime2, beside which a stored .003 is .0033333.
            (Vendor::SqlServer, own @ ("datetime" | "smalldatetime")) => format!("CAST(? AS {own})"),
            // Padding is ignored only between two CHARs. The column's own length would cut a longer value.
            (Vendor::Oracle, "char") => "CAST(? AS CHAR(2000))".into(),
            (Vendor::Oracle, "nchar") => "CAST(? AS NCHAR(1000))".into(),
            _ => self.parameter(slot).into(),
        }
    }

    /// Runs a statement for some rows, with some of the slots as its parameters. Gives each row's count.
    fn send(
        &mut self,
        sql: &str,
        slots: &[(usize, &Slot)],
        batch: &RecordBatch,
        rows: &[usize],
        needs_counts: bool,
    ) -> Result<Vec<i64>, Problem> {
        let mut request = Request::new(b'w');
        request
            .text(sql)
            .flag(needs_counts)
            .bytes(Some(&slots.iter().map(|(_, slot)| slot.letter).collect::<Vec<_>>()));
        slots.iter().fold(&mut request, |request, (_, slot)| request.number(slot.field.code));
        let carried =
            slots.iter().map(|(index, slot)| slot.carried(batch.column(*index))).collect::<Result<Vec<_>, _>>()?;
        for &row in rows {
            slots.iter().zip(&carried).try_for_each(|((index, slot), carried)| {
                slot.put(&mut request, (batch.column(*index), carried), row, self.vendor)
            })?;
        }
        let mut answer = self.channel.call(&request.0).map_err(|problem| problem.with_sql(sql).outside())?;
        Ok(rows.iter().map(|_| answer.number()).collect())
    }

    /// Updates the rows whose keys the table has, and gives the others. A NULL key needs a statement of its own.
    fn update(&mut self, table: &str, slots: &[Slot], batch: &RecordBatch) -> Result<Vec<usize>, Problem> {
        let (keys, others): (Vec<_>, Vec<_>) = slots.iter().enumerate().partition(|(_, slot)| slot.is_key);
        let is_null = |array: &ArrayRef, row: usize| {
            array.is_null(row)
                || (self.vendor == Vendor::Oracle
                    && array.as_string_opt::<i32>().is_some_and(|texts| texts.value(row).is_empty()))
        };
        let mut patterns = BTreeMap::<Vec<bool>, Vec<usize>>::new();
        (0..batch.num_rows()).for_each(|row| {
            patterns
                .entry(keys.iter().map(|(index, _)| is_null(batch.column(*index), row)).collect())
                .or_default()
                .push(row)
        });
        let mut missing = Vec::new();
        for (nulls, rows) in patterns {
            let equal = |slot: &Slot| format!("{} = {}", self.vendor.quote(&slot.field.name), self.parameter(slot));
            let test = |((_, key), is_null): (&(usize, &Slot), &bool)| {
                let name = self.vendor.quote(&key.field.name);
                if *is_null { format!("{name} IS NULL") } else { format!("{name} = {}", self.key_parameter(key)) }
            };
            // With nothing else to set, setting a key to itself still counts the row.
            let assigned = if others.is_empty() { &keys[..1] } else { &others };
            let assignments: Vec<String> = assigned.iter().map(|(_, slot)| equal(slot)).collect();
            let sql = format!(
                "UPDATE {table} SET {} WHERE {}",
                assignments.join(", "),
                keys.iter().zip(&nulls).map(test).collect::<Vec<_>>().join(" AND ")
            );
            let parameters: Vec<_> = assigned
                .iter()
                .chain(keys.iter().zip(&nulls).filter(|(_, is_null)| !**is_null).map(|(key, _)| key))
                .copied()
                .collect();
            let counts = self.send(&sql, &parameters, batch, &rows, true)?;
            if counts.iter().any(|count| *count < 0) {
                let cause = format!("{} does not say whether a row was updated. Nothing was written.", self.product);
                return Err(Problem::error(cause)
                    .cure("Turn on the database's row counts, or write with no keys.")
                    .outside());
            }
            missing.extend(counts.into_iter().zip(rows).filter(|(count, _)| *count == 0).map(|(_, row)| row));
        }
        missing.sort_unstable();
        Ok(missing)
    }

    /// A type that holds every value of Tutti's, among those that the driver lists.
    fn type_for(&self, column: &Column, listed: &[Vec<String>]) -> String {
        use DataType::*;
        let data_type = column.data_type.unwrap_or(DataType::TEXT);
        let named = |names: &[&str]| {
            names
                .iter()
                .find(|name| listed.iter().any(|row| row[0].eq_ignore_ascii_case(name)))
                .map(|name| (*name).to_owned())
        };
        let coded = |codes: &[i64]| {
            codes.iter().find_map(|code| Some(listed.iter().find(|row| row[1] == code.to_string())?[0].clone()))
        };
        // A large object cannot be compared.
        let text = || {
            named(&["TEXT", "STRING", "CHARACTER VARYING", "LONGVARCHAR"])
                .or(column.key.then(|| "VARCHAR(1000)".into()))
                .or_else(|| coded(&[code::CLOB, code::LONGVARCHAR]))
        };
        let takes_digits = ["H2", "HSQL Database Engine"].contains(&&*self.product);
        match data_type {
            Boolean => coded(&[code::BOOLEAN, code::BIT]),
            Double => named(&["DOUBLE"]).or(Some("DOUBLE PRECISION".into())),
            Json if self.product == "PostgreSQL" => Some("JSON".into()),
            Varchar(None) | Json => text(),
            Uuid => named(&["UUID"]).or(Some("CHAR(36)".into())),
            Binary => named(&["BYTEA", "BINARY VARYING", "LONGVARBINARY"])
                .or_else(|| coded(&[code::BLOB, code::LONGVARBINARY])),
            Time if takes_digits => Some("TIME(6)".into()),
            TimestampTz => named(&["TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE"]).or(Some("TIMESTAMP".into())),
            _ => None,
        }
        .unwrap_or(data_type.to_string())
    }

    /// Tries to take the mark's one row, which waits for a commit that is still on its way.
    pub(super) fn is_marked(&mut self, receipt: &str) -> Result<bool, Problem> {
        let mark = self.table(&receipt.parse().map_err(|_| network::untold())?)?;
        let name = self.vendor.table(&mark.name);
        if !mark.exists() {
            return Ok(false);
        }
        drop(self.execute("BEGIN").and_then(|_| self.execute(&format!("INSERT INTO {name} VALUES (1)"))));
        self.execute("ROLLBACK")?;
        Ok(self.value(&format!("SELECT count(*) FROM {name}"))? != "0")
    }
}

impl RowWriter for Jdbc {
    fn creates_in_transaction(&self) -> bool {
        self.product == "PostgreSQL"
    }

    fn create(&mut self, vendor: Vendor, write: &RowWrite) -> Result<(), Problem> {
        let RowWrite { table, keys, .. } = write;
        let (name, columns) = (vendor.table(&table.name), write.new_columns());
        let schema = table
            .name
            .schema
            .as_ref()
            .filter(|_| !table.schema_exists)
            .map(|schema| format!("CREATE SCHEMA {}", vendor.quote(schema)));
        let create = if matches!(vendor, Vendor::Jdbc { .. }) || self.product == "H2" {
            let listed = self.list("types", &TableName::new(None, ""))?;
            let definition = |column: &Column| {
                format!("{} {}", vendor.quote(&self.new_name(&column.name)), self.type_for(column, &listed))
            };
            vec![format!("CREATE TABLE {name} ({})", columns.iter().map(definition).collect::<Vec<_>>().join(", "))]
        } else {
            self.definition(vendor, write)?
        };
        schema
            .iter()
            .chain(&create)
            .try_for_each(|sql| self.execute(sql).map(drop).map_err(|problem| problem.with_sql(sql).outside()))?;
        if !keys.is_empty() {
            // Each later row is looked up by its keys. Not every type can have an index, and the write works without.
            let keys: Vec<String> = keys.iter().map(|key| self.new_name(key)).collect();
            let index = self.new_name(&format!("tutti_keys_{}", batch::hex(&network::random::<6>()?)));
            let created = self.execute(&format!(
                "CREATE INDEX {} ON {name} ({})",
                vendor.quote(&index),
                vendor.quote_all(keys.iter().map(String::as_str))
            ));
            return if self.creates_in_transaction() { created.map(drop) } else { Ok(()) };
        }
        Ok(())
    }

    fn begin(&mut self, table: &Table) -> Result<(), Problem> {
        if !self.rolls_back(table)? {
            let cause = format!(
                "{} has no transactions for {}, so a failure would leave half a write.",
                self.product, table.name
            );
            return Err(Problem::error(cause)
                .cure("Export the rows to a file, and load that with the database's own tool.")
                .outside());
        }
        if self.vendor == Vendor::MySql {
            self.execute("SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'")?;
        }
        // A server can have it on for every session, and then tells no row from none.
        if self.product == SQL_SERVER {
            self.execute("SET NOCOUNT OFF")?;
        }
        self.execute("BEGIN").map(drop)
    }

    fn fill(&mut self, vendor: Vendor, write: &RowWrite, batches: Batches) -> Result<Filled, Problem> {
        let RowWrite { table, rows, truncate, keys, batch_rows, .. } = write;
        let (name, fields) = (vendor.table(&table.name), self.stored_fields(&table.name)?);
        let slot = |column: &Column| {
            let position = names::find(&column.name, fields.iter().map(|field| field.name.as_str()))?;
            let gone = || Problem::error(format!("The table has no column {}.", names::show(&column.name))).outside();
            Ok(self.slot(&fields[position.ok_or_else(gone)?], column, keys))
        };
        let slots = rows.columns.iter().map(slot).collect::<Result<Vec<_>, Problem>>()?;
        if self.product == SQL_SERVER
            && rows.names().any(|name| table.column(name).is_some_and(|column| column.flags.identity))
        {
            self.execute(&format!("SET IDENTITY_INSERT {name} ON"))?;
        }
        let all = Vec::from_iter(slots.iter().enumerate().filter(|(_, slot)| !table.is_generated(&slot.field.name)));
        let names = vendor.quote_all(all.iter().map(|(_, slot)| slot.field.name.as_str()));
        let values = Vec::from_iter(all.iter().map(|(_, slot)| self.parameter(slot))).join(", ");
        let numbered = Vec::from_iter(
            table.columns.iter().filter(|column| column.flags.identity && rows.names().any(|name| name == column.name)),
        );
        let overrides = !numbered.is_empty() && ["PostgreSQL", "H2"].contains(&&*self.product);
        let insert = format!(
            "INSERT INTO {name} ({names}){} VALUES ({values})",
            if overrides { " OVERRIDING SYSTEM VALUE" } else { "" }
        );
        let removed = if write.merges() && *truncate { self.remove_missing(write, batches)? } else { 0 };
        let (merges, mut sent, mut stored, mut inserted) = (write.merges(), 0, 0, 0);
        batches(&mut |whole| {
            for batch in (0..whole.num_rows())
                .step_by(*batch_rows)
                .map(|first| whole.slice(first, (whole.num_rows() - first).min(*batch_rows)))
            {
                let new = if merges { self.update(&name, &slots, &batch)? } else { (0..batch.num_rows()).collect() };
                let counts = if new.is_empty() { Vec::new() } else { self.send(&insert, &all, &batch, &new, false)? };
                inserted += new.len() as u64;
                // A driver may only say that a row has been taken.
                (sent, stored) = (
                    sent + batch.num_rows(),
                    stored + batch.num_rows() - counts.iter().filter(|count| **count == 0).count(),
                );
            }
            Ok(ControlFlow::Continue(()))
        })?;
        check_count(sent as u64, stored as u64)?;
        merges.then(|| self.refuse_keys_alike(write, batches)).transpose()?;
        let has_sequences = self.product == "PostgreSQL";
        for column in numbered.iter().filter(|_| has_sequences) {
            let (own, [table, column]) =
                (vendor.quote(&column.name), [&name, &column.name].map(|name| vendor.text(name)));
            let sequence = format!("pg_get_serial_sequence({table}, {column})");
            self.value(&format!("SELECT setval({sequence}, max({own})) FROM {name} HAVING max({own}) > coalesce(pg_sequence_last_value({sequence}), 0)"))?;
        }
        Ok(Filled { inserted, updated: sent as u64 - inserted, removed })
    }
}
