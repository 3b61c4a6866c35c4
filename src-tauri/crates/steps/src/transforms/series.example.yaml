about: Make a row for each day of a range, as the start of a date dimension.
steps: |
  - id: days
    type: SERIES
    column: day
    start: DATE '2024-02-28'
    end: DATE '2024-03-01'
    every: 1 day
gives:
  - step: days
    rows: |
      day
      2024-02-28
      2024-02-29
      2024-03-01
