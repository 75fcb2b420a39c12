"""The HTTP API and the MCP server. Both check a call, hand it to `Index` and pass on its result."""
