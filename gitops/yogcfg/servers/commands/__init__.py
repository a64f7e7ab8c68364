"""Add, update, list and remove MCP servers, and compare them with their pins."""
