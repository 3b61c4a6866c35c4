about: Run the stored job `copy_region`, and give it the variable `REGION`.
given:
  - job: copy_region
    text: |
      - {id: orders, type: TABLE, table: orders}
      - {id: own, type: FILTER, from: [orders], condition: region = '$REGION'}
      - {id: store, type: TABLE, from: [own], table: orders_$REGION, construct: create, truncate: true}
  - table: orders
    rows: |
      id | region | amount
      1  | north  | 20.00
      2  | south  | 35.50
      3  | north  | 12.25
steps: |
  - id: north
    type: JOB
    job: copy_region
    variables: {REGION: north}
gives:
  - table: orders_north
    rows: |
      id | region | amount
      1  | north  | 20.00
      3  | north  | 12.25
