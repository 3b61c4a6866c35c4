//! Conversions between types, with one meaning on every platform.

use tutti_model::{DataType, Problem, names};

use crate::{Expr, Op, literal};

/// What surrounds a message that a statement raises, so that it can be found in the platform's error.
const RAISED: (&str, &str) = ("<<tutti ", ">>");

/// Where a conversion happens, for the message of a value that does not fit.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub step: &'a str,
    pub column: Option<&'a str>,
}

impl Place<'_> {
    /// `value`, but a failure that shows `shown` wherever `misfit` is true.
    pub(crate) fn check(self, value: Expr, misfit: Expr, shown: &Expr, verdict: &str, is_range: bool) -> Expr {
        let column = self.column.map(|name| format!(" of column {}", names::show(name))).unwrap_or_default();
        fails_if(value, misfit, shown, self.step, ["The value \"", &format!("\"{column} {verdict}")], is_range)
    }
}

/// `value`, but a failure wherever `misfit` is true. Its message has `shown` between two texts.
pub(crate) fn fails_if(value: Expr, misfit: Expr, shown: &Expr, step: &str, texts: [&str; 2], is_range: bool) -> Expr {
    let mut text = widen(shown.clone(), DataType::TEXT);
    if !shown.is(DataType::is_number) {
        text = Expr::call("_substring", [text, Expr::integer(1), Expr::integer(200)], DataType::TEXT);
    }
    let parts = [
        Expr::text(format!("{}{step}: {}", RAISED.0, texts[0])),
        text,
        Expr::text(format!("{}.{}", texts[1], RAISED.1)),
    ];
    let data_type = value.data_type;
    Expr::new(Op::Check { is_range }, vec![value, misfit, Expr::call("||", parts, DataType::TEXT)], data_type)
}

/// Text by which a statement that fails on it raises this cause.
pub(crate) fn raised(cause: &str) -> String {
    format!("{}: {cause}.{}", RAISED.0, RAISED.1)
}

/// The problem that a check raised, if a platform's error holds one.
pub fn raised_problem(error: &str) -> Option<Problem> {
    let (step, rest) = error.split_once(RAISED.0)?.1.split_once(": ")?;
    let cause = &rest[..rest.find(&format!(".{}", RAISED.1))? + 1];
    let problem = Problem::error(cause).cure("Correct or filter out the value, or use a type that holds it.");
    Some(if step.is_empty() { problem } else { problem.in_step(step) })
}

/// A conversion that is known to keep the value.
pub fn widen(value: Expr, to: DataType) -> Expr {
    match value.data_type {
        _ if value.op == Op::Null => Expr::null(to),
        Some(from) if from == to => value,
        Some(DataType::Varchar(_)) if to.is_text() => value.typed(to),
        Some(DataType::Date) if to.is_dated() && value.as_literal().is_some() => {
            Expr::literal(format!("{} 00:00:00", value.as_literal().unwrap_or_default()), to)
        }
        // Through its shortest spelling, a float means the decimal that people see, on every platform.
        Some(from) if from.is_float() && matches!(to, DataType::Decimal(..)) => widen(widen(value, DataType::TEXT), to),
        _ => Expr::new(Op::Cast, vec![value], to),
    }
}

/// The same, where the type may be unknown.
pub(crate) fn widen_to(value: Expr, to: Option<DataType>) -> Expr {
    to.into_iter().fold(value, widen)
}

fn check_possible(from: DataType, to: DataType) -> Result<(), Problem> {
    let is_possible = from.is_text()
        || to.is_text()
        || from.common(to).is_some()
        || (from == DataType::Boolean && to.is_number())
        || (from.is_number() && to == DataType::Boolean)
        || (matches!(from, DataType::Timestamp | DataType::TimestampTz) && to == DataType::Time)
        || from == DataType::Json;
    if is_possible {
        return Ok(());
    }
    Err(Problem::error(format!("{from} cannot be converted to {to}."))
        .cure("Compute the value with a function, or convert it through VARCHAR."))
}

