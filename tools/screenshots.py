"""Remakes the manual's pictures: `python -m tools.screenshots SQLPARSE`.

SQLPARSE is that project's git URL or a clone of it, for the walk-through. Two releases are
downloaded too.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page, expect

from tests.support.app_server import Server, button, open_in_browser

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WALKTHROUGH = IMAGES.parent / "walkthrough.md"
SETTLE_MS = 1500


def click(target: Locator) -> None:
    target.click()
    target.page.wait_for_timeout(SETTLE_MS)


def turn_on(page: Page, mode: str) -> None:
    button(page, "Menu").click()
    click(page.get_by_role("menuitem", name=mode))


def shoot(page: Page, name: str) -> None:
    page.mouse.move(520, 4)
    page.locator("[data-test-script-state=notRunning]").wait_for()
    page.wait_for_timeout(SETTLE_MS)
    page.screenshot(path=IMAGES / f"{name}.png")


def open_demo(page: Page, address: str, key: str) -> None:
    page.goto(address)
    page.locator(f".st-key-{key} button:visible").click()
    page.locator("g.node").first.wait_for()
    page.wait_for_timeout(SETTLE_MS)


def shoot_questions(page: Page, address: str) -> None:
    """The paper's example, answered as its reporter would, up to the question about the fault."""
    open_demo(page, address, "ask-astropy")
    while (name := page.locator(".gl-detail-heading :is(h2, b)").last.inner_text()) != "_cstack":
        outcome = page.locator(".gl-outputs .gl-value-row > span").first.inner_text()
        is_wrong = "separab" in name and outcome.count("\n") >= 3  # the nested model's 4 by 4
        said = page.locator(".gl-summary").inner_text()
        button(page, "Wrong" if is_wrong else "Right").click()
        expect(page.locator(".gl-summary")).not_to_have_text(said, timeout=120_000)
        page.wait_for_timeout(SETTLE_MS)
    shoot(page, "explore")
    turn_on(page, "Review")
    click(page.get_by_label("Go to step 1"))
    click(button(page, "Step"))
    page.get_by_role("region", name="Proposals").wait_for()
    shoot(page, "review")


def shoot_edits(page: Page, address: str) -> None:
    page.emulate_media(color_scheme="dark")
    open_demo(page, address, "watch-linkpage")
    click(page.get_by_label("Go to step 2"))
    click(page.locator('g.node[data-sub-issue="S3"]'))
    click(button(page, "Prune"))
    click(page.locator('g.node[data-sub-issue="S5"]'))
    shoot(page, "explore-dark")
    page.emulate_media(color_scheme="light")
    click(page.get_by_label("Go to step 2"))
    click(page.locator('g.node[data-sub-issue="S4"]'))
    click(button(page, "Not here"))
    page.goto(f"{address}/compare")
    page.locator(".gl-comparison").first.wait_for()
    shoot(page, "compare")


def shoot_code_graph(page: Page, address: str) -> None:
    page.goto(f"{address}/code_graph")
    page.get_by_label("Repository").fill("pypi:django==4.2")
    click(button(page, "Open"))
    page.get_by_label("Name").fill("get_aggregation")
    page.keyboard.press("Enter")
    click(page.get_by_role("region", name="Results").get_by_role("button").first)
    shoot(page, "code-graph")


def shoot_explanation(page: Page, address: str) -> None:
    page.set_viewport_size({"width": 1280, "height": 720})
    open_demo(page, address, "watch-courier")
    click(page.get_by_label("Go to step 2"))
    turn_on(page, "Explain")
    turn_on(page, "Present")
    click(page.get_by_role("button", name="Observe"))
    shoot(page, "explain")


def shoot_walkthrough(page: Page, app: Server, sqlparse: str, folder: Path) -> None:
    """The report, the script and the fix are taken from the page, so it is checked too."""
    blocks = re.findall(r"^(`{3,})(\w+)\n(.*?)^\1$", WALKTHROUGH.read_text("utf-8"), re.S | re.M)
    given = {language: text for _, language, text in blocks}
    subprocess.run(["git", "clone", "-q", sqlparse, folder], check=True)
    subprocess.run(["git", "checkout", "-q", "0.5.4"], cwd=folder, check=True)
    (folder / "report.md").write_text(given["markdown"], "utf-8")
    (folder / "reproduce.py").write_text(given["python"], "utf-8")

    # The pictures show the command, so it names Python without a folder.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(*words: str) -> bytes:
        command = [sys.executable, "-P", "-m", "graphlocator", *words]
        return subprocess.check_output(command, cwd=folder, env=app.environment | {"PATH": path})

    def show(id_: str, name: str) -> None:
        page.goto(f"{app.address}/explore?id={id_}")
        page.locator("g.node").first.wait_for()
        shoot(page, f"walkthrough-{name}")

    show(json.loads(run("locate", ".", "--issue", "report.md", "--json"))["exploration"], "report")
    script = ["--", "python", "reproduce.py"]
    found = run("debug", "--issue", "report.md", "--good", "0.5.3", "--json", *script)
    id_ = json.loads(found)["exploration"]
    show(id_, "cause")
    run("confirm", id_, "StatementSplitter.process")
    patch = given["diff"].encode()
    subprocess.run(["git", "apply"], input=patch, cwd=folder, check=True)
    print(run("verify", id_, *script).decode())
    show(id_, "verified")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlparse")
    sqlparse = parser.parse_args().sqlparse
    with (
        TemporaryDirectory() as home,
        TemporaryDirectory() as work,
        Server(Path(home)) as app,
        open_in_browser(app.address) as page,
    ):
        button(page, "Find the fault").first.wait_for()
        shoot(page, "start")
        shoot_walkthrough(page, app, sqlparse, Path(work, "sqlparse"))
        for scene in (shoot_questions, shoot_edits, shoot_code_graph, shoot_explanation):
            scene(page, app.address)


if __name__ == "__main__":
    main()
