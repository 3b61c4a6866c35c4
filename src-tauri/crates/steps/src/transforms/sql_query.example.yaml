about: Find the orders above the average amount. The query reads its input as `$orders`.
given:
  - step: orders
    rows: |
      id | region | amount
      1  | north  | 20.00
      2  | south  | 35.50
      3  | north  | 12.25
steps: |
  - id: large
    type: SQL_QUERY
    from: [orders]
    sql: |
      SELECT id, amount
      FROM $orders
      WHERE amount > (SELECT avg(amount) FROM $orders)
gives:
  - step: large
    rows: |
      id | amount
      2  | 35.50
