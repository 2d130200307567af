"""Reads issues through GitHub's REST API."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TypeVar

import httpx2
import msgspec

from core.errors import UserError
from core.sources.addresses import strip_quotes
from core.sources.github import api_url, issue_hosts
from service.inputs.issues import clean_issue

MOST_LISTED = 200
MOST_PAGES = 10
_PASTE = "You can paste the issue's text instead."

_Item = TypeVar("_Item")
_REFERENCE = (
    r"(?P<repository>[\w-]+/(?!\.+(?:/|#|$))[\w.-]+?)(?:\.git)?"
    r"(?:(?:#|/issues/|/pull/)(?P<number>\d{1,9})(?:[/?#]\S*)?|(?:/issues)?/?(?:\?\S*)?)"
)


@dataclass(frozen=True)
class Reference:
    repository: str  # owner/name
    number: int | None


class Issue(msgspec.Struct):
    number: int
    title: str
    body: str | None = None
    pull_request: dict[str, object] | None = None


class _Comment(msgspec.Struct):
    body: str | None = None


def parse_reference(text: str) -> Reference | None:
    """An issue's URL or `owner/repo#N`, or a repository's URL or `owner/repo`."""
    site = rf"(?:https?://)?(?:www\.)?{issue_hosts()}/|{re.escape(api_url())}/repos/"
    found = re.fullmatch(f"(?:{site})?{_REFERENCE}", strip_quotes(text), re.ASCII)
    if found is None:
        return None
    return Reference(found["repository"], int(found["number"]) if found["number"] else None)


def fetch_issue(reference: Reference, *, with_comments: bool = False) -> str:
    path = f"repos/{reference.repository}/issues/{reference.number}"
    with _client() as client:
        issue = _decode(_get(client, path), Issue)
        comments = _get_pages(client, f"{path}/comments", list[_Comment]) if with_comments else ()
        remarks = [f"Comment:\n{comment.body}" for comment in comments if comment.body]
    return clean_issue("\n\n".join([issue.title, issue.body or "", *remarks]))


def fetch_if_reference(text: str) -> str:
    """Fetches the issue if the text is only its address, and otherwise returns the text."""
    reference = parse_reference(text[:1000])
    return fetch_issue(reference) if reference and reference.number is not None else text


def list_open_issues(repository: str) -> list[Issue]:
    """The newest first. GitHub lists pull requests as issues too, and those are left out."""
    with _client() as client:
        listed = _get_pages(client, f"repos/{repository}/issues", list[Issue])
        return list(islice((issue for issue in listed if issue.pull_request is None), MOST_LISTED))


def _client() -> httpx2.Client:
    headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    if token := os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN"):
        if not token.strip().isascii():
            raise UserError(
                "GH_TOKEN or GITHUB_TOKEN holds a character that no token has. Copy it again."
            )
        headers["Authorization"] = f"Bearer {token.strip()}"
    with suppress(httpx2.InvalidURL):
        if (url := httpx2.URL(api_url())).scheme in ("http", "https") and url.host:
            # A renamed repository or a moved issue answers with a redirect.
            return httpx2.Client(base_url=url, headers=headers, timeout=20, follow_redirects=True)
    raise UserError("GITHUB_API_URL is not a URL. Write it as https://HOST/api/v3, or unset it.")


def _get_pages(client: httpx2.Client, path: str, shape: type[list[_Item]]) -> Iterator[_Item]:
    url = f"{path}?per_page=100"
    for _ in range(MOST_PAGES):
        response = _get(client, url)
        yield from _decode(response, shape)
        url = response.links.get("next", {}).get("url", "")
        # The token must not be sent to another host.
        if not url.startswith(str(client.base_url).rstrip("/") + "/"):
            return


def _get(client: httpx2.Client, url: str) -> httpx2.Response:
    try:
        response = client.get(url)
    except httpx2.HTTPError:
        raise UserError(f"GitHub could not be reached. Check the network. {_PASTE}") from None
    if not response.is_success:
        raise UserError(f"{_describe_failure(response)} {_PASTE}")
    return response


def _describe_failure(response: httpx2.Response) -> str:
    status, headers = response.status_code, response.headers
    if status in (403, 429) and (seconds := headers.get("retry-after")):
        return f"GitHub's rate limit was reached. Try again in {seconds} seconds."
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0":
        reset = re.fullmatch("[0-9]{1,10}", headers.get("x-ratelimit-reset", ""))
        until = f" until {datetime.fromtimestamp(int(reset[0])):%H:%M}" if reset else ""
        return f"GitHub's rate limit was reached{until}. A GITHUB_TOKEN raises it."
    return {
        401: "GitHub refused the token in GH_TOKEN or GITHUB_TOKEN. Renew it, or unset it.",
        403: "GitHub refused access. Wait a minute, or check that the token may read issues.",
        404: "GitHub has no such issue or repository. For a private one, set GITHUB_TOKEN.",
        410: "That issue was deleted, or its repository has issues turned off.",
        429: "GitHub's rate limit was reached. Try again in a minute.",
    }.get(status, f"GitHub answered with status {status}. Try again later.")


def _decode(response: httpx2.Response, shape: type[_Item]) -> _Item:
    try:
        return msgspec.json.decode(response.content, type=shape)
    except msgspec.DecodeError as error:
        raise UserError(f"GitHub's answer could not be read ({error}). {_PASTE}") from error
