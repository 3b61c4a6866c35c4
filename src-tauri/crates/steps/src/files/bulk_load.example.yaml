about: Load a folder of CSV files into a table by the platform's bulk path.
given:
  - file: data/monday.csv
    text: |
      id,amount
      1,20.00
  - file: data/tuesday.csv
    text: |
      id,amount
      2,35.50
steps: |
  - id: files
    type: FILE_LOADER
    path: data/*.csv
  - {id: store, type: TABLE, from: [files], table: raw.orders, construct: create, truncate: true}
gives:
  - table: raw.orders
    rows: |
      id | amount
      1  | 20.00
      2  | 35.50
