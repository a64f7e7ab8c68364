# Each role's model, and its grant: the tools that it may call.
# Every granted tool needs descriptions/tools/<tool>.json in the same commit.
# yog reads the worker's grant only in this form, on one line.
roles:
  worker:
    provider: anthropic
    model: claude-sonnet-5
    tools: [bash, read_file]
  # No grant: it only writes summaries.
  compactor:
    provider: anthropic
    model: claude-haiku-4-5
