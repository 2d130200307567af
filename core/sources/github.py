"""A repository's name on GitHub, and the address of its files there."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from core.sources.git import try_git

_PUBLIC = "github.com"


def api_url() -> str:
    return os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or f"https://api.{_PUBLIC}"


def issue_hosts() -> str:
    """A pattern for github.com and the site of GITHUB_API_URL, which may be GitHub Enterprise."""
    site = _PUBLIC
    with suppress(ValueError):  # a bad address is reported when an issue is fetched
        site = (urlsplit(api_url()).hostname or _PUBLIC).removeprefix("api.")
    return rf"(?i:{re.escape(_PUBLIC)}|{re.escape(site)})(?::\d+(?=/[^/]+/))?"


def github_name(url: str, hosts: str = re.escape(_PUBLIC)) -> str | None:
    """`owner/name`, if the URL is on GitHub."""
    found = re.search(rf"(?:^|[@/]){hosts}[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url.strip())
    return found[1] if found else None


def github_repository(folder: Path | str, remotes: tuple[str, ...], hosts: str = "") -> str | None:
    """`owner/name`, from the first of these remotes that is on GitHub, or from a source's URL."""
    hosts = hosts or issue_hosts()
    if not os.path.isdir(folder):
        return github_name(str(folder), hosts)
    for remote in remotes:
        url = try_git(folder, "config", "--get", f"remote.{remote}.url") or b""
        if name := github_name(url.decode(errors="replace"), hosts):
            return name
    return None


def github_tree(folder: Path, commit: str | None = None) -> str | None:
    """`owner/name/blob/COMMIT/PREFIX`: what comes before a file's path in its address on GitHub."""
    repository = github_repository(folder, ("origin", "upstream"), re.escape(_PUBLIC))
    place = repository and try_git(folder, "rev-parse", commit or "HEAD", "--show-prefix")
    if not place:
        return None
    commit, _, prefix = place.decode(errors="replace").partition("\n")
    return f"{repository}/blob/{commit}/{prefix.strip()}"
