"""Compares two versions of a repository, definition by definition."""
