"""Shift planning for a small team."""
