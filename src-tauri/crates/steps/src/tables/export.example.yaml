about: Write the orders to a CSV file, sorted by `id`.
given:
  - step: orders
    rows: |
      id | status    | amount
      2  | cancelled | NULL
      1  | paid      | 20.00
steps: |
  - id: report
    type: EXPORT
    from: [orders]
    path: out/orders.csv
    keys: [id]
gives:
  - file: out/orders.csv
    text: |
      id,status,amount
      1,paid,20.00
      2,cancelled,
