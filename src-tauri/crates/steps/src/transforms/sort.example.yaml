about: Keep the two largest orders.
given:
  - step: orders
    rows: |
      id | region | amount
      1  | north  | 20.00
      2  | south  | 35.50
      3  | north  | 12.25
steps: |
  - id: largest
    type: SORT
    from: [orders]
    order_by: amount DESC
    limit: 2
gives:
  - step: largest
    rows: |
      id | region | amount
      2  | south  | 35.50
      1  | north  | 20.00
