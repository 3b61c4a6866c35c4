about: Turn a budget with a column for each quarter into a row for each region and quarter.
given:
  - step: budget
    rows: |
      region | q1  | q2
      north  | 120 | 90
      south  | 60  | 70
steps: |
  - id: by_row
    type: UNPIVOT
    from: [budget]
    columns: [q1, q2]
    name_column: quarter
    value_column: amount
gives:
  - step: by_row
    rows: |
      region | quarter | amount
      north  | q1      | 120
      north  | q2      | 90
      south  | q1      | 60
      south  | q2      | 70
