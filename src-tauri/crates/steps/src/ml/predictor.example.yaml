about: Train a model on last year's customers, and predict the outcome for two current customers.
given:
  - step: last_year
    rows: |
      id | idle_days | outcome
      1  | 2         | stays
      2  | 95        | leaves
      3  | 5         | stays
      4  | 90        | leaves
  - step: customers
    rows: |
      id | idle_days
      7  | 1
      8  | 120
steps: |
  - id: train
    type: TRAINER
    from: [last_year]
    topic: retention
    features: [idle_days]
    label_column: outcome
    holdout: 0
    models: [{algorithm: decision_tree_classifier, name: tree}]
  - id: forecast
    type: PREDICTOR
    from: [customers]
    after: [train]
    topic: retention
    ids: [id]
    label_column: expected
gives:
  - step: forecast
    some_columns: true
    rows: |
      id | expected | ml_model_name
      7  | stays    | tree
      8  | leaves   | tree
