about: Keep the history of each customer's city. `changed_at` says when a row took effect.
given:
  - step: customers
    rows: |
      id | city | changed_at
      10 | Oslo | 2024-01-01T00:00:00
      11 | Lima | 2024-01-01T00:00:00
steps: |
  - id: dimension
    type: SCD2
    from: [customers]
    table: dim_customer
    match: [id]
    as_of_column: changed_at
gives:
  - table: dim_customer
    some_columns: true
    rows: |
      dim_id | id | city | eff_ts              | exp_ts
      1      | 10 | Oslo | 2024-01-01T00:00:00 | 9999-12-31T00:00:00
      2      | 11 | Lima | 2024-01-01T00:00:00 | 9999-12-31T00:00:00
then:
  about: Customer 10 moves. The next run ends that customer's old version and inserts a new version.
  given:
    - step: customers
      rows: |
        id | city   | changed_at
        10 | Bergen | 2024-03-15T00:00:00
        11 | Lima   | 2024-01-01T00:00:00
  gives:
    - table: dim_customer
      some_columns: true
      rows: |
        dim_id | id | city   | eff_ts              | exp_ts
        1      | 10 | Oslo   | 2024-01-01T00:00:00 | 2024-03-15T00:00:00
        2      | 11 | Lima   | 2024-01-01T00:00:00 | 9999-12-31T00:00:00
        3      | 10 | Bergen | 2024-03-15T00:00:00 | 9999-12-31T00:00:00
