about: Reuse a stored job that adds tax. `mapping` fills its column `net` from `amount`, and `variables` sets the rate.
given:
  - job: add_tax
    text: |
      - {id: rows, type: INPUT, columns: [{name: net, type: "DECIMAL(10,2)"}]}
      - id: taxed
        type: FUNCTION
        from: [rows]
        keep_input: true
        columns: [{name: tax, expr: net * $RATE}]
  - step: orders
    rows: |
      id | amount
      1  | 20.00
      2  | 35.50
steps: |
  - id: with_tax
    type: COMPONENT
    from: [orders]
    job: add_tax
    mapping: {net: amount}
    variables: {RATE: "0.2"}
gives:
  - step: with_tax
    rows: |
      id | net   | tax
      1  | 20.00 | 4.000
      2  | 35.50 | 7.100
