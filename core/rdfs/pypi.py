"""Downloads a release's source archive. It is unpacked and never built."""

import logging
import os
import tarfile
import zipfile
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import unearth
from packaging.version import Version

from core.errors import UserError
from core.progress import Progress

# Its warnings would come before the one line that explains a failure.
logging.getLogger("unearth").setLevel(logging.ERROR)


def download(name: str, version: Version, folder: Path, progress: Progress) -> None:
    downloads = folder.parent
    downloads.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=downloads) as scratch:
            _download(name, version, Path(scratch, "release"), progress)
            # Renamed last, so that a folder that exists is whole.
            Path(scratch, "release").rename(folder)
    except httpx2.HTTPError as error:
        raise UserError(
            f"The package index could not be reached ({error}). "
            "Check the network, or give a folder instead."
        ) from error
    except (unearth.UnpackError, unearth.HashMismatchError, tarfile.TarError, zipfile.BadZipFile):
        raise UserError(
            f"The archive of {name} {version} is damaged. Try again, or give a folder instead."
        ) from None
    except OSError:
        if not folder.is_dir():  # otherwise another process finished the same download first
            raise


def _download(name: str, version: Version, folder: Path, progress: Progress) -> None:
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

    def report(activity: str, subject: object, completed: int, total: int | None) -> None:
        progress(f"{activity} {name} {version}", min(completed / total, 1) if total else None)

    finder.download_and_unpack(
        archives[version],
        folder,
        download_reporter=partial(report, "Downloading"),
        unpack_reporter=partial(report, "Unpacking"),
    )
