about: Wait up to an hour for a flag file, delete the flag, and then read the orders.
given:
  - file: inbox/orders.csv
    text: |
      id,amount
      1,20.00
  - file: inbox/orders.done
    text: |
      complete
steps: |
  - id: wait
    type: FILE_WATCH
    directory: inbox
    pattern: "*.done"
    delete: true
    interval: 1s
    timeout: 1h
  - {id: orders, type: LOCAL_FILE, after: [wait], path: inbox/orders.csv}
gives:
  - step: orders
    rows: |
      id | amount
      1  | 20.00
  - folder: inbox
    text: |
      orders.csv
