"""What a person may name as a repository."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from core.errors import UserError
from core.sources.remotes import Remote, is_url, remote_at
from core.sources.trees import printable

PYPI = "pypi:"
ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar", ".tar.bz2", ".tar.xz")
_FILE_URL = re.compile(r"(?i)file://(?:[^/]*@)?(?:localhost)?(?:/(?=[a-z]:))?(.*)")
_FORMS = "Give a folder, a git URL, a .zip or .tar.gz, or a release such as pypi:astropy==5.0."


def unquoted(typed: str) -> str:
    return typed.strip().strip("\"'“”‘’`<>").strip()


def pasted_path(typed: str) -> Path:
    """It may have quotes, `~`, a shell's backslashes before spaces, or be a file URL."""
    text = unquoted(typed).replace("\0", "")
    if url := _FILE_URL.match(text):
        text = unquote(url[1])
    spellings = (typed, text, re.sub(r"\\(\W)", r"\1", text))
    paths = [os.path.expanduser(spelling) for spelling in spellings]
    return Path(next(filter(os.path.exists, paths), paths[1]))


def is_file_url(typed: str) -> bool:
    return _FILE_URL.match(unquoted(typed)) is not None


def remote_in(typed: str) -> Remote | None:
    """None unless it is a git URL. A folder such as Go's github.com/owner/name comes first."""
    source = unquoted(typed)
    is_local = is_file_url(source) or os.path.exists(source)
    return remote_at(source) if is_url(source) and not is_local else None


def normalise(typed: str) -> str:
    """The source in the form that is stored: the same from any folder, and with no credentials."""
    source = unquoted(typed)
    if not source:
        raise UserError(f"No repository was given. {_FORMS}")
    if source.lower().startswith(PYPI):
        return "{}{}=={}".format(PYPI, *release_in(source))
    if remote := remote_in(source):
        return remote.url
    path = os.path.realpath(pasted_path(typed))
    if printable(path) != path:
        raise UserError(f"The name {printable(path)} is not UTF-8. Rename that folder.")
    if not (os.path.exists(path) or is_file_url(source)) and re.search(r"://|:.*@|@.*/", source):
        # A mistyped URL is not repeated with its password.
        path = os.path.realpath(source.rpartition("@")[2].replace("\0", ""))
    return path


def label(source: str) -> str:
    """A short name for a normalised source."""
    if is_url(source):
        return Remote(source).name
    if named := re.fullmatch(r"[a-z]{2,}:(.+)", source):
        return named[1].replace("==", " ")
    return Path(source).name or source


def release_name(source: str) -> str:
    return source.removeprefix(PYPI).replace("==", "-")


def check_exists(source: str) -> None:
    """As far as that can be told without the network."""
    if source.startswith(PYPI) or is_url(source) or os.path.isdir(source):
        return
    is_archive = source.lower().endswith(ARCHIVES)
    if not os.path.isfile(source):
        raise UserError(
            f"There is no {'archive' if is_archive else 'folder'} at {source}. {_FORMS}"
        )
    if not is_archive:
        raise UserError(
            f"{source} is a file. Give the folder that holds the code, or a .zip or .tar.gz of it."
        )


def release_in(source: str) -> tuple[str, Version]:
    release = "".join(source[len(PYPI) :].split())
    name, _, version = release.partition("==")
    try:
        return canonicalize_name(name, validate=True), Version(version)
    except (InvalidName, InvalidVersion):
        example = re.split(r"[^\w.-]", release)[0] or "NAME"
        raise UserError(
            f"pypi:{release} does not name one release. Write it as pypi:{example}==VERSION."
        ) from None
