every type survives a table:
  given:
    src:
      columns: >-
        "select" smallint, "Net %" int, "a.b" bigint, "größe" decimal(38,10), r real, "it's" double, "say ""hi""" varchar,
        "back\slash" date, t time, "src.x" timestamp, z timestamptz, bin blob, u uuid, j json, "?" boolean
      rows: >-
        (-32768, -2147483648, -9223372036854775808, -9999999999999999999999999999.9999999999, -1.5, -1.7976931348623157e308, '',
         '1900-01-01', '00:00:00', '1931-08-08 01:02:03.000004', '1969-12-31 23:59:59.999999Z', '', '00000000-0000-0000-0000-000000000001', '{"b": 1, "a": [2]}', false),
        (32767, 2147483647, 9223372036854775807, 0.0000000001, 0.1, 'NaN', 'NULL \N 日本語 🙂 \', '2299-12-31', '23:59:59.999999',
         '9999-12-31 23:59:59', '2031-03-09 02:30:00-07', '\x00\xFF'::blob, 'ffffffff-e89b-12d3-a456-426614174000', 'null', true),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  steps:
    - {id: f, type: FILTER, from: [src], condition: '"select" <> 0 OR `a.b` IS NULL'}
    - {id: w, type: TABLE, from: [f], table: "@table", construct: create, upsert: true, keys: ["a.b"]}
  columns: >-
    select SMALLINT, Net % INTEGER, a.b BIGINT, größe DECIMAL(38,10), r REAL, it's DOUBLE, say "hi" VARCHAR, back\slash DATE,
    t TIME, src.x TIMESTAMP, z TIMESTAMPTZ, bin BINARY, u UUID, j JSON, ? BOOLEAN
  rows:
    - '-32768|-2147483648|-9223372036854775808|-9999999999999999999999999999.9999999999|-1.5|-1.7976931348623157e308||1900-01-01|00:00:00|1931-08-08T01:02:03.000004|1969-12-31T23:59:59.999999Z||00000000-0000-0000-0000-000000000001|{"b": 1, "a": [2]}|false'
    - '32767|2147483647|9223372036854775807|0.0000000001|0.1|NaN|NULL \N 日本語 🙂 \|2299-12-31|23:59:59.999999|9999-12-31T23:59:59|2031-03-09T09:30:00Z|00ff|ffffffff-e89b-12d3-a456-426614174000|null|true'
    - NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
  rounds: [{}, {}]

an output name never hides an input column:
  snapshot: true
  given: {src: {columns: "k int, src int", rows: "(1, 5), (2, 6), (10, 7)"}}
  steps:
    - id: f
      type: FUNCTION
      from: [src]
      where: k = 1 OR twice = 12
      keep_input: true
      columns: [{name: K, expr: k * 10}, {name: after, expr: k + 1}, {name: twice, expr: src * 2}, {name: more, expr: twice + 1, type: "DECIMAL(5,1)"}, {name: in $USD, expr: "NULL"}]
  columns: K BIGINT, src INTEGER, after BIGINT, twice BIGINT, more DECIMAL(5,1), in $USD VARCHAR
  rows: [10|5|2|10|11.0|NULL, 20|6|3|12|13.0|NULL]

scalar columns form the groups:
  snapshot: true
  given: {src: {columns: "k varchar, v int", rows: "('a', 1), ('a', 2), (NULL, 5), (NULL, 6), ('b', 1), ('c', -4)"}}
  steps:
    - id: g
      type: SUMMARIZE
      from: [src]
      where: v > 0
      having: total > 2
      columns: [{name: k, expr: upper(k)}, {name: one, expr: "1"}, {name: total, expr: sum(v)}, {name: v, expr: avg(v)}, {name: place, expr: rank() OVER (ORDER BY sum(v) DESC)}]
  rounds:
    - rows: [A|1|3|1.5|2, NULL|1|11|5.5|1]
    - {given: {src: ""}, rows: []}
    - {with: {columns: [{name: total, expr: v + sum(v)}]}, fails: [neither grouped]}

