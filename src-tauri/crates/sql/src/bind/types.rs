//! Casts, and the names of types in them.

use tutti_model::{DataType, NumberKind, Problem};

use super::Binder;
use crate::{Expr, convert};

pub(super) fn float_as_text() -> Problem {
    Problem::warning("Platforms spell a REAL or DOUBLE differently as text.").cure("Cast it to a DECIMAL first.")
}

/// A type by another of its names in standard SQL. `None` if it is not standard, and so the platform's own.
pub(super) fn standard_type(spelled: &str) -> Option<Result<DataType, Problem>> {
    let upper = spelled.to_uppercase();
    let (name, size) = match upper.split_once('(').and_then(|(start, rest)| Some((start, rest.split_once(')')?))) {
        Some((start, (size, end))) => (format!("{}{end}", start.trim()), Some(size)),
        None => (upper.clone(), None),
    };
    let refusal = |cure: &str| Err(Problem::error(format!("The type {spelled} differs between platforms.")).cure(cure));
    let sized = |name: &str| size.map_or(name.to_owned(), |size| format!("{name}({size})")).parse();
    Some(match (name.as_str(), size) {
        ("DEC", _) => sized("DECIMAL"),
        ("CHAR" | "CHARACTER" | "NCHAR", None) => refusal("Write VARCHAR."),
        ("CHARACTER" | "NCHAR" | "CHAR VARYING" | "NCHAR VARYING" | "NATIONAL CHARACTER VARYING", _) => {
            sized("VARCHAR")
        }
        ("CLOB" | "CHARACTER LARGE OBJECT" | "CHAR LARGE OBJECT", _) => Ok(DataType::TEXT),
        ("BINARY" | "VARBINARY" | "BLOB" | "BINARY VARYING", _) => Ok(DataType::Binary),
        ("FLOAT", Some(bits)) => {
            Ok(if bits.parse().is_ok_and(|bits: u8| bits <= 24) { DataType::Real } else { DataType::Double })
        }
        ("TIME WITH TIME ZONE" | "TIMETZ", _) => refusal("Write TIME or TIMESTAMPTZ."),
        ("TIME WITHOUT TIME ZONE", None | Some("6")) => Ok(DataType::Time),
        (_, Some("6")) if name.starts_with("TIME") => name.parse(),
        (_, Some(_)) if name.starts_with("TIME") => refusal("Leave out its precision, and use date_trunc to cut it."),
        _ if name.starts_with("INTERVAL") => refusal("Multiply an interval instead, as in n * INTERVAL '1 day'."),
        _ => return None,
    })
}

impl Binder<'_> {
    pub(super) fn cast(
        &mut self,
        value: Expr,
        named: &sqlparser::ast::DataType,
        is_try: bool,
    ) -> Result<Expr, Problem> {
        let spelled = named.to_string();
        let to = match spelled.parse::<DataType>() {
            Ok(to) => to,
            Err(_) if let Some(standard) = standard_type(&spelled) => standard?,
            Err(unknown) if unknown.cure.as_ref().is_some_and(|cure| cure.starts_with("The types")) && !is_try => {
                self.not_portable(&format!("The type {spelled}"));
                return Ok(Expr::native(format!("CAST({{0}} AS {spelled})"), vec![value], None));
            }
            Err(problem) => return Err(problem),
        };
        if to.is_text() && value.is(DataType::is_float) && !self.in_definition {
            self.problems.push(float_as_text());
        }
        if let Some(note) = self.context.dialect.features().tries_json.filter(|_| is_try && to == DataType::Json) {
            self.problems.push(Problem::note(note));
        }
        let value = if value.is_duration() { value.of_kind(NumberKind::Exact) } else { value };
        if is_try { convert::try_cast(value, to, self.place()) } else { convert::cast(value, to, self.place()) }
    }
}
