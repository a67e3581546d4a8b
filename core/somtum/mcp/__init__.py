"""The MCP server, and the tools that agents call."""
