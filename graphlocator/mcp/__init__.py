"""`graphlocator mcp`: the server that a coding agent talks to."""
