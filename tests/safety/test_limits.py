import gzip
import shutil
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import pytest

from core.errors import UserError
from core.sources import limits
from core.sources.limits import format_size
from graphlocator.cli.arguments import LARGEST_IMPORT, read_export, read_issue, read_run
from service.agents.repository import Repository
from service.inputs.issues import LONGEST_ISSUE, decode_issue
from tests.safety.support import capped
from tests.sources.support import commit
from tests.support import ISSUE_FILE, ROOT, SHOP

# One process runs all the command lines, so that it is started once.
EACH_COMMAND = """
import sys
from graphlocator.cli.main import run
for line in sys.argv[1:]:
    try:
        run(line.split("|"))
    except SystemExit as exit:
        assert exit.code == 1
"""


def sparse(file, size):
    file.parent.mkdir(exist_ok=True)
    with file.open("wb") as stream:
        stream.truncate(size)
    return file


def tar_bomb(file, sizes, kind=tarfile.REGTYPE):
    """Gzip members may follow one another, so one packed megabyte is written many times."""
    megabyte = gzip.compress(b"#" * 2**20)
    with file.open("wb") as stream:
        for number, megabytes in enumerate(sizes):
            info = tarfile.TarInfo(f"{number}.py")
            info.size, info.type = megabytes * 2**20, kind
            stream.write(gzip.compress(info.tobuf()) + megabyte * megabytes)
    return file


def zip_bomb(file):
    """Thousands of names for the same packed bytes."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.py", b"#" * 4_000_000)
        archive.filelist *= 5000
    return file


def test_what_is_too_large_is_refused_within_caps_on_memory_and_time(tmp_path, monkeypatch):
    for number in range(300):
        sparse(tmp_path / f"vast/{number}.py", 4_000_000)
    (tmp_path / "issue.txt").write_bytes(b"word " * 10_000_000)
    refused = {
        f"locate|{SHOP}|--issue|{tmp_path}/issue.txt": "longer than 1,000,000 characters",
        f"locate|{SHOP}|--issue|{sparse(tmp_path / 'log', 10**10)}": "longer than 1,000,000",
        f"locate|{SHOP}|--issue|-": "Standard input is longer",
        f"import|{tmp_path}/log": "larger than 200 MB",
        f"locate|{SHOP}|--issue|{ISSUE_FILE}|--run|{tmp_path}/log": "Record a smaller run",
        f"locate|{SHOP}|--issue|{ISSUE_FILE}|--run|/dev/stdin": "Record a smaller run",
        f"index|{tmp_path}/vast": "more than 1 GB of source code",
        f"index|{zip_bomb(tmp_path / 'a.zip')}": "more than 100 times its size",
        f"index|{tar_bomb(tmp_path / 'one.tar.gz', [4000])}": "more than 2 GB",
        f"index|{tar_bomb(tmp_path / 'many.tar.gz', [4] * 240)}": "more than 100 times its size",
        f"index|{tar_bomb(tmp_path / 'header.tgz', [1000], tarfile.XHDTYPE)}": "header is too long",
    }
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves address space
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run(
            [sys.executable, "-c", EACH_COMMAND, *refused],
            cwd=ROOT,
            stdin=endless,
            capture_output=True,
            text=True,
            preexec_fn=capped(AS=600_000_000, CPU=15),
        )
    assert done.returncode == 0, done.stderr
    for line, message in zip(done.stderr.splitlines(), refused.values(), strict=True):
        assert message in line


@pytest.mark.parametrize(
    "read",
    [
        partial(read_run, passing=False),
        partial(read_issue, with_comments=False),
        read_export,
        lambda file: Repository(None, Path(file).parent).run_in(
            Path(file).parent, file, "agent", passing=False
        ),
    ],
)
def test_a_file_that_is_too_large_is_not_read(tmp_path, read):
    file = str(sparse(tmp_path / "vast", 200_000_001))
    with pytest.raises(UserError):
        read(file)  # for what it imports
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=r"vast is (larger|longer) than"):
            read(file)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("limit", "form", "message"),
    [
        ("MOST_SOURCE_FILES", "folder", "3 source files"),
        ("MOST_SOURCE_FILES", "commit", "3 source files"),
        ("MOST_SOURCE_FILES", "zip", "3 source files"),
        ("MOST_FOLDER_ENTRIES", "folder", "3 files and folders"),
        ("MOST_ARCHIVE_ENTRIES", "gztar", "3 entries"),
    ],
)
def test_too_many_files(workspace, shop, monkeypatch, limit, form, message):
    rev = commit(shop, {}) if form == "commit" else None
    source = shop if form in ("folder", "commit") else shutil.make_archive(str(shop), form, shop)
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UserError, match=f"more than {message}"):
        workspace.repositories.open(str(source), rev=rev)


def test_the_longest_issue_is_taken_in_the_widest_characters():
    assert len(decode_issue(("🙂" * LONGEST_ISSUE).encode("utf-8-sig"), "a")) == LONGEST_ISSUE


def test_the_manual_states_the_limits():
    sizes = (limits.LARGEST_FILE, limits.MOST_SOURCE_BYTES, limits.LARGEST_UNPACKED, LARGEST_IMPORT)
    counts = (limits.MOST_SOURCE_FILES, limits.MOST_FOLDER_ENTRIES, limits.MOST_ARCHIVE_ENTRIES)
    manual = (ROOT / "docs/sources.md").read_text(encoding="utf-8")
    for stated in [*map(format_size, sizes), *(f"{it:,}" for it in (*counts, LONGEST_ISSUE))]:
        assert f" {stated} " in manual
