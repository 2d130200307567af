"""Algorithmic debugging: questions about recorded calls, and what the answers imply."""
