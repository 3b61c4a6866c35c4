about: >-
  Keep a copy of a PostgreSQL table up to date, with a load every second. Without `max_rounds`, the step goes on until
  the run is stopped.
given:
  - table: orders
    connection: shop
    rows: |
      id | status | updated_at
      1  | placed | 2024-03-01T09:00:00
      2  | placed | 2024-03-01T10:00:00
steps: |
  - id: follow
    type: DELTA_LOOP
    connection: shop
    source: orders
    target: raw.orders
    watermark: updated_at
    keys: [id]
    delay: 1s
    max_rounds: 2
gives:
  - table: raw.orders
    rows: |
      id | status | updated_at
      1  | placed | 2024-03-01T09:00:00
      2  | placed | 2024-03-01T10:00:00
