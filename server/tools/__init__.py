"""The MCP tools: one module of rules for each reasoning system."""
