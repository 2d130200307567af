"""Remakes the manual's pictures: `python -m benchmarks.screenshots`. It downloads astropy."""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.browsing import Server, button, opened

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SETTLE_MS = 1200


def press(page: Page, name: str) -> None:
    button(page, name).click()
    page.wait_for_timeout(SETTLE_MS)


def select(page: Page, code: str) -> None:
    page.get_by_role("region", name="Queue").get_by_text(code, exact=True).click()
    page.wait_for_timeout(SETTLE_MS)


def shoot(page: Page, name: str) -> None:
    page.mouse.move(700, 10)
    page.wait_for_timeout(SETTLE_MS)
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with TemporaryDirectory() as home, Server(Path(home)) as app, opened(app.address) as page:
        page.locator(".st-key-open-astropy button:visible").click()
        page.locator("g.node").first.wait_for()
        for _ in range(4):
            press(page, "Step")
        select(page, "_cstack")
        shoot(page, "explore")
        select(page, "is_separable")
        press(page, "Prune")
        page.emulate_media(color_scheme="dark")
        page.reload()
        page.locator("g.node").first.wait_for()
        shoot(page, "explore-dark")


if __name__ == "__main__":
    main()
