"""Git URLs as people paste them. Their credentials are set apart here, before any other use."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from core.errors import UserError

_SCHEMES = ("https", "http", "ssh", "git")
_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_URL = re.compile(
    rf"(?P<scheme>\w+)://(?:(?P<login>(?!-)[^/]*)@)?(?P<host>{_HOST})(?P<port>:\d+)?"
    r"(?P<path>/[^?#]*)(?:[?#].*)?"
)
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


def is_url(source: str) -> bool:
    return bool(
        re.match(r"[\w+]{2,}://", source) or _SCP.fullmatch(source) or _WITHOUT_SCHEME.match(source)
    )


def without_credentials(text: str) -> str:
    """Any text, less the logins of the URLs in it."""
    text = re.sub(r"(?i)\b(https?://)(?:[^\s/:]*:\S*|[^\s/]*)@", r"\1", text)
    return re.sub(r"[^\s/:(]+:[^\s/]+@(?=[\w.-]+[/:])|[^\s/(]+@(?=github\.com/)", "", text)


def remote_at(source: str) -> Remote:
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
        raise UserError(  # it is not repeated, as it may hold a password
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
        return _on_github(remote, path)
    if path.endswith((".zip", ".tar.gz", ".tgz")):
        raise UserError("An archive cannot be opened by its URL. Download it, and give that file.")
    return remote


def _on_github(remote: Remote, path: str) -> Remote:
    if not (found := _GITHUB_PATH.fullmatch(path)):
        raise UserError(f"{remote.url} is not a repository. Write it as github.com/owner/name.")
    page, rev = unquote(found["page"] or ""), ""
    if at := _PAGE_AT_A_REVISION.fullmatch(page):
        rev = at[1] or at[2]
    elif pull := re.match(r"pull/\d+", page):
        rev = f"refs/{pull[0]}/head"
    return replace(remote, url=f"https://github.com{found['repository']}", page=rev)