/// A cast that the user asked for. It may round a number; what it cannot convert fails the statement.
pub fn cast(value: Expr, to: DataType, place: Place) -> Result<Expr, Problem> {
    let verdict = format!("does not fit {to}");
    let Some(from) = value.data_type.filter(|_| value.op != Op::Null) else { return Ok(widen(value, to)) };
    check_possible(from, to)?;
    Ok(match to {
        _ if to.holds(from) => widen(value, to),
        DataType::Varchar(Some(length)) => {
            let text = widen(value, DataType::TEXT);
            place.check(text.typed(to), too_long(&text, length), &text, &verdict, false)
        }
        DataType::Varchar(None) => widen(value, to),
        _ if from == DataType::Json => cast(widen(value, DataType::TEXT), to, place)?,
        DataType::Json | DataType::Binary if from.is_text() => parse(value, to, place),
        _ if from.is_text() => match value.as_literal() {
            Some(text) => cast(literal::like(text, to)?, to, place)?,
            None => parse(value, to, place),
        },
        DataType::Boolean => Expr::test("<>", [value, Expr::integer(0)]),
        _ if from == DataType::Boolean => {
            let digit = vec![value.clone(), Expr::integer(1), value.negated(), Expr::integer(0)];
            widen(Expr::new(Op::Case, digit, DataType::Integer), to)
        }
        _ => match out_of_range(&value, to) {
            Some(misfit) => place.check(widen(value.clone(), to), misfit, &value, &verdict, true),
            None => widen(value, to),
        },
    })
}

fn too_long(text: &Expr, length: u32) -> Expr {
    Expr::test(">", [Expr::call("length", [text.clone()], DataType::BigInt), Expr::integer(length.into())])
}

/// The condition under which a number, once rounded, is too large for `to`.
fn out_of_range(value: &Expr, to: DataType) -> Option<Expr> {
    let from = value.data_type?;
    if to == DataType::Real && from == DataType::Double {
        let size = Expr::call("abs", [value.clone()], from);
        let bound = |name, bound: &str| Expr::test(name, [size.clone(), Expr::literal(bound, from)]);
        return Some(Expr::all([bound(">", "3.4028235e38"), bound("<", "inf")]));
    }
    let (room, places) = to.digits()?;
    if from
        .digits()
        .is_some_and(|(whole, scale)| whole < room || (whole == room && scale <= places && !to.is_integer()))
    {
        return None;
    }
    let (least, greatest) = match to {
        DataType::SmallInt => (i16::MIN.to_string(), i16::MAX.to_string()),
        DataType::Integer => (i32::MIN.to_string(), i32::MAX.to_string()),
        DataType::BigInt => (i64::MIN.to_string(), i64::MAX.to_string()),
        _ => {
            let nines = format!("{}.{}", "9".repeat(room.into()), "9".repeat(places.into()));
            (format!("-{nines}"), nines)
        }
    };
    // Half a unit beyond the bound rounds away from it.
    let rounds = from.digits().is_none_or(|(_, scale)| scale > places);
    let compare = |value: &Expr, names: [&'static str; 2], bound: String| {
        let bound = match from.digits() {
            _ if rounds => format!("{bound}{}5", if to.is_integer() { "." } else { "" }),
            Some((_, scale)) if !to.is_integer() => bound[..bound.len() - usize::from(places - scale)].to_owned(),
            _ => bound,
        };
        let bound = literal::number(&if from.is_float() { format!("{bound}e0") } else { bound })?;
        let value = if bound.is(DataType::is_float) { widen(value.clone(), DataType::Double) } else { value.clone() };
        Some(Expr::test(names[usize::from(rounds)], [value, bound]))
    };
    // NaN is greater than any bound.
    if !to.is_integer() && !from.is_integer() {
        return compare(&Expr::call("abs", [value.clone()], from), [">", ">="], greatest);
    }
    Some(Expr::any([compare(value, ["<", "<="], least)?, compare(value, [">", ">="], greatest)?]))
}

fn parse(text: Expr, to: DataType, place: Place) -> Expr {
    let lenient = try_parse(&text, to);
    let misfit = Expr::all([text.clone().is_not_null(), lenient.clone().is_null()]);
    let checked = place.check(lenient, misfit, &text, &format!("cannot be read as {to}"), false);
    Expr::new(Op::Parse, vec![widen(text, to), checked], to)
}

/// A cast that gives NULL for what it cannot convert.
pub fn try_cast(value: Expr, to: DataType, place: Place) -> Result<Expr, Problem> {
    Ok(match (value.data_type, to) {
        (None, _) if value.op != Op::Null => try_cast(widen(value, DataType::TEXT), to, place)?,
        (Some(from), DataType::Varchar(Some(length))) if !to.holds(from) => {
            let text = widen(value, DataType::TEXT);
            text.clone().only_if(too_long(&text, length).negated()).typed(to)
        }
        (Some(DataType::Varchar(_)), _) if !to.is_text() => try_parse(&value, to),
        (Some(from), _) if from.is_number() && to.is_number() => within_range(value, to),
        _ => cast(value, to, place)?,
    })
}

