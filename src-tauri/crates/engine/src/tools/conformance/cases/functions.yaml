text:
  columns: s varchar, e varchar, none varchar, wide varchar, sep varchar, n int, minus int, zero int, two varchar, bs varchar
  rows: >-
    ('añb🙂', '', NULL, 'ñañ', ',', 2, -2, 0, 'a' || chr(10) || 'b', 'a\b%')
  gives: |
    length(s) => 4
    length(e) => 0
    e IS NULL => false
    s || none => NULL
    concat(none, none) =>
    concat(s, n, true, 1.50, DATE '2024-03-01') => añb🙂2true1.502024-03-01
    concat_ws(sep, e, none, s) => ,añb🙂
    concat_ws(none, s, s) => NULL
    concat_ws(sep, none) =>
    upper(s) => AÑB🙂
    lower(upper(s)) => añb🙂
    upper(least(s, wide)) => AÑB🙂
    upper(e || 'straße') => STRASSE
    lower(e || 'İ ΟΔΟΣ') => i οδοσ
    upper(s) || lower(s) || least(s, wide) => AÑB🙂añb🙂añb🙂
    overlay(s PLACING 'xy' FROM 2 FOR 1) => axyb🙂
    s SIMILAR TO '_(ñ|n)%' AND s NOT SIMILAR TO 'a.%' => true
    substring(s, minus) => b🙂
    substring(s, zero, n) => añ
    substring(s, -9, n) => añ
    substring(s, 9) =>
    substring(s, n, minus) =>
    substring(s FROM n FOR 1) => ñ
    left(s, minus) =>
    right(s, zero) =>
    right(s, 9) => añb🙂
    right(s, minus) =>
    lpad(s, n, 'x') => añ
    lpad(s, 7, wide) => ñañañb🙂
    rpad(s, 6, e) => añb🙂
    rpad(s, 5) || '.' => añb🙂 .
    trim(wide, 'ñ') => a
    ltrim(wide, left(wide, 2)) =>
    rtrim(bs, '%b\]^-') => a
    trim(s, e) => añb🙂
    ltrim('éa', 'è') => éa
    length(trim(chr(160) || chr(9))) => 2
    trim(LEADING 'a' FROM s) => ñb🙂
    replace(s, e, 'x') => añb🙂
    replace(wide, 'ñ', bs) => a\b%aa\b%
    reverse(s) => 🙂bña
    reverse(e) =>
    repeat(s, minus) =>
    strpos(s, e) => 1
    position('🙂' IN s) => 4
    starts_with(s, e) AND ends_with(s, e) AND contains(e, e) => true
    split_part('a,b,,c', sep, 4) => c
    split_part('a,b,c', sep, minus) => b
    split_part(s, sep, n) =>
    split_part(s, e, 1) => NULL
    split_part(s, sep, zero) => NULL
    ascii(e) => 0
    ascii(right(s, 1)) => 128578
    chr(128578) => 🙂
    bs LIKE 'a\b%' => true
    bs LIKE bs => true
    bs LIKE '%!%' ESCAPE '!' => true
    s LIKE '%!%' ESCAPE '!' => false
    s LIKE '_ñ__' => true
    two LIKE 'a_b' => true
    s ILIKE 'AÑ%' => true
    s NOT LIKE 'A%' => true
    'a b' < 'a&b' AND 'Z' < s AND s < 'b' AND 'z' < wide AND 'a' <> 'a ' => true
    greatest(s, 'Z', none) => añb🙂
    length('c:\new''s') => 8
    regexp_like(two, '^a.b$') => true
    regexp_like(s, '(?i)^A') => true
    regexp_like('a b', '\bb\b') => true
    regexp_like(bs, '\\b') => true
    regexp_extract(s, 'ñ(.)(x)?') => ñb
    regexp_extract(s, '(?i)B.') => b🙂
    regexp_extract(s, 'ñ(.)(x)?', 2) => NULL
    regexp_extract(s, 'z') => NULL
    regexp_extract('ab 12', '\d+') => 12
    regexp_replace(wide, 'ñ', '[\0]') => [ñ]a[ñ]
    regexp_replace(s, left(s, 1), e) => ñb🙂
    regexp_replace(wide || 'A', '(a)', '<\1>', 'gi') => ñ<a>ñ<A>
    regexp_replace(wide, 'ñ', '-', '') => -añ
    regexp_like(s, '^A', 'i') => true
    regexp_count(wide, 'ñ') => 2
    regexp_count(e, 'x') => 0
    md5(e) => d41d8cd98f00b204e9800998ecf8427e
    length(text_to_base64(repeat(s, 30))) => 320
    cast(s AS BINARY) => 61c3b162f09f9982
    cast(cast(sep AS BINARY) AS VARCHAR) => 2c
    cast(s AS VARCHAR(4)) => añb🙂
    try_cast(s AS VARCHAR(3)) => NULL
  fails: |
    cast(s AS VARCHAR(3)) => añb🙂
    cast(s AS INTEGER) => añb🙂
    cast(e AS DOUBLE) => "c0"
    cast(s AS JSON) => "c0"
    json_value(s, '$.a') => "c0"

