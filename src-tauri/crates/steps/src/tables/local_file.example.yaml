about: >-
  Read every CSV file of a folder. The delimiter and the types are detected, and `null_text` names the text that means
  NULL.
given:
  - file: data/orders_1.csv
    text: |
      id;ordered_on;amount
      1;2024-03-01;20.00
      2;2024-03-01;N/A
  - file: data/orders_2.csv
    text: |
      id;ordered_on;amount
      3;2024-03-02;12.25
steps: |
  - id: orders
    type: LOCAL_FILE
    path: data/orders_*.csv
    null_text: N/A
gives:
  - step: orders
    rows: |
      id | ordered_on | amount
      1  | 2024-03-01 | 20.00
      2  | 2024-03-01 | NULL
      3  | 2024-03-02 | 12.25
