"""What import-linter cannot see: storage that is reached through an attribute."""

import ast

from tests.support import ROOT


def test_the_screens_reach_storage_only_through_use_cases():
    files = [ROOT / "app.py", *(ROOT / "ui").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]
    reaching = [
        f"{file.relative_to(ROOT)}:{node.lineno} {ast.unparse(node)}"
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute)
        and node.attr in ("workspace", "explorations", "cache")
        and ast.unparse(node.value) not in ("resources", "functools")
    ]
    assert reaching == []
