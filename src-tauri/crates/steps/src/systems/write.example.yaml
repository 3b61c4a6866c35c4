about: Send customer tiers back to the shop's PostgreSQL database. Customer 11 is updated, and customer 12 is inserted.
given:
  - step: tiers
    rows: |
      customer_id | tier
      11          | gold
      12          | silver
  - table: loyalty
    connection: shop
    rows: |
      customer_id | tier
      10          | silver
      11          | silver
steps: |
  - id: send
    type: WRITE_TO_DATABASE
    from: [tiers]
    connection: shop
    table: loyalty
    keys: [customer_id]
gives:
  - table: loyalty
    connection: shop
    rows: |
      customer_id | tier
      10          | silver
      11          | gold
      12          | silver
