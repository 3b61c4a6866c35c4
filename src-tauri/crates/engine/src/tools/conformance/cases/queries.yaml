a query keeps the rules of expressions:
  snapshot: true
  given:
    src: {columns: "k int, s varchar", rows: "(1, 'a'), (2, 'B'), (3, NULL), (3, 'c')"}
    more: {columns: "k bigint, v decimal(5,1)", rows: "(1, 0.5), (NULL, 2), (4, 1)"}
  steps:
    - {id: q, type: SQL_QUERY, from: [src, more], sql: "WITH src AS (SELECT k / 2 AS half, s FROM $src) SELECT * FROM src ORDER BY s DESC LIMIT 2;"}
  rounds:
    - {columns: "half DOUBLE, s VARCHAR", rows: [1.5|c, 0.5|a]}
    - {with: {sql: "SELECT k * 10 AS k, count(*) FROM $src WHERE k > 1 GROUP BY 1 HAVING count(s) = 1 ORDER BY k DESC LIMIT 5 OFFSET 1"}, columns: "k BIGINT, count BIGINT", rows: [20|1]}
    - {with: {sql: "SELECT * FROM $src FULL JOIN $more USING (k) WHERE s IS NULL"}, rows: [3|NULL|NULL, NULL|NULL|2.0, 4|NULL|1.0]}
    - {with: {sql: "SELECT a.k, b.k FROM $src a, $src AS b WHERE a.s < b.s AND b.k = 1"}, columns: "k INTEGER, k_2 INTEGER", rows: [2|1]}
    - {with: {sql: "SELECT k FROM $src UNION SELECT v FROM $more EXCEPT SELECT 2"}, rows: [0.5, 1.0, 3.0]}
    - {with: {sql: "SELECT k FROM $src INTERSECT SELECT k FROM $more"}, rows: [1]}
    - {with: {sql: "SELECT k FROM $src EXCEPT ALL SELECT 3"}, rows: [1, 2, 3]}
    - {with: {sql: "SELECT s || ' ' FROM $src WHERE k = 1 UNION SELECT s FROM $src WHERE k = 1"}, rows: [a, "a "]}
    - {with: {sql: "SELECT DISTINCT left('a ', k) AS a FROM $src ORDER BY a OFFSET 0"}, rows: [a, "a "]}
    - {with: {sql: "SELECT k, sum(sum(k)) OVER (ORDER BY k > 1) FROM $src GROUP BY k"}, rows: [1|1, 2|9, 3|9]}
    - {with: {sql: "SELECT k FROM $src WHERE k NOT IN (SELECT k FROM $more)"}, rows: []}
    - {with: {sql: "SELECT k, k IN (SELECT k FROM $more WHERE k > 0) AS known FROM $src WHERE s > ''"}, rows: [1|true, 2|false, 3|false]}
    - {with: {sql: "SELECT s FROM $src WHERE NOT EXISTS (SELECT 1 FROM $more WHERE $more.k = $src.k)"}, rows: [B, NULL, c]}
    - {with: {sql: "SELECT DISTINCT k, (SELECT max(v) FROM $more) AS top FROM $src ORDER BY k DESC LIMIT 2"}, rows: [3|2.0, 2|2.0]}
    - {with: {sql: "SELECT * EXCLUDE (k) FROM $src QUALIFY row_number() OVER (PARTITION BY k ORDER BY s) = 1"}, rows: [a, B, c]}
    - {with: {sql: "SELECT DISTINCT ON (k) k, s FROM $src ORDER BY k, s NULLS FIRST"}, rows: [1|a, 2|B, 3|NULL]}
    - {with: {sql: "SELECT k, sum(k) OVER w AS running FROM $src WINDOW w AS (ORDER BY k, s ROWS 1 PRECEDING)"}, rows: [1|1, 2|3, 3|5, 3|6]}
    - {with: {sql: "SELECT * FROM (VALUES (1, '2024-01-01'), (2.5, DATE '2024-01-02'), (NULL, NULL)) AS t(n, d)"}, rows: [1.0|2024-01-01, 2.5|2024-01-02, NULL|NULL]}
    - {with: {sql: "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r"}, rows: [1, 2, 3]}
    - {with: {sql: "SELECT s FROM $src GROUP BY k"}, fails: [neither grouped]}
    - {with: {sql: "SELECT * FROM src"}, fails: ["write $src"]}
    - {with: {sql: "SELECT 1; DELETE FROM t"}, fails: [cannot be read]}

