about: Combine the orders of two channels. The columns are matched by name, whatever their order.
given:
  - step: web
    rows: |
      id | amount
      1  | 20.00
      2  | 35.50
  - step: store
    rows: |
      amount | id
      12.25  | 901
steps: |
  - id: orders
    type: UNION
    from: [web, store]
    all: true
gives:
  - step: orders
    rows: |
      id  | amount
      1   | 20.00
      2   | 35.50
      901 | 12.25
