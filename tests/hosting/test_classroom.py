from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from core.errors import UserError
from core.exploration import commands
from core.exploration.steps import Snapshot
from core.reasoners.llm.retries import TransientError
from core.reasoners.llm.settings import ModelSettings
from service.evaluation.store import Evaluations
from service.exploring import history
from service.exploring.branch_comparison import tips
from service.exploring.explorer import resume, start
from service.exploring.good_version import last_commits
from service.hosting.budget import Budget
from service.hosting.classroom import Classroom, Model, classroom, read_classroom
from service.hosting.visitors import Host
from service.reasoner_choice import Choice, ReasonerKind
from service.repositories.graph_browser import graph_for_link
from tests.models.provider import HANG_UP, Fault, Raw, providing
from tests.models.replies import FINISH
from tests.runs.shop import run_of
from tests.support import ISSUE, SHARE, SHOP, command, git, write
from ui import login
from ui.login import COOKIE, MAX_GUESSES_PER_MINUTE, LoginMiddleware, visitor_from_cookies

PASSPHRASE = "seven green lanterns"


def gated(address):
    """The client calls the app in this process. The address is only what it is told."""

    async def accept(socket):
        await socket.accept()

    routes = [Route("/{rest:path}", lambda _: PlainTextResponse("in")), WebSocketRoute("/", accept)]
    return TestClient(Starlette(routes=routes, middleware=[Middleware(LoginMiddleware)]), address)


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHLOCATOR_CLASSROOM", str(write(tmp_path, {"c.toml": ""}) / "c.toml"))
    monkeypatch.setenv("GRAPHLOCATOR_PASSPHRASE", PASSPHRASE)
    classroom.cache_clear()
    yield
    classroom.cache_clear()


def test_without_a_classroom_only_loopback_is_served():
    assert gated("http://127.0.0.1").get("/").text == "in"
    assert gated("http://192.0.2.1").get("/").status_code == 403


def test_nothing_is_served_before_a_login(hosted):
    client = gated("http://127.0.0.1")
    client.cookies[COOKIE] = "made.up"
    assert client.get("/media/x").status_code == 401
    assert client.post("/", data={"passphrase": "née"}).status_code == 401
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/"):
        pass

    client.cookies.clear()
    entered = client.post("/explore?id=1", data={"passphrase": f" {PASSPHRASE} "})
    assert (entered.text, str(entered.url)) == ("in", "http://127.0.0.1/explore?id=1")
    assert visitor_from_cookies(client.cookies) not in client.cookies[COOKIE]


def test_guessing_closes_the_login_for_a_minute_but_lets_no_one_out(hosted, monkeypatch):
    client = gated("http://127.0.0.1")

    def log_in(typed):
        client.cookies.clear()
        return client.post("/", data={"passphrase": typed}).status_code

    log_in(PASSPHRASE)
    cookie = client.cookies[COOKIE]
    monkeypatch.setattr(login, "monotonic", lambda: 0)
    assert {log_in("wrong") for _ in range(MAX_GUESSES_PER_MINUTE)} == {401}
    assert log_in(PASSPHRASE) == 429
    client.cookies[COOKIE] = cookie
    assert client.get("/").text == "in"
    monkeypatch.setattr(login, "monotonic", lambda: 61)
    assert log_in(PASSPHRASE) == 200


def test_serve_refuses_another_address_without_a_classroom_or_a_passphrase(tmp_path):
    assert "Add --classroom" in command("serve", "--address", "127.0.0.2").stderr
    assert "GRAPHLOCATOR_PASSPHRASE" in command("serve", "--classroom", tmp_path / "x").stderr


def test_a_misspelt_classroom_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="unknown field `repos`"):
        read_classroom(write(tmp_path, {"c.toml": "repos = []"}) / "c.toml")


def test_only_what_is_listed_opens(shop):
    visitor = Host(Classroom((str(SHOP),))).workspace_of("ann")
    for source in (str(SHOP), "demo:rota"):
        assert start(visitor, source, ISSUE).snapshot.source == source
    for source, rev in [(str(shop), None), (f"{SHOP}/..", None), (str(SHOP), "HEAD")]:
        with pytest.raises(UserError, match="does not offer"):
            start(visitor, source, ISSUE, rev=rev)


