"""Leads imports from the person's checkout to its copy, as an editable install would not.

Imports of the project's own files in site-packages, where `pip install .` put them, go there too.

This file becomes the `sitecustomize` of the command, so it needs only Python 3.8's own library.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_INSTALLED = "_graphlocator_recorder.installed"


class _Redirect:
    def __init__(self, checkout: str, copy: str, *shared: str) -> None:
        self._checkout, self._copy = checkout + os.sep, copy + os.sep
        self._shared = tuple(it + os.sep for it in (copy, *shared))
        self._projects = [
            (name, checkout + folder[len(copy) :], url)
            for name, folder, url in _recorded_projects()
            if (folder + os.sep).startswith(self._copy)
        ]
        self._origins: dict[str, dict[str, str]] = {}  # by site-packages folder

    def _source_of(self, file: str) -> str:
        """The checkout's file of which this is an installed copy, or else itself."""
        site, found, _ = file.rpartition(f"-packages{os.sep}")
        if not (found and self._projects):
            return file
        if site not in self._origins:
            own_files = sys.modules[_INSTALLED].own_files
            self._origins[site] = own_files(f"{site}-packages", self._projects)
        source = self._origins[site].get(file, file)
        return source if os.path.exists(source) else file

    def in_copy(self, path: str) -> str:
        real = os.path.realpath(path) + os.sep
        if not real.startswith(self._checkout) or real.startswith(self._shared):
            return path
        return os.path.normpath(self._copy + real[len(self._checkout) :])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (it.find_spec(name, path, target) for it in later if hasattr(it, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        if spec.origin is None or not spec.has_location:
            folders = list(spec.submodule_search_locations or ())  # of a namespace package
            if (moved := [self.in_copy(it) for it in folders]) != folders:
                spec.submodule_search_locations = moved
            return spec
        source = self._source_of(spec.origin)
        if (file := self.in_copy(source)) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        if not os.path.exists(file):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        found = spec_from_file_location(name, file)
        if found and found.submodule_search_locations and source != spec.origin:
            # What the build made, such as an extension module, is only there.
            found.submodule_search_locations += spec.submodule_search_locations or ()
        return found


def _recorded_projects() -> list[tuple[str, str, str]]:
    if _INSTALLED not in sys.modules:  # the recorder, which starts first, is off in this process
        return []
    with open(os.path.join(os.environ["GRAPHLOCATOR_TRACE"], "settings"), "rb") as file:
        return list(marshal.load(file)["projects"])


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(here, "folders"), "rb") as file:
        redirect = _Redirect(*os.fsdecode(file.read()).split("\0"))
    sys.path[:] = [redirect.in_copy(it) for it in sys.path if os.path.abspath(it) != here]
    sys.meta_path.insert(0, redirect)


if __name__ == "sitecustomize":
    _start()
    _this = sys.modules.pop("sitecustomize")
    # The program's own. If it has none, `site` passes over the error as it always does.
    __import__("sitecustomize")
