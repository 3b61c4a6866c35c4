about: >-
  The stored job `clean_email` starts with an Input step that asks for a column `email`. Another job uses it as a
  component, and the column `id` passes through.
given:
  - job: clean_email
    text: |
      - id: rows
        type: INPUT
        columns: [{name: email, type: VARCHAR}]
      - id: cleaned
        type: FUNCTION
        from: [rows]
        keep_input: true
        columns: [{name: email, expr: lower(email)}]
  - step: customers
    rows: |
      id | email
      10 | Sales@Example.com
      11 | INFO@EXAMPLE.ORG
steps: |
  - {id: clean, type: COMPONENT, from: [customers], job: clean_email}
gives:
  - step: clean
    rows: |
      id | email
      10 | sales@example.com
      11 | info@example.org
