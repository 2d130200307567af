"""True locations from a fix, and how well a ranking finds them."""
