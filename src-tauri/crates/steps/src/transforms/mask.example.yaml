about: Replace each email address with its hash. Equal addresses get equal hashes, and NULL stays NULL.
given:
  - step: orders
    rows: |
      id | email
      1  | buyer@example.com
      2  | buyer@example.com
      3  | NULL
steps: |
  - id: masked
    type: MASK
    from: [orders]
    columns: [email]
    salt: k3x9
gives:
  - step: masked
    rows: |
      id | email
      1  | 72352dda82b11d830a916c85cf7b06a4fbc53c692c883b6d0e24b49a4acc7ec2
      2  | 72352dda82b11d830a916c85cf7b06a4fbc53c692c883b6d0e24b49a4acc7ec2
      3  | NULL
