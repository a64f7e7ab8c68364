"""Leave and read handoffs, state claims, ask about them, and approve terms."""
