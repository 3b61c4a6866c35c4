about: Make a row of each item in an order's JSON. Order 2 has no items, and stays with NULLs.
given:
  - step: orders
    rows: |
      id | cart
      1  | {"items": [{"sku": "TEA-01", "qty": 2}, {"sku": "MUG-07", "qty": 1}]}
      2  | {"items": []}
steps: |
  - id: items
    type: FLATTEN
    from: [orders]
    column: cart
    expand: $.items
    columns:
      - {name: sku, path: $.sku, type: VARCHAR}
      - {name: quantity, path: $.qty, type: INTEGER}
gives:
  - step: items
    rows: |
      id | sku    | quantity
      1  | TEA-01 | 2
      1  | MUG-07 | 1
      2  | NULL   | NULL
