use tutti_model::{DataType, Problem};

use super::Function;
use crate::Expr;
use crate::arithmetic::rounded;

#[rustfmt::skip]
pub fn numbers() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("abs(x number) -> same", "The absolute value.", "abs(-1.5)", "1.5"),
        f("sign(x number) -> INTEGER", "The sign of x: -1, 0 or 1.", "sign(-7)", "-1").means("CASE WHEN x > 0 THEN 1 WHEN x < 0 THEN -1 WHEN x = 0 THEN 0 END"),
        f("round(x number, places? literal) -> same", "Rounds x, with halves rounded away from zero.", "round(2.345, 2)", "2.35").built(|args| to_places("_round", args)),
        f("trunc(x number, places? literal) -> same", "Truncates x towards zero.", "trunc(-2.79, 1)", "-2.7").also(&["truncate"]).built(|args| to_places("_trunc", args)),
        f("floor(x number) -> same", "Rounds x down to a whole number.", "floor(-2.5)", "-3").built(|args| to_places("_floor", args)),
        f("ceil(x number) -> same", "Rounds x up to a whole number.", "ceil(2.1)", "3").also(&["ceiling"]).built(|args| to_places("_ceil", args)),
        f("mod(x number, y number) -> same", "The remainder, with the sign of x; NULL when y is 0.", "mod(-7, 3)", "-1").means("x % y"),
        f("div(x number, y number) -> BIGINT", "Integer division, truncated towards zero; NULL when y is 0.", "div(7, 2)", "3").chosen(whole_division),
        f("power(x double, y double) -> DOUBLE", "x to the power y; NULL where that is not a real number.", "power(2, 10)", "1024").also(&["pow"]).means("_power(CASE WHEN x > 0 OR (x = 0 AND y >= 0) OR (x < 0 AND y = floor(y)) THEN x END, y)"),
        f("sqrt(x double) -> DOUBLE", "The square root; NULL below 0.", "sqrt(2.25)", "1.5").means("_sqrt(CASE WHEN x >= 0 THEN x END)"),
        f("exp(x double) -> DOUBLE", "e to the power x.", "exp(0)", "1"),
        f("ln(x double) -> DOUBLE", "The natural logarithm; NULL at or below 0.", "ln(1)", "0").means("_ln(CASE WHEN x > 0 THEN x END)"),
        f("log10(x double) -> DOUBLE", "The logarithm to base 10; NULL at or below 0.", "log10(1000)", "3").means("_log10(CASE WHEN x > 0 THEN x END)"),
        f("pi() -> DOUBLE", "π.", "round(pi(), 4)", "3.1416").means("3.141592653589793e0"),
        f("sin(x double) -> DOUBLE", "The sine of an angle in radians.", "round(sin(1), 4)", "0.8415"),
        f("cos(x double) -> DOUBLE", "The cosine of an angle in radians.", "cos(0)", "1"),
        f("tan(x double) -> DOUBLE", "The tangent of an angle in radians.", "round(tan(1), 4)", "1.5574"),
        f("atan2(y double, x double) -> DOUBLE", "The angle of a point, in radians.", "round(atan2(1, 1), 4)", "0.7854"),
        f("degrees(x double) -> DOUBLE", "Converts radians to degrees.", "degrees(pi())", "180").means("x / pi() * 180"),
        f("radians(x double) -> DOUBLE", "Converts degrees to radians.", "round(radians(90), 4)", "1.5708").means("x / 180 * pi()"),
        f("random() -> DOUBLE", "A random number for each row, from 0 up to 1.", "floor(random())", "0"),
        f("is_nan(x double) -> BOOLEAN", "Whether x is NaN.", "is_nan(cast('NaN' AS DOUBLE))", "true").also(&["isnan"]),
        Function::hidden("_power(x double, y double) -> DOUBLE"),
        Function::hidden("_sqrt(x double) -> DOUBLE"),
        Function::hidden("_ln(x double) -> DOUBLE"),
        Function::hidden("_log10(x double) -> DOUBLE"),
        Function::hidden("_div(x any, y any) -> BIGINT"),
        
    ]
}

fn whole_division(args: &[Expr]) -> Result<String, Problem> {
    if args.iter().any(|arg| arg.is(|given| given.digits().is_none_or(|(_, scale)| scale > 0))) {
        return Err(Problem::error("div takes whole numbers.").cure("Use trunc(x / y) for others."));
    }
    Ok("_div(cast(x AS BIGINT), nullif(cast(y AS BIGINT), 0))".into())
}

fn to_places(name: &'static str, args: &[Expr]) -> Result<Expr, Problem> {
    let Some(places @ -30..=38) = args.get(1).map_or(Some(0), Expr::as_integer) else {
        return Err(Problem::error(format!("The places of {} must be a whole number from -30 to 38.", &name[1..])));
    };
    let value = args[0].clone();
    match value.data_type {
        None => return Ok(Expr::call(name, args, None)),
        Some(exact) if !exact.is_float() => return Ok(rounded(name, value, places)),
        _ => {}
    }
    // Spelled out, so that every platform does the same floating-point operations.
    let power = |exponent: i64| Expr::literal(format!("1e{exponent}"), DataType::Double);
    let call = |name, args: &[&Expr]| Expr::call(name, Vec::from_iter(args.iter().copied().cloned()), DataType::Double);
    let (scale, [first, then]) = (power(places.abs()), if places > 0 { ["*", "/"] } else { ["/", "*"] });
    let scaled = call(then, &[&call(name, &[&call(first, &[&value, &scale])]), &scale]);
    Ok(match places {
        0 => call(name, &[&value]),
        1.. => Expr::choose(Expr::test("<", [call("abs", &[&value]), power(15 - places)]), scaled, value),
        _ => scaled,
    })
}
