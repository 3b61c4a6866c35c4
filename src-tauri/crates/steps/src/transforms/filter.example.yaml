about: Keep the orders that have been paid.
given:
  - step: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - id: paid
    type: FILTER
    from: [orders]
    condition: status = 'paid'
gives:
  - step: paid
    rows: |
      id | status | amount
      1  | paid   | 20.00
      3  | paid   | 12.25
