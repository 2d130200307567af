"""The reasoner that needs no model. It reports evidence, and never a diagnosis."""
