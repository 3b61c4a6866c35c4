about: Profile the orders on their way to the next step.
given:
  - step: orders
    rows: |
      id | amount
      1  | 20.00
      2  | NULL
      3  | 12.25
steps: |
  - id: profile
    type: PROFILE
    from: [orders]
gives:
  - quality: profile
    some_columns: true
    rows: |
      name   | nulls | distinct | minimum | maximum
      id     | 0     | 3        | 1       | 3
      amount | 1     | 2        | 12.25   | 20.00
