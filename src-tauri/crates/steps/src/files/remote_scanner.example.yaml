about: Find the CSV files in a folder of an SFTP server, and read their rows.
given:
  - file: price_lists/march.csv
    connection: partner
    text: |
      sku,price
      TEA-01,4.50
      MUG-07,12.00
  - file: price_lists/notes.txt
    connection: partner
    text: |
      Prices exclude tax.
steps: |
  - id: found
    type: REMOTE_FILE_SCANNER
    connection: partner
    prefix: price_lists
    pattern: "*.csv"
  - {id: prices, type: LOCAL_FILE, from: [found]}
gives:
  - step: found
    some_columns: true
    rows: |
      name
      march.csv
  - step: prices
    rows: |
      sku    | price
      TEA-01 | 4.50
      MUG-07 | 12.00
