version: 2
models:
  - name: customers
    description: One row for each customer.
    columns:
      - {name: customer_id, description: The source's id., tests: [unique, not_null]}
  - name: orders
    columns:
      - name: status
        tests:
          - accepted_values: {arguments: {values: [placed, shipped, completed, return_pending, returned]}}
      - name: customer_id
        tests:
          - relationships: {arguments: {to: "ref('stg_customers')", field: customer_id}}
