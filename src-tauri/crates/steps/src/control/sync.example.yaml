about: Join the two paths of a Branch again, so that the report runs whichever path was taken.
steps: |
  - {id: has_table, type: BRANCH, exists: [orders], then: [clear], otherwise: [create]}
  - {id: clear, type: SQL_SCRIPT, after: [has_table], sql: DELETE FROM orders}
  - {id: create, type: SQL_SCRIPT, after: [has_table], sql: CREATE TABLE orders (id INTEGER)}
  - id: ready
    type: SYNC
    after: [clear, create]
  - {id: report, type: SHELL_SCRIPT, after: [ready], script: echo The table is ready.}
gives:
  - run: succeeded
    rows: |
      step      | status
      has_table | succeeded
      clear     | skipped
      create    | succeeded
      ready     | succeeded
      report    | succeeded
