"""Parses the address that a person gives for a repository: a path, a git URL or a release.

A URL's credentials are split off here, before any other use.
"""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from packaging.version import InvalidVersion, Version

from core.errors import UserError
from core.sources.source_files import printable_path

PYPI = "pypi:"
ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar", ".tar.bz2", ".tar.xz")
_ADVICE = "Give a folder, a git URL, a .zip or .tar.gz, or a release such as pypi:astropy==5.0."
_SCHEMES = ("https", "http", "ssh", "git")
_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_URL = re.compile(
    rf"(?P<scheme>\w+)://(?:(?P<login>(?!-)[^/]*)@)?(?P<host>{_HOST})(?P<port>:\d+)?"
    r"(?P<path>/[^?#]*)(?:[?#].*)?"
)
_FILE_URL = re.compile(r"(?i)file://(?:[^/]*@)?(?:localhost)?(?:/(?=[a-z]:))?(.*)")
_SCP = re.compile(rf"\w[\w.-]*@{_HOST}:(?!-)[^@]+")
_WITHOUT_SCHEME = re.compile(r"(?:[^/]*@)?(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org)/")
_GITHUB_PATH = re.compile(r"(?P<repository>/[\w.-]+/[\w.-]+?)(?:\.git)?(?:/(?P<page>.*))?")
_PAGE_AT_A_REVISION = re.compile(
    r"(?:tree|blob|blame|commits?|releases/tag|pull/\d+/commits)/(.+)|archive/(.+)\.(?:zip|tar\.gz)"
)


@dataclass(frozen=True)
class Remote:
    url: str  # with no credentials
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    page: str = ""  # a GitHub page's revision, which a path may follow

    @property
    def name(self) -> str:
        return re.split(r"[/:]", self.url.removesuffix("/.git"))[-1].removesuffix(".git")


def normalise_source(typed: str) -> str:
    """The source in the form that is stored: the same from any folder, and with no credentials."""
    source = strip_quotes(typed)
    if not source:
        raise UserError(f"No repository was given. {_ADVICE}")
    if source.lower().startswith(PYPI):
        return "{}{}=={}".format(PYPI, *parse_release(source))
    if remote := parse_remote(source):
        return remote.url
    path = os.path.realpath(parse_path(typed))
    if printable_path(path) != path:
        raise UserError(f"The name {printable_path(path)} is not UTF-8. Rename that folder.")
    if not (os.path.exists(path) or is_file_url(source)) and re.search(r"://|:.*@|@.*/", source):
        # This keeps the password of a mistyped URL out of error messages.
        path = os.path.realpath(source.rpartition("@")[2].replace("\0", ""))
    return path


def check_exists(source: str) -> None:
    """Raises if a local source is missing. URLs and releases are not checked."""
    if source.startswith(PYPI) or is_url(source) or os.path.isdir(source):
        return
    is_archive = source.lower().endswith(ARCHIVE_SUFFIXES)
    if not os.path.isfile(source):
        raise UserError(
            f"There is no {'archive' if is_archive else 'folder'} at {source}. {_ADVICE}"
        )
    if not is_archive:
        raise UserError(
            f"{source} is a file. Give the folder that holds the code, or a .zip or .tar.gz of it."
        )


def source_label(source: str) -> str:
    """A short name for a normalised source."""
    if is_url(source):
        return Remote(source).name
    if named := re.fullmatch(r"[a-z]{2,}:(.+)", source):
        return named[1].replace("==", " ")
    return Path(source).name or source


def parse_path(typed: str) -> Path:
    """Accepts quotes, `~`, a shell's backslashes before spaces, and file URLs."""
    text = strip_quotes(typed).replace("\0", "")
    if url := _FILE_URL.match(text):
        text = unquote(url[1])
    spellings = (typed, text, re.sub(r"\\(\W)", r"\1", text))
    paths = [os.path.expanduser(spelling) for spelling in spellings]
    return Path(next(filter(os.path.exists, paths), paths[1]))


def parse_remote(typed: str) -> Remote | None:
    """None unless it is a git URL. An existing folder, like Go's github.com/owner/name, is not."""
    source = strip_quotes(typed)
    is_local = is_file_url(source) or os.path.exists(source)
    return _parse_url(source) if is_url(source) and not is_local else None


def parse_release(source: str) -> tuple[str, Version]:
    from packaging.utils import InvalidName, canonicalize_name  # late, as it is slow to import

    release = "".join(source[len(PYPI) :].split())
    name, _, version = release.partition("==")
    try:
        return canonicalize_name(name, validate=True), Version(version)
    except (InvalidName, InvalidVersion):
        example = re.split(r"[^\w.-]", release)[0] or "NAME"
        raise UserError(
            f"pypi:{release} does not name one release. Write it as pypi:{example}==VERSION."
        ) from None


def release_name(source: str) -> str:
    return source.removeprefix(PYPI).replace("==", "-")


def is_url(source: str) -> bool:
    return bool(
        re.match(r"[\w+]{2,}://", source) or _SCP.fullmatch(source) or _WITHOUT_SCHEME.match(source)
    )


def is_file_url(typed: str) -> bool:
    return _FILE_URL.match(strip_quotes(typed)) is not None


def strip_quotes(typed: str) -> str:
    return typed.strip().strip("\"'“”‘’`<>").strip()


def without_credentials(text: str) -> str:
    """Removes the logins from all URLs in a text."""
    text = re.sub(r"(?i)\b(https?://)(?:[^\s/:]*:\S*|[^\s/]*)@", r"\1", text)
    return re.sub(r"[^\s/:(]+:[^\s/]+@(?=[\w.-]+[/:])|[^\s/(]+@(?=github\.com/)", "", text)


def _parse_url(source: str) -> Remote:
    if _SCP.fullmatch(source) and source.isprintable():
        return Remote(source.rstrip("/"))
    url = _URL.fullmatch(
        f"https://{source}" if "://" not in source else source.removeprefix("git+")
    )
    # A slash in a password makes the rest of it look like a port and a path.
    is_cut = url and "@" in url["path"] and (url["port"] or url["login"])
    if (
        not url
        or is_cut
        or url["scheme"].lower() not in _SCHEMES
        or not unquote(source).isprintable()
    ):
        raise UserError(  # the URL is not shown, as it may hold a password
            "That is not a git URL that can be opened. Write it as https://host/path or "
            "git@host:path, with any / in a password as %2F."
        )
    scheme, host, path = url["scheme"].lower(), url["host"].lower(), url["path"].rstrip("/")
    place = host + (url["port"] or "")
    user, _, password = (url["login"] or "").partition(":")
    if not scheme.startswith("http"):
        return Remote(f"{scheme}://{user and f'{user}@'}{place}{path}")
    remote = Remote(f"{scheme}://{place}{path}", unquote(user), unquote(password))
    if place.removeprefix("www.") == "github.com":
        return _github_remote(remote, path)
    if path.endswith((".zip", ".tar.gz", ".tgz")):
        raise UserError("An archive cannot be opened by its URL. Download it, and give that file.")
    return remote


def _github_remote(remote: Remote, path: str) -> Remote:
    if not (found := _GITHUB_PATH.fullmatch(path)):
        raise UserError(f"{remote.url} is not a repository. Write it as github.com/owner/name.")
    page, rev = unquote(found["page"] or ""), ""
    if at := _PAGE_AT_A_REVISION.fullmatch(page):
        rev = at[1] or at[2]
    elif pull := re.match(r"pull/\d+", page):
        rev = f"refs/{pull[0]}/head"
    return replace(remote, url=f"https://github.com{found['repository']}", page=rev)
