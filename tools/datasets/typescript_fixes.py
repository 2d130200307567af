"""Writes rows for `benchmarks.accuracy.multilingual` from the histories of TypeScript projects.

    python -m tools.datasets.typescript_fixes CLONES > typescript.jsonl

CLONES holds a clone of each repository, as `OWNER/NAME`. A row's report is its commit's message.
"""

import re
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
import typer

from core.rdfs.languages import is_test_path, language_of
from tools.datasets.rows import Instance

# Each project's newest commit that is looked at. Nothing is tuned on those that are set aside.
SET_ASIDE = {
    "vitejs/vite": "a98c8d95d552c6fa98ab66fb810f5b39ad5abf49",
    "apollographql/apollo-client": "54084bc22e92651cf153d03d0370b8dff3d1163f",
    "react-hook-form/react-hook-form": "d29f3ee09cc24aa29da6127e7657106fb06c76f5",
    "TanStack/query": "40321a0b1b3bdd0afa11f0e439642ab84cdf6afe",
    "typeorm/typeorm": "281bfba42a5813b106bcf5ba79bc7f7251bd1e73",
}
TUNING = {
    "trpc/trpc": "340811ba5320637fbaf48fccf3dbfdd258bd34db",
    "excalidraw/excalidraw": "4872083c044491b6d5c96ae134a75464f96d6831",
    "honojs/hono": "28a9c128912de19f3fb28b00ae289c9b93f6f392",
    "mobxjs/mobx": "01211a698b64ea94de8e5f276ff8235fcf8ddf96",
}
FIXES_EACH = 12
MOST_FILES = 3
LEAST_WORDS = 10

_TRAILER = re.compile(r"^([\w-]+-by:.*|-{3,})$", re.IGNORECASE | re.MULTILINE)


def fixes(clone: Path, repo: str, newest: str) -> Iterator[Instance]:
    """Newest first: each says "fix", changes a test, and edits only a few TypeScript files."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", clone, *arguments], encoding="utf-8")

    for entry in git("log", "--no-merges", "-z", "--format=%H %P %B", newest).split("\0")[:-1]:
        commit, parent, message = entry.split(" ", 2)
        message = _TRAILER.sub("", message).strip()
        if not re.match(r"fix\b", message, re.IGNORECASE) or len(message.split()) < LEAST_WORDS:
            continue
        listed = git("diff", "--name-status", "--no-renames", "-z", parent, commit).split("\0")
        changes = dict(zip(listed[1::2], listed[::2], strict=False))
        code = [path for path in changes if language_of(path) and not is_test_path(path)]
        is_edit = all(changes[path] == "M" and path.endswith((".ts", ".tsx")) for path in code)
        if is_edit and 0 < len(code) <= MOST_FILES and any(map(is_test_path, changes)):
            patch = git("diff", parent, commit, "--", *code)
            yield Instance(f"{repo}@{commit[:10]}", "typescript", repo, parent, message, patch)


def main(clones: Path, tuning: bool = False) -> None:
    for repo, newest in (TUNING if tuning else SET_ASIDE).items():
        for row in islice(fixes(clones / repo, repo, newest), FIXES_EACH):
            print(msgspec.json.encode(row).decode())


if __name__ == "__main__":
    typer.run(main)
