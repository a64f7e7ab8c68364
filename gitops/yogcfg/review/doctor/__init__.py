"""Find damage in a repository, and say what mends it."""
