about: Move the cancelled orders to another table, in one transaction.
given:
  - table: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - id: archive
    type: SQL_SCRIPT
    transaction: true
    sql: |
      CREATE TABLE cancelled AS SELECT * FROM orders WHERE status = 'cancelled';
      DELETE FROM orders WHERE status = 'cancelled';
gives:
  - table: orders
    rows: |
      id | status | amount
      1  | paid   | 20.00
      3  | paid   | 12.25
  - table: cancelled
    rows: |
      id | status    | amount
      2  | cancelled | 35.50
