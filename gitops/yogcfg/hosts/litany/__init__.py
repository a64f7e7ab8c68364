"""litany, which starts each agent straight from a config commit, and yog around it."""
