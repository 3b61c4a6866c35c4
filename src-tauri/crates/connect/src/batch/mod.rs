//! Arrow batches in Tutti's types, and their cells as text.

pub(crate) mod cells;
mod feed;
pub mod inference;

pub use cells::{batch_of, respelled};
pub use duckdb::arrow;
pub use feed::Feed;

use std::fmt::Write;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, NaiveTime, Timelike};
use tutti_model::{Column, DataType, Problem, Rows, names};
use tutti_sql::extraction::decimal_text;

use self::arrow::array::{Array, ArrayRef, AsArray};
use self::arrow::compute::{CastOptions, cast_with_options};
use self::arrow::datatypes::{self as types, DataType as Arrow, Field, Schema, SchemaRef, TimeUnit};
use self::arrow::error::ArrowError;
use self::arrow::record_batch::RecordBatch;

pub fn arrow_type(data_type: Option<DataType>) -> Arrow {
    match data_type.unwrap_or(DataType::TEXT) {
        DataType::Boolean => Arrow::Boolean,
        DataType::SmallInt => Arrow::Int16,
        DataType::Integer => Arrow::Int32,
        DataType::BigInt => Arrow::Int64,
        DataType::Decimal(precision, scale) => Arrow::Decimal128(precision, scale as i8),
        DataType::Real => Arrow::Float32,
        DataType::Double => Arrow::Float64,
        DataType::Date => Arrow::Date32,
        DataType::Time => Arrow::Time64(TimeUnit::Microsecond),
        DataType::Timestamp | DataType::TimestampTz => Arrow::Timestamp(TimeUnit::Microsecond, None),
        DataType::Binary => Arrow::Binary,
        DataType::Varchar(_) | DataType::Uuid | DataType::Json => Arrow::Utf8,
    }
}

