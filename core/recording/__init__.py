"""A recorded run: its file format, its calls, and how they are matched to the code graph."""
