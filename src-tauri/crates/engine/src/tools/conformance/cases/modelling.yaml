flatten keeps every digit, and every parent:
  snapshot: true
  given:
    src:
      columns: id int, doc json
      rows: >-
        (1, '{"items": [{"sku": "a\"é", "n": 98765432109.87654321, "more": {"at": 1.50, "list": [1e3, "x y", null]}}, {"sku": 1.10, "n": 2e2, "more": "s"}]}'),
        (2, '{"items": []}'), (3, '{"items": null}'), (4, '{}'), (5, NULL),
        (6, '{"items": [null, {"sku": "null", "n": "7.50", "more": null}, {"sku": "", "n": 0E-10}, {"sku": {"a": [true, 1.50]}}, {"sku": "[ 1 ]", "more": 1.50}]}')
  steps:
    - id: f
      type: FLATTEN
      from: [src]
      column: doc
      expand: $.items[*]
      index_column: line
      columns: [{name: sku}, {name: n, type: "DECIMAL(20,8)"}, {name: more, type: JSON}, {name: second, path: "$.more.list[1]"}]
  columns: id INTEGER, line BIGINT, sku VARCHAR, n DECIMAL(20,8), more JSON, second VARCHAR
  rows:
    - '1|1|a"é|98765432109.87654321|{"at":1.50,"list":[1e3,"x y",null]}|x y'
    - '1|2|1.10|200.00000000|"s"|NULL'
    - 2|NULL|NULL|NULL|NULL|NULL
    - 3|NULL|NULL|NULL|NULL|NULL
    - 4|NULL|NULL|NULL|NULL|NULL
    - 5|NULL|NULL|NULL|NULL|NULL
    - 6|1|NULL|NULL|NULL|NULL
    - 6|2|null|7.50000000|NULL|NULL
    - 6|3||0.00000000|NULL|NULL
    - '6|4|{"a":[true,1.50]}|NULL|NULL|NULL'
    - "6|5|[ 1 ]|NULL|1.50|NULL"

flatten refuses what it would change:
  given: {src: {columns: doc varchar, rows: "('{\"v\": 12.0, \"V\": 123456789012345678901234567890, \"a {0} b\": \"2031-03-04\", \"t\": true}')"}}
  steps: [{id: f, type: FLATTEN, from: [src], column: doc, columns: [{name: v, type: INTEGER}]}]
  rounds:
    - with: {columns: [{name: v, type: INTEGER}, {name: w, path: $.V, type: "DECIMAL(38,0)"}, {name: day, path: '$."a {0} b"', type: DATE}, {name: t, type: BOOLEAN}]}
      rows: [12|123456789012345678901234567890|2031-03-04|true]
    - {given: {src: "('{\"v\": 12.5}')"}, fails: ["12.5", INTEGER]}
    - {given: {src: "('{\"v\": 2147483648}')"}, fails: ["2147483648"]}
    - {given: {src: "('{\"v\": [7]}')"}, fails: ["[7]"]}
    - {given: {src: "('{\"v\": 0.10000000000000000001}')"}, with: {columns: [{name: v, type: "DECIMAL(10,2)"}]}, fails: ["0.10000000000000000001"]}
    - {given: {src: "('{\"v\": \"many\"}')"}, with: {expand: $.v}, fails: [many, not an array]}
    - {given: {src: "('{\"v\": 1')"}, fails: []}

flatten opens two levels, and splits text:
  given: {src: {columns: "id int, doc json", rows: "(1, '[[\"a.|b.|\", \"\"], []]'), (2, '[[\"c\"]]'), (3, '[]')"}}
  steps:
    - {id: a, type: FLATTEN, from: [src], column: doc, expand: $, keep_empty: false, columns: [{name: doc, path: $, type: JSON}]}
    - {id: b, type: FLATTEN, from: [a], column: doc, expand: $, keep_empty: false, columns: [{name: text, path: $}]}
    - {id: c, type: FLATTEN, from: [b], column: text, split: ".|", index_column: at, keep_column: true, columns: [{name: part}]}
  rows: [1|a.|b.||1|a, 1|a.|b.||2|b, 1|a.|b.||3|, 1||NULL|NULL, 2|c|1|c]

