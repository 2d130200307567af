"""A repository's name on GitHub, and the address of its files there."""

import os
import re
from pathlib import Path

from core.sources.git import git

_GITHUB_REMOTE = re.compile(r"(?:^|[@/])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")


def github_name(url: str) -> str | None:
    """`owner/name`, if the URL is on GitHub."""
    found = _GITHUB_REMOTE.search(url.strip())
    return found[1] if found else None


def github_repository(folder: Path | str, remotes: tuple[str, ...]) -> str | None:
    """`owner/name`, from the first of these remotes that is on GitHub, or from a source's URL."""
    if not os.path.isdir(folder):
        return github_name(str(folder))
    for remote in remotes:
        url = git(folder, "config", "--get", f"remote.{remote}.url") or b""
        if name := github_name(url.decode(errors="replace")):
            return name
    return None


def github_tree(folder: Path, commit: str | None = None) -> str | None:
    """`owner/name/blob/COMMIT/PREFIX`: what comes before a file's path in its address on GitHub."""
    repository = github_repository(folder, ("origin", "upstream"))
    place = repository and git(folder, "rev-parse", commit or "HEAD", "--show-prefix")
    if not place:
        return None
    commit, _, prefix = place.decode(errors="replace").partition("\n")
    return f"{repository}/blob/{commit}/{prefix.strip()}"
