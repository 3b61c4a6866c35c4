about: Look up the latest day, and use it in a later step as `$LAST_DAY`.
given:
  - table: orders
    rows: |
      id | ordered_on
      1  | 2024-03-01
      2  | 2024-03-02
      3  | 2024-03-02
steps: |
  - id: last_day
    type: SET_VARIABLE
    variable: LAST_DAY
    sql: SELECT max(ordered_on) FROM orders
  - id: latest
    type: SQL_QUERY
    after: [last_day]
    sql: SELECT * FROM orders WHERE ordered_on = '$LAST_DAY'
gives:
  - step: latest
    rows: |
      id | ordered_on
      2  | 2024-03-02
      3  | 2024-03-02
