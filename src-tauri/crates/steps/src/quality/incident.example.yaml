about: Pass on the valid orders, and keep the others in a table with the rules that they broke.
given:
  - step: orders
    rows: |
      id | customer_id | amount
      1  | 10          | 20.00
      2  | NULL        | 35.50
      3  | 11          | -5.00
steps: |
  - id: valid
    type: QUARANTINE
    from: [orders]
    table: bad_orders
    rules:
      - {name: has_customer, condition: customer_id IS NOT NULL}
      - {name: positive, condition: amount > 0}
gives:
  - step: valid
    rows: |
      id | customer_id | amount
      1  | 10          | 20.00
  - table: bad_orders
    some_columns: true
    rows: |
      id | customer_id | amount | incident_rules
      2  | NULL        | 35.50  | has_customer
      3  | 11          | -5.00  | positive