def test_an_exploration_is_its_visitors_until_it_is_shared():
    host = Host(Classroom((str(SHOP),)))
    one, other = host.workspace_of("one"), host.workspace_of("other")
    id_ = start(one, str(SHOP), ISSUE).apply(commands.Search()).exploration.id
    store = other.explorations
    owners_only = [
        lambda: store.rename(id_, "Mine"),
        lambda: store.share(id_, True),
        lambda: store.attach_fix(id_, "", {}),
        lambda: store.delete(id_),
    ]
    for act in [*owners_only, lambda: resume(other, id_), lambda: store.annotate(id_, 0, note="x")]:
        with pytest.raises(UserError, match="There is no exploration"):
            act()

    one.explorations.share(id_, True)
    assert resume(other, id_).apply(commands.Expand()).number == 1
    assert store.overviews() == []
    for act in owners_only:
        with pytest.raises(UserError, match="Only its owner"):
            act()


def test_the_hosts_model_is_used_whatever_is_asked_for_and_only_within_the_budget():
    with providing() as provider:
        provider.script = [FINISH] * 9
        room = Classroom((str(SHOP),), Model("local", 22_000, provider.address))
        visitor = Host(room).workspace_of("one")
        asked = Choice(ReasonerKind.LLM, ModelSettings("other", "http://127.0.0.1:1"))
        reasoner = visitor.preferences.reasoner(asked)

        def search():
            explorer = start(visitor, str(SHOP), ISSUE).apply(commands.Search(), reasoner)
            visitor.explorations.delete(explorer.exploration.id)

        with pytest.raises(UserError, match="host's budget"):
            [search() for _ in range(20)]
    assert provider.headers
    assert Host(room).budget.left == 22_000 - 1100 * len(provider.headers)


def test_a_refusal_costs_nothing_and_only_the_host_learns_the_details(caplog):
    with providing() as provider:
        provider.script = [Fault(400, "Account 4711 is suspended")]
        host = Host(Classroom((str(SHOP),), Model("local", 50_000, provider.address)))
        visitor = host.workspace_of("one")
        reasoner = visitor.preferences.reasoner(Choice(ReasonerKind.LLM))
        with pytest.raises(UserError) as refused:
            start(visitor, str(SHOP), ISSUE).apply(commands.Search(), reasoner)
    assert str(refused.value) == "The request was refused by the host's provider. Tell the host."
    assert "Account 4711" in caplog.text
    assert host.budget.left == 50_000


def test_a_repository_that_is_taken_off_the_list_is_closed():
    searched = start(Host(Classroom((str(SHOP),))).workspace_of("one"), str(SHOP), ISSUE).apply(
        commands.Search()
    )
    with pytest.raises(UserError, match="no longer offers"):
        resume(Host(Classroom()).workspace_of("one"), searched.exploration.id).apply(
            commands.Expand()
        )


def test_calls_at_once_cannot_overdraw(tmp_path):
    budget = Budget(tmp_path / "spent", 100)

    def call(_):
        with suppress(UserError):
            budget.charge(30)
            return True

    with ThreadPoolExecutor(30) as threads:
        assert list(threads.map(call, range(30))).count(True) == 3


def test_requests_under_way_make_another_wait_but_do_not_end_the_budget(tmp_path):
    budget = Budget(tmp_path / "spent", 100)
    budget.charge(80)
    assert (budget.left, Budget(tmp_path / "spent", 100).left) == (100, 20)  # as after a crash
    with pytest.raises(TransientError, match="Retry in a moment"):
        budget.charge(30)
    budget.settle(80, 10)
    with pytest.raises(UserError, match="Too little"):
        budget.charge(91)
    budget.charge(90)


@pytest.mark.parametrize(
    ("text", "left"), [("", 100), (" 30\r\n", 70), ("130", 0), ("-5", 100), ("1,000", 0)]
)
def test_the_host_may_edit_the_total(tmp_path, caplog, text, left):
    assert Budget(write(tmp_path, {"spent": text}) / "spent", 100).left == left
    assert ("holds no whole number" in caplog.text) is ("," in text)


def test_a_visitor_may_bring_a_run_but_reads_no_other_version(shop):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        git(shop, *arguments)
    workspace = Host(Classroom(repositories=(str(shop),))).workspace_of("visitor")
    explorer = start(workspace, str(shop), ISSUE, evidence=[run_of()])
    assert explorer.debug_session.question is not None
    assert last_commits(explorer, explorer.rdfs()[SHARE]) == []
    with pytest.raises(UserError, match="in one version"):
        explorer.apply(commands.SetGoodVersion("HEAD"))


