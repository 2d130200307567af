"""Reading what people bring: files and GitHub issues."""
