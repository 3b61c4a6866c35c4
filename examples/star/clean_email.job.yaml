name: clean_email
description: One spelling for an e-mail address.
steps:
  - id: rows
    type: INPUT
    columns: [{name: email, type: VARCHAR}]
  - id: cleaned
    type: FUNCTION
    from: [rows]
    keep_input: true
    columns: [{name: email, expr: lower(trim(email))}]
