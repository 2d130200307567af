"""Finds the project's own files in a site-packages folder, where `pip install .` or tox put them.

A name alone proves nothing, since a stranger's package may have it too. So the distribution must be
the project's, and its code must resemble the checkout's.
"""

from __future__ import annotations

from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    # Its distribution's name as `normalized` gives it, or "" if code computes that; its folder;
    # and that folder as a URL.
    Project = tuple[str, str, str]

_COMPARED_FILES = 20
_MIN_SHARED_LINES = 1 / 3  # of the installed ones. An older release of the project has more.


def normalized(name: str) -> str:
    """As the name of a `.dist-info` folder has it."""
    return "_".join(filter(None, name.lower().replace("-", "_").replace(".", "_").split("_")))


def own_files(site: str, projects: list[Project]) -> dict[str, str]:
    """For each file of these projects in that folder, the checkout's file that it is a copy of."""
    found = {}
    for name, folder, url in projects:
        for files in _installations(site, name, url):
            if root := _source_root(site, files, folder):
                found.update({system.join(site, *it): system.join(root, *it) for it in files})
    return found


def _installations(site: str, name: str, url: str) -> Iterator[list[list[str]]]:
    """The Python files of each distribution that may be the project's, split at the slashes."""
    entries = system.names_in(site)
    infos = [it for it in entries if it.endswith(".dist-info")]
    if name:
        own = [it for it in infos if normalized(it.partition("-")[0]) == name]
    else:
        own = [it for it in infos if _came_from(url, _text(site, it, "direct_url.json"))]
    for info in own:
        yield _listed_files(site, info)
    # It was copied there with no list of its files.
    for top in (name, f"{name}.py") if name and not own else ():
        if top in entries and not any(it[0] == top for x in infos for it in _listed_files(site, x)):
            yield list(_files_beneath(site, [top]))


def _came_from(url: str, origin: str) -> bool:
    return f'"{url}"' in origin or f'"{url}/' in origin


def _listed_files(site: str, info: str) -> list[list[str]]:
    paths = (it.rsplit(",", 2)[0] for it in _text(site, info, "RECORD").splitlines())
    return [it.split("/") for it in paths if it.endswith(".py") and not it.startswith((".", "/"))]


def _files_beneath(site: str, names: list[str]) -> Iterator[list[str]]:
    if names[-1].endswith(".py"):
        yield names
    elif names[-1].isidentifier():
        for it in system.names_in(system.join(site, *names)):
            yield from _files_beneath(site, [*names, it])


def _source_root(site: str, files: list[list[str]], project: str) -> str:
    """The project's folder, or the one in it such as `src`, whose code is most like those files."""
    sample = files[:: len(files) // _COMPARED_FILES + 1]
    installed = [(it, _lines(site, it)) for it in sample]
    total = sum(len(lines) for _, lines in installed)
    inner = [it for it in system.names_in(project) if not it.startswith(".")]
    inner.sort(key=lambda it: it != "src")  # of equals, the first is taken
    shared = {
        root: sum(len(lines & _lines(root, it)) for it, lines in installed)
        for root in (project, *(system.join(project, it) for it in inner))
        if root != site and any(system.exists(system.join(root, *it)) for it in sample)
    }
    best = max(shared, key=shared.__getitem__, default="")
    return best if best and shared[best] >= _MIN_SHARED_LINES * total else ""


def _lines(folder: str, names: list[str]) -> set[str]:
    return {it.strip() for it in _text(folder, *names).splitlines()} - {""}


def _text(folder: str, *names: str) -> str:
    return (system.read(system.join(folder, *names)) or b"").decode(errors="replace")
