about: Add the customer's country to each order. The left join keeps order 3, whose customer is unknown.
given:
  - step: orders
    rows: |
      id | customer_id
      1  | 10
      2  | 11
      3  | 99
  - step: customers
    rows: |
      id | country
      10 | Norway
      11 | Peru
steps: |
  - id: located
    type: JOIN
    from: [orders, customers]
    joins:
      - {type: left, with: customers, condition: $orders.customer_id = $customers.id}
    columns:
      - {name: order_id, expr: $orders.id}
      - {name: country, expr: $customers.country}
gives:
  - step: located
    rows: |
      order_id | country
      1        | Norway
      2        | Peru
      3        | NULL
