"""What git knows about a folder: its place on GitHub, and its commit."""

import re
import subprocess
from pathlib import Path

_GITHUB_REMOTE = re.compile(r"(?:^|[@/])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")


def git(folder: Path | str, *arguments: str) -> bytes | None:
    """A command's output; none if it fails, or if there is no git."""
    # fsmonitor is the one setting by which a repository could make these commands run its code.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def github_repository(folder: Path | str, remotes: tuple[str, ...]) -> str | None:
    """`owner/name`, from the first of these remotes that is on GitHub."""
    for remote in remotes:
        url = git(folder, "config", "--get", f"remote.{remote}.url") or b""
        if found := _GITHUB_REMOTE.search(url.decode(errors="replace").strip()):
            return found[1]
    return None


def github_tree(folder: Path) -> str | None:
    """`owner/name/blob/COMMIT/PREFIX`: what comes before a file's path in its address on GitHub."""
    repository = github_repository(folder, ("origin", "upstream"))
    place = repository and git(folder, "rev-parse", "HEAD", "--show-prefix")
    if not place:
        return None
    commit, _, prefix = place.decode(errors="replace").partition("\n")
    return f"{repository}/blob/{commit}/{prefix.strip()}"
