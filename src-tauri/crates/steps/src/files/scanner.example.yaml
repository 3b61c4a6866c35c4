about: Load each CSV file that arrives in a folder exactly once.
given:
  - file: inbox/monday.csv
    text: |
      id,amount
      1,20.00
steps: |
  - id: found
    type: FILE_SCANNER
    directory: inbox
    pattern: "*.csv"
    only_new: true
  - {id: rows, type: LOCAL_FILE, from: [found]}
  - {id: store, type: TABLE, from: [rows], table: orders, construct: create}
gives:
  - table: orders
    rows: |
      id | amount
      1  | 20.00
then:
  about: The next run finds only the new file, so order 1 is not loaded again.
  given:
    - file: inbox/tuesday.csv
      text: |
        id,amount
        2,35.50
  gives:
    - table: orders
      rows: |
        id | amount
        1  | 20.00
        2  | 35.50
