"""What is kept on disk: explorations, which are precious, and the index cache, which is not."""
