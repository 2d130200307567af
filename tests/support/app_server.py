"""Serves the app and opens it in Chromium, for browser tests, benchmarks and screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from playwright.sync_api import Locator, Page, sync_playwright

LOOPBACK = "127.0.0.1"


class Server:
    def __init__(self, home: Path, *options: str, **environment: str) -> None:
        self.home, self.log, self.options = home, home / "server.log", options
        self.environment = {**os.environ, "GRAPHLOCATOR_HOME": str(home), **environment}
        with socket.create_server((LOOPBACK, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"http://{LOOPBACK}:{self.port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def arguments(self) -> list[str]:
        return ["graphlocator", "--port", str(self.port), "--no-browser", *self.options]

    def start(self) -> None:
        command = [sys.executable, "-m", *self.arguments()]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        while not _is_listening(self.port):
            if self.process.poll() is not None:
                raise RuntimeError(self.log.read_text())
            time.sleep(0.1)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def open_in_browser(address: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        yield page


def button(page: Page, name: str) -> Locator:
    ours = page.locator("button:visible:not([kind=header])")  # Streamlit has a Stop of its own
    return ours.filter(has=page.get_by_text(name, exact=True))


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
