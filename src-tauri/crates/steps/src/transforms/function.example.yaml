about: Add a total to each order line, and replace the product code with its upper-case form.
given:
  - step: lines
    rows: |
      sku    | quantity | price
      tea-01 | 2        | 4.50
      mug-07 | 1        | 12.00
steps: |
  - id: priced
    type: FUNCTION
    from: [lines]
    keep_input: true
    columns:
      - {name: sku, expr: upper(sku)}
      - {name: total, expr: quantity * price}
gives:
  - step: priced
    rows: |
      sku    | quantity | price | total
      TEA-01 | 2        | 4.50  | 9.00
      MUG-07 | 1        | 12.00 | 12.00
