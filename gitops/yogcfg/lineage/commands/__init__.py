"""Fork, join, inherit, retire and sync workspaces."""
