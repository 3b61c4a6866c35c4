about: Give each quarter a column that holds the sum of a region's sales.
given:
  - step: sales
    rows: |
      region | quarter | amount
      north  | q1      | 100
      north  | q1      | 20
      north  | q2      | 90
      south  | q2      | 70
steps: |
  - id: by_quarter
    type: PIVOT
    from: [sales]
    keys: [region]
    pivot: quarter
    value: amount
gives:
  - step: by_quarter
    rows: |
      region | q1   | q2
      north  | 120  | 90
      south  | NULL | 70
