about: Write the orders as pipe-separated files of at most 100 MB. These rows fit in one file.
given:
  - step: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - id: files
    type: WRITE_FILES
    from: [orders]
    directory: out
    prefix: orders
    max_file_mb: 100
gives:
  - file: out/orders_00001.psv
    text: |
      id|status|amount
      1|paid|20.00
      2|cancelled|35.50
      3|paid|12.25
