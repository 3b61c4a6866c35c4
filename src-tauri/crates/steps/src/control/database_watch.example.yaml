about: >-
  Wait up to two hours for another system to mark its export as done. The row says so already, so the job goes on at
  once.
given:
  - table: exports
    rows: |
      name    | state
      orders  | done
      returns | running
steps: |
  - id: wait
    type: DATABASE_WATCH
    sql: SELECT state FROM exports WHERE name = 'orders'
    match: [done]
    interval: 1m
    timeout: 2h
  - {id: start, type: SHELL_SCRIPT, after: [wait], script: echo The orders are ready.}
gives:
  - run: succeeded
    rows: |
      step  | status
      wait  | succeeded
      start | succeeded
