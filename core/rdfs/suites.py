"""Tells a repository's tests from product code that is only named like a test."""

import re
from typing import TYPE_CHECKING

import numpy as np

from core.rdfs.languages import is_test_path, language_of
from core.rdfs.model import bare_name
from core.rdfs.postings import Flags

if TYPE_CHECKING:
    from core.rdfs.graph import Rdfs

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
        language = language_of(path)
        if language is None or re.search(language.certain_tests, path):
            continue
        if is_test_path(f"{folder}/any.{name.rpartition('.')[2]}"):
            # A package for testing that the product itself relies on.
            flags[file] = file not in used or is_test_path(name) or holds_tests(file)
        elif file in used or re.search(language.never_tests, path):
            flags[file] = False
        elif language.tests_are_named:
            flags[file] = holds_tests(file)
    return flags[files]