subqueries read the query around them:
  snapshot: true
  given:
    c: {columns: "id int, k varchar", rows: "(1, 'a'), (2, 'b'), (3, 'b'), (NULL, 'c')"}
    o: {columns: "id int, v decimal(5,2)", rows: "(2, 1.00), (2, 1.01), (3, NULL), (NULL, 4)"}
  steps:
    - {id: q, type: SQL_QUERY, from: [c, o], sql: "SELECT id, (SELECT count(*) FROM $o WHERE $o.id = $c.id) AS n FROM $c ORDER BY n DESC LIMIT 2"}
  rounds:
    - {rows: [2|2, 3|1]}
    - {with: {sql: "SELECT id, (SELECT count(*) + 1 FROM $o WHERE $o.id = $c.id) FROM $c"}, rows: [1|1, 2|3, 3|2, NULL|1]}
    - {with: {sql: "SELECT id, (SELECT count(*) FROM $o WHERE $o.id < $c.id) FROM $c"}, rows: [1|0, 2|0, 3|2, NULL|0]}
    - {with: {sql: "SELECT id FROM $c ORDER BY EXISTS (SELECT 1 FROM $o WHERE $o.id = $c.id) DESC, id DESC LIMIT 3"}, rows: [3, 2, 1]}
    - {with: {sql: "SELECT DISTINCT ON ((SELECT count(*) > 0 FROM $o WHERE $o.id = $c.id)) id FROM $c"}, rows: [1, 2]}
    - {with: {sql: "SELECT count(*) FROM $c GROUP BY (SELECT count(*) FROM $o WHERE $o.id = $c.id)"}, rows: [2, 1, 1]}
    - {with: {sql: "SELECT id, (SELECT v FROM $o WHERE $o.id = $c.id ORDER BY v DESC LIMIT 1) FROM $c"}, rows: [1|NULL, 2|1.01, 3|NULL, NULL|NULL]}
    - {with: {sql: "SELECT id, (SELECT v FROM $o WHERE $o.id = $c.id) FROM $c WHERE id <> 2"}, rows: [1|NULL, 3|NULL]}
    - {with: {sql: "SELECT (SELECT v FROM $o WHERE $o.id = $c.id) FROM $c"}, fails: [row]}
    - {with: {sql: "SELECT k FROM $c GROUP BY k HAVING EXISTS (SELECT 1 FROM $o WHERE $o.id = count($c.id))"}, rows: [b]}
    - {with: {sql: "SELECT id, id IN (SELECT id FROM $o), id IN (SELECT id FROM $o WHERE v > 9) FROM $c"}, rows: [1|NULL|false, 2|true|false, 3|true|false, NULL|NULL|false]}
    - {with: {sql: "SELECT id FROM $c WHERE (id, k) IN (SELECT id, 'b' FROM $o)"}, rows: [2, 3]}
    - {with: {sql: "SELECT id, (id, k) NOT IN (SELECT id, 'a' FROM $o) FROM $c"}, rows: [1|NULL, 2|true, 3|true, NULL|true]}
    - {with: {sql: "SELECT id FROM $c WHERE id >= ALL (SELECT id FROM $o WHERE v < 2)"}, rows: [2, 3]}
    - {with: {sql: "SELECT id, (SELECT count(*) FROM $o AS a FULL JOIN $o AS b ON a.id = b.id + 1 WHERE a.id = $c.id) FROM $c"}, rows: [1|0, 2|2, 3|2, NULL|0]}
    - {with: {sql: "SELECT 1 AS one FROM $c WHERE (SELECT v > 3 AS one FROM $o ORDER BY v DESC LIMIT 1) AND id = 1"}, rows: [1]}
    - {with: {sql: "SELECT count(DISTINCT id), count(DISTINCT r) FROM (SELECT id, random() AS r FROM $c WHERE id > 0 ORDER BY random() LIMIT 2) AS t"}, rows: [2|2]}
    - {with: {sql: "SELECT count(*) FROM (SELECT random() AS a, a AS b, random() AS c FROM $c) AS t WHERE a = b AND a <> c"}, rows: [4]}

