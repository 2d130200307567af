"""Names content by what it holds."""

import hashlib
from functools import cache
from pathlib import Path

import tree_sitter

CORE = Path(__file__).parent
_CODE = (".py", ".scm", ".md", ".json")  # modules, queries, prompts and weights


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@cache
def version_of(*folders: Path) -> str:
    """Changes with the code in `folders` or with a grammar, so nothing cached outlives either."""
    found = (it for folder in folders for it in folder.rglob("*") if it.suffix in _CODE)
    files = sorted(found, key=Path.as_posix)
    code = b"".join(file.read_bytes() for file in files).replace(b"\r", b"")
    # The names hold the versions, and importlib.metadata is ten times slower to read them.
    grammars = Path(tree_sitter.__file__).parents[1].glob("tree_sitter*.dist-info")
    return digest_of(code + " ".join(sorted(it.name for it in grammars)).encode())[:12]
