"""Click to paint in Chromium, beside a one-button Streamlit page.

python -m benchmarks.speed.clicks
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import typer
from playwright.sync_api import Locator, Page

from core.cig.graph import Role
from core.exploration import commands
from core.exploration.commands import Search
from core.text import counted
from service.exploring.explorer import Explorer, start
from service.repositories.demos import demos
from service.workspace import Workspace
from tests.support.app_server import Server, button, open_in_browser

Actions = dict[str, Callable[[Page], float]]  # each gives its milliseconds

DJANGO = "pypi:django==4.2"
ISSUE = """Counting an annotated queryset gives the wrong number

`QuerySet.count()` differs from `len()` after `annotate()` with a subquery and `distinct()`. The SQL
has a GROUP BY on the wrong columns, and `aggregate()` on the same queryset drops the filter."""
ONE_BUTTON = """import streamlit as st
st.session_state.clicks = st.session_state.get("clicks", 0) + st.button("Click")
st.html(f"<p id=count>{st.session_state.clicks}</p>")"""
ROUNDS = 7
HUB_USERS = 3000
REST_MS = 450  # longer than the graph takes to glide

# From the release of the mouse to the frame after the one in which `isDone` first holds.
_STOPWATCH = """(isDone) => {
  const $ = (selector) => document.querySelector(selector);
  const [causes, code] = [$(".gl-causes")?.graph, $(".gl-code-graph")?.graph];
  const isDrawn = () => causes.nodes.get("I").classList.contains(causes.data.signature);
  const done = eval(`() => ${isDone}`);
  window.lap = new Promise((resolve, reject) => addEventListener("pointerup", ({ timeStamp }) => {
    setTimeout(() => reject(new Error(`It never held that ${isDone}`)), 120_000);
    const painted = () => resolve(performance.now() - timeStamp);
    const look = () => (done() ? setTimeout(painted) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""
# Opens the rows above this one.
_UNCOVER = """(item) => {
  window.item = item;
  for (let above; (above = item.parentElement.closest("[aria-expanded=false]")); ) {
    above.firstElementChild.click();
  }
}"""


class OneButton(Server):
    def arguments(self) -> list[str]:
        script = self.home / "one_button.py"
        script.write_text(ONE_BUTTON)
        settings = [f"--server.port={self.port}", "--server.headless=true", *self.options]
        return ["streamlit", "run", str(script), *settings]


def time_click(page: Page, target: Locator, is_done: str) -> float:
    page.bring_to_front()  # a tab in the background paints once a second
    page.wait_for_timeout(REST_MS)
    page.evaluate(_STOPWATCH, is_done)
    target.click()
    return float(page.evaluate("window.lap"))


def one_button(page: Page) -> float:
    count = int(page.locator("#count").inner_text())
    return time_click(page, button(page, "Click"), f"$('#count').textContent == {count + 1}")


def select(page: Page) -> float:
    """Selects a sub-issue that is not selected yet."""
    node = page.locator('g.node:not(.gl-selected, [data-sub-issue="I"])').first
    id_ = node.get_attribute("data-sub-issue")
    is_shown = (
        f"$('.gl-detail-heading h2').textContent == '{id_}' && code.data.title.endsWith('{id_}')"
    )
    return time_click(page, node, f"{is_shown} && causes.data.selected == '{id_}' && isDrawn()")


def go_back(page: Page, place: str) -> None:
    """Waits for the other panes too, since the next action reads them."""
    time_click(page, button(page, "Back"), f"causes.data.place == '{place}' && isDrawn()")
    page.locator("[data-test-script-state=notRunning]").wait_for()
    page.wait_for_timeout(REST_MS / 3)


def act(page: Page, name: str) -> float:
    """Takes the step, and goes back, so that each round starts from the same graph."""
    place = page.evaluate("document.querySelector('.gl-causes').graph.data.place")
    said = "$('.gl-summary').textContent"
    verb = {"Step": "expanded", "Prune": "pruned"}[name]
    is_done = f"causes.data.place != '{place}' && isDrawn() && {said}.includes('{verb}')"
    taken = time_click(page, button(page, name), is_done)
    go_back(page, place)
    return taken


def answer(page: Page) -> float:
    """Calls the open question wrong, and goes back."""
    place = page.evaluate("document.querySelector('.gl-causes').graph.data.place")
    tree = page.locator("gl-values").get_attribute("data-tree")
    is_asked = f"$('gl-values').dataset.tree != '{tree}'"
    is_done = f"causes.data.place != '{place}' && isDrawn() && {is_asked}"
    taken = time_click(page, button(page, "Wrong"), is_done)
    go_back(page, place)
    return taken


def open_value(page: Page, is_fetched: bool) -> float:
    """Opens the first closed part whose contents came with the page, or else must be fetched."""
    group = ":empty" if is_fetched else ":not(:empty)"
    closed = page.locator(f"gl-values [aria-expanded=false]:has(> [role=group]{group})")
    closed.first.evaluate(_UNCOVER)
    is_open = "item.ariaExpanded == 'true' && item.lastElementChild.firstElementChild"
    return time_click(page, closed.first.locator("b").first, is_open)


def more(page: Page) -> float:
    before = page.evaluate("document.querySelector('.gl-code-graph').graph.data.nodes.length")
    target = page.locator(".gl-code-graph [data-tool=more]")
    return time_click(page, target, f"code.data.nodes.length != {before}")


def grow(explorer: Explorer, size: int) -> Explorer:
    """Grows the graph to that size with a sub-issue still queued, adding runners-up if need be."""
    while len(explorer.cig.sub_issues) < size or not explorer.cig.queue:
        cig, command = explorer.cig, explorer.next_command
        lead = next((it for it in cig.leads if it.vertex.id not in cig.mapped), None)
        if command is None and lead:
            explorer = explorer.apply(commands.Add(lead.vertex.id, "", lead.via, Role.EXPLAINS))
        else:
            explorer = explorer.apply(command or Search())
    return explorer


def hub(workspace: Workspace) -> Explorer:
    folder = workspace.home / "hub"
    folder.mkdir()
    (folder / "log.py").write_text("def record(entry): ...\n")
    for file in range(HUB_USERS // 10):
        users = "".join(f"def job_{file}_{n}(): record(0)\n" for n in range(10))
        (folder / f"jobs_{file}.py").write_text(f"from log import record\n{users}")
    issue = "`log.record` loses entries"
    return start(workspace, str(folder), issue).apply(commands.Search())


def recorded(workspace: Workspace) -> Explorer:
    """The paper's bug in astropy, at its first question."""
    demo = next(it for it in demos() if it.name == "astropy")
    run = commands.AddRun("repro.glrun", demo.failing_run.read_bytes())
    return start(workspace, demo.source, demo.issue, evidence=[run]).apply(Search())


def measure(home: Path) -> None:
    workspace = Workspace(home)
    small = grow(start(workspace, DJANGO, ISSUE), 10)
    usual: Actions = {
        "select": select,
        "step": partial(act, name="Step"),
        "prune": partial(act, name="Prune"),
    }
    cases: list[tuple[str, Explorer, Actions]] = [
        ("Django", small, usual),
        ("Django", grow(small, 60), usual),
        (
            f"A vertex with {HUB_USERS:,} users",
            hub(workspace),
            {"step": usual["step"], "200 more": more},
        ),
        (
            "A recording of astropy",
            recorded(workspace),
            {
                "answer": answer,
                "open a value": partial(open_value, is_fetched=False),
                "open a value that must be fetched": partial(open_value, is_fetched=True),
            },
        ),
    ]
    with (
        Server(home) as app,
        OneButton(home, "--runner.postScriptGC=true") as stock,  # Streamlit's default
        OneButton(home, "--runner.postScriptGC=false") as tuned,  # the app's
        open_in_browser(app.address) as page,
    ):
        baselines = [page.context.new_page() for _ in range(2)]
        for baseline, server in zip(baselines, (stock, tuned), strict=True):
            baseline.goto(server.address)
        for title, explorer, actions in cases:
            print(f"{title}, {counted(len(explorer.cig.sub_issues), 'sub-issue')}")
            page.goto(f"{app.address}/explore?id={explorer.exploration.id}&step={explorer.number}")
            page.locator("g.node").first.wait_for()
            laps = [
                [*(action(page) for action in actions.values()), *map(one_button, baselines)]
                for _ in range(ROUNDS)
            ]
            *ours, stock_ms, tuned_ms = (median(column) for column in zip(*laps, strict=True))
            print(f"  the stock page: {stock_ms:.0f} ms; the tuned page: {tuned_ms:.0f} ms")
            for name, it in zip(actions, ours, strict=True):
                print(
                    f"  {name}: {it:.0f} ms, {it / stock_ms:.1f} stock, {it / tuned_ms:.1f} tuned"
                )


def main() -> None:
    with TemporaryDirectory() as temporary:
        measure(Path(temporary))


if __name__ == "__main__":
    typer.run(main)
