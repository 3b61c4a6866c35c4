about: Download the files that a scanner has found on an SFTP server. Each file keeps its subfolder.
given:
  - file: shipments/2024/march.csv
    connection: partner
    text: |
      id,amount
      1,20.00
steps: |
  - {id: found, type: REMOTE_FILE_SCANNER, connection: partner, prefix: shipments}
  - id: fetch
    type: PULL_FILES
    from: [found]
    directory: downloads
gives:
  - file: downloads/2024/march.csv
    text: |
      id,amount
      1,20.00
