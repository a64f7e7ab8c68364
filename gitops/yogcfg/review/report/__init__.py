"""One HTML page on many workspaces."""