pub fn schema(columns: &[Column]) -> SchemaRef {
    let fields = columns.iter().map(|column| Field::new(&column.name, arrow_type(column.data_type), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

pub fn arrow_problem(error: ArrowError) -> Problem {
    Problem::error(format!("The rows cannot be converted: {error}."))
}

/// Arrays from a platform, in exactly the types of the schema.
pub fn conform(arrays: &[ArrayRef], schema: &SchemaRef) -> Result<RecordBatch, Problem> {
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let convert = |(array, field): (&ArrayRef, &Arc<Field>)| {
        // Only the label of a zone goes: the values are UTC either way.
        let array = match array.data_type() {
            Arrow::Timestamp(unit, Some(_)) => {
                let numbers = cast_with_options(array, &Arrow::Int64, &strictly);
                numbers.and_then(|numbers| cast_with_options(&numbers, &Arrow::Timestamp(*unit, None), &strictly))
            }
            _ => Ok(array.clone()),
        };
        let converted = array.and_then(|array| cast_with_options(&array, field.data_type(), &strictly));
        converted.map_err(|error| arrow_problem(error).about(format_args!("Column {}", names::show(field.name()))))
    };
    let arrays = arrays.iter().zip(schema.fields()).map(convert).collect::<Result<_, _>>()?;
    RecordBatch::try_new(schema.clone(), arrays).map_err(arrow_problem)
}

/// Days since 1970, and the same in words.
pub type DateRange = (Range<i64>, &'static str);
pub const COMMON_ERA: DateRange = (-719_162..2_932_897, "the years 1 to 9999");

/// Refuses a date outside a platform's range.
pub fn check_dates(
    batch: &RecordBatch,
    columns: &[Column],
    (days, years): DateRange,
    title: &str,
) -> Result<(), Problem> {
    for (array, column) in
        batch.columns().iter().zip(columns).filter(|(_, column)| column.data_type.is_some_and(DataType::is_dated))
    {
        let numbers = cast_with_options(array, &Arrow::Int64, &CastOptions::default()).map_err(arrow_problem)?;
        let per_day = if column.data_type == Some(DataType::Date) { 1 } else { 86_400_000_000 };
        let is_outside = |value: Option<i64>| value.is_some_and(|value| !days.contains(&value.div_euclid(per_day)));
        if let Some(row) = numbers.as_primitive::<types::Int64Type>().iter().position(is_outside) {
            let (value, name) = (text(array, column.data_type, row), names::show(&column.name));
            return Err(Problem::error(format!(
                "The value \"{value}\" of column {name} is outside {title}'s range, {years}."
            ))
            .cure("Correct it, or read the column as text.")
            .outside());
        }
    }
    Ok(())
}

/// Adds a batch to `rows`, and breaks off past the limit.
pub fn append_text(batch: &RecordBatch, rows: &mut Rows, limit: usize) -> Result<ControlFlow<()>, Problem> {
    for index in 0..batch.num_rows() {
        let cells = text_row(batch, &rows.columns, index);
        if !rows.push_within(limit, cells) {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

pub fn text_row(batch: &RecordBatch, columns: &[Column], row: usize) -> Vec<Option<String>> {
    let cells = batch.columns().iter().zip(columns);
    cells.map(|(array, column)| array.is_valid(row).then(|| text(array, column.data_type, row))).collect()
}

pub fn text(array: &dyn Array, data_type: Option<DataType>, row: usize) -> String {
    let endless = |value: i64| if value < 0 { "-infinity" } else { "infinity" }.to_owned();
    match data_type.unwrap_or(DataType::TEXT) {
        DataType::Boolean => array.as_boolean().value(row).to_string(),
        DataType::SmallInt => array.as_primitive::<types::Int16Type>().value(row).to_string(),
        DataType::Integer => array.as_primitive::<types::Int32Type>().value(row).to_string(),
        DataType::BigInt => array.as_primitive::<types::Int64Type>().value(row).to_string(),
        DataType::Decimal(_, scale) => decimal_text(array.as_primitive::<types::Decimal128Type>().value(row), scale),
        DataType::Real => float_text(array.as_primitive::<types::Float32Type>().value(row)),
        DataType::Double => float_text(array.as_primitive::<types::Float64Type>().value(row)),
        DataType::Date => {
            let days = array.as_primitive::<types::Date32Type>().value(row);
            let date = days.checked_add(719_163).and_then(NaiveDate::from_num_days_from_ce_opt);
            date.map_or_else(|| endless(days.into()), |date| date.to_string())
        }
        DataType::Time => {
            let micros = array.as_primitive::<types::Time64MicrosecondType>().value(row);
            let time = NaiveTime::from_num_seconds_from_midnight_opt(
                (micros / 1_000_000) as u32,
                (micros % 1_000_000) as u32 * 1_000,
            );
            time.map_or_else(|| "24:00:00".to_owned(), time_text)
        }
        zoned @ (DataType::Timestamp | DataType::TimestampTz) => {
            let micros = array.as_primitive::<types::TimestampMicrosecondType>().value(row);
            let zone = if zoned == DataType::TimestampTz { "Z" } else { "" };
            let moment = DateTime::from_timestamp_micros(micros);
            moment.map_or_else(
                || endless(micros),
                |moment| format!("{}T{}{zone}", moment.date_naive(), time_text(moment.time())),
            )
        }
        DataType::Binary => hex(array.as_binary::<i32>().value(row)),
        DataType::Varchar(_) | DataType::Uuid | DataType::Json => array.as_string::<i32>().value(row).to_owned(),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        write!(hex, "{byte:02x}").unwrap_or_default();
        hex
    })
}

pub fn from_hex(hex: &str) -> Option<Vec<u8>> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok()).collect()
}

/// The shortest text that reads back as the same number.
pub fn float_text(value: impl std::fmt::Debug) -> String {
    match format!("{value:?}").replace("inf", "Infinity") {
        zero if zero == "-0.0" => "0.0".into(),
        text => text,
    }
}

fn time_text(time: NaiveTime) -> String {
    let whole = format!("{:02}:{:02}:{:02}", time.hour(), time.minute(), time.second());
    if time.nanosecond() == 0 { whole } else { format!("{whole}.{:06}", time.nanosecond() / 1_000) }
}

/// Takes batches until it breaks off. Their Arrow types follow from their columns alone, whatever the platform.
pub type BatchSink<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<ControlFlow<()>, Problem>;

/// Sends every batch to the sink that it is given.
pub type Batches<'a> = &'a mut dyn FnMut(BatchSink) -> Result<(), Problem>;

/// Takes a file's bytes, piece by piece.
pub type ByteSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Problem>;
