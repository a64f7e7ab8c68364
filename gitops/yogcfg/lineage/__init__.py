"""Where a workspace came from, and how two workspaces merge."""
