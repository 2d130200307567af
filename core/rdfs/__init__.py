"""The repository dependency fractal structure: a typed, layered graph of the code."""
