"""Find damage in a repository, and say what fixes it."""
