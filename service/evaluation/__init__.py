"""Measuring localization: one exploration against its fix, or a whole dataset."""
