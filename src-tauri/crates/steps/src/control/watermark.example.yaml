about: Save the greatest order id, so that the next run reads only the orders after it.
given:
  - variable: JOB_HIGH_WATERMARK_VALUE
    text: |
      0
  - table: orders
    rows: |
      id | amount
      1  | 20.00
      2  | 35.50
steps: |
  - {id: last_id, type: SET_VARIABLE, variable: LAST_ID, sql: SELECT max(id) FROM orders}
  - id: new_orders
    type: SQL_QUERY
    after: [last_id]
    sql: SELECT * FROM orders WHERE id > $JOB_HIGH_WATERMARK_VALUE AND id <= $LAST_ID
  - id: save
    type: WATERMARK
    after: [new_orders]
    high: $LAST_ID
gives:
  - step: new_orders
    rows: |
      id | amount
      1  | 20.00
      2  | 35.50
then:
  about: In the next run, `$JOB_HIGH_WATERMARK_VALUE` is 2.
  given:
    - table: orders
      rows: |
        id | amount
        1  | 20.00
        2  | 35.50
        3  | 12.25
  gives:
    - step: new_orders
      rows: |
        id | amount
        3  | 12.25
