about: Keep prices in a folder of Parquet files, and pass on only the rows that are new or have changed.
given:
  - step: prices
    rows: |
      sku    | price
      TEA-01 | 4.50
      MUG-07 | 12.00
steps: |
  - id: changes
    type: DATAFRAME
    from: [prices]
    path: lake/prices
    write: upsert_append
    keys: [sku]
    output: delta
gives:
  - step: changes
    rows: |
      sku    | price
      TEA-01 | 4.50
      MUG-07 | 12.00
then:
  about: In the next run, only the price of the tea has changed.
  given:
    - step: prices
      rows: |
        sku    | price
        TEA-01 | 4.80
        MUG-07 | 12.00
  gives:
    - step: changes
      rows: |
        sku    | price
        TEA-01 | 4.80
