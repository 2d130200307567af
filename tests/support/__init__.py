"""Helpers that tests share. Benchmarks and tools may import them too."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

from core.reasoners.spending import Limits
from service.exploring.explorer import OFFLINE_REASONER

ROOT = Path(__file__).parents[2]
SHOP = ROOT / "tests/examples/bookshop"
ISSUE_FILE = ROOT / "tests/examples/bookshop.md"
ISSUE = ISSUE_FILE.read_text(encoding="utf-8")

AWKWARD = (
    'end "__init__" <img src=//example.invalid/x> $x$ :red[x] ```a``` #35; %%{ fa:fa-car 中文 🙂'
)

TOTAL = "bookshop/invoices.py::invoice_total"
SHARE = "bookshop/money.py::share_of"


def finished(explorer, reasoner=OFFLINE_REASONER, limits=None):
    reached = [here for here, _ in explorer.run(limits or Limits(), reasoner)]
    return [explorer, *reached][-1]


def score_of(explorer, vertex):
    return next(it.score for it in explorer.step.ranking.functions if it.id == vertex)


def answer_of(explorer):
    return explorer.step.ranking.answer["functions"]


def write(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        (root / name).write_bytes(dedent(content).lstrip("\n").encode() if is_text else content)
    return root


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True
    )
    return done.stdout.decode().strip()


def command(*arguments, **options):
    """Runs `graphlocator` as a process of its own."""
    line = [sys.executable, "-m", "graphlocator", *map(str, arguments)]
    return subprocess.run(line, cwd=ROOT, capture_output=True, encoding="utf-8", **options)


@contextmanager
def serving(handler):
    """A server on loopback. Yields its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
