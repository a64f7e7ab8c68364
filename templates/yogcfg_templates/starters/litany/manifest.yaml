# What goes into each role's prompt.
roles:
  worker:
    pinned:
      - goal.md
      - soul.md
      - descriptions/**
    order:
      - summary/**
    budget_tokens: 100000
    overflow: truncate
  compactor:
    pinned:
      - soul.md
    order:
      - summary/**
    budget_tokens: 40000
    overflow: truncate