groups have totals:
  given:
    src: {columns: "k varchar, n int, v int", rows: "('a', 0, 1), ('b', 0, 2), ('b', 1, 3), (NULL, 1, 4)"}
  steps:
    - {id: q, type: SQL_QUERY, from: [src], sql: "SELECT k, sum(v), grouping(k) FROM $src GROUP BY ROLLUP (k)"}
  rounds:
    - {rows: [a|1|0, b|5|0, NULL|4|0, NULL|10|1]}
    - {with: {sql: "SELECT coalesce(k, '-'), n + 1, grouping(k, n + 1) FROM $src WHERE v < 3 GROUP BY CUBE (k, n + 1)"}, rows: [a|1|0, b|1|0, a|NULL|1, b|NULL|1, -|1|2, -|NULL|3]}
    - {with: {sql: "SELECT k, count(*), sum(v), grouping(k) FROM $src WHERE v > 9 GROUP BY GROUPING SETS ((k), (), ())"}, rows: [NULL|0|NULL|1, NULL|0|NULL|1]}
    - {with: {sql: "SELECT n, sum(n), rank() OVER (PARTITION BY grouping(n) ORDER BY sum(v) DESC) FROM $src GROUP BY n WITH ROLLUP"}, rows: [0|0|2, 1|2|1, NULL|2|1]}
    - {with: {sql: "SELECT a FROM (SELECT true AS a, true AS b FROM $src) AS t GROUP BY CUBE (a, b)"}, rows: ["true", "true", "NULL", "NULL"]}
    - {with: {sql: "SELECT 'all', count(*) FROM $src WHERE v > 9 GROUP BY 1"}, rows: []}
    - {with: {sql: "SELECT 'all' FROM $src GROUP BY 1"}, rows: [all]}
    - {with: {sql: "SELECT n, rank() OVER (PARTITION BY grouping(n) ORDER BY sum(v) DESC) AS place FROM $src GROUP BY ROLLUP (n) ORDER BY place DESC LIMIT 1"}, rows: [0|2]}
    - {with: {sql: "SELECT n, sum(v) * 100 / sum(sum(v)) OVER () AS share FROM $src GROUP BY n ORDER BY share DESC LIMIT 1"}, rows: [1|70.000000000000]}
    - {with: {sql: "SELECT least(5e-1, cast('NaN' AS DOUBLE)), least(cast('NaN' AS DOUBLE), NULL)"}, rows: [0.5|NaN]}
    - {with: {sql: "SELECT count(DISTINCT n), median(v), string_agg(k, '' ORDER BY v) FROM $src"}, rows: [2|2.5|abb]}
    - {with: {sql: "SELECT k, count(DISTINCT n), median(v) FROM $src WHERE k IN ('a', 'b') GROUP BY ROLLUP (k)"}, rows: [a|1|1.0, b|2|2.5, NULL|2|2.0]}
    - {with: {sql: "SELECT count(DISTINCT (k, n)) FROM $src"}, rows: [4]}
    - {with: {sql: "SELECT grouping(v) FROM $src GROUP BY ROLLUP (k)"}, fails: [only keys]}
    - {with: {sql: "SELECT DISTINCT k FROM $src ORDER BY v"}, fails: [their own columns]}

joins in brackets and as of a time:
  snapshot: true
  given:
    sales: {columns: "id int, currency varchar, day date", rows: "(1, 'EUR', '2024-03-01'), (2, 'EUR', '2024-03-05'), (3, 'GBP', '2024-03-01'), (4, 'EUR', NULL)"}
    rates: {columns: "currency varchar, day date, rate decimal(5,2)", rows: "('EUR', '2024-03-01', 1.1), ('EUR', '2024-03-04', 1.3), ('EUR', '2024-03-04', 1.2), ('GBP', '2024-03-02', 2), ('EUR', NULL, 9)"}
  steps:
    - {id: q, type: SQL_QUERY, from: [sales, rates], sql: "SELECT id, rate FROM $sales s ASOF JOIN $rates r ON s.currency = r.currency AND s.day >= r.day"}
  rounds:
    - {rows: [1|1.10, 2|1.20]}
    - {with: {sql: "SELECT id, rate FROM $sales ASOF LEFT JOIN $rates USING (currency, day)"}, rows: [1|1.10, 2|1.20, 3|NULL, 4|NULL]}
    - {with: {sql: "SELECT id, rate FROM $sales s ASOF JOIN $rates r MATCH_CONDITION (r.day > s.day) ON s.currency = r.currency"}, rows: [1|1.20, 2|NULL, 3|2.00, 4|NULL]}
    - {with: {sql: "SELECT id, r.day FROM $sales s ASOF JOIN $rates r ON s.day > r.day"}, rows: [2|2024-03-04]}
    - {with: {sql: "SELECT id FROM $sales s ASOF JOIN $rates r ON s.currency = r.currency"}, fails: [as-of join needs one]}
    - steps: [{id: j, type: JOIN, from: [sales, rates], joins: [{type: asof_left, with: rates, condition: "$sales.currency = $rates.currency AND $sales.day >= $rates.day"}]}]
      rows: [1|EUR|2024-03-01|EUR|2024-03-01|1.10, 2|EUR|2024-03-05|EUR|2024-03-04|1.20, 3|GBP|2024-03-01|NULL|NULL|NULL, 4|EUR|NULL|NULL|NULL|NULL]
    - {with: {sql: "SELECT s.id, b.id FROM $sales s LEFT JOIN ($rates r JOIN $sales b ON b.day = r.day AND b.id = 3) ON s.currency = r.currency AND s.id < 2"}, rows: [1|3, 2|NULL, 3|NULL, 4|NULL]}
    - {with: {sql: "SELECT count(*) FROM $sales a, $sales b RIGHT JOIN $rates r ON false"}, rows: [20]}
    - {with: {sql: "SELECT count(*) FROM (SELECT 1 AS one FROM $sales a, $sales b) AS t LEFT JOIN $sales s ON t.one = s.id"}, rows: [16]}

