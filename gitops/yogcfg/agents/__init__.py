"""Take a project's agents in, start them from a commit, and hold them to their grants."""