fn within_range(number: Expr, to: DataType) -> Expr {
    match out_of_range(&number, to) {
        Some(misfit) => widen(number.only_if(misfit.negated()), to),
        None => widen(number, to),
    }
}

/// Only text of a checked shape reaches the platform's cast, so all accept the same spellings.
fn try_parse(text: &Expr, to: DataType) -> Expr {
    parse_trimmed(text, Expr::call("trim", [text.clone(), Expr::text(" ")], DataType::TEXT), to)
}

fn parse_trimmed(text: &Expr, trimmed: Expr, to: DataType) -> Expr {
    const CLOCK: &str = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?";
    // Every real day: 28 in each month, the longer months, and leap days.
    const DAY: &str = "([0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)-02-29)";
    let dashed = || Expr::call("replace", [trimmed.clone(), Expr::text("/"), Expr::text("-")], DataType::TEXT);
    let trimmed = if to.is_dated() { dashed() } else { trimmed.clone() };
    let is_like = |pattern: &str| Expr::test("regexp_like", [trimmed.clone(), Expr::text(pattern)]);
    let shaped = |pattern: &str| trimmed.clone().only_if(is_like(&format!("^({pattern})$")));
    match to {
        DataType::Boolean => {
            let word = Expr::call("_lower", [trimmed.clone()], DataType::TEXT);
            let among =
                |words: [&str; 5]| Expr::test("in", [vec![word.clone()], words.map(Expr::text).into()].concat());
            let (yes, no) = (among(literal::TRUE_WORDS), among(literal::FALSE_WORDS));
            Expr::new(Op::Case, vec![yes, Expr::boolean(true), no, Expr::boolean(false)], to)
        }
        DataType::Real | DataType::Double => {
            let digits =
                "[+-]?([0-9]{1,50}([.][0-9]{0,50})?|[.][0-9]{1,50})([eE][+-]?([0-9]{1,2}|[01][0-9]{2}|2[0-4][0-9]))?";
            within_range(widen(shaped(&format!("{digits}|[nN]a[nN]|-?[iI]nf(inity)?")), DataType::Double), to)
        }
        DataType::Time => widen(shaped(CLOCK), to),
        DataType::Uuid => widen(shaped("[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"), to),
        DataType::Json => widen(text.clone().only_if(Expr::test("_is_json", [text.clone()])), to),
        _ if to.is_dated() => {
            let shape =
                format!("^{DAY}([ T]{CLOCK})?$|^{DAY}[ T][0-9:.]{{8,15}}(Z|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?)$");
            let clock = format!("^.{{10}}$|^.{{11}}{CLOCK}([Z+-]|$)");
            let is_sound = Expr::all([is_like(&shape), is_like(&clock), is_like("^0000").negated()]);
            widen(trimmed.clone().only_if(is_sound), to)
        }
        _ => match to.digits() {
            Some((room, places)) => {
                let room = room.clamp(1, DataType::MAX_PRECISION);
                let plain = format!("0*[0-9]{{1,{room}}}([.][0-9]*)?|[.][0-9]+");
                let exponent = format!("-[0-9]{{1,2}}|[+]?({})", up_to(room - 1));
                let number = shaped(&format!("[+-]?({plain}|[0-9]([.][0-9]+)?[eE]({exponent}))"));
                within_range(widen(number, DataType::decimal(room + 1, places)), to)
            }
            None => widen(text.clone(), to),
        },
    }
}

/// The pattern of the numbers from 0 to one below 100.
fn up_to(most: u8) -> String {
    match (most / 10, most % 10) {
        (0, units) => format!("0?[0-{units}]"),
        (tens, units) => format!("[0-{}]?[0-9]|{tens}[0-{units}]", tens - 1),
    }
}

/// A value on its way into a column. It arrives unchanged, or the statement fails.
pub fn store(value: Expr, to: DataType, place: Place) -> Result<Expr, Problem> {
    let (stored, is_changed) = converted(&value, to, &|value, to| cast(value, to, place))?;
    let verdict = format!("cannot be stored as {to} without changing it");
    Ok(is_changed.map_or(stored.clone(), |is_changed| place.check(stored, is_changed, &value, &verdict, false)))
}

