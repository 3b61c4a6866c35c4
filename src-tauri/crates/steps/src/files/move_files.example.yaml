about: Archive the CSV files once their rows are loaded. The scanner does not find `notes.txt`, so that file stays.
given:
  - file: inbox/monday.csv
    text: |
      id,amount
      1,20.00
  - file: inbox/notes.txt
    text: |
      Files arrive at 06:00.
steps: |
  - {id: found, type: FILE_SCANNER, directory: inbox, pattern: "*.csv"}
  - {id: rows, type: LOCAL_FILE, from: [found]}
  - {id: store, type: TABLE, from: [rows], table: orders, construct: create}
  - id: archive
    type: MOVE_FILES
    from: [found]
    to: archive
gives:
  - folder: archive
    text: |
      monday.csv
  - folder: inbox
    text: |
      notes.txt
