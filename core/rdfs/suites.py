"""Tells a repository's tests from product code that is only named like a test."""

import re
from typing import TYPE_CHECKING

import numpy as np

from core.rdfs.model import bare_name, is_test_path
from core.rdfs.postings import Flags

if TYPE_CHECKING:
    from core.rdfs.graph import Rdfs

# The tools that run these go by the path alone.
_ALWAYS = re.compile(r"(^|/)conftest\.py$|_test\.go$|\.(test|spec)\.\w+$|(^|/)__(tests|mocks)__/")
_NEVER = re.compile(r"(^|/)src/main/")
_TEST = re.compile(r"test|set_?up$", re.IGNORECASE)


def in_tests(rdfs: "Rdfs") -> Flags:
    """By vertex."""
    files, edges = rdfs.vertex_table.files, rdfs.edge_table
    paths = {rdfs.positions[path]: path for path in rdfs.catalogue.digests if is_test_path(path)}
    flags = np.zeros(len(rdfs), dtype=bool)
    flags[list(paths)] = True
    # An edge leads from what is used to its user, or else from a container to its member.
    used = set(files[edges.sources[edges.certain & ~flags[files[edges.targets]]]].tolist())

    def holds_tests(file: int) -> bool:
        members = np.flatnonzero(files == file).tolist()
        return any(_TEST.match(bare_name(rdfs.ids[at])) for at in members if at != file)

    for file, path in paths.items():
        folder, _, name = path.rpartition("/")
        if _ALWAYS.search(path):
            continue
        if is_test_path(f"{folder}/any.{name.rpartition('.')[2]}"):
            # A package for testing that the product itself relies on.
            flags[file] = file not in used or is_test_path(name) or holds_tests(file)
        elif file in used or _NEVER.search(path):
            flags[file] = False
        elif path.endswith(".py"):
            flags[file] = holds_tests(file)
    return flags[files]
