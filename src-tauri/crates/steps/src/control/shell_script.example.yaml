about: Remove the comment lines from a file. The script reads the job's variable `DAY` from its environment.
given:
  - variable: DAY
    text: |
      2024-03-01
  - file: inbox/2024-03-01.txt
    text: |
      # Exported at 06:00
      id,amount
      1,20.00
steps: |
  - id: clean
    type: SHELL_SCRIPT
    script: grep -v '^#' "inbox/$DAY.txt" > orders.csv
gives:
  - file: orders.csv
    text: |
      id,amount
      1,20.00
