about: Read every page of a web API. Each reply holds the cursor that the next request sends as `after`.
given:
  - reply: /invoices
    connection: billing
    text: |
      {"data": [{"id": 1, "state": "paid"}, {"id": 2, "state": "open"}], "next": "c2"}
  - reply: /invoices?after=c2
    connection: billing
    text: |
      {"data": [{"id": 3, "state": "open"}], "next": null}
steps: |
  - id: invoices
    type: REST
    connection: billing
    path: /invoices
    rows: $.data
    paging: {kind: cursor, next: $.next, parameter: after}
gives:
  - step: invoices
    rows: |
      id | state
      1  | paid
      2  | open
      3  | open