/// A value that a document spells. A number keeps every digit, or the statement fails.
pub(crate) fn read(text: Expr, to: DataType, place: Place) -> Result<Expr, Problem> {
    let Some((room, places)) = to.digits() else {
        return if to.is_float() { cast(text, to, place) } else { store(text, to, place) };
    };
    let is_like = |pattern: &str| Expr::test("regexp_like", [text.clone(), Expr::text(pattern)]);
    let group = |pattern: &str| {
        let found = Expr::call("_regexp_group", [text.clone(), Expr::text(pattern), Expr::integer(1)], DataType::TEXT);
        Expr::call("nullif", [found, Expr::text("")], DataType::TEXT)
    };
    let or_zero = |number: Expr| Expr::call("coalesce", [number, Expr::integer(0)], DataType::BigInt);
    let decimals = or_zero(Expr::call("length", [group("[.]([0-9]*[1-9])")], DataType::BigInt));
    let exponent = or_zero(widen(group("[eE][+]?(-?[0-9]{1,3})"), DataType::BigInt));
    let needed = Expr::call("-", [decimals, exponent], DataType::BigInt);
    let is_rounded = Expr::all([Expr::test(">", [needed, Expr::integer(places.into())]), is_like("^[^eE]*[1-9]")]);
    let number = parse_trimmed(&text, text.clone(), to);
    let misfit = Expr::any([number.clone().is_null(), is_rounded]);
    let checked = place.check(number, misfit, &text, &format!("does not fit {to}"), false);
    // Nearly every value is spelled so, and needs no other check.
    let digits = [room - u8::from(to.is_integer()), places].map(|count| Expr::integer(count.into()));
    let is_plain = Expr::test("_is_plain_number", [vec![text.clone()], digits.into()].concat());
    let plain = Expr::call("_plain_number", [text.clone()], to);
    Ok(Expr::new(Op::Case, vec![is_plain, plain, text.is_not_null(), checked], to))
}

/// `value`, but a failure wherever `is_wrong`. Its message has `shown` between two texts.
pub fn refused_if(value: Expr, is_wrong: Expr, shown: &Expr, step: &str, texts: [&str; 2]) -> Expr {
    fails_if(value, is_wrong, shown, step, texts, false)
}

/// The condition under which [`store`] would fail. It never fails itself.
pub fn misfit(value: &Expr, to: DataType) -> Expr {
    let place = Place { step: "", column: None };
    let is_lost = converted(value, to, &|value, to| try_cast(value, to, place))
        .map(|(stored, is_changed)| Expr::any([stored.is_null()].into_iter().chain(is_changed)));
    Expr::all([value.clone().is_not_null()].into_iter().chain(is_lost.ok()))
}

/// A value as `convert` gives it in another type, and the condition under which that is another value.
fn converted(
    value: &Expr,
    to: DataType,
    convert: &dyn Fn(Expr, DataType) -> Result<Expr, Problem>,
) -> Result<(Expr, Option<Expr>), Problem> {
    use DataType::{Date, Double, Time, Timestamp};
    let Some(from) = value.data_type.filter(|from| !to.holds(*from) && !to.is_text()) else {
        return Ok((convert(value.clone(), to)?, None));
    };
    let as_text = |number: &Expr| widen(number.clone(), DataType::TEXT);
    let differ = |a: Expr, b: Expr| Expr::test("<>", [a, b]);
    let stored = match to {
        // Only through text is a long decimal sure to reach the nearest float.
        Double if from.is_number() => widen(as_text(value), to),
        _ if from == DataType::Json && to.is_number() => return converted(&as_text(value), to, convert),
        _ => convert(value.clone(), to)?,
    };
    let is_changed = match (from.digits(), to.digits()) {
        _ if to == Double && value.is_quotient() => return Ok((stored, None)),
        (Some((_, scale)), Some((_, places))) if scale <= places => return Ok((stored, None)),
        (Some(_), Some(_)) => differ(stored.clone(), value.clone()),
        (Some((whole, scale)), None) if to.is_float() => {
            differ(widen(as_text(&stored), DataType::decimal(whole + 1, scale)), value.clone())
        }
        _ if to == DataType::Boolean && from.is_number() => {
            Expr::all([0, 1].map(|digit| differ(value.clone(), Expr::integer(digit))))
        }
        _ if from.is_text() && to.is_number() => is_respelled(value, &stored, to),
        _ if from.is_float() && to.is_number() && to != Double => {
            let exact = widen(value.clone(), Double);
            let is_number = Expr::test("is_nan", [exact.clone()]).negated();
            let spelled = differ(widen(as_text(&stored), Double), exact.clone());
            Expr::all([is_number, spelled, differ(widen(stored.clone(), Double), exact)])
        }
        _ if to == Date => differ(widen(stored.clone(), Timestamp), convert(value.clone(), Timestamp)?),
        _ if to == Time && from.is_dated() => value.clone().is_not_null(),
        _ => return Ok((stored, None)),
    };
    Ok((stored, Some(is_changed)))
}

