about: Fill the NULLs of two columns, each with that column's mean.
given:
  - step: customers
    rows: |
      id | age  | visits
      1  | 20   | 4
      2  | NULL | 8
      3  | 40   | NULL
steps: |
  - id: filled
    type: POLY_FEATURE_ENGINEER
    from: [customers]
    transform: imputer
    inputs: [age, visits]
    outputs: [age_filled, visits_filled]
gives:
  - step: filled
    rows: |
      id | age  | visits | age_filled | visits_filled
      1  | 20   | 4      | 20.0       | 4.0
      2  | NULL | 8      | 30.0       | 8.0
      3  | 40   | NULL   | 40.0       | 6.0
