"""Downloads a release's source archive. It is unpacked and never built."""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import unearth
from packaging.version import Version

from core.errors import UserError
from core.progress import Progress
from core.sources.archives import unpack
from core.sources.downloads import holding, made_whole
from core.sources.limits import LARGEST_UNPACKED, size_in_words
from core.sources.remotes import without_credentials
from core.sources.trees import LanguageOf, too_large

# Its warnings would come before the one line that explains a failure.
logging.getLogger("unearth").setLevel(logging.ERROR)


def download(
    name: str, version: Version, folder: Path, language_of: LanguageOf, progress: Progress
) -> None:
    try:
        with holding(folder, progress):
            if not folder.is_dir():  # otherwise another process made it while we waited
                with made_whole(folder) as fresh, TemporaryDirectory() as scratch:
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
    packages = list(finder.find_all_packages(name, allow_yanked=True))
    if not packages:
        raise UserError(f"The package index lists nothing called {name}. Check the spelling.")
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
            raise too_large(f"{name} {version}", size_in_words(LARGEST_UNPACKED))
        progress(f"Downloading {name} {version}", min(completed / total, 1) if total else None)

    return finder.download(archives[version], folder, download_reporter=report)
