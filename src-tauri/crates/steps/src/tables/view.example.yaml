about: Publish the paid orders as a view of the table `orders`.
given:
  - table: orders
    rows: |
      id | status    | amount
      1  | paid      | 20.00
      2  | cancelled | 35.50
      3  | paid      | 12.25
steps: |
  - {id: orders, type: TABLE, table: orders}
  - {id: paid, type: FILTER, from: [orders], condition: status = 'paid'}
  - {id: publish, type: VIEW, from: [paid], view: paid_orders}
gives:
  - view: paid_orders
    rows: |
      id | status | amount
      1  | paid   | 20.00
      3  | paid   | 12.25
