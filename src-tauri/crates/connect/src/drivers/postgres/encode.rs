//! Arrow batches as binary `COPY` data.

use tutti_model::{Column, DataType, Problem, names};

use crate::batch::arrow::array::{Array, AsArray, BinaryArray, BooleanArray, StringArray};
use crate::batch::arrow::datatypes as types;
use crate::batch::arrow::record_batch::RecordBatch;

pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const TRAILER: [u8; 2] = [0xff, 0xff];

/// From 1970, where Arrow counts from, to 2000, where PostgreSQL does.
pub const EPOCH_DAYS: i32 = 10_957;
pub const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

/// A column's values, looked up once for all its rows.
enum Values<'a> {
    Booleans(&'a BooleanArray),
    Shorts(&'a [i16]),
    Integers(&'a [i32]),
    Longs(&'a [i64]),
    Reals(&'a [f32]),
    Doubles(&'a [f64]),
    Decimals(&'a [i128], u8),
    Dates(&'a [i32]),
    Timestamps(&'a [i64]),
    Bytes(&'a BinaryArray),
    Uuids(&'a StringArray),
    Texts(&'a StringArray),
}

fn refusal(column: &Column, what: &str) -> Problem {
    Problem::error(format!("The column {} has {what}, which PostgreSQL cannot store.", names::show(&column.name)))
        .outside()
}

impl<'a> Values<'a> {
    fn of(array: &'a dyn Array, column: &Column) -> Result<Values<'a>, Problem> {
        Ok(match column.data_type.unwrap_or(DataType::TEXT) {
            DataType::Boolean => Values::Booleans(array.as_boolean()),
            DataType::SmallInt => Values::Shorts(array.as_primitive::<types::Int16Type>().values()),
            DataType::Integer => Values::Integers(array.as_primitive::<types::Int32Type>().values()),
            DataType::BigInt => Values::Longs(array.as_primitive::<types::Int64Type>().values()),
            DataType::Real => Values::Reals(array.as_primitive::<types::Float32Type>().values()),
            DataType::Double => Values::Doubles(array.as_primitive::<types::Float64Type>().values()),
            DataType::Decimal(_, scale) => {
                Values::Decimals(array.as_primitive::<types::Decimal128Type>().values(), scale)
            }
            DataType::Time => Values::Longs(array.as_primitive::<types::Time64MicrosecondType>().values()),
            DataType::Date => Values::Dates(array.as_primitive::<types::Date32Type>().values()),
            DataType::Timestamp | DataType::TimestampTz => {
                Values::Timestamps(array.as_primitive::<types::TimestampMicrosecondType>().values())
            }
            DataType::Binary => Values::Bytes(array.as_binary()),
            DataType::Uuid => Values::Uuids(array.as_string()),
            DataType::Varchar(_) | DataType::Json => {
                let texts = array.as_string::<i32>();
                let with_nul = || texts.iter().flatten().find(|text| text.contains('\0'));
                if let Some(text) = texts.value_data().contains(&0).then(with_nul).flatten() {
                    return Err(refusal(column, &format!("a NUL character in {}", names::show(text))));
                }
                Values::Texts(texts)
            }
        })
    }
}

#[inline(always)]
fn put(out: &mut Vec<u8>, value: &[u8]) {
    out.extend_from_slice(&(value.len() as i32).to_be_bytes());
    out.extend_from_slice(value);
}

pub fn rows(batch: &RecordBatch, columns: &[Column], out: &mut Vec<u8>) -> Result<(), Problem> {
    let arrays = batch.columns().iter().zip(columns);
    let all = arrays.map(|(array, column)| Ok((Values::of(array, column)?, array.nulls(), column)));
    let all = all.collect::<Result<Vec<_>, Problem>>()?;
    for row in 0..batch.num_rows() {
        out.extend_from_slice(&(columns.len() as i16).to_be_bytes());
        for (values, nulls, column) in &all {
            match values {
                _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => out.extend_from_slice(&(-1_i32).to_be_bytes()),
                Values::Booleans(values) => put(out, &[values.value(row).into()]),
                Values::Shorts(values) => put(out, &values[row].to_be_bytes()),
                Values::Integers(values) => put(out, &values[row].to_be_bytes()),
                Values::Longs(values) => put(out, &values[row].to_be_bytes()),
                Values::Reals(values) => put(out, &values[row].to_be_bytes()),
                Values::Doubles(values) => put(out, &values[row].to_be_bytes()),
                Values::Decimals(values, scale) => numeric(values[row], *scale, out),
                // The infinities stay the extremes.
                Values::Dates(days) if days[row] == i32::MAX => put(out, &i32::MAX.to_be_bytes()),
                Values::Dates(days) => put(out, &days[row].saturating_sub(EPOCH_DAYS).to_be_bytes()),
                Values::Timestamps(micros) if micros[row] == i64::MAX => put(out, &i64::MAX.to_be_bytes()),
                Values::Timestamps(micros) => put(out, &micros[row].saturating_sub(EPOCH_MICROS).to_be_bytes()),
                Values::Bytes(values) => put(out, values.value(row)),
                Values::Texts(values) => put(out, values.value(row).as_bytes()),
                Values::Uuids(values) => {
                    let number = u128::from_str_radix(&values.value(row).replace('-', ""), 16);
                    put(out, &number.map_err(|_| refusal(column, &names::show(values.value(row))))?.to_be_bytes());
                }
            }
        }
    }
    Ok(())
}

/// Digits in base 10,000, lined up at the decimal point.
fn numeric(unscaled: i128, scale: u8, out: &mut Vec<u8>) {
    // Nearly every number fits 64 bits, where a constant divisor needs no division.
    #[inline(always)]
    fn take(rest: &mut u128, unit: u64) -> u16 {
        let digit;
        (*rest, digit) = match u64::try_from(*rest) {
            Ok(short) => ((short / unit).into(), (short % unit) as u16),
            Err(_) => (*rest / u128::from(unit), (*rest % u128::from(unit)) as u16),
        };
        digit
    }
    let (mut rest, mut digits, mut count) =
        (unscaled.unsigned_abs(), [0_u16; 11], usize::from(!scale.is_multiple_of(4)));
    digits[0] = match scale % 4 {
        1 => take(&mut rest, 10) * 1_000,
        2 => take(&mut rest, 100) * 100,
        3 => take(&mut rest, 1_000) * 10,
        _ => 0,
    };
    while rest > 0 {
        digits[count] = take(&mut rest, 10_000);
        count += 1;
    }
    let weight = count as i16 - i16::from(scale.div_ceil(4)) - 1;
    let header =
        [0, 8 + 2 * count as u16, count as u16, weight as u16, if unscaled < 0 { 0x4000 } else { 0 }, scale.into()];
    out.extend_from_slice(header.map(u16::to_be_bytes).as_flattened());
    digits[..count].iter().rev().for_each(|digit| out.extend_from_slice(&digit.to_be_bytes()));
}
