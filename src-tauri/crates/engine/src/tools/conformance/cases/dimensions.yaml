type 1 never updates an ignored column:
  given: {src: {columns: "k int, v varchar, origin varchar", rows: "(1, 'a', 'first'), (NULL, 'b', 'first')"}}
  steps: [{id: d, type: SCD1, from: [src], table: "@table", match: [k], ignore: [origin]}]
  rounds:
    - rows: [1|a|first, NULL|b|first]
    - {given: {src: "(1, NULL, 'second'), (NULL, 'c', 'second'), (3, 'd', 'second')"}, rows: [1|NULL|first, NULL|c|first, 3|d|second]}
    - {given: {src: "(1, 'x', 'third')"}, with: {change: [origin], ignore: []}, rows: [1|NULL|third, NULL|c|first, 3|d|second]}
    - {with: {change: [k]}, fails: [two roles]}

type 2 through NULL and back:
  snapshot: true
  given: {src: {columns: "k int, v varchar, noise int", rows: "(1, NULL, 1), (NULL, 'x', 1)"}}
  steps: [{id: d, type: SCD2, from: [src], table: "@table", match: [k], ignore: [noise], as_of: 2031-01-01}]
  rounds:
    - columns: dim_id BIGINT, k INTEGER, v VARCHAR, noise INTEGER, eff_ts TIMESTAMP, exp_ts TIMESTAMP
      rows: [1|1|NULL|1|2031-01-01T00:00:00|9999-12-31T00:00:00, 2|NULL|x|1|2031-01-01T00:00:00|9999-12-31T00:00:00]
    - {given: {src: "(1, 'teal', 2), (NULL, 'x', 2)"}, fails: [as_of, 'k = "1"']}
    - {given: {src: "(1, 'teal', 2), (NULL, 'x', 2)"}, with: {as_of: "2031-01-01 00:00:00.5"}}
    - {given: {src: "(1, NULL, 3)"}, with: {as_of: 2031-01-03, max_removed: 0}, fails: [expire 1 of 2]}
    - {given: {src: "(1, NULL, 3)"}, with: {as_of: 2031-01-03}}
    - given: {src: "(1, NULL, 4)"}
      with: {as_of: 2031-01-04}
      rows:
        - 1|1|NULL|1|2031-01-01T00:00:00|2031-01-01T00:00:00.500000
        - 2|NULL|x|1|2031-01-01T00:00:00|9999-12-31T00:00:00
        - 3|1|teal|2|2031-01-01T00:00:00.500000|2031-01-03T00:00:00
        - 4|1|NULL|3|2031-01-03T00:00:00|9999-12-31T00:00:00

type 2 by the clock, with a table of current rows:
  given: {src: {columns: "k int, v varchar", rows: "(1, 'low'), (2, 'gone')"}}
  steps:
    - {id: d, type: SCD2, from: [src], table: "@table_all", match: [k], close_missing: true, current_table: "@table_now", id_column: id, effective_column: from, expiry_column: to}
    - {id: now, type: TABLE, after: [d], table: "@table_now"}
    - id: q
      type: SQL_QUERY
      from: [d, now]
      sql: SELECT a.id, a.v, b.id AS next, c.id IS NOT NULL AS is_current FROM $d a LEFT JOIN $d b ON a.k = b.k AND a."to" = b."from" LEFT JOIN $now c ON a.id = c.id
    - {id: w, type: TABLE, from: [q], table: "@table", construct: create, truncate: true}
  read: "@table"
  rounds:
    - {}
    - given: {src: "(1, 'high')"}
    - {given: {src: "(1, 'low')"}, rows: [1|low|3|false, 2|gone|NULL|false, 3|high|4|false, 4|low|NULL|true]}

type 2 with a time on each row:
  given: {src: {columns: "k int, v varchar, eff_ts date", rows: "(1, 'a', '2031-01-03'), (1, 'a', '2031-01-01'), (1, 'b', '2031-01-02'), (1, 'a', '2031-01-04')"}}
  steps: [{id: d, type: SCD2, from: [src], table: "@table", match: [k], as_of_column: eff_ts}]
  rows: [1|1|a|2031-01-01T00:00:00|2031-01-02T00:00:00, 2|1|b|2031-01-02T00:00:00|2031-01-03T00:00:00, 3|1|a|2031-01-03T00:00:00|9999-12-31T00:00:00]
  rounds:
    - {}
    - {}
    - {given: {src: "(1, 'c', '2031-01-02')"}, fails: [at or before]}
    - {given: {src: "(1, 'c', '2031-01-05'), (1, 'd', '2031-01-05')"}, fails: [Several input rows]}
    - {given: {src: "(1, 'c', NULL)"}, fails: [has no time]}

type 2 with type 1 columns, and first versions from long ago:
  given: {src: {columns: "k int, v varchar, mail varchar, seen date", rows: "(1, 'a', 'one', '2031-01-01'), (1, 'b', 'two', '2031-01-02'), (NULL, 'x', 'old', '2031-01-01')"}}
  steps: [{id: d, type: SCD2, from: [src], table: "@table", match: [k], overwrite: [mail], as_of_column: seen, first_effective: 1900-01-01}]
  rounds:
    - {}
    - given: {src: "(1, 'c', 'three', '2031-01-03'), (NULL, 'x', NULL, '2031-01-03'), (2, 'n', 'new', '2031-01-03')"}
    - {given: {src: "(2, 'earlier', 'new', '2031-01-02')"}, fails: [at or before]}
    - given: {src: "(1, 'a', 'one', '2031-01-01')"}
      rows:
        - 1|1|a|three|2031-01-01|1900-01-01T00:00:00|2031-01-02T00:00:00
        - 2|1|b|three|2031-01-02|2031-01-02T00:00:00|2031-01-03T00:00:00
        - 3|NULL|x|NULL|2031-01-01|1900-01-01T00:00:00|9999-12-31T00:00:00
        - 4|1|c|three|2031-01-03|2031-01-03T00:00:00|9999-12-31T00:00:00
        - 5|2|n|new|2031-01-03|1900-01-01T00:00:00|9999-12-31T00:00:00