numbers:
  columns: >-
    i int, neg int, zero int, tiny smallint, top int, big bigint, low bigint, d decimal(5,2), half decimal(2,1), huge decimal(38,10),
    frac decimal(2,2), f double, nan double, r real, none int
  rows: (7, -7, 0, 32767, 2147483647, 9223372036854775807, -9223372036854775808, 1.25, -2.5, 9999999999999999999999999999.5, 0.05, 2.5, 'NaN', 0.5, NULL)
  gives: |
    i / 2 => 3.5
    i / zero => NULL
    d / 0.0 => NULL
    d / 3 => 0.416666666667
    half / 0.07 => -35.714285714286
    round(cast(2.01 AS DECIMAL(10,2)) / 2, 2) => 1.01
    cast(45.90 / 12 AS DECIMAL(12,2)) => 3.83
    frac / 100000000000 => 0.000000000001
    big / 7.0 => 1317624576693539401.000000000000
    huge / (huge - 1) => 1.000000000000
    (d / 3) / (d / 7) => 2.333333333341
    (d * 1000000000 / 3) * (d * 1000000000 / 7) => 74404761904761904.762142857143
    d / f => 0.5
    f / (f - f) => NULL
    i % zero => NULL
    neg % 4 => -3
    i % -4 => 3
    d % 0.5 => 0.25
    i % half => 2.0
    f % 2 => 0.5
    div(neg, 2) => -3
    tiny + tiny => 65534
    top * top => 4611686014132420609
    -top - 1 => -2147483648
    big - 1 => 9223372036854775806
    big * 1.5 => 13835058055282163710.5
    low + big => -1
    0.1 + 0.2 = 0.3 => true
    d * half * frac => -0.15625
    d * 1000000000 => 1250000000.00
    (d + 99999999999) * (d + 99999999999) => 10000000000050000000000.0625
    1234.567891 * (d + 2000.000001) => 2470678.993098317891
    huge - 1 => 9999999999999999999999999998.5000000000
    d + f => 3.75
    r * 3 => 1.5
    2 - (3 - i) - -1 => 7
    big > d AND huge > big AND d = 1.250 AND i <> 7.5 AND f > d => true
    d IN (1, 1.25) => true
    i IN (7.0, 8) => true
    i IN (1, none) => NULL
    i NOT IN (1, NULL) => NULL
    none IN (1, 2) => NULL
    i BETWEEN '1' AND '9' => true
    coalesce(none, d) => 1.25
    coalesce(cast(none AS DECIMAL(38,0)), 1.55) => 1.55
    CASE i WHEN 7 THEN 1 ELSE 0.5 END => 1.0
    CASE WHEN none > 1 THEN 1 END => NULL
    if(none = 1, 1, 2) => 2
    nullif(d, 1.25) => NULL
    greatest(none, neg, half) => -2.5
    least(none, none) => NULL
    (none = 1) IS NOT TRUE AND (i = 7) IS TRUE AND none IS NOT DISTINCT FROM NULL => true
    round(half) => -3
    round(f) => 3
    round(-f) => -3
    round(f / 20, 2) => 0.13
    round(d, 1) => 1.3
    round(d, 4) => 1.25
    round(i * 5, -1) => 40
    round(f * 10, -1) => 30
    round(9.99, 1) => 10.0
    round(f * 1e300, 10) => 2.5e300
    trunc(half) => -2
    trunc(-f) => -2
    floor(half) => -3
    ceil(half) => -2
    ceil(frac) => 1
    floor(big) => 9223372036854775807
    abs(neg) + abs(half) => 9.5
    sign(nullif(f, 0)) => 1
    sqrt(neg) => NULL
    ln(zero) => NULL
    power(neg, 0.5) => NULL
    power(zero, -1) => NULL
    power(neg, 3) => -343
    exp(f) => 12.182493960703473
    ln(f) => 0.9162907318741551
    is_nan(nan) AND NOT is_nan(f) => true
    nan = nan AND nan > f AND NOT nan <= 1e300 AND is_nan(greatest(f, nan)) AND least(nan, f) = f => true
    cast(f AS INTEGER) => 3
    cast(-f AS SMALLINT) => -3
    cast(half AS BIGINT) => -3
    cast(d AS DECIMAL(2,1)) => 1.3
    cast(f * 0.502 AS DECIMAL(5,2)) => 1.26
    cast(f * 1e-7 AS DECIMAL(12,9)) => 0.000000250
    cast(d AS REAL) => 1.25
    cast(frac AS VARCHAR) || cast(-frac AS VARCHAR) => 0.05-0.05
    cast(d * 2 AS VARCHAR) => 2.50
    cast(i > 1 AS VARCHAR) => true
    cast(i AS BOOLEAN) => true
    cast(i = 0 AS INTEGER) => 0
    try_cast(top AS SMALLINT) => NULL
    try_cast(nan AS INTEGER) => NULL
    try_cast(d * 8 AS DECIMAL(2,1)) => NULL
    try_cast(f * 1e300 AS REAL) => NULL
  fails: |
    big + 1 => "c0"
    big * i => "c0"
    abs(low) => "c0"
    huge * huge => "c0"
    cast(top AS SMALLINT) => 2147483647
    cast(d * 8 AS DECIMAL(2,1)) => 10.00
    cast(tiny + 0.5 AS SMALLINT) => 3276
    cast(nan AS INTEGER) => "c0"

