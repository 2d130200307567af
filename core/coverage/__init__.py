"""Reads the coverage files of Python, JavaScript, Java and Go, and matches them to the code."""
