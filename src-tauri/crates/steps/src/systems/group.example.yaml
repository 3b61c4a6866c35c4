about: >-
  Copy two PostgreSQL tables into the schema `raw`. Each run reloads `customers`, and loads `orders` from its
  watermark on.
given:
  - table: customers
    connection: shop
    rows: |
      id | country
      10 | Norway
      11 | Peru
  - table: orders
    connection: shop
    rows: |
      id | status | updated_at
      1  | placed | 2024-03-01T09:00:00
      2  | placed | 2024-03-01T10:00:00
steps: |
  - id: copy_shop
    type: SCHEMA_LOADER
    connection: shop
    target_schema: raw
    tables:
      - {name: customers}
      - {name: orders, watermark: updated_at, keys: [id]}
gives:
  - table: raw.customers
    rows: |
      id | country
      10 | Norway
      11 | Peru
  - table: raw.orders
    rows: |
      id | status | updated_at
      1  | placed | 2024-03-01T09:00:00
      2  | placed | 2024-03-01T10:00:00
