"""See how workspaces stand and what changed. These commands read across all features."""
