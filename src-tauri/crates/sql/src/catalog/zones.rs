use chrono_tz::TZ_VARIANTS;
use tutti_model::{DataType, Problem, names};

use super::Function;
use crate::Expr;
use crate::convert::{Place, widen};
use crate::frame::MICROS_IN_DAY;

/// PostgreSQL takes these names for fixed offsets, and Java lacks some. The time zone database links each to a place.
const LINKS: [(&str, &str); 7] = [
    ("CET", "Europe/Brussels"),
    ("MET", "Europe/Brussels"),
    ("EET", "Europe/Athens"),
    ("WET", "Europe/Lisbon"),
    ("EST", "America/Panama"),
    ("MST", "America/Phoenix"),
    ("HST", "Pacific/Honolulu"),
];

#[rustfmt::skip]
pub fn zones() -> Vec<Function> {
    vec![
        Function::new("convert_timezone(source zone, target zone, t date) -> TIMESTAMP", "Converts a local time from the source zone to the target zone. If only one zone is given, the source is UTC.", "convert_timezone('UTC', 'Europe/Paris', TIMESTAMP '2024-03-31 01:30:00')", "2024-03-31T03:30:00").built(convert_timezone),
        Function::hidden("_at_time_zone(t date, target zone) -> same").built(at_time_zone),
    ]
}

/// A zone's name as every platform knows it. An offset is refused, since platforms disagree on its sign.
pub(crate) fn zone(name: Expr, place: Place) -> Result<Expr, Problem> {
    let Some(given) = name.as_literal() else {
        let is_name =
            Expr::test("regexp_like", [name.clone(), Expr::text("^(UTC|[A-Z][A-Za-z]+/[A-Z][A-Za-z0-9/_+-]+)$")]);
        return Ok(place.check(
            name.clone(),
            is_name.negated(),
            &name,
            "is not the name of a time zone, such as Europe/Paris",
            false,
        ));
    };
    let known = TZ_VARIANTS.iter().map(|zone| zone.name());
    match known.clone().find(|known| known.eq_ignore_ascii_case(given)) {
        Some(known) => Ok(Expr::text(LINKS.iter().find(|(link, _)| *link == known).map_or(known, |(_, place)| place))),
        None => Err(Problem::error(format!("There is no time zone {}.", names::show(given))).cure(
            names::nearest(given, known)
                .map_or("Name it like 'Europe/Paris'.".into(), |near| format!("Did you mean '{near}'?")),
        )),
    }
}

fn is_utc(zone: &Expr) -> bool {
    zone.as_literal() == Some("UTC")
}

/// The local time of a moment, which is in UTC if it has no zone.
fn to_local(moment: Expr, zone: &Expr) -> Expr {
    if is_utc(zone) {
        widen(moment, DataType::Timestamp)
    } else {
        Expr::call("_to_local", [moment, zone.clone()], DataType::Timestamp)
    }
}

/// A local time that comes twice is the later moment. One that is skipped has the offset of the time before it.
/// Platforms whose own conversion differs compute that from the third argument.
fn from_local(local: Expr, zone: &Expr) -> Expr {
    let local = widen(local, DataType::Timestamp);
    if is_utc(zone) {
        return widen(local, DataType::TimestampTz);
    }
    let moved = |micros: Expr| Expr::call("_add_micros", [local.clone(), micros], DataType::Timestamp);
    let by_offset_at = |days: i64| {
        let near = moved(Expr::integer(days * MICROS_IN_DAY));
        moved(Expr::call("_micros_between", [to_local(near.clone(), zone), near], DataType::BigInt))
    };
    let (later, earlier) = (by_offset_at(1), by_offset_at(-1));
    let moment = Expr::choose(Expr::test("=", [to_local(later.clone(), zone), local.clone()]), later, earlier);
    Expr::call("_from_local", [local, zone.clone(), widen(moment, DataType::TimestampTz)], DataType::TimestampTz)
}

fn at_time_zone(args: &[Expr]) -> Result<Expr, Problem> {
    match args[0].data_type {
        Some(DataType::TimestampTz) => Ok(to_local(args[0].clone(), &args[1])),
        Some(_) => Ok(from_local(args[0].clone(), &args[1])),
        // It cannot be written, but a table's columns may be known by the time of the run.
        None => Ok(Expr::call("_at_unknown_zone", args, None)),
    }
}

fn convert_timezone(args: &[Expr]) -> Result<Expr, Problem> {
    let (source, target, time) = (&args[0], &args[1], args[2].clone());
    let moment = match time.data_type {
        Some(DataType::TimestampTz) if is_utc(source) => time,
        Some(DataType::TimestampTz) => {
            return Err(Problem::error(
                "A TIMESTAMPTZ is a moment and not a local time of another zone, so it cannot have a source zone.",
            )
            .cure("Leave out the first zone."));
        }
        _ if is_utc(source) => widen(time, DataType::Timestamp),
        _ => from_local(time, source),
    };
    Ok(to_local(moment, target))
}
