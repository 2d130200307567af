"""Digests that identify content, and versions of this program's own code."""

import hashlib
from functools import cache
from pathlib import Path

import tree_sitter

CORE = Path(__file__).parent
# All the code that decides what the index cache holds: graphs, texts, problems and their keys.
INDEXING_CODE = tuple(
    CORE / it
    for it in ("rdfs", "sources", "digests.py", "file_system.py", "processes.py", "text.py")
)
_CODE_SUFFIXES = (".py", ".scm", ".md", ".json")  # modules, queries, prompts and weights


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@cache
def version_of(*paths: Path) -> str:
    """Changes with the code in these files and folders or with a grammar, to expire caches."""
    files = sorted((file for path in paths for file in code_files(path)), key=Path.as_posix)
    code = b"".join(file.read_bytes() for file in files).replace(b"\r", b"")
    # The names hold the versions, and importlib.metadata is ten times slower to read them.
    grammars = Path(tree_sitter.__file__).parents[1].glob("tree_sitter*.dist-info")
    return digest_of(code + " ".join(sorted(it.name for it in grammars)).encode())[:12]


def code_files(path: Path) -> list[Path]:
    """A path that does not exist is returned as it is, so that reading it raises."""
    if not path.is_dir():
        return [path]
    return [file for file in path.rglob("*") if file.suffix in _CODE_SUFFIXES]
