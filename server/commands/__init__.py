"""The calls that are not MCP tools: hooks, imports, and what only a person may do."""
