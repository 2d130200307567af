"""The versions that name the index cache and an evaluation's method cover the right code."""

import grimp
import pytest

from core.digests import CORE, INDEXING_CODE, code_files, version_of

# What these do leaves no trace in a stored graph.
PLUMBING = {"core.errors", "core.progress", "core.worker_process"}


def test_the_index_cache_is_named_after_all_that_indexing_imports():
    imports = grimp.build_graph("core", cache_dir=None)
    used = {
        module
        for package in ("core.rdfs", "core.sources")
        for module in imports.find_upstream_modules(package, as_package=True)
    }
    files = {CORE.parent / f"{module.replace('.', '/')}.py" for module in used - PLUMBING}
    assert files <= {file for path in INDEXING_CODE for file in code_files(path)}


def test_the_method_covers_every_kind_of_file_in_core():
    files = {it for it in CORE.rglob("*.?*") if it.suffix and "__pycache__" not in it.parts}
    assert files == set(code_files(CORE))


def test_code_that_has_moved_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        version_of(tmp_path / "moved")
