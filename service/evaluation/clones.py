"""Finds repositories in a folder of clones, which stands in for the network."""

import os
import re

from core.errors import UserError
from core.sources.naming import pasted_path, remote_in


def clone_of(source: str, clones: str) -> str:
    if (remote := remote_in(source)) is None:
        return source
    owner, name = re.split(r"[/:]", remote.url.removesuffix("/.git"))[-2], remote.name
    for folder in (f"{owner}__{name}", f"{owner}/{name}", name):
        for clone in (os.path.join(clones, folder), os.path.join(clones, f"{folder}.git")):
            if any(os.path.exists(os.path.join(clone, mark)) for mark in (".git", "HEAD")):
                return clone
    raise UserError(f"{clones} has no clone of {owner}/{name}. Add it as {owner}__{name}.")


def clones_folder(typed: str) -> str | None:
    """A folder of clones on this machine, as a worker in another folder can find it."""
    if not typed.strip():
        return None
    if not os.path.isdir(folder := os.path.abspath(pasted_path(typed))):
        raise UserError(f"There is no folder of clones at {folder}. Check the path.")
    return folder
