about: Number the plans, the most frequent first, and put the ages into two ranges.
given:
  - step: customers
    rows: |
      id | plan  | age
      1  | basic | 25
      2  | pro   | 52
      3  | basic | 61
steps: |
  - id: features
    type: FEATURE_ENGINEER
    from: [customers]
    actions:
      - {transform: string_indexer, input: [plan], output: plan_number}
      - {transform: bucketizer, input: [age], output: age_range, params: {splits: [0, 40, 120]}}
gives:
  - step: features
    rows: |
      id | plan  | age | plan_number | age_range
      1  | basic | 25  | 0.0         | 0.0
      2  | pro   | 52  | 1.0         | 1.0
      3  | basic | 61  | 0.0         | 1.0