the aggregates of no rows:
  given: {src: {columns: "v int", rows: ""}}
  steps:
    - id: g
      type: GROUP_BY
      from: [src]
      aggregates: [{function: count}, {function: count_distinct, column: V}, {function: sum, column: v}, {function: avg, column: v, name: mean}, {function: min, column: v}]
  columns: count BIGINT, count_distinct_v BIGINT, sum_v BIGINT, mean DOUBLE, min_v INTEGER
  rounds:
    - rows: [0|0|NULL|NULL|NULL]
    - {given: {src: "(2147483647), (2147483647), (NULL)"}, rows: [3|1|4294967294|2147483647|2147483647]}

group by with no aggregate gives the distinct values:
  given: {src: {columns: "k varchar", rows: "('a'), ('A'), ('a '), ('a'), (NULL), (NULL)"}}
  steps: [{id: g, type: GROUP_BY, from: [src], group_by: [k]}]
  rows: [a, A, "a ", NULL]

each kind of join:
  snapshot: true
  given:
    "4": {columns: "k int, l varchar", rows: "(1, 'one'), (2, 'two'), (NULL, 'none')"}
    "5": {columns: "k bigint, r int", rows: "(1, 10), (1, 11), (3, 30), (NULL, 99)"}
  steps:
    - {id: j, type: JOIN, from: [4, 5], joins: [{type: full, with: 5, condition: $4.k > $5.k}], columns: [{name: l, expr: l}, {name: r, expr: $5.r}]}
  rounds:
    - rows: [one|NULL, two|10, two|11, none|NULL, NULL|30, NULL|99]
    - {with: {joins: [{type: inner, with: 5, condition: $4.k = $5.k}]}, rows: [one|10, one|11]}
    - {with: {joins: [{type: left, with: 5, condition: $4.k = $5.k AND r > 10}]}, rows: [one|11, two|NULL, none|NULL]}
    - {with: {joins: [{type: right, with: 5, condition: $4.k IS NOT DISTINCT FROM $5.k}]}, rows: [one|10, one|11, NULL|30, none|99]}
    - {with: {joins: [{type: left, with: 5, condition: $4.k = $5.k OR r = 30}]}, rows: [one|10, one|11, one|30, two|30, none|30]}
    - {with: {joins: [{type: cross, with: 5}]}, given: {"5": "(7, 70)"}, rows: [one|70, two|70, none|70]}
    - {with: {joins: [{type: left, with: 5, condition: "true"}]}, given: {"5": ""}, rows: [one|NULL, two|NULL, none|NULL]}
    - {with: {joins: [{type: semi, with: 5, condition: $4.k >= $5.k}], columns: []}, rows: [1|one, 2|two]}
    - {with: {joins: [{type: anti, with: 5, condition: $4.k = $5.k}], columns: []}, rows: [2|two, NULL|none]}
    - {with: {joins: [{type: anti, with: 5, condition: $4.k = $5.k}]}, fails: ['There is no input "$5"']}

joins apply in their order:
  given:
    a: {columns: "k int", rows: "(1), (2)"}
    b: {columns: "k int", rows: "(2)"}
    c: {columns: "k int", rows: "(2), (3)"}
  steps:
    - {id: j, type: JOIN, from: [a, b, c], joins: [{type: anti, with: b, condition: $a.k = $b.k}, {type: full, with: c, condition: $a.k = $c.k}]}
  columns: k INTEGER, c_k INTEGER
  rows: [1|NULL, NULL|2, NULL|3]

union matches by name:
  snapshot: true
  given:
    a: {columns: 'x int, y varchar, "only a" date', rows: "(1, 'p', NULL), (1, 'p', NULL), (3, NULL, '2024-01-01')"}
    b: {columns: "Y varchar, x decimal(5,2)", rows: "('p', 1), (NULL, 0.25)"}
  steps: [{id: u, type: UNION, from: [a, b]}]
  rounds:
    - {columns: "x DECIMAL(12,2), y VARCHAR, only a DATE", rows: [1.00|p|NULL, 3.00|NULL|2024-01-01, 0.25|NULL|NULL]}
    - {with: {all: true, columns: [{name: v, from: {a: x, b: y}, type: VARCHAR}]}, rows: [1, 1, 3, p, NULL]}
    - {with: {columns: [{name: v, from: {a: x, b: y}}]}, fails: [do not go together]}

