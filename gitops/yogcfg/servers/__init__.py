"""MCP servers as a workspace stores them: entries and pins. Nothing here starts a server."""
