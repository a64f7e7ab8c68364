"""See what changed, and between which commits."""
