//! Binary `COPY` data, decoded straight into Arrow.

use std::sync::Arc;

use tutti_model::{Column, DataType, Problem, names};

use super::dialect;
use super::encode::{EPOCH_DAYS, EPOCH_MICROS, HEADER};
use crate::arrow::array::{
    ArrayBuilder, ArrayRef, BinaryBuilder, BooleanBuilder, Decimal128Builder, Float32Builder, Float64Builder,
    Int16Builder, Int32Builder, Int64Builder,
};
use crate::arrow::datatypes::SchemaRef;
use crate::arrow::record_batch::RecordBatch;
use crate::batch;

const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 16 << 20;

/// Binary data says nothing of its types, so each column is cast to the one that is expected.
pub fn statement(sql: &str, columns: &[Column]) -> String {
    let cast = |(index, column): (usize, &Column)| match column.data_type.unwrap_or(DataType::TEXT) {
        DataType::Decimal(..) => format!("CAST(c{index} AS NUMERIC)"),
        DataType::Uuid => format!("CAST(c{index} AS TEXT)"),
        other => format!("CAST(c{index} AS {})", dialect().type_name(other)),
    };
    let casts: Vec<String> = columns.iter().enumerate().map(cast).collect();
    let names: Vec<String> = (0..columns.len()).map(|index| format!("c{index}")).collect();
    format!(
        "COPY (SELECT {} FROM (\n{sql}\n) AS streamed ({})) TO STDOUT (FORMAT binary)",
        casts.join(", "),
        names.join(", ")
    )
}

enum Builder {
    Boolean(BooleanBuilder),
    SmallInt(Int16Builder),
    /// With what must be added to move PostgreSQL's epoch to Arrow's.
    Integer(Int32Builder, i32),
    BigInt(Int64Builder, i64),
    Real(Float32Builder),
    Double(Float64Builder),
    Decimal(Decimal128Builder, u8),
    Bytes(BinaryBuilder),
}

impl Builder {
    fn new(data_type: DataType) -> Builder {
        match data_type {
            DataType::Boolean => Builder::Boolean(BooleanBuilder::new()),
            DataType::SmallInt => Builder::SmallInt(Int16Builder::new()),
            DataType::Integer => Builder::Integer(Int32Builder::new(), 0),
            DataType::Date => Builder::Integer(Int32Builder::new(), EPOCH_DAYS),
            DataType::BigInt | DataType::Time => Builder::BigInt(Int64Builder::new(), 0),
            DataType::Timestamp | DataType::TimestampTz => Builder::BigInt(Int64Builder::new(), EPOCH_MICROS),
            DataType::Real => Builder::Real(Float32Builder::new()),
            DataType::Double => Builder::Double(Float64Builder::new()),
            DataType::Decimal(_, scale) => {
                Builder::Decimal(Decimal128Builder::new().with_data_type(batch::arrow_type(Some(data_type))), scale)
            }
            DataType::Varchar(_) | DataType::Json | DataType::Uuid | DataType::Binary => {
                Builder::Bytes(BinaryBuilder::new())
            }
        }
    }

    /// `None` if the value does not fit.
    fn push(&mut self, bytes: Option<&[u8]>) -> Option<()> {
        fn read<const N: usize, T>(bytes: Option<&[u8]>, from: impl Fn([u8; N]) -> T) -> Option<Option<T>> {
            bytes.map_or(Some(None), |bytes| Some(Some(from(bytes.try_into().ok()?))))
        }
        // The infinities are the extremes, and DuckDB's negative one is the negated greatest.
        macro_rules! shifted {
            ($type:ty, $by:expr) => {
                |raw| match <$type>::from_be_bytes(raw) {
                    <$type>::MIN if $by != 0 => -<$type>::MAX,
                    value => value.saturating_add($by),
                }
            };
        }
        match self {
            Builder::Boolean(builder) => builder.append_option(read(bytes, |[byte]| byte != 0)?),
            Builder::SmallInt(builder) => builder.append_option(read(bytes, i16::from_be_bytes)?),
            Builder::Integer(builder, shift) => builder.append_option(read(bytes, shifted!(i32, *shift))?),
            Builder::BigInt(builder, shift) => builder.append_option(read(bytes, shifted!(i64, *shift))?),
            Builder::Real(builder) => builder.append_option(read(bytes, f32::from_be_bytes)?),
            Builder::Double(builder) => builder.append_option(read(bytes, f64::from_be_bytes)?),
            Builder::Decimal(builder, scale) => {
                builder.append_option(bytes.map_or(Some(None), |bytes| numeric(bytes, *scale).map(Some))?)
            }
            Builder::Bytes(builder) => builder.append_option(bytes),
        }
        Some(())
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Builder::Boolean(builder) => ArrayBuilder::finish(builder),
            Builder::SmallInt(builder) => ArrayBuilder::finish(builder),
            Builder::Integer(builder, _) => ArrayBuilder::finish(builder),
            Builder::BigInt(builder, _) => ArrayBuilder::finish(builder),
            Builder::Real(builder) => ArrayBuilder::finish(builder),
            Builder::Double(builder) => ArrayBuilder::finish(builder),
            Builder::Decimal(builder, _) => ArrayBuilder::finish(builder),
            Builder::Bytes(builder) => Arc::new(builder.finish()),
        }
    }
}

