"""The Evaluate page: starting a run, and reading its results."""
