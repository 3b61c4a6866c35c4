use super::Function;

#[rustfmt::skip]
pub fn aggregates() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("count(x? any) -> BIGINT", "The number of values that are not NULL; count(*) counts rows.", "count(DISTINCT x)", "2"),
        f("count_if(test boolean) -> BIGINT", "The number of rows for which the test is true.", "count_if(x > 1)", "2").also(&["countif"]),
        f("sum(x number) -> sum", "The total. It is exact for integers and decimals.", "sum(x)", "5"),
        f("avg(x number) -> DOUBLE", "The mean. The mean of a DECIMAL is a DECIMAL, with the same places as a division gives.", "avg(DISTINCT x)", "1.5").also(&["mean"]),
        f("min(x any) -> same", "The least value.", "min(x)", "1"),
        f("max(x any) -> same", "The greatest value.", "max(x) FILTER (WHERE x < 2)", "1"),
        f("median(x double) -> DOUBLE", "The middle value, or the mean of the middle two.", "median(x)", "2"),
        f("percentile_cont(fraction literal) -> DOUBLE", "The percentile at the given fraction, interpolated between two rows if necessary.", "percentile_cont(0.25) WITHIN GROUP (ORDER BY x)", "1.5"),
        f("percentile_disc(fraction literal) -> same", "The percentile at the given fraction, without interpolation: the first value with at least that fraction of the rows at or before it.", "percentile_disc(0.25) WITHIN GROUP (ORDER BY x)", "1"),
        f("stddev_samp(x double) -> DOUBLE", "The standard deviation of a sample.", "round(stddev_samp(x), 3)", "0.577").also(&["stddev"]),
        f("stddev_pop(x double) -> DOUBLE", "The standard deviation of a population.", "round(stddev_pop(x), 3)", "0.471"),
        f("var_samp(x double) -> DOUBLE", "The variance of a sample.", "round(var_samp(x), 3)", "0.333").also(&["variance"]),
        f("var_pop(x double) -> DOUBLE", "The variance of a population.", "round(var_pop(x), 3)", "0.222"),
        f("bool_and(test boolean) -> BOOLEAN", "Whether the test is true for all rows.", "bool_and(x > 1)", "false").also(&["every"]),
        f("bool_or(test boolean) -> BOOLEAN", "Whether the test is true for any row.", "bool_or(x > 1)", "true"),
        f("string_agg(s text, separator literal) -> VARCHAR", "The values joined with the separator. They are sorted by value unless ORDER BY gives another order.", "string_agg(x, '+' ORDER BY x DESC)", "2+2+1").also(&["listagg"]),
        f("json_array_agg(x any) -> JSON", "A JSON array of the values that are not NULL. They are sorted by value unless ORDER BY gives another order.", "json_array_agg(x ORDER BY x DESC)", "[2,2,1]").also(&["json_arrayagg"]),
    ]
}

#[rustfmt::skip]
pub fn windows() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("row_number() -> BIGINT", "The row's position, from 1.", "row_number() OVER (ORDER BY x)", "1, 2, 3, 4"),
        f("rank() -> BIGINT", "The position, shared by ties, with gaps after them.", "rank() OVER (ORDER BY x)", "1, 2, 2, 4"),
        f("dense_rank() -> BIGINT", "The position, shared by ties, with no gaps.", "dense_rank() OVER (ORDER BY x)", "1, 2, 2, 3"),
        f("percent_rank() -> DOUBLE", "The rank, scaled from 0 to 1.", "round(percent_rank() OVER (ORDER BY x), 2)", "0, 0.33, 0.33, 1"),
        f("cume_dist() -> DOUBLE", "The fraction of rows that sort at or before the current row.", "cume_dist() OVER (ORDER BY x)", "0.25, 0.75, 0.75, 1"),
        f("ntile(n literal) -> BIGINT", "The number of the row's group, when the rows are split into n equal groups.", "ntile(2) OVER (ORDER BY x)", "1, 1, 2, 2"),
        f("lag(x same, n? literal, otherwise? same) -> same", "The value n rows earlier (1 by default).", "lag(x, 1, 0) OVER (ORDER BY x)", "0, 1, 2, 2"),
        f("lead(x same, n? literal, otherwise? same) -> same", "The value n rows later (1 by default).", "lead(x) OVER (ORDER BY x)", "2, 2, NULL, NULL"),
        f("first_value(x any) -> same", "The value of the frame's first row.", "first_value(x) OVER (ORDER BY x DESC)", "2, 2, 2, 2"),
        f("last_value(x any) -> same", "The value of the frame's last row.", "last_value(x) OVER (ORDER BY x)", "1, 2, 2, NULL"),
        f("nth_value(x any, n literal) -> same", "The value of the frame's nth row.", "nth_value(x, 2) OVER (ORDER BY x)", "2, 2, 2, NULL"),
    ]
}

/// Whether a function outside the catalog is an aggregate on some platform, so that it groups rows here too.
pub fn is_native_aggregate(name: &str) -> bool {
    const NAMES: &str = "any any_value anylast arbitrary arg_max arg_min argmax argmin bit_and bit_or bit_xor booland_agg \
        boolor_agg collect_list collect_set corr covar_pop covar_samp entropy favg first fsum geomean group_concat \
        histogram hll json_group_array json_group_object kurtosis last list mad max_by min_by mode \
        percentile product skewness sumkahan topk";
    const STARTS: [&str; 7] = ["approx_", "regr_", "quantile", "percentile_", "uniq", "grouparray", "groupuniq"];
    // ClickHouse makes further ones by these endings, as in argMaxIf.
    const ENDINGS: [&str; 7] = ["if", "array", "distinct", "merge", "state", "ornull", "ordefault"];
    let is_one = |stem: &str| is_native_aggregate(stem) || ["sum", "avg", "min", "max", "count"].contains(&stem);
    NAMES.split(' ').any(|known| known == name)
        || ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)).any(is_one)
        || name.ends_with("_agg")
        || STARTS.iter().any(|start| name.starts_with(start))
}