minus does not depend on collation:
  given:
    a: {columns: "s varchar, n int", rows: "('a&b', 1), ('a b', 1), ('ab', 1), ('A-b', 1), (NULL, NULL), ('x', 2), ('x', 2), ('AB', 1)"}
    b: {columns: "n bigint, s varchar, more int", rows: "(1, 'A-b', 0), (1, 'ab', 0), (1, 'a b', 0), (1, 'a&b', 0), (NULL, NULL, 0)"}
  steps: [{id: m, type: MINUS, from: [a, b]}]
  rounds:
    - rows: [x|2, AB|1]
    - {given: {a: ""}, rows: []}
    - {with: {from: [b, a]}, fails: ['lacks "more"']}

dedupe keeps the same row everywhere:
  snapshot: true
  given: {src: {columns: "k int, position varchar, tie int", rows: "(1, NULL, 1), (1, 'B', 3), (1, 'B', 2), (1, 'a', 4), (NULL, 'x', 5), (NULL, 'y', 6), (NULL, 'y', 6)"}}
  steps: [{id: d, type: DEDUPE, from: [src], keys: [k], order_by: position}]
  rounds:
    - rows: [1|B|2, NULL|x|5]
    - {with: {order_by: "position DESC, tie"}, rows: [1|a|4, NULL|y|6]}
    - {with: {order_by: position NULLS FIRST}, rows: [1|NULL|1, NULL|x|5]}
    - {with: {keys: []}, rows: [1|NULL|1, 1|B|3, 1|B|2, 1|a|4, NULL|x|5, NULL|y|6]}

sort keeps the same rows everywhere:
  snapshot: true
  given: {src: {columns: "k int, name varchar", rows: "(2, 'b'), (NULL, 'n'), (2, 'a'), (1, 'z'), (3, 'B')"}}
  steps: [{id: s, type: SORT, from: [src], order_by: k, limit: 2}]
  rounds:
    - rows: [1|z, 2|a]
    - {with: {order_by: k DESC, offset: 3}, rows: [1|z, NULL|n]}
    - {with: {order_by: "name", exclude: [name]}, rows: ["3", "2"]}

select chooses, renames, reorders and casts:
  given: {src: {columns: "id int, \"a b\" varchar, other int", rows: "(1, '2.5', 9), (2, NULL, 9)"}}
  steps: [{id: s, type: SELECT, from: [src], columns: [{column: a b, name: price, type: "DECIMAL(4,2)"}, {column: id}]}]
  columns: ["price DECIMAL(4,2)", id INTEGER]
  rows: [2.50|1, NULL|2]

windows settle ties the same everywhere:
  given: {src: {columns: "k int, day int, v int", rows: "(1, 1, 30), (1, 1, 10), (1, 2, 5), (1, NULL, 7), (NULL, 1, 1)"}}
  steps:
    - {id: w, type: WINDOW, from: [src], partition_by: [k], order_by: [{column: day}], functions: [{function: sum, column: v}]}
  rounds:
    - with: {functions: [{function: row_number}, {function: rank}, {function: sum, column: v}, {function: lag, column: v}, {function: last, column: v}]}
      rows: [1|1|10|1|1|10|NULL|7, 1|1|30|2|1|40|10|7, 1|2|5|3|3|45|30|7, 1|NULL|7|4|4|52|5|7, NULL|1|1|1|1|1|NULL|1]
    - with: {frame: moving, preceding: 1, order_by: [{column: day, descending: true}], functions: [{function: max, column: v}, {function: ntile, n: 2}]}
      rows: [1|2|5|5|1, 1|1|10|10|1, 1|1|30|30|2, 1|NULL|7|30|2, NULL|1|1|1|1]
    - with: {order_by: [], functions: [{function: count, name: all}]}
      rows: [1|1|10|4, 1|1|30|4, 1|2|5|4, 1|NULL|7|4, NULL|1|1|1]
    - {with: {order_by: [], functions: [{function: lead, column: v}]}, fails: [order of the rows]}

