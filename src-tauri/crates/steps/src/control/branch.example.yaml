about: Delete the cancelled orders only if there are any.
given:
  - table: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - id: any_cancelled
    type: BRANCH
    sql: SELECT count(*) > 0 FROM orders WHERE status = 'cancelled'
    then: [purge]
    otherwise: [note]
  - {id: purge, type: SQL_SCRIPT, after: [any_cancelled], sql: DELETE FROM orders WHERE status = 'cancelled'}
  - {id: note, type: SHELL_SCRIPT, after: [any_cancelled], script: echo Nothing to delete.}
gives:
  - run: succeeded
    rows: |
      step          | status
      any_cancelled | succeeded
      purge         | succeeded
      note          | skipped
then:
  about: The next run finds no cancelled order, and takes the other path.
  gives:
    - run: succeeded
      rows: |
        step          | status
        any_cancelled | succeeded
        purge         | skipped
        note          | succeeded
