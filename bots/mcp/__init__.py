"""The MCP server, which lets other agents use the research."""
