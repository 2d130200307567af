"""Starting, steering and reading explorations."""
