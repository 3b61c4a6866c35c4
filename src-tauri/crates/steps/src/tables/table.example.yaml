about: Upsert orders into a table, which the first run creates.
given:
  - step: orders
    rows: |
      id | status
      1  | placed
      2  | placed
steps: |
  - id: store
    type: TABLE
    from: [orders]
    table: sales.orders
    construct: create
    upsert: true
    keys: [id]
gives:
  - table: sales.orders
    rows: |
      id | status
      1  | placed
      2  | placed
then:
  about: The next run updates order 2, inserts order 3, and leaves order 1 as it is.
  given:
    - step: orders
      rows: |
        id | status
        2  | shipped
        3  | placed
  gives:
    - table: sales.orders
      rows: |
        id | status
        1  | placed
        2  | shipped
        3  | placed
