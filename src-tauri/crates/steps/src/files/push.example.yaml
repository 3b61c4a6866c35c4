about: Upload an export to an SFTP server, and then write an empty flag file to say that the upload is complete.
given:
  - step: orders
    rows: |
      id | amount
      1  | 20.00
      2  | 35.50
steps: |
  - {id: report, type: EXPORT, from: [orders], path: out/orders.csv}
  - id: send
    type: PUSH_FILES
    from: [report]
    connection: partner
    path: deliveries
    flag_file: _SUCCESS
gives:
  - folder: deliveries
    connection: partner
    text: |
      _SUCCESS
      orders.csv
