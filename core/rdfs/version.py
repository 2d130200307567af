"""Names the code that builds an index, so that no cache outlives a change to it."""

import hashlib
from functools import cache
from pathlib import Path

import tree_sitter


@cache
def index_version(folder: Path = Path(__file__).parent) -> str:
    """A digest of the modules and queries in `folder`, and of the grammars' versions."""
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".py", ".scm"):
            digest.update(file.read_bytes())
    # The names hold the versions, and importlib.metadata is ten times slower to read them.
    for record in sorted(Path(tree_sitter.__file__).parents[1].glob("tree_sitter*.dist-info")):
        digest.update(record.name.encode())
    return digest.hexdigest()[:12]
