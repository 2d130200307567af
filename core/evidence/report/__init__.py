"""Ranks the vertices of an RDFS against the text of an issue."""
