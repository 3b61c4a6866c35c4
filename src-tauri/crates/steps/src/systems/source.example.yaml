about: Read the paid orders from PostgreSQL with a query that runs on that server.
given:
  - table: orders
    connection: shop
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - id: paid
    type: DATABASE_SOURCE
    connection: shop
    sql: SELECT id, amount FROM orders WHERE status = 'paid'
gives:
  - step: paid
    rows: |
      id | amount
      1  | 20.00
      3  | 12.25
