"""Start an agent from a commit."""
