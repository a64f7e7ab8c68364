"""Find drift, and commit its fix."""
