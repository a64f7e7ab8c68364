# Each role, and its grant: the tools that it may call.
# A role may also have a `model`, and instructions in souls/<role>.md.
roles:
  main:
    tools:
      - Read
      - Grep
      - Glob
      - Edit
      - Write
      - Bash
  reviewer:
    tools:
      - Read
      - Grep
      - Glob
