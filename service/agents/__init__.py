"""What a person's own coding agent can do with an exploration, and what it is told."""
