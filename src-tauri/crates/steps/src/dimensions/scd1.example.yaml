about: Keep the current city of each customer.
given:
  - step: customers
    rows: |
      id | city
      10 | Oslo
      11 | Lima
steps: |
  - id: dimension
    type: SCD1
    from: [customers]
    table: dim_customer
    match: [id]
gives:
  - table: dim_customer
    rows: |
      id | city
      10 | Oslo
      11 | Lima
then:
  about: The next run overwrites customer 10's city and inserts customer 12. Customer 11 is not in the input, and stays.
  given:
    - step: customers
      rows: |
        id | city
        10 | Bergen
        12 | Rome
  gives:
    - table: dim_customer
      rows: |
        id | city
        10 | Bergen
        11 | Lima
        12 | Rome
