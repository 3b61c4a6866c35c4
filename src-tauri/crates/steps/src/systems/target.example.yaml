about: Load a PostgreSQL table incrementally. The first run creates the table and copies every row.
given:
  - table: orders
    connection: shop
    rows: |
      id | status | updated_at
      1  | placed | 2024-03-01T09:00:00
      2  | placed | 2024-03-01T10:00:00
steps: |
  - {id: orders, type: DATABASE_SOURCE, connection: shop, table: orders, delta_column: updated_at}
  - id: load
    type: DATABASE_TARGET
    from: [orders]
    table: raw.orders
    keys: [id]
gives:
  - table: raw.orders
    rows: |
      id | status | updated_at
      1  | placed | 2024-03-01T09:00:00
      2  | placed | 2024-03-01T10:00:00
then:
  about: >-
    The next run reads from the watermark on, which is the table's greatest `updated_at`. It updates order 2 and
    inserts order 3.
  given:
    - table: orders
      connection: shop
      rows: |
        id | status  | updated_at
        1  | placed  | 2024-03-01T09:00:00
        2  | shipped | 2024-03-02T08:00:00
        3  | placed  | 2024-03-02T09:00:00
  gives:
    - table: raw.orders
      rows: |
        id | status  | updated_at
        1  | placed  | 2024-03-01T09:00:00
        2  | shipped | 2024-03-02T08:00:00
        3  | placed  | 2024-03-02T09:00:00
