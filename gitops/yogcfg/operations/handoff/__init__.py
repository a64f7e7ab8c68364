"""Leave, read and move handoffs, and brief the next agent."""