/// Whether text would read back as other text from a column of numbers, as `01234` or `+49` would. A decimal may
/// gain zeros at its end, and a float may lose them.
fn is_respelled(text: &Expr, number: &Expr, to: DataType) -> Expr {
    const WHOLE: &str = "-?(0|[1-9][0-9]*)";
    let is_like = |pattern: &str| Expr::test("regexp_like", [text.clone(), Expr::text(format!("^({pattern})$"))]);
    match to.digits() {
        Some((_, 0)) => is_like("0|-?[1-9][0-9]*").negated(),
        Some((_, places)) => is_like(&format!("{WHOLE}([.][0-9]{{1,{places}}})?")).negated(),
        None => {
            let sure = if to == DataType::Real { 6 } else { 15 };
            let is_short = is_like(&format!("-?[0.]*([0-9][.]?){{0,{sure}}}0*([eE].*)?"));
            let is_plain = is_like(&format!("{WHOLE}([.][0-9]+)?(e[+-]?[0-9]+|E[+-][0-9]+)?"));
            let is_exact = Expr::test("=", [widen(number.clone(), DataType::TEXT), text.clone()]);
            Expr::any([Expr::all([is_plain, is_short]), is_exact, is_like("NaN|-?Infinity")]).negated()
        }
    }
}

/// The type in which these values meet. `None` if one has a type that only the platform knows.
pub fn common_type<'a>(values: impl IntoIterator<Item = &'a Expr>) -> Result<Option<DataType>, Problem> {
    let (mut firm, mut yielding): (Option<DataType>, Vec<&Expr>) = (None, Vec::new());
    for value in values {
        match value.data_type {
            _ if value.is_blank() || (value.as_literal().is_some() && value.is(DataType::is_text)) => {
                yielding.push(value)
            }
            None => return Ok(None),
            Some(next) => firm = Some(meet(firm, value_type(value, next, firm))?),
        }
    }
    let Some(mut common) = firm else { return Ok(Some(DataType::TEXT)) };
    for text in yielding.iter().filter_map(|value| value.as_literal()) {
        common = meet(Some(common), literal::like(text, common)?.data_type.unwrap_or(common)).unwrap_or(common);
    }
    Ok(Some(common))
}

/// Beside a decimal, an integer literal needs only its own digits.
fn value_type(value: &Expr, declared: DataType, other: Option<DataType>) -> DataType {
    match (digits(value), other) {
        (Some((whole, scale)), Some(DataType::Decimal(..))) => DataType::decimal(whole, scale),
        _ => declared,
    }
}

pub(crate) fn digits(value: &Expr) -> Option<(u8, u8)> {
    match value.as_integer() {
        Some(integer) => Some((integer.unsigned_abs().to_string().len() as u8, 0)),
        None => value.data_type?.digits(),
    }
}

fn meet(so_far: Option<DataType>, next: DataType) -> Result<DataType, Problem> {
    let Some(so_far) = so_far else { return Ok(next) };
    so_far.common(next).ok_or_else(|| {
        Problem::error(format!("{so_far} and {next} do not go together: they have no common type."))
            .cure("Convert one of them, as in cast(x AS INTEGER) or cast(x AS VARCHAR).")
    })
}

/// A value in the type that [`common_type`] found for it.
pub fn to_common(value: Expr, common: Option<DataType>, place: Place) -> Result<Expr, Problem> {
    match common {
        None => Ok(value),
        Some(common) if common.is_integer() && value.as_integer().is_some() => Ok(value),
        Some(common) => cast(value, common, place),
    }
}

/// These values, all in one type.
pub fn unify(values: Vec<Expr>, place: Place) -> Result<(Vec<Expr>, Option<DataType>), Problem> {
    if values.iter().all(|value| value.op == Op::Null && value.data_type.is_none()) {
        return Ok((vec![Expr::null(DataType::TEXT); values.len()], Some(DataType::TEXT)));
    }
    let common = common_type(&values)?;
    let converted = values.into_iter().map(|value| to_common(value, common, place));
    Ok((converted.collect::<Result<_, _>>()?, common))
}
