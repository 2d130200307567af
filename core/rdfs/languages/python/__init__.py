"""Python: `reader` turns a file into chains, and `edges` follows them across files."""
