"""Run between an agent and an MCP server, and let through what the tip grants to a role."""