a union and a minus match columns of other names:
  given:
    a: {columns: "id int, net int", rows: "(1, 10), (2, 20)"}
    b: {columns: "price int, id int", rows: "(20, 2), (30, 3)"}
  steps: [{id: u, type: UNION, from: [a, b], keep_others: true, columns: [{name: net, from: {b: price}}]}]
  rounds:
    - rows: [1|10, 2|20, 3|30]
    - {steps: [{id: m, type: MINUS, from: [a, b], compare: {net: price}}], rows: [1|10]}

masks are the same everywhere:
  snapshot: true
  given: {src: {columns: "s varchar, keep int, n bigint, d date", rows: "('zoë', 1, -5, '1931-08-08'), (NULL, 2, NULL, NULL)"}}
  steps: [{id: m, type: MASK, from: [src], columns: [s, n, d], salt: 'it''s\', postfix: _x}]
  rounds:
    - columns: s_x VARCHAR, keep INTEGER, n_x VARCHAR, d_x VARCHAR
      rows: [4352b74b7586f53416e58da040c38bac2d46165a15584332b515c1826c07ef37|1|af2691080c08c6e2638e3b4fe49da50274a4c5861f9eec9c073adf98d5d76342|22b191b6c235dedcd30b939d12825fbe0e568cc1b1f06ee070f2f208d91a7393, NULL|2|NULL|NULL]
    - {with: {template: "concat(right($COLUMN, 2), '*')"}, rows: [oë*|1|-5*|08*, NULL|2|NULL|NULL]}

pivot finds its values on each run:
  snapshot: true
  given: {src: {columns: "k int, kind varchar, v int", rows: "(1, 'b', 1), (1, 'b', 2), (NULL, 'c', 4)"}}
  steps: [{id: p, type: PIVOT, from: [src], keys: [k], pivot: kind, value: v, table: "@table"}]
  rounds:
    - {columns: "k INTEGER, b BIGINT, c BIGINT", rows: [1|3|NULL, NULL|NULL|4]}
    - {rows: [1|3|NULL, NULL|NULL|4]}
    - given: {src: "(1, 'b', 1), (2, 'B', 2), (2, NULL, 3), (2, 'null', 4), (1, 'K', NULL), (1, '', 6)"}
      with: {aggregate: count($COLUMN)}
      columns: k INTEGER, empty BIGINT, B BIGINT, K_2 BIGINT, b_2 BIGINT, null BIGINT, null_2 BIGINT
      rows: [1|1|0|0|1|0|0, 2|0|1|0|0|1|1]
    - {with: {max_columns: 1}, fails: [max_columns], rows: [1|1|0|0|1|0|0, 2|0|1|0|0|1|1]}
    - {with: {pivot: v * 5, prefix: "n ", value: kind, aggregate: max}, columns: "k INTEGER, n 5 VARCHAR, n 10 VARCHAR, n 20 VARCHAR", rows: [1|b|b|NULL, NULL|NULL|NULL|c]}
    - {given: {src: ""}, columns: k INTEGER, rows: []}

pivot takes its keys from upstream and feeds later steps:
  given: {src: {columns: "k int, kind varchar, v int", rows: "(1, 'a', 1), (1, 'b', 2), (2, 'a', 4)"}}
  steps:
    - {id: t, type: TABLE, from: [src], table: "@table_in", construct: create, columns: [{name: k, key: true}]}
    - {id: p, type: PIVOT, from: [t], pivot: kind, value: v}
    - {id: f, type: FUNCTION, from: [p], keep_input: true, columns: [{name: both, expr: a + b}]}
    - {id: w, type: TABLE, from: [f], table: "@table", construct: create}
  rows: [1|1|2|3, 2|4|NULL|NULL]

a cache gives its input to every reader:
  given: {src: {columns: "k int, v varchar", rows: "(1, 'a'), (1, 'a'), (NULL, NULL)"}}
  steps:
    - {id: c, type: CACHE, from: [src], level: DISK_ONLY}
    - {id: f, type: FILTER, from: [c], condition: k = 1}
    - {id: u, type: UNION, from: [c, f], all: true}
  rows: [1|a, 1|a, 1|a, 1|a, NULL|NULL]
