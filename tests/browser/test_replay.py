"""The exported page that replays the steps."""

from core.exploration.commands import Expand, Search
from service.exploring.explorer import start
from service.exports import Format, export
from tests.support import ISSUE, SHOP

# The nodes whose text runs out of the box, or in which a name is a line of its own.
BROKEN_NODES = """() => [...document.querySelectorAll(".node")].filter((node) =>
  node.scrollHeight > node.clientHeight
  || [...node.querySelectorAll(".gl-name")].some((it) => getComputedStyle(it).display !== "inline")
).map((node) => node.textContent)"""


def test_each_nodes_text_flows_and_stays_in_its_box(app, tmp_path):
    explorer = start(app.workspace(), str(SHOP), ISSUE).apply(Search()).apply(Expand())
    (file := tmp_path / "replay.html").write_text(export(explorer, Format.HTML), encoding="utf-8")
    app.page.goto(file.as_uri())
    assert app.page.locator(".node .gl-name").count()
    assert app.page.evaluate(BROKEN_NODES) == []