table functions read the sources before them:
  given: {src: {columns: "id int, doc json, tags varchar", rows: "(1, '[{\"n\": 2}, {\"n\": 3}]', 'x,y'), (2, '[]', 'y'), (3, '[{\"n\": 5}]', NULL)"}}
  steps: [{id: q, type: SQL_QUERY, from: [src]}]
  rounds:
    - with: {sql: "SELECT id, i.*, t.value FROM $src o, JSON_TABLE(o.doc, '$[*]' COLUMNS (at FOR ORDINALITY, n INTEGER PATH '$.n')) i LEFT JOIN split_text(o.tags, ',') t ON true"}
      rows: [1|1|2|x, 1|1|2|y, 1|2|3|x, 1|2|3|y, 3|1|5|NULL]
    - with: {sql: "SELECT id, (SELECT sum(n) FROM JSON_TABLE(o.doc, '$[*]' COLUMNS (n INTEGER PATH '$.n')) i) FROM $src o WHERE EXISTS (SELECT 1 FROM split_text(o.tags, ',') WHERE value = 'y')"}
      rows: [1|5, 2|NULL]
    - with: {sql: "SELECT tag, json_array_agg(json_object('id', id, 'tag', tag) ORDER BY id DESC) FROM $src CROSS JOIN split_text(tags, ',') AS t(tag) GROUP BY tag"}
      rows: ['x|[{"id":1,"tag":"x"}]', 'y|[{"id":2,"tag":"y"},{"id":1,"tag":"y"}]']

unpivot holds every value:
  snapshot: true
  given: {src: {columns: "shop varchar, jan int, \"it's\" decimal(5,1), note varchar", rows: "('a', 1, 2.5, 'x'), (NULL, NULL, 3, NULL)"}}
  steps: [{id: u, type: UNPIVOT, from: [src], columns: [jan, "it's"], name_column: month, value_column: sold}]
  rounds:
    - columns: shop VARCHAR, note VARCHAR, month VARCHAR, sold DECIMAL(11,1)
      rows: [a|x|jan|1.0, a|x|it's|2.5, NULL|NULL|jan|NULL, NULL|NULL|it's|3.0]
    - {with: {columns: [jan, note], keep_nulls: false}, rows: [a|2.5|jan|1, a|2.5|note|x]}

series include both ends:
  snapshot: true
  steps: [{id: s, type: SERIES, column: v, start: 2032-01-31, end: "DATE '2032-04-29'", every: 1 month}]
  rounds:
    - {columns: v DATE, rows: [2032-01-31, 2032-02-29, 2032-03-31]}
    - {with: {start: "TIMESTAMP '1969-12-31 23:30:00.5'", end: "1970-01-01 00:30:00", every: 30 minutes}, rows: ["1969-12-31T23:30:00.500000", "1970-01-01T00:00:00.500000"]}
    - {with: {start: "1", end: "0.5", every: "-0.25"}, rows: ["1.00", "0.75", "0.50"]}
    - {with: {start: "5", end: "4", every: "3"}, rows: []}
    - {with: {start: "1", end: "100000001", every: "1"}, fails: ["100000001 rows"]}

series read one row:
  given: {src: {columns: "a int, b int", rows: "(-4, 20001)"}}
  steps:
    - {id: s, type: SERIES, from: [src], start: a, end: b}
    - {id: n, type: SUMMARIZE, from: [s], columns: [{name: n, expr: count(DISTINCT value)}, {name: total, expr: sum(value)}]}
  rounds:
    - rows: [20006|200029991]
    - {given: {src: "(1, NULL)"}, rows: [0|NULL]}
    - {given: {src: "(1, 2), (3, 4)"}, fails: [2 rows]}

a view changes its columns:
  given: {src: {columns: "k int, t timestamp", rows: "(1, '2031-01-02 03:04:05'), (2, NULL)"}}
  steps:
    - {id: t, type: TABLE, from: [src], table: "@table_rows", construct: create, truncate: true}
    - {id: f, type: FUNCTION, from: [t], keep_input: true, columns: [{name: half, expr: k * 0.5}]}
    - {id: g, type: SELECT, from: [f], columns: [{column: half}, {column: k}]}
    - {id: v, type: VIEW, from: [f], view: "@table"}
  rounds:
    - rows: ["1|2031-01-02T03:04:05|0.5", 2|NULL|1.0]
    - {with: {from: [g]}, rows: [0.5|1, 1.0|2]}
    - {with: {from: [src]}, fails: [src, a file]}
    - {with: {view: "@table_rows", from: [g]}, fails: [is a table]}

replace_where empties a day:
  given: {src: {columns: "day int, v varchar", rows: "(1, 'a'), (2, 'b'), (NULL, 'c')"}}
  steps: [{id: t, type: TABLE, from: [src], table: "@table", construct: create, replace_where: "true"}]
  rounds:
    - {}
    - {given: {src: "(1, 'new'), (3, 'more')"}, with: {replace_where: "day IN (1, 3)"}, rows: [1|new, 2|b, NULL|c, 3|more]}
    - {given: {src: ""}, with: {replace_where: day = 2 OR day IS NULL}, rows: [1|new, 3|more]}
    - {given: {src: "(4, 'x')"}, with: {replace_where: day = 3}, fails: ['day = "4"'], rows: [1|new, 3|more]}
