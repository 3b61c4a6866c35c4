//! What a column's values could all be. Each value rules readings out, and what is left gives the type.

mod form;
mod look;
mod moment;
mod number;
mod reading;
mod styled;
mod verdict;

use tutti_model::files::ReadOptions;
use tutti_model::{DataType, Problem, names};

pub(crate) use self::form::Form;
pub use self::look::plain_type;
pub(crate) use self::look::{Look, amounts, is_common_name};
use self::moment::{DateFormat, Moment, Order};
use self::number::Number;
pub(crate) use self::reading::Reading;
pub use self::reading::{quote, quote_hex};
pub(crate) use self::verdict::Marks;
use crate::{Cell, CellKind};

const BOOLEAN: u8 = 1;
const POINT: u8 = 2;
const COMMA: u8 = 4;
const DAY_FIRST: u8 = 8;
const MONTH_FIRST: u8 = 16;
const FORMATTED: u8 = 32;
const TIME: u8 = 64;
const NUMBERS: u8 = POINT | COMMA;
const DATES: u8 = DAY_FIRST | MONTH_FIRST | FORMATTED;

/// The settings that bear on single values.
pub(crate) struct Rules {
    format: Option<DateFormat>,
    null_text: Option<Vec<u8>>,
    decimal: Option<u8>,
    reads_formatted_numbers: bool,
    cuts_nanoseconds: bool,
}

impl Rules {
    pub fn new(options: &ReadOptions) -> Result<Rules, Problem> {
        let format = options.date_format.as_deref().map(DateFormat::new).transpose()?;
        Ok(Rules {
            format,
            null_text: options.null_text.clone().map(String::into_bytes),
            decimal: options.decimal,
            reads_formatted_numbers: options.reads_formatted_numbers,
            cuts_nanoseconds: options.cuts_nanoseconds,
        })
    }

