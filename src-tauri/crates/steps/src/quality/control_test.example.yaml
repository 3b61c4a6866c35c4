about: Check that the ledger is within 1% of the orders. A difference of 0.50 in 100.00 passes.
given:
  - table: orders
    rows: |
      id | amount
      1  | 60.00
      2  | 40.00
  - table: ledger
    rows: |
      day        | revenue
      2024-03-01 | 99.50
steps: |
  - id: reconcile
    type: CONTROL_TEST
    expected: {sql: SELECT sum(amount) AS revenue FROM orders}
    actual: {sql: SELECT sum(revenue) AS revenue FROM ledger}
    tolerance: 1%
gives:
  - quality: reconcile
    some_columns: true
    rows: |
      light | expected | actual
      green | 100.00   | 99.50
