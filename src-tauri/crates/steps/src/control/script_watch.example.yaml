about: Wait up to 30 minutes for a script to print `READY`. The file says so already, so the job goes on at once.
given:
  - file: status.txt
    text: |
      READY
steps: |
  - id: wait
    type: SCRIPT_WATCH
    script: cat status.txt
    match: [READY]
    interval: 10s
    timeout: 30m
  - {id: start, type: SHELL_SCRIPT, after: [wait], script: echo The export is ready.}
gives:
  - run: succeeded
    rows: |
      step  | status
      wait  | succeeded
      start | succeeded