    /// In quotes, even the `null_text` is text.
    pub fn is_null_text(&self, cell: Cell) -> bool {
        self.null_text
            .as_ref()
            .is_some_and(|text| text == cell.bytes && matches!(cell.kind, CellKind::Bare | CellKind::String))
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Evidence {
    possible: u8,
    declared: Option<DataType>,
    has_values: bool,
    /// Some value has a type, and is not the NaN that Python writes for any missing one.
    has_typed: bool,
    /// Some cell is `""`, or only spaces.
    pub has_empty_text: bool,
    pub has_null_text: bool,
    has_nested: bool,
    /// Some value is not spelled as DuckDB reads it.
    is_dressed: bool,
    with_point: Number,
    with_comma: Number,
    has_time: bool,
    /// Whether some times have a zone, and whether some lack one.
    zones: (bool, bool),
    /// A value that the day-first and month-first readings take differently, or whose century is open.
    doubtful: Option<String>,
    has_short_year: bool,
    /// The one value, such as N/A or Total, that keeps the column from having a type.
    stray: Option<String>,
    /// A number with a currency, brackets or the like, and the one unit that the column's numbers have.
    styled: Option<String>,
    unit: Option<&'static str>,
    /// A time that has digits past the microsecond.
    too_fine: Option<String>,
}

impl Evidence {
    pub fn new(declared: Option<DataType>, rules: &Rules) -> Evidence {
        let wanted = match declared {
            None => BOOLEAN | NUMBERS | DATES | TIME,
            Some(DataType::Boolean) => BOOLEAN,
            Some(DataType::Time) => TIME,
            Some(other) if other.is_number() => NUMBERS,
            Some(other) if other.is_dated() => DATES,
            Some(_) => 0,
        };
        let other_mark = rules.decimal.map_or(0, |mark| if mark == b',' { POINT } else { COMMA });
        let other_dates = match rules.format.as_ref().map(DateFormat::order) {
            None => FORMATTED,
            Some(order) => order.map_or(0, |order| if order == Order::DayFirst { MONTH_FIRST } else { DAY_FIRST }),
        };
        Evidence { possible: wanted & !other_mark & !other_dates, declared, ..Evidence::default() }
    }

    #[inline]
    pub fn observe(&mut self, cell: Cell, rules: &Rules) -> Result<(), String> {
        if cell.kind == CellKind::Null {
            return Ok(());
        }
        if rules.is_null_text(cell) {
            self.has_null_text = true;
            return Ok(());
        }
        self.has_nested |= cell.kind == CellKind::Nested;
        if self.possible == 0 {
            self.has_values = true;
            return self.declared.map_or(Ok(()), |declared| self.observe_as(declared, cell));
        }
        let bytes = cell.bytes.trim_ascii();
        if bytes.is_empty() && (cell.kind != CellKind::String || self.declared.is_some()) {
            self.has_empty_text = true;
            return Ok(());
        }
        let still = self.possible & self.readings(cell.kind, bytes, rules);
        // A code such as 007 is text on purpose.
        let may_be_stray = still == 0
            && !self.has_nested
            && self.declared.is_none()
            && bytes.len() <= 40
            && !bytes.iter().all(u8::is_ascii_digit);
        if may_be_stray && self.stray.as_ref().is_none_or(|stray| stray.as_bytes() == bytes) {
            self.stray.get_or_insert_with(|| String::from_utf8_lossy(bytes).into_owned());
            return Ok(());
        }
        (self.possible, self.has_values) = (still, true);
        self.has_typed |= !is_nan(cell);
        self.is_dressed |= bytes.len() != cell.bytes.len();
        match self.declared {
            Some(declared) if still == 0 => {
                Err(format!("has {}, which is not {declared}", names::show(&String::from_utf8_lossy(bytes))))
            }
            _ => Ok(()),
        }
    }

    /// Whether to observe this cell would change nothing.
    #[inline(never)]
    pub fn knows(&self, cell: Cell, rules: &Rules) -> bool {
        if self.possible == 0 && self.declared.is_none() && self.has_values && !rules.is_null_text(cell) {
            return true;
        }
        let mut after = self.clone();
        after.observe(cell, rules).is_ok() && after == *self
    }

    /// For the types that are never detected.
    fn observe_as(&mut self, declared: DataType, cell: Cell) -> Result<(), String> {
        self.has_nested |= declared == DataType::Json && cell.kind == CellKind::String;
        if declared == DataType::Binary
            && !(cell.bytes.len().is_multiple_of(2) && cell.bytes.iter().all(u8::is_ascii_hexdigit))
        {
            return Err(format!(
                "has {}, which is not BINARY in hex",
                names::show(&String::from_utf8_lossy(cell.bytes))
            ));
        }
        Ok(())
    }

    /// Which of the readings still possible take this value.
    fn readings(&mut self, kind: CellKind, bytes: &[u8], rules: &Rules) -> u8 {
        let is_declared = self.declared.is_some();
        let open = self.possible
            & match kind {
                CellKind::Nested => 0,
                // A sheet may have whole numbers among others that are text, with a decimal comma.
                CellKind::Number if bytes.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') => {
                    NUMBERS | FORMATTED
                }
                CellKind::Number => POINT | FORMATTED,
                CellKind::String if !is_declared => DATES | TIME,
                _ => u8::MAX,
            };
        let is_short_integer = (1..=15).contains(&bytes.len())
            && (bytes[0] != b'0' || bytes.len() == 1)
            && bytes.iter().all(u8::is_ascii_digit);
        if open & !NUMBERS == 0 && is_short_integer && self.unit != Some("%") {
            self.with_point.absorb(Number::whole(bytes.len()));
            self.with_comma.absorb(Number::whole(bytes.len()));
            return open;
        }
        let mut taken = 0;
        if open & BOOLEAN != 0 && boolean(bytes, is_declared).is_some() {
            taken |= BOOLEAN;
        }
        if open & NUMBERS != 0 {
            taken |= self.number_readings(open, kind, bytes);
        }
        if let Some((time, is_iso)) = (open & TIME != 0).then(|| moment::parse_time(bytes)).flatten() {
            // 1:30 may be a duration or a score.
            taken |= if is_iso || is_declared { TIME } else { 0 };
            self.note_nanoseconds(time, bytes);
        }
        if open & DATES != 0 { taken | self.date_readings(open, bytes, rules) } else { taken }
    }

    fn number_readings(&mut self, open: u8, kind: CellKind, bytes: &[u8]) -> u8 {
        let styled = styled::parse(bytes);
        let (plain, unit) = styled.as_ref().map_or((bytes, None), |styled| (&styled.plain, styled.unit));
        // Amounts may omit their currency, but 12 and 12 % are not of one kind.
        let has_other_unit = match (self.unit, unit) {
            (Some("%"), None) => bytes != b"0",
            (None, Some("%")) => self.has_values,
            (Some(own), Some(other)) => own != other,
            _ => false,
        };
        let mut taken = 0;
        for (reading, mark, so_far) in [(POINT, b'.', &mut self.with_point), (COMMA, b',', &mut self.with_comma)] {
            let is_number = self.declared.is_some() || kind == CellKind::Number;
            if let Some(number) =
                (open & reading != 0 && !has_other_unit).then(|| number::parse(plain, mark, is_number)).flatten()
            {
                so_far.absorb(if unit == Some("%") { number.as_share() } else { number });
                // In JSON, NaN by itself is a number.
                so_far.absorb(Number::whole(usize::from(kind == CellKind::Number)));
                taken |= reading;
            }
        }
        if taken != 0 && styled.is_some() {
            self.styled.get_or_insert_with(|| String::from_utf8_lossy(bytes).into_owned());
            (self.unit, self.is_dressed) = (self.unit.or(unit), true);
        }
        taken
    }

    fn note_nanoseconds(&mut self, time: chrono::NaiveTime, bytes: &[u8]) {
        if moment::has_nanoseconds(time) {
            self.too_fine.get_or_insert_with(|| String::from_utf8_lossy(bytes).into_owned());
            self.is_dressed = true;
        }
    }

    fn date_readings(&mut self, open: u8, bytes: &[u8], rules: &Rules) -> u8 {
        let in_order = |reading, order| (open & reading != 0).then(|| moment::parse(bytes, order)).flatten();
        let day_first = in_order(DAY_FIRST, Order::DayFirst);
        let month_first =
            day_first.filter(|moment| moment.is_plain).or_else(|| in_order(MONTH_FIRST, Order::MonthFirst));
        let formatted = rules.format.as_ref().filter(|_| open & FORMATTED != 0).and_then(|format| format.parse(bytes));
        let Some(moment) = formatted.or(day_first).or(month_first) else { return 0 };
        self.has_time |= moment.has_time;
        self.note_nanoseconds(moment.at.time(), bytes);
        self.zones = (self.zones.0 | moment.has_zone, self.zones.1 | (moment.has_time && !moment.has_zone));
        self.is_dressed |= !moment.is_iso;
        self.has_short_year |= moment.has_short_year;
        if self.doubtful.is_none() && (!moment.is_plain || moment.has_short_year) {
            self.doubtful = Some(String::from_utf8_lossy(bytes).into_owned());
        }
        let flag = |moment: Option<Moment>, reading| if moment.is_some() { reading } else { 0 };
        flag(day_first, DAY_FIRST) | flag(month_first, MONTH_FIRST) | flag(formatted, FORMATTED)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_values && self.stray.is_none()
    }
}

fn is_nan(cell: Cell) -> bool {
    cell.kind == CellKind::Number && cell.bytes == b"NaN"
}

fn boolean(bytes: &[u8], is_declared: bool) -> Option<bool> {
    let is_among = |words: &[&str]| {
        words[..if is_declared { words.len() } else { 1 }]
            .iter()
            .any(|word| word.as_bytes().eq_ignore_ascii_case(bytes))
    };
    let (yes, no) = (is_among(&["true", "t", "yes", "y", "1"]), is_among(&["false", "f", "no", "n", "0"]));
    (yes || no).then_some(yes)
}
