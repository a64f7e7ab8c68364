"""Claude Code, which knows nothing of commits: `exec --role` hands it a role as flags."""
