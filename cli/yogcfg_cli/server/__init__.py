"""The MCP server. Only `transport` needs the `mcp` extra."""
