"""Downloads a release's source archive from PyPI. It is unpacked and never built."""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import httpx2
import unearth
from packaging.version import Version
from unearth.collector import SUPPORTED_CONTENT_TYPES

from core.errors import UserError
from core.progress import Progress
from core.sources.addresses import without_credentials
from core.sources.archives import unpack
from core.sources.download_folders import create_atomically, lock_folder
from core.sources.limits import LARGEST_UNPACKED, format_size
from core.sources.source_files import LanguageOf, too_large_error

# unearth's warnings would come before the one line that explains a failure.
logging.getLogger("unearth").setLevel(logging.ERROR)

_CHECK = "Check PIP_INDEX_URL and the network, or give a folder instead."
_NO_LIST = f"The package index's answer is not a list of files. {_CHECK}"


def download(
    name: str, version: Version, folder: Path, language_of: LanguageOf, progress: Progress
) -> None:
    try:
        with lock_folder(folder, progress):
            if not folder.is_dir():  # otherwise another process made it while we waited
                with create_atomically(folder) as fresh, TemporaryDirectory() as scratch:
                    archive = _download(name, version, scratch, progress)
                    unpack(archive, fresh, language_of, progress)
    except (httpx2.HTTPError, unearth.UnpackError) as error:
        raise UserError(
            f"The package index could not be reached ({without_credentials(str(error))}). "
            "Check the network, or give a folder instead."
        ) from error
    except unearth.HashMismatchError:
        raise UserError(
            f"The archive of {name} {version} is damaged. Try again, or give a folder instead."
        ) from None


def _download(name: str, version: Version, folder: str, progress: Progress) -> Path:
    progress(f"Looking up {name} {version}", None)
    mirror = os.environ.get("PIP_INDEX_URL")
    finder = unearth.PackageFinder(index_urls=[mirror] if mirror else [], ignore_compatibility=True)
    answers: list[httpx2.Response] = []
    # These hooks run before unearth, which would prompt on a 401 and ignore a 503.
    cast(httpx2.Client, finder.session).event_hooks = {"response": [_check, answers.append]}
    try:
        packages = list(finder.find_all_packages(name, allow_yanked=True))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(_NO_LIST) from error
    if not packages:
        raise _nothing_found(name, answers)
    archives = {
        Version(package.version): package.link
        for package in packages
        if package.version and not package.link.is_wheel
    }
    if version not in archives:
        newest = ", ".join(map(str, sorted(archives, reverse=True)[:5]))
        advice = f"The newest that have one: {newest}." if archives else "Give a folder instead."
        raise UserError(f"There is no source archive of {name} {version}. {advice}")

    def report(link: object, completed: int, total: int | None) -> None:
        if max(completed, total or 0) > LARGEST_UNPACKED:
            raise too_large_error(f"{name} {version}", format_size(LARGEST_UNPACKED))
        progress(f"Downloading {name} {version}", min(completed / total, 1) if total else None)

    return finder.download(archives[version], folder, download_reporter=report)


def _check(response: httpx2.Response) -> None:
    status = response.status_code
    if status in (401, 403):
        raise UserError(
            f"The package index needs a login, or did not accept it (status {status}). "
            "Put one in PIP_INDEX_URL or in .netrc, or give a folder instead."
        )
    if status >= 400 and status != 404:
        raise UserError(
            f"The package index answered with status {status}. "
            "Try again later, or give a folder instead."
        )


def _nothing_found(name: str, answers: list[httpx2.Response]) -> UserError:
    if not answers:
        return UserError(f"The package index was not asked, as its address is not HTTPS. {_CHECK}")
    is_list = (
        answers[-1].headers.get("content-type", "").lower().startswith(SUPPORTED_CONTENT_TYPES)
    )
    if answers[-1].is_success and not is_list:
        return UserError(_NO_LIST)
    return UserError(f"The package index lists nothing called {name}. Check the spelling.")
