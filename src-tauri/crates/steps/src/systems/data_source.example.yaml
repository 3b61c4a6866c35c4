about: Read the open tickets from MongoDB. A nested value becomes JSON, and a field that a document lacks is NULL.
given:
  - collection: tickets
    connection: support
    text: |
      {"_id": 1, "state": "open", "tags": ["billing"]}
      {"_id": 2, "state": "closed"}
      {"_id": 3, "state": "open"}
steps: |
  - id: tickets
    type: DATA_SOURCE
    connection: support
    collection: tickets
    filter: '{"state": "open"}'
gives:
  - step: tickets
    rows: |
      _id | state | tags
      1   | open  | ["billing"]
      3   | open  | NULL
