"""Sends parcels, and tells customers when to expect them."""
