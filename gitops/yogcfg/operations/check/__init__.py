"""Find drift, commit its mending, and run both from hooks."""