text to other types:
  columns: n varchar, pad varchar, half varchar, large varchar, day varchar, bad varchar, zoned varchar, short varchar, yes varchar, u varchar
  rows: >-
    ('-007', ' 12 ', '2.5', '9223372036854775808', '2024-02-29', '2031-02-30', '1931-08-08T23:30:00.5-05:30', '2024-03-01 10:20', 'Yes',
     '123E4567-E89B-12D3-A456-426614174000')
  gives: |
    cast(n AS INTEGER) => -7
    cast(pad AS SMALLINT) => 12
    cast(half AS INTEGER) => 3
    cast(half AS DECIMAL(4,2)) => 2.50
    cast(half || 'e-3' AS DOUBLE) => 0.0025
    cast(half || 'e3' AS INTEGER) => 2500
    cast(half || 'E-2' AS DECIMAL(4,3)) => 0.025
    try_cast(half || 'e9' AS SMALLINT) => NULL
    cast(replace(day, '-', '/') AS DATE) => 2024-02-29
    cast(large AS DECIMAL(38,0)) => 9223372036854775808
    try_cast(large AS BIGINT) => NULL
    try_cast(pad AS DECIMAL(2,1)) => NULL
    try_cast(day AS INTEGER) => NULL
    cast(day AS DATE) => 2024-02-29
    cast(day AS TIMESTAMP) => 2024-02-29T00:00:00
    try_cast(bad AS DATE) => NULL
    try_cast('1900' || right(day, 6) AS DATE) => NULL
    try_cast('2000' || right(day, 6) AS DATE) => 2000-02-29
    cast(zoned AS TIMESTAMPTZ) => 1931-08-09T05:00:00.500000Z
    cast(zoned AS TIMESTAMP) => 1931-08-09T05:00:00.500000
    cast(zoned AS DATE) => 1931-08-08
    cast(short AS TIMESTAMP) => 2024-03-01T10:20:00
    cast(right(short, 5) AS TIME) => 10:20:00
    cast(yes AS BOOLEAN) => true
    try_cast(n AS BOOLEAN) => NULL
    cast(u AS UUID) => 123e4567-e89b-12d3-a456-426614174000
    cast(u AS UUID) < '223e4567-e89b-12d3-0000-000000000000' => true
    cast(half AS JSON) => 2.5
    parse_date(day, '%Y-%m-%d') => 2024-02-29
    parse_date(bad, '%Y-%m-%d') => NULL
    parse_date(replace(day, '-', ''), '%Y%m%d') => 2024-02-29
    parse_timestamp(short, '%Y-%d-%m %H:%M') => 2024-01-03T10:20:00
  fails: |
    cast(bad AS DATE) => 2031-02-30
    cast(right(day, 8) AS DATE) => 24-02-29
    cast('0x' || right(n, 1) AS INTEGER) => 0x7
    cast(large AS BIGINT) => 9223372036854775808
    cast(day AS BOOLEAN) => 2024-02-29

