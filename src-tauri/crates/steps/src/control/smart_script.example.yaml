about: Make a table for each region that a query returns.
given:
  - table: orders
    rows: |
      id | region | amount
      1  | north  | 20.00
      2  | south  | 35.50
      3  | north  | 12.25
steps: |
  - id: split
    type: SMART_SCRIPT
    items: {sql: SELECT DISTINCT region FROM orders}
    actions:
      - sql: CREATE TABLE orders_$ITEM AS SELECT id, amount FROM orders WHERE region = '$ITEM'
gives:
  - table: orders_north
    rows: |
      id | amount
      1  | 20.00
      3  | 12.25
  - table: orders_south
    rows: |
      id | amount
      2  | 35.50