def test_logging_out_ends_the_login_for_every_tab_that_has_its_cookie(hosted):
    client = gated("http://127.0.0.1")
    entered = client.post("/", data={"passphrase": PASSPHRASE, "shared": "on"})
    assert "Max-Age" not in entered.history[0].headers["Set-Cookie"]
    cookie, first = client.cookies[COOKIE], visitor_from_cookies(client.cookies)
    assert client.get("/log_out").text == "in"  # a link alone logs no one out
    assert client.post("/log_out").status_code == 401
    assert (COOKIE in client.cookies, visitor_from_cookies({COOKIE: cookie})) == (False, None)
    client.post("/", data={"passphrase": PASSPHRASE})
    assert visitor_from_cookies(client.cookies) not in (None, first)


def test_a_code_graph_link_opens_only_what_is_listed(workspace, graph_of):
    private = graph_of({"grades.py": "def of_ann(): ..."}).snapshot
    host = Host(Classroom((str(SHOP),)))
    repositories, listed = host.workspace_of("one").repositories, host.repositories.offered
    assert graph_for_link(workspace.repositories, Snapshot(private, ""))
    assert graph_for_link(repositories, Snapshot(private, str(SHOP))) is None
    assert repositories.indexed(private) is None
    shop = listed[str(SHOP)]
    assert graph_for_link(repositories, Snapshot(shop.id, "/elsewhere", rev="HEAD"))[0] == shop


@pytest.mark.parametrize("owner", ["", "one"], ids=["the host's", "a visitor's"])
def test_explore_compare_and_history_links_open_nothing_of_anothers(workspace, owner):
    host = Host(Classroom((str(SHOP),)))
    theirs = host.workspace_of(owner) if owner else workspace
    id_ = start(theirs, str(SHOP), ISSUE).apply(commands.Search()).exploration.id
    other = host.workspace_of("other")
    assert tips(other) == history.overviews(other) == history.recent_sources(other) == []
    for step in (None, 0):
        with pytest.raises(UserError, match="There is no exploration"):
            resume(other, id_, step)


def test_a_tab_that_is_open_loses_what_is_no_longer_shared():
    host = Host(Classroom((str(SHOP),)))
    own = start(host.workspace_of("one"), str(SHOP), ISSUE).apply(commands.Search())
    own.apply(commands.Share(True))
    held = resume(host.workspace_of("other"), own.exploration.id)
    own.apply(commands.Share(False))
    own.apply(commands.Expand(review=True))
    for refused in (commands.Discard(), commands.Accept(), commands.Prune("S1")):
        with pytest.raises(UserError, match="There is no exploration"):
            held.apply(refused)
    with pytest.raises(UserError, match="There is no exploration"):
        held.check_access()
    assert own.draft.proposal


def test_an_evaluation_link_is_closed_to_visitors():
    with pytest.raises(UserError, match="only the host"):
        Evaluations(Host(Classroom()).workspace_of("one"))


def test_an_outage_costs_the_class_nothing_and_a_call_that_broke_off_stays_charged(monkeypatch):
    monkeypatch.setattr("core.reasoners.llm.retries.FIRST_PAUSE", 0.01)
    with providing() as provider:
        host = Host(Classroom((str(SHOP),), Model("local", 100_000, provider.address)))
        visitor = host.workspace_of("one")
        reasoner = visitor.preferences.reasoner(Choice(ReasonerKind.LLM))
        started = start(visitor, str(SHOP), ISSUE)
        provider.begin(*(Fault(status, "Down") for status in (503, 502, 500, 529)))
        with pytest.raises(UserError, match="Retry later"):
            started.apply(commands.Search(), reasoner)
        assert host.budget.left == 100_000
        provider.begin(Fault(503, "Down"), FINISH)
        started.apply(commands.Search(), reasoner)
        assert 100_000 - host.budget.left == started.spent.tokens == 1100
        provider.begin(HANG_UP)
        with pytest.raises(UserError, match="Retry later"):
            started.apply(commands.Search(), reasoner)
    assert len(provider.requests) == 1
    assert 100_000 - host.budget.left > 1100 + 16_000 + started.model_calls[-1].usage.tokens


def test_a_reply_that_was_not_counted_is_charged_as_the_longest():
    with providing() as provider:
        host = Host(Classroom((str(SHOP),), Model("local", 100_000, provider.address)))
        visitor = host.workspace_of("one")
        reasoner = visitor.preferences.reasoner(Choice(ReasonerKind.LLM))
        started = start(visitor, str(SHOP), ISSUE)
        provider.script = [Raw(200, {"choices": [{"message": {"content": "Hm."}}]}), FINISH]
        started.apply(commands.Search(), reasoner)
    assert started.model_calls[0].usage.estimated
    assert 100_000 - host.budget.left > started.spent.tokens + 15_000