dates:
  columns: d date, old date, t timestamp, early timestamp, z timestamptz, clock time, far timestamp, n int
  rows: ('2024-01-31', '1931-08-08', '2024-03-10 02:30:45.678', '1969-12-31 23:59:59.5', '2024-12-31 23:30:00-02', '09:05:07.25', '9999-12-31', -1)
  gives: |
    year(z) => 2025
    hour(z) => 1
    hour(d) => 0
    second(early) => 59
    second(clock) + minute(clock) + hour(clock) => 21
    year(far) => 9999
    week(old) => 32
    day_of_week(old) => 6
    day_of_year(early) => 365
    extract(dow FROM t) => 0
    extract(quarter FROM old) => 3
    date_trunc('year', old) => 1931-01-01
    date_trunc('quarter', early) => 1969-10-01T00:00:00
    date_trunc('week', t) => 2024-03-04T00:00:00
    date_trunc('day', z) => 2025-01-01T00:00:00Z
    date_trunc('hour', early) => 1969-12-31T23:00:00
    date_trunc('minute', early) => 1969-12-31T23:59:00
    date_trunc('second', early) => 1969-12-31T23:59:59
    date_trunc('hour', d) => 2024-01-31
    date_add('month', 1, d) => 2024-02-29
    date_add(year, n, DATE '2024-02-29') => 2023-02-28
    date_add('week', n, t) => 2024-03-03T02:30:45.678000
    date_add('hour', 25, d) => 2024-02-01T01:00:00
    date_add('second', n, early) => 1969-12-31T23:59:58.500000
    date_add('month', 2, z) => 2025-03-01T01:30:00Z
    d + 30 => 2024-03-01
    d - n => 2024-02-01
    d - old => 33779
    t - INTERVAL '1 month 2 hours' => 2024-02-10T00:30:45.678000
    d + INTERVAL 1 YEAR => 2025-01-31
    d + INTERVAL '1 day' * (2 - n) => 2024-02-03
    t + n * INTERVAL '1.5 hours' => 2024-03-10T01:00:45.678000
    t - INTERVAL '1 day 02:00:00.5' => 2024-03-09T00:30:45.178000
    t - d => 3378645.678000
    extract(day FROM t - d) || ' ' || extract(hour FROM t - d) => 39 2
    extract(epoch FROM early - t) => -1710037846.178000
    t - d > INTERVAL '39 days' AND t - d < INTERVAL '1 day' * 40 => true
    d + (t - d) / 2 => 2024-02-19T13:15:22.839000
    extract(isoyear FROM z) || ' ' || isoyear(DATE '2023-01-01') => 2025 2022
    z AT TIME ZONE 'America/New_York' => 2024-12-31T20:30:00
    z AT TIME ZONE 'cet' + INTERVAL '0 days' => 2025-01-01T02:30:00
    t AT TIME ZONE 'America/New_York' => 2024-03-10T07:30:45.678000Z
    (t + INTERVAL '237 days 23 hours') AT TIME ZONE 'America/New_York' => 2024-11-03T06:30:45.678000Z
    convert_timezone('Asia/Kolkata', 'Australia/Lord_Howe', t) => 2024-03-10T08:00:45.678000
    convert_timezone(if(n < 0, 'Asia/Tokyo', 'UTC'), z) => 2025-01-01T10:30:00
    date_diff('month', d, t) => 2
    date_diff('week', t, t + INTERVAL '1 day') => 1
    date_diff('day', early, TIMESTAMP '1970-01-01 00:00:00') => 1
    date_diff('hour', early, TIMESTAMP '1970-01-01 00:00:00') => 1
    date_diff('second', t, d) => -3378645
    last_day(old) => 1931-08-31
    last_day(t) => 2024-03-31
    make_date(2023, 2, 29) => NULL
    make_date(1931, 8, -n) => 1931-08-01
    epoch(early) => -1
    epoch(old) => -1211846400
    from_epoch(n) => 1969-12-31T23:59:59
    format_date(t, '%a %j ''%y %H:%M:%S%%') => Sun 070 '24 02:30:45%
    cast(early AS DATE) => 1969-12-31
    cast(z AS DATE) => 2025-01-01
    cast(z AS TIMESTAMP) => 2025-01-01T01:30:00
    cast(t AS TIME) => 02:30:45.678000
    cast(t AS VARCHAR) => 2024-03-10 02:30:45.678
    cast(far AS VARCHAR) => 9999-12-31 00:00:00
    cast(z AS VARCHAR) => 2025-01-01 01:30:00+00
    cast(clock AS VARCHAR) => 09:05:07.25
    d < t AND t < z AND d < '2024-01-31 00:00:01' AND d = '2024-01-31' AND clock > '9:00' => true
    d < DATE '9999-12-31' AND old > DATE '1850-01-01' => true
    greatest(d, t) => 2024-03-10T02:30:45.678000
  fails: |
    t AT TIME ZONE '+05:30' => no time zone
    t AT TIME ZONE ('+0' || -n) => +01
    t - d > 5 => another duration
    t - d > INTERVAL '1 month' => no fixed length

