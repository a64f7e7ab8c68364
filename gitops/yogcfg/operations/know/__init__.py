"""State claims, ask about them, and approve terms."""
