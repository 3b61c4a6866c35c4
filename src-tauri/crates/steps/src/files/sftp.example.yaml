about: Download the CSV files that no earlier run has fetched from an SFTP server.
given:
  - file: statements/march.csv
    connection: partner
    text: |
      id,amount
      1,20.00
steps: |
  - id: fetch
    type: SFTP
    connection: partner
    directories: [statements]
    pattern: "*.csv"
    only_new: true
    target: downloads
gives:
  - file: downloads/march.csv
    text: |
      id,amount
      1,20.00
