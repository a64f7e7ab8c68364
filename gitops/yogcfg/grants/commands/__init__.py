"""Grant and revoke tools."""
