use super::Function;

/// Syntax with one meaning everywhere: how it is written, what it does, an example, and the example's value.
#[rustfmt::skip]
pub const OPERATORS: [[&str; 4]; 18] = [
    ["+ - *", "On integers and decimals the result is exact, or the step fails. Integers give BIGINT.", "2 * (1.5 + 1)", "5.0"],
    ["/", "Gives a DECIMAL with at least 12 places if one side is a DECIMAL and neither is a float, and otherwise a DOUBLE. Division by zero gives NULL.", "7 / 2", "3.5"],
    ["%", "The remainder, like mod.", "7 % 4", "3"],
    ["||", "Joins text. The result is NULL if either side is NULL.", "'a' || 1", "a1"],
    ["= <> < <= > >=", "Text compares by code point.", "'B' < 'a'", "true"],
    ["AND OR NOT", "NULL counts as unknown.", "NOT (NULL AND false)", "true"],
    ["IS NULL, IS TRUE, IS DISTINCT FROM", "These tests never give NULL. Each also has a form with NOT.", "NULL IS DISTINCT FROM 1", "true"],
    ["IN", "Whether a value is in a list, or in the rows of a query.", "2 IN (1, 2)", "true"],
    ["BETWEEN", "Whether a value is in a range, including both ends.", "2 BETWEEN 1 AND 2", "true"],
    ["LIKE, ILIKE", "% matches any text, and _ matches one character. There is no escape character unless ESCAPE names one.", "'Hello' ILIKE 'h_l%'", "true"],
    ["SIMILAR TO", "Like LIKE, but the pattern can also use the | * + ? and brackets of a regular expression.", "'abc' SIMILAR TO '(a|x)%'", "true"],
    ["(a, b) = (c, d)", "Rows of values compare from the left. They also work with IN.", "(1, 2) < (1, 3)", "true"],
    ["CASE", "The result of the first true condition.", "CASE WHEN 1 > 2 THEN 'a' ELSE 'b' END", "b"],
    ["cast(x AS type), x::type", "Converts a value, and rounds half away from zero. A value that cannot be converted fails the step.", "cast(2.5 AS INTEGER)", "3"],
    ["try_cast(x AS type)", "Like cast, but gives NULL for a value that cannot be converted.", "try_cast('x' AS INTEGER) IS NULL", "true"],
    ["date + days, date - date, t + INTERVAL", "Date arithmetic, which works like date_add and date_diff.", "DATE '2024-03-01' - INTERVAL '1 day'", "2024-02-29"],
    ["timestamp - timestamp", "A duration, which can be compared with an INTERVAL. As an output column, it is a number of seconds.", "TIMESTAMP '2024-03-01 10:00:00' - TIMESTAMP '2024-03-01 09:58:30'", "90.000000"],
    ["t AT TIME ZONE zone", "The local time of a TIMESTAMPTZ, or the TIMESTAMPTZ of a local time.", "TIMESTAMPTZ '2024-03-01 02:00:00+00' AT TIME ZONE 'America/New_York'", "2024-02-29T21:00:00"],
];

#[rustfmt::skip]
pub fn conditions() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("coalesce(values... same) -> same", "The first value that is not NULL.", "coalesce(NULL, 2, 3)", "2").also(&["ifnull", "nvl"]),
        f("nullif(x same, y same) -> same", "NULL if x equals y, and otherwise x.", "nullif('a', 'a') IS NULL", "true"),
        f("if(test boolean, yes same, no same) -> same", "Gives yes if the test is true, and otherwise no. A NULL test counts as false.", "if(1 > 2, 'a', 'b')", "b").also(&["iff", "iif"]).means("CASE WHEN test THEN yes ELSE no END"),
        f("require_value(result same, input any) -> same", "Gives result. If result is NULL although input is not, the step fails and shows the input.", "require_value(parse_date('1.3.2024', '%d.%m.%Y'), '1.3.2024')", "2024-03-01"),
        f("greatest(values... same) -> same", "The greatest value, skipping NULLs.", "greatest(1, NULL, 3)", "3"),
        f("least(values... same) -> same", "The least value, skipping NULLs.", "least('b', 'B')", "B"),
    ]
}
