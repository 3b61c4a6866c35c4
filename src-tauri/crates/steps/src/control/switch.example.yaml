about: Take a failure path when a delivery is missing. The file `inbox/orders.csv` does not exist, so `check` fails.
steps: |
  - {id: check, type: SHELL_SCRIPT, script: test -s inbox/orders.csv}
  - id: outcome
    type: SWITCH
    after: [check]
    on_success: [accept]
    on_failure: [complain]
  - {id: accept, type: SHELL_SCRIPT, after: [outcome], script: echo The orders have arrived.}
  - {id: complain, type: SHELL_SCRIPT, after: [outcome], script: echo The orders are missing.}
gives:
  - run: recovered
    rows: |
      step     | status
      check    | failed
      outcome  | succeeded
      accept   | skipped
      complain | succeeded