/// A `numeric` as a whole number of units of this scale. Its digits are in base 10,000, and `weight` places the first.
fn numeric(bytes: &[u8], scale: u8) -> Option<i128> {
    let words = bytes.as_chunks::<2>().0;
    let (&[_, weight, sign, _], digits) = words.split_first_chunk()?;
    let mut total: i128 = 0;
    for (index, digit) in digits.iter().enumerate() {
        let (digit, power) = (
            i128::from(u16::from_be_bytes(*digit)),
            4 * (i32::from(i16::from_be_bytes(weight)) - index as i32) + i32::from(scale),
        );
        let unit = 10_i128.checked_pow(power.unsigned_abs());
        total = total.checked_add(match power {
            _ if digit == 0 => 0,
            0.. => digit.checked_mul(unit?)?,
            _ => Some(digit / unit?).filter(|_| unit.is_some_and(|unit| digit % unit == 0))?,
        })?;
    }
    let total = Some(total).filter(|total| *total < 10_i128.pow(38))?;
    match u16::from_be_bytes(sign) {
        0 => Some(total),
        0x4000 => Some(-total),
        _ => None,
    }
}

pub struct Decoder<'a> {
    columns: &'a [Column],
    schema: SchemaRef,
    builders: Vec<Builder>,
    /// The start of a row that a message cut.
    pending: Vec<u8>,
    has_header: bool,
    rows: usize,
    bytes: usize,
    pub has_failed: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(columns: &'a [Column]) -> Decoder<'a> {
        let builders = columns.iter().map(|column| Builder::new(column.data_type.unwrap_or(DataType::TEXT))).collect();
        Decoder {
            columns,
            schema: batch::schema(columns),
            builders,
            pending: Vec::new(),
            has_header: false,
            rows: 0,
            bytes: 0,
            has_failed: false,
        }
    }

    /// Takes one message, and says whether a batch is full. The server sends one row in each, but need not.
    pub fn take(&mut self, message: &[u8]) -> Result<bool, Problem> {
        let joined = (!self.pending.is_empty()).then(|| [&std::mem::take(&mut self.pending), message].concat());
        let mut rest = joined.as_deref().unwrap_or(message);
        if !self.has_header && rest.len() >= HEADER.len() {
            (self.has_header, rest) = (true, &rest[HEADER.len()..]);
        }
        while let Some(length) = row_length(rest).filter(|_| self.has_header) {
            self.row(&rest[2..length]).inspect_err(|_| self.has_failed = true)?;
            rest = &rest[length..];
        }
        self.pending.extend_from_slice(rest);
        self.bytes += message.len();
        Ok(self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES)
    }

    fn row(&mut self, mut fields: &[u8]) -> Result<(), Problem> {
        self.rows += usize::from(!fields.is_empty());
        for (builder, column) in self.builders.iter_mut().zip(self.columns) {
            let Some((value, rest)) = field(fields) else { break };
            builder.push(value).ok_or_else(|| {
                let data_type = column.data_type.unwrap_or(DataType::TEXT);
                Problem::error(format!(
                    "The column {} has a number that {data_type} cannot hold, such as NaN.",
                    names::show(&column.name)
                ))
                .cure("Filter it out, or cast the column to DOUBLE.")
            })?;
            fields = rest;
        }
        Ok(())
    }

    pub fn batch(&mut self) -> Result<RecordBatch, Problem> {
        (self.rows, self.bytes) = (0, 0);
        batch::conform(&self.builders.iter_mut().map(Builder::finish).collect::<Vec<_>>(), &self.schema)
            .inspect_err(|_| self.has_failed = true)
    }
}

/// The first field, which is `None` for NULL, and what follows it.
fn field(bytes: &[u8]) -> Option<(Option<&[u8]>, &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    match usize::try_from(i32::from_be_bytes(*length)) {
        Ok(length) => rest.split_at_checked(length).map(|(value, rest)| (Some(value), rest)),
        Err(_) => Some((None, rest)),
    }
}

/// The length of the row that `bytes` start with, if all of it is there. The trailer counts as a row with no fields.
fn row_length(bytes: &[u8]) -> Option<usize> {
    let (count, fields) = bytes.split_first_chunk()?;
    let rest = (0..i16::from_be_bytes(*count)).try_fold(fields, |rest, _| Some(field(rest)?.1))?;
    Some(bytes.len() - rest.len())
}
