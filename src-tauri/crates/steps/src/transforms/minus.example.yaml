about: Find the products that have never been sold.
given:
  - step: products
    rows: |
      sku
      TEA-01
      MUG-07
      POT-02
  - step: sales
    rows: |
      sku    | quantity
      TEA-01 | 2
      POT-02 | 1
steps: |
  - id: unsold
    type: MINUS
    from: [products, sales]
gives:
  - step: unsold
    rows: |
      sku
      MUG-07