json:
  columns: j json
  rows: >-
    ('{"s": "é\"", "n": -12, "t": true, "z": null, "o": {"a b": [10, {"k": "deep"}], "0": "key"}, "e": "", "l": [], "m": [98765432109.87654321, 1.50, 1e3, "1.0\" 2"]}')
  gives: |
    json_value(j, '$.s') => é"
    json_value(j, '$.n') => -12
    json_value(j, '$.t') => true
    json_value(j, '$.m[0]') => 98765432109.87654321
    json_value(j, '$.m[1]') || ' ' || json_value(j, '$.m[2]') || ' ' || json_value(j, '$.m[3]') => 1.50 1e3 1.0" 2
    json_value(j, '$.e') =>
    json_value(j, '$.z') => NULL
    json_value(j, '$.o') => NULL
    json_value(j, '$.absent.more') => NULL
    json_value(j, '$.o."a b"[1].k') => deep
    json_value(j, '$.o."a b"[2]') => NULL
    json_value(j, '$.o."0"') => key
    json_value(j, '$.o[0]') => NULL
    json_type(j) => object
    concat_ws(' ', json_type(j, '$.s'), json_type(j, '$.t'), json_type(j, '$.z'), json_type(j, '$.l'), json_type(j, '$.x')) => string boolean null array
    json_exists(j, '$.x') => false
    json_array_length(j, '$.l') => 0
    json_array_length(j) => NULL
    json_query(j, '$.m') => [98765432109.87654321,1.50,1e3,"1.0\" 2"]
    json_query(j, '$.s') => "é\""
    json_query(j, '$.o."a b"[1]') => {"k":"deep"}
    coalesce(json_query(j, '$.z'), json_query(j, '$.absent')) => NULL
    json_object('s', json_value(j, '$.s') || '/\' || chr(10), 'l', json_query(j, '$.l'), 'n', 1.50, 'd', DATE '2031-01-02', 'b', true) => {"s":"é\"/\\\n","l":[],"n":1.50,"d":"2031-01-02","b":true}

aggregates:
  columns: big bigint, d decimal(38,2), s varchar, b boolean, u uuid, none int, k int
  rows: >-
    (9223372036854775807, 0.01, 'b', true, 'f0000000-0000-0000-0000-000000000000', NULL, 2),
    (9223372036854775807, 0.02, 'B', NULL, '00000000-0000-0000-f000-000000000000', NULL, NULL),
    (NULL, 0.07, 'b', false, NULL, NULL, 1), (1, NULL, NULL, NULL, NULL, NULL, 1)
  gives: |
    sum(big) => 18446744073709551615
    avg(big) => 6148914691236517205
    sum(d) => 0.10
    sum(DISTINCT k) => 3
    avg(d) => 0.033333333333
    median(d) => 0.02
    round(avg(d) FILTER (WHERE d < 0.03), 2) => 0.02
    percentile_cont(0.75) WITHIN GROUP (ORDER BY d) => 0.045
    percentile_cont(0.75) WITHIN GROUP (ORDER BY d DESC) => 0.015
    percentile_disc(0.34) WITHIN GROUP (ORDER BY d) => 0.02
    percentile_disc(0.5) WITHIN GROUP (ORDER BY d DESC) FILTER (WHERE d < 0.03) => 0.02
    percentile_disc(0) WITHIN GROUP (ORDER BY none) => NULL
    median(k) FILTER (WHERE s = 'b') => 1.5
    min(s) || max(s) => Bb
    upper(min('é' || s)) => ÉB
    min(b) OR NOT max(b) => false
    max(u) => f0000000-0000-0000-0000-000000000000
    count(*) - count(s) + count(DISTINCT s) => 3
    count(*) FILTER (WHERE k = 1) => 2
    count_if(none > 0) => 0
    concat(sum(none), min(none), bool_and(none > 0), string_agg(none, ',')) =>
    coalesce(avg(none), median(none), stddev_pop(none)) => NULL
    stddev_samp(k) FILTER (WHERE k = 2) => NULL
    var_pop(k) FILTER (WHERE k = 2) => 0
    string_agg(s, '') => Bbb
    string_agg(DISTINCT s, ', ' ORDER BY s DESC) => b, B
    string_agg(d, ' ' ORDER BY k DESC) => 0.01 0.07 0.02
    string_agg(d, ' ' ORDER BY k NULLS FIRST) => 0.02 0.07 0.01

windows:
  columns: k int, v int, s varchar
  rows: (1, NULL, 'a'), (2, 5, 'B'), (3, 7, NULL)
  gives: |
    k || ':' || row_number() OVER (ORDER BY s) => 1:2, 2:1, 3:3
    k || ':' || row_number() OVER (ORDER BY v DESC) => 1:3, 2:2, 3:1
    lag(k) OVER (ORDER BY k) => NULL, 1, 2
    lag(v, 1, 0.5) OVER (ORDER BY k) => 0.5, NULL, 5.0
    lead(s, 2, 'none') OVER (ORDER BY k) => NULL, none, none
    first_value(v) OVER (ORDER BY k) => NULL, NULL, NULL
    nth_value(k, 3) OVER (ORDER BY k) => NULL, NULL, 3
    sum(k) OVER (ORDER BY k ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) => NULL, 1, 3
    sum(k) OVER (ORDER BY k RANGE 1 PRECEDING) => 1, 3, 5
    avg(v) OVER () => 6, 6, 6
    min(s) OVER (ORDER BY k) => a, B, B
    count(*) OVER (PARTITION BY v IS NULL) => 1, 2, 2
    stddev_samp(k) OVER (ORDER BY k) => NULL, 0.7071067811865476, 1

windows over gaps and spans:
  columns: k int, v int, d date, t timestamp, f double
  rows: >-
    (1, 10, '2024-01-31', '2024-03-01 00:00:00.5', 'NaN'), (2, NULL, '2024-02-28', '2024-03-02 00:00:00.5', 1),
    (3, 30, '2024-02-29', '2024-03-02 00:00:01', NULL), (4, NULL, NULL, NULL, 2)
  gives: |
    k * 100 + last_value(abs(v) IGNORE NULLS) OVER (ORDER BY k) => 110, 210, 330, 430
    k * 100 + first_value(v) IGNORE NULLS OVER (ORDER BY k ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) => 110, 230, 330, NULL
    k * 100 + lag(v IGNORE NULLS) OVER (ORDER BY k) => NULL, 210, 310, 430
    k * 100 + lead(v, 1, 0 IGNORE NULLS) OVER (ORDER BY k) => 130, 230, 300, 400
    k * 100 + nth_value(v, 2 IGNORE NULLS) OVER (ORDER BY k) => NULL, NULL, 330, 430
    sum(k) OVER (ORDER BY t RANGE INTERVAL '1 day' PRECEDING) => 1, 3, 5, 4
    sum(k) OVER (ORDER BY d RANGE BETWEEN INTERVAL '1 day' PRECEDING AND CURRENT ROW) => 1, 2, 5, 4
    sum(k) OVER (ORDER BY d RANGE BETWEEN CURRENT ROW AND INTERVAL '1 month' FOLLOWING) => 6, 5, 3, 4
    sum(k) OVER (ORDER BY v DESC RANGE BETWEEN 1 FOLLOWING AND 20 FOLLOWING) => NULL, 6, 1, 6
    sum(k) OVER (ORDER BY v GROUPS 1 PRECEDING) => 1, 9, 4, 9
    count(DISTINCT v) OVER (PARTITION BY k > 1) => 1, 1, 1, 1
    median(k) OVER (ORDER BY k) => 1, 1.5, 2, 2.5
    k * 10 + rank() OVER (ORDER BY f DESC) => 11, 23, 34, 42
    is_nan(max(f) OVER ()) AND min(f) OVER () = 1 => true, true, true, true
