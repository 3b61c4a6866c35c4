about: Keep the latest status of each order.
given:
  - step: updates
    rows: |
      id | status  | updated_on
      1  | placed  | 2024-03-01
      1  | shipped | 2024-03-03
      2  | placed  | 2024-03-02
steps: |
  - id: latest
    type: DEDUPE
    from: [updates]
    keys: [id]
    order_by: updated_on DESC
gives:
  - step: latest
    rows: |
      id | status  | updated_on
      1  | shipped | 2024-03-03
      2  | placed  | 2024-03-02
