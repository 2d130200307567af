"""The report as evidence: scores every vertex of an RDFS against the text of an issue."""
