"""The page of a living `debug` can have its command run again, and nothing else can."""

import re
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from core.evidence.experiments import Outcome
from core.exploration import commands
from core.exploration.steps import StepKind
from service.exports.archive import import_json, json_parts
from tests.browser.app import App
from tests.browser.test_classroom import PASSPHRASE, log_in
from tests.reruns.till import PYTEST, fix, make_till, runs_of
from tests.support import ROOT, serving
from tests.support.app_server import Server

# Each stands for a button that the page does not have, in a panel that it does have.
FORGE = """(wish) => {
  const button = document.createElement("button");
  document.querySelector(".gl-selection").append(button);
  Object.assign(button.dataset, wish);
  button.click();
}"""
# What the app sends over its websocket, up to room.js, which comes after the controls.
READ_SOCKET = """([address, request]) => new Promise((resolve) => {
  const socket = Object.assign(new WebSocket(address, "streamlit"), { binaryType: "arraybuffer" });
  let text = "";
  socket.onopen = () => socket.send(new Uint8Array(request));
  socket.onclose = () => resolve(text);
  socket.onmessage = ({ data }) => {
    text += new TextDecoder().decode(data);
    if (text.includes("topObserver")) socket.close();
  };
})"""


class Debug(Server):
    def start(self):
        self.project = make_till(self.home)
        options = ["--port", str(self.port), "--no-browser", "--", *PYTEST]
        variables = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "graphlocator", "debug", *options],
                cwd=self.project,
                env=self.environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        while not (found := re.search(r"http://\S+&debug=\S+", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)
        self.link = found[0]


@pytest.fixture
def server(browser, tmp_path):
    with Debug(tmp_path) as server:
        yield server


def runs_when_idle(app):
    """How often the test has run, once `debug` has done all that it does by itself."""
    expect(app.button("Run the test to verify")).to_be_visible()
    expect(app.page.locator(".gl-working")).to_have_count(0)
    return runs_of(app.server.project)


def shows(app, name):
    expect(app.heading.locator("h2, b").last).to_have_text(name)
    app.settle()


@pytest.mark.slow
def test_from_the_failure_to_the_verified_fix(app, server):
    app.page.goto(server.link)
    shows(app, "total")
    runs = runs_when_idle(app)
    app.press("Wrong", "“wrong” of total")
    app.heading.get_by_role("button", name="called by total").click()
    shows(app, "total")
    history = app.question.locator('[data-path="history"]').filter(visible=True).last
    if history.get_attribute("aria-expanded") != "true":
        history.locator("> .gl-value-row").click()
    more = app.question.get_by_role("button", name="Run the test again to keep more").first
    expect(more).to_be_visible()
    expect(app.question).not_to_contain_text("--deep")
    more.click()
    app.reads("keeping more of total. 1 answer carried over.")
    shows(app, "total")
    expect(history).to_have_attribute("aria-expanded", "true")
    expect(more).to_have_count(0)

    app.page.get_by_role("button", name="cents(price=0.29)").first.click()
    shows(app, "cents")
    app.explorer().apply_to_newest(commands.AddTrial("At HEAD", Outcome.PASSES, 1))
    app.reads("at HEAD")
    shows(app, "cents")
    app.button("Local variables").click()
    expect(app.code).to_contain_text("scaled = 28.999999999999996")
    app.press("Wrong", "“wrong” of cents")

    fix(server.project)
    app.button("Run the test to verify").click()
    verification = app.page.get_by_role("region", name="Verification")
    expect(verification).to_contain_text("test_till.py::test_total passes.")
    expect(verification).to_contain_text("cents(price=0.29) returned 28. Now it returned 29.")
    assert runs_of(server.project) == runs + 3
    assert [it.number for it in app.explorer().line] == list(range(app.explorer().number + 1))


@pytest.mark.slow
def test_nothing_else_can_start_a_run(app, server, browser, tmp_path):
    query = urlsplit(server.link).query
    (id_,), (key,) = parse_qs(query).values()

    def has_no_controls(app, frame=None):
        frame = frame or app.page
        expect(frame.get_by_role("region", name="Question")).to_be_visible()
        for wish in ({"verify": ""}, {"keepMore": "total"}, {"readLocals": "1"}):
            frame.evaluate(FORGE, wish)
            frame.wait_for_timeout(100)
            expect(frame.get_by_test_id("stApp")).to_have_attribute(
                "data-test-script-state", "notRunning"
            )
        expect(frame.locator(".gl-rerun, .gl-debug-status")).to_have_count(0)

    # Its own link has the controls, but no address presses one.
    app.page.goto(f"{server.link}&verify=&keepMore=total&readLocals=1&job=1&command=true")
    runs = runs_when_idle(app)
    assert all(it.kind not in (StepKind.VERIFY, StepKind.RERUN) for it in app.explorer().markers)
    exported = "".join(json_parts(app.explorer(), is_compact=True)).encode()
    assert id_.encode() in exported
    assert key.encode() not in exported
    assert not any(key.encode() in it.read_bytes() for it in server.home.glob("*.sqlite*"))

    request = BackMsg()
    request.rerun_script.query_string, request.rerun_script.page_name = query, "explore"
    socket = [f"ws://127.0.0.1:{server.port}/_stcore/stream", list(request.SerializeToString())]
    assert "data-verify" in app.page.evaluate(READ_SOCKET, socket)

    imported = import_json(app.workspace(), exported, "export.json").exploration.id
    app.open(f"/explore?id={imported}&debug={key}")
    has_no_controls(app)

    class OtherPage(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            address = f"{server.address}/explore?id={id_}"
            frame = f"<iframe name=app width=1400 height=800 src='{address}&debug=a-guess'>"
            self.wfile.write(f"<a href='{address}'>A link</a>{frame}</iframe>".encode())

    with serving(OtherPage) as address, browser.new_context() as context:
        other = App(context.new_page(), server)
        other.page.goto(address)
        has_no_controls(other, other.page.frame("app"))
        assert "data-verify" not in other.page.evaluate(READ_SOCKET, socket)  # even with the key
        other.page.get_by_role("link", name="A link").click()
        has_no_controls(other)

        (file := tmp_path / "classroom.toml").write_text(f"repositories = ['{server.project}']")
        with Server(
            server.home, "--classroom", str(file), GRAPHLOCATOR_PASSPHRASE=PASSPHRASE
        ) as room:
            visitor = App(other.page, room)
            visitor.open(f"/explore?{query}")
            log_in(visitor)
            expect(visitor.notice).to_contain_text("There is no exploration")
    assert runs_of(server.project) == runs
