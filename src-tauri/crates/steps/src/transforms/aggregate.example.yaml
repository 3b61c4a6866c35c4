about: Count the orders and add up the revenue of each region. `region` has no aggregate, so it forms the groups.
given:
  - step: orders
    rows: |
      id | region | amount
      1  | north  | 20.00
      2  | south  | 35.50
      3  | north  | 12.25
steps: |
  - id: by_region
    type: SUMMARIZE
    from: [orders]
    columns:
      - {name: region, expr: region}
      - {name: orders, expr: count(*)}
      - {name: revenue, expr: sum(amount)}
gives:
  - step: by_region
    rows: |
      region | orders | revenue
      north  | 2      | 32.25
      south  | 1      | 35.50