a value is named once, and only computed where it is reached:
  given:
    src: {columns: "s varchar, v bigint", rows: "('12', 1), ('x', 2), (NULL, NULL)"}
  steps:
    - {id: q, type: SQL_QUERY, from: [src], sql: "SELECT nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(v, 2), 3), 4), 5), 6), 7), 8), 9), 10), 11), 12), 13), 14), 15), 16), 17), 18), 19), 20), 21) FROM $src"}
  rounds:
    - {rows: [1, NULL, NULL]}
    - {with: {sql: "SELECT CASE WHEN s <> 'x' THEN round(round(round(round(cast(s AS INTEGER) / 7, 4), 3), 2), 1) END FROM $src"}, rows: [1.7, NULL, NULL]}
    - {with: {sql: "SELECT round(round(round(round(cast(s AS INTEGER) / 7, 4), 3), 2), 1) FROM $src WHERE s <> 'x'"}, rows: [1.7]}
    - {with: {sql: "SELECT v % 2, round(round(round(sum(round(round(round(v / 7, 4), 3), 2)), 3), 2), 1) FROM $src GROUP BY v % 2"}, rows: [1|0.1, 0|0.3, NULL|NULL]}
    - {with: {sql: "SELECT v FROM $src a WHERE 12 IN (SELECT cast(cast(b.v + 10 AS VARCHAR) AS INTEGER) FROM $src b JOIN $src c ON b.v = c.v WHERE c.v = a.v) IS TRUE"}, rows: [2]}
    - {with: {sql: "SELECT a.v FROM $src a LEFT JOIN $src b ON round(round(round(a.v / 1, 3), 2), 1) = round(round(round(b.v / 2, 3), 2), 1) WHERE b.v = 2"}, rows: [1]}

a quotient goes into a column of floats:
  given:
    src: {columns: "k int, price decimal(12,2)", rows: "(1, 1000000.00)"}
  steps:
    - {id: f, type: FUNCTION, from: [src], columns: [{name: k, expr: k}, {name: third, expr: "price / 3e0"}]}
    - {id: t, type: TABLE, from: [f], table: "@table", construct: create}
  rounds:
    - {columns: "k INTEGER, third DOUBLE", rows: [1|333333.3333333333]}
    - steps:
        - {id: f, type: FUNCTION, from: [src], columns: [{name: k, expr: k + 1, type: INTEGER}, {name: third, expr: "price / 3"}]}
        - {id: t, type: TABLE, from: [f], table: "@table", construct: create}
      columns: "k INTEGER, third DOUBLE"
      rows: [1|333333.3333333333, 2|333333.3333333333]

a large product is written:
  given:
    src: {columns: "a decimal(18,2), b decimal(18,2)", rows: "(9999999999999999.99, 9999999999999999.99), (1.5, 2)"}
  steps:
    - {id: f, type: FUNCTION, from: [src], columns: [{name: product, expr: a * b}]}
    - {id: t, type: TABLE, from: [f], table: "@table", construct: create}
  rows: ["99999999999999999800000000000000.0001", "3.0000"]

a join's only test may be NULL or a column by itself:
  given:
    src: {columns: "k int, s varchar", rows: "(1, 'a'), (2, 'b'), (3, 'a')"}
  steps:
    - {id: q, type: SQL_QUERY, from: [src], sql: "SELECT k FROM $src a WHERE k IN (SELECT b.k - 1 / nullif(1, 0) FROM $src b WHERE b.s <> a.s)"}
  rounds:
    - {rows: [1, 2]}
    - {with: {sql: "SELECT k FROM $src a WHERE EXISTS (SELECT 1 FROM $src b WHERE b.s <> a.s AND a.k = b.k - nullif(1, 0))"}, rows: [1, 2]}
    - {with: {sql: "SELECT a.k FROM $src a JOIN (SELECT k = 1 AS is_first FROM $src) b ON CASE WHEN false THEN true ELSE b.is_first END"}, rows: [1, 2, 3]}
