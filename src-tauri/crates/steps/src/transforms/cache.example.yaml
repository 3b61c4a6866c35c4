about: Compute the paid orders once, although the query reads them twice.
given:
  - step: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - {id: paid, type: FILTER, from: [orders], condition: status = 'paid'}
  - {id: cached, type: CACHE, from: [paid]}
  - id: largest
    type: SQL_QUERY
    from: [cached]
    sql: SELECT id, amount FROM $cached WHERE amount = (SELECT max(amount) FROM $cached)
gives:
  - step: cached
    rows: |
      id | status | amount
      1  | paid   | 20.00
      3  | paid   | 12.25
  - step: largest
    rows: |
      id | amount
      1  | 20.00
