payers:
  openai:
    auth: none
    endpoint: http://127.0.0.1:33155/v1
extraction:
  backend: openai
  model: tiny
prices:
  tiny:
    input: 1
    output: 5
projects:
  71eeced87a91f8da4d15ce59:
    injection:
      k: 2
    privacy:
      redact_patterns:
      - ACME-\d+
    sync:
      author: A
budget:
  daily_tokens: 0
