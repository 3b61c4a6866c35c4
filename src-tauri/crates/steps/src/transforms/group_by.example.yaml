about: Count the orders of each region, and find the largest amount.
given:
  - step: orders
    rows: |
      id | region | amount
      1  | north  | 20.00
      2  | south  | 35.50
      3  | north  | 12.25
steps: |
  - id: by_region
    type: GROUP_BY
    from: [orders]
    group_by: [region]
    aggregates:
      - {function: count, name: orders}
      - {function: max, column: amount, name: largest}
gives:
  - step: by_region
    rows: |
      region | orders | largest
      north  | 2      | 20.00
      south  | 1      | 35.50
