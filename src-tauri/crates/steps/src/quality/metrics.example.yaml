about: Record the number of orders, and the NULLs and the sum of their amounts.
given:
  - step: orders
    rows: |
      id | amount
      1  | 20.00
      2  | NULL
      3  | 12.25
steps: |
  - id: measure
    type: SQL_METRICS
    from: [orders]
    metrics: [row_count, null_count, sum]
    columns: [amount]
gives:
  - quality: measure
    some_columns: true
    rows: |
      name               | value
      row_count          | 3
      null_count(amount) | 1
      sum(amount)        | 32.25
