"""One row for each workspace, and what to run next."""
