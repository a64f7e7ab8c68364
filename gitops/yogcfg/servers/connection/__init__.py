"""The code that talks to an MCP server. Nothing else in the library starts one."""
