import pytest

from core.errors import UserError
from core.sources.github import github_name, github_repository
from service.inputs.github import (
    Reference,
    fetch_if_reference,
    fetch_issue,
    list_open_issues,
    parse_reference,
)
from tests.support import ISSUE, SHOP, command
from tests.support.github_server import github

REPORT = Reference("shop/books", 129)


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.delenv("GH_TOKEN", raising=False)
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with github() as hub:
        monkeypatch.setenv("GITHUB_API_URL", hub.address)
        yield hub


@pytest.mark.parametrize(
    ("typed", "reference"),
    [
        ("shop/books#129", REPORT),
        (" https://github.com/shop/books/issues/129#issuecomment-7\n", REPORT),
        ("github.com/shop/books/pull/129/files", REPORT),
        ("https://github.com/shop/books.git", Reference("shop/books", None)),
        ("https://github.com/shop/books/issues?q=is%3Aopen", Reference("shop/books", None)),
        ("shop/..#1", None),
        ("See shop/books#129 for more", None),
    ],
)
def test_references(typed, reference):
    assert parse_reference(typed) == reference


def test_an_issue_its_comments_and_a_null_body(hub):
    assert fetch_if_reference("shop/renamed#129") == ISSUE.strip()
    assert fetch_issue(REPORT, with_comments=True).count("Me too") == 101
    assert fetch_issue(Reference("shop/books", 5)) == "Wish 5"
    assert "Authorization" not in hub.headers[0]


def test_the_list_is_paged_has_no_pull_requests_and_sends_the_token(hub, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "secret\n")
    assert [issue.number for issue in list_open_issues("shop/books")] == list(range(129, 0, -1))
    assert [headers["Authorization"] for headers in hub.headers] == ["Bearer secret"] * 2


@pytest.mark.parametrize(
    ("status", "headers", "message"),
    [
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "60"}, "rate limit .* until"),
        (429, {"retry-after": "30"}, "in 30 seconds"),
        (401, {}, "refused the token"),
        (404, {}, "no such issue"),
        (410, {}, "deleted"),
        (200, {}, "could not be read"),
    ],
)
def test_each_refusal_has_its_message(hub, status, headers, message):
    hub.refusal = (status, headers)
    with pytest.raises(UserError, match=f"{message}.*paste the issue"):
        fetch_issue(REPORT)


def test_without_a_network_it_offers_pasting(monkeypatch):
    with github() as hub:
        monkeypatch.setenv("GITHUB_API_URL", hub.address)
    with pytest.raises(UserError, match=r"could not be reached.*paste"):
        fetch_issue(REPORT)


def test_locate_takes_an_issues_url(hub):
    done = command("locate", SHOP, "--issue", "https://github.com/shop/books/issues/129")
    assert ISSUE.partition("\n")[0] in done.stdout


@pytest.mark.parametrize(
    ("api", "site"),
    [("https://git.corp.test/api/v3/", "git.corp.test"), ("https://api.acme.test", "acme.test")],
)
def test_the_addresses_of_another_server(monkeypatch, api, site):
    url = f"https://{site}/shop/books/issues/129"
    monkeypatch.delenv("GITHUB_API_URL", raising=False)
    assert parse_reference(url) is None
    monkeypatch.setenv("GITHUB_API_URL", api)
    assert parse_reference(url) == parse_reference(f"{api.rstrip('/')}/repos/shop/books/issues/129")
    assert parse_reference(url) == REPORT
    assert parse_reference(url.replace(site, f"{site}.example")) is None
    assert github_repository(f"git@{site}:shop/books.git", ()) == "shop/books"
    assert github_name(f"git@{site}:shop/books.git") is None  # links lead to github.com


def test_an_issue_is_fetched_by_its_servers_own_url(hub):
    assert fetch_if_reference(f"{hub.address}/shop/books/issues/129") == ISSUE.strip()
