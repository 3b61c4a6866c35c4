about: >-
  Train a decision tree that tells which customers leave. The idle days separate the two outcomes, so the tree is
  right on every row that was held out.
given:
  - step: customers
    rows: |
      id | idle_days | outcome
      1  | 2         | stays
      2  | 95        | leaves
      3  | 5         | stays
      4  | 90        | leaves
      5  | 3         | stays
      6  | 99        | leaves
steps: |
  - id: train
    type: TRAINER
    from: [customers]
    topic: churn
    ids: [id]
    features: [idle_days]
    label_column: outcome
    holdout: 30
    models: [{algorithm: decision_tree_classifier, name: tree}]
gives:
  - step: train
    rows: |
      topic | model | algorithm                | metric   | score
      churn | tree  | decision_tree_classifier | accuracy | 1.0
      churn | tree  | decision_tree_classifier | f1       | 1.0
