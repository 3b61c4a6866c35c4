about: Add each account's running balance and its previous payment.
given:
  - step: payments
    rows: |
      account | paid_on    | amount
      A       | 2024-03-01 | 100
      A       | 2024-03-05 | 40
      B       | 2024-03-02 | 70
steps: |
  - id: balances
    type: WINDOW
    from: [payments]
    partition_by: [account]
    order_by: [{column: paid_on}]
    frame: running
    functions:
      - {function: sum, column: amount, name: balance}
      - {function: lag, column: amount, name: previous}
gives:
  - step: balances
    rows: |
      account | paid_on    | amount | balance | previous
      A       | 2024-03-01 | 100    | 100     | NULL
      A       | 2024-03-05 | 40     | 140     | 100
      B       | 2024-03-02 | 70     | 70      | NULL
