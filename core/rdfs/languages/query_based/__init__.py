"""One reader and one resolver for every language that is described by tree-sitter queries.

`reader` turns a file into declarations and terms, and `resolver` follows the terms across files.
docs/adding-a-language.md lists the captures that a query may use.
"""
