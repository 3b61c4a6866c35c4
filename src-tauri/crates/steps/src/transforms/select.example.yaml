about: Keep two columns of the orders, and rename `id` to `order_id`.
given:
  - step: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - id: amounts
    type: SELECT
    from: [orders]
    columns:
      - {column: id, name: order_id}
      - {column: amount}
gives:
  - step: amounts
    rows: |
      order_id | amount
      1        | 20.00
      2        | 35.50
      3        | 12.25
