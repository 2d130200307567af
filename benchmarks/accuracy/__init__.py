"""How often the ranking finds the code that a fix changed."""
