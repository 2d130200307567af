"""What a person may name as a repository, and the folder that it leads to."""

import os
import re
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from core.errors import UserError
from core.progress import Progress, silent

PYPI = "pypi:"
_FORMS = "Give a folder, or a release such as pypi:astropy==5.0."


def normalise(typed: str) -> str:
    """The source in the form that is stored, which means the same from any working directory."""
    source = typed.strip().strip("\"'“”‘’").strip()
    if not source:
        raise UserError(f"No repository was given. {_FORMS}")
    if source.lower().startswith(PYPI):
        return "{}{}=={}".format(PYPI, *_release("".join(source[len(PYPI) :].split())))
    if re.match(r"\w+://|git@", source):
        raise UserError("A URL cannot be opened as a repository. Clone it, and give that folder.")
    return os.path.realpath(os.path.expanduser(source.replace("\0", "")))


def label(source: str) -> str:
    """A short name for a normalised source."""
    if named := re.fullmatch(r"[a-z]{2,}:(.+)", source):
        return named[1].replace("==", " ")
    return Path(source).name or source


def release_name(source: str) -> str:
    return source.removeprefix(PYPI).replace("==", "-")


def folder_for(source: str, downloads: Path, progress: Progress = silent) -> Path:
    if source.startswith(PYPI):
        folder = downloads / release_name(source)
        if not folder.is_dir():
            from core.rdfs import pypi  # its HTTP client is slow to import

            pypi.download(*_release(source.removeprefix(PYPI)), folder, progress)
        return folder
    check_exists(source)
    return Path(source)


def check_exists(source: str) -> None:
    """As far as that can be told without the network."""
    if source.startswith(PYPI):
        return
    if os.path.isfile(source):
        raise UserError(f"{source} is a file. Give the folder that holds the code.")
    if not os.path.isdir(source):
        raise UserError(f"There is no folder at {source}. {_FORMS}")


def _release(release: str) -> tuple[str, Version]:
    name, _, version = release.partition("==")
    try:
        return canonicalize_name(name, validate=True), Version(version)
    except (InvalidName, InvalidVersion):
        example = re.split(r"[^\w.-]", release)[0] or "NAME"
        raise UserError(
            f"pypi:{release} does not name one release. Write it as pypi:{example}==VERSION."
        ) from None
