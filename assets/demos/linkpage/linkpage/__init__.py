"""A tiny wiki."""
