"""Keeps count of what a small shop has, and of what it has promised."""
