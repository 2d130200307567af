"""What reaches the person's files and the person's terminal."""

import errno
import json
import os
import re
import stat
import subprocess
import sys

import pytest

from core.atomic_write import replace_file
from core.errors import UserError
from graphlocator.trace.launch import RecorderOptions, record
from tests.safety.support import capped, refusal
from tests.support import ISSUE_FILE, ROOT, command, write

CODES = "\x1b]0;x\x07\x1b[2J\x9b2J\x7f"
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def test_an_export_that_fails_leaves_the_earlier_file(searched, tmp_path):
    file = write(tmp_path / "out", {"a.json": "earlier"}) / "a.json"
    arguments = ["export", searched.exploration.id, "--format", "json", "--output", file]
    assert "File too large" in refusal(command(*arguments, preexec_fn=capped(FSIZE=1000)))
    assert {it.name: it.read_text() for it in file.parent.iterdir()} == {"a.json": "earlier"}


def test_a_file_keeps_its_permissions_and_a_link_its_aim(tmp_path):
    (file := write(tmp_path, {"a": "earlier"}) / "a").chmod(0o600)
    (link := tmp_path / "link").symlink_to(file)
    replace_file(link, b"new")
    assert (link.is_symlink(), file.read_text()) == (True, "new")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        replace_file(pipe, b"new")
        assert reader.read() == b"new"


@pytest.mark.skipif(os.name == "posix" and os.geteuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_not_replaced(tmp_path):
    (file := write(tmp_path, {"a": "earlier"}) / "a").chmod(0o400)
    with pytest.raises(PermissionError):
        replace_file(file, b"new")


def test_no_command_passes_a_code_on(shop, call, document):
    name = f"bookshop/{CODES}.py"
    code = f"def invoice_total_coupon(order):\n    return '{CODES}'\n"
    write(shop, {name: code, f"{CODES}.js": b"\0"})
    id_ = document("locate", shop, "--issue", ISSUE_FILE, "--steps", 1)["exploration"]
    vertex = f"{name}::invoice_total_coupon"
    assert vertex in document("confirm", id_, vertex)["answer"]["functions"]
    formats = ("markdown", "note", "mermaid", "html", "json")
    for arguments in [
        ["index", shop],
        ["index", shop, "--json"],
        ["index", shop / CODES],
        ["graph", shop],
        ["graph", shop, "--format", "graphml"],
        ["show", id_],
        ["show", id_, "--json"],
        ["show", id_, f"--{CODES}"],
        *(["export", id_, "--format", it] for it in formats),
    ]:
        _, out, err = call(*arguments)
        assert not CONTROL.search(out + err), arguments
    assert code in json.loads(out)["files"].values()


def test_nor_do_logs_crashes_and_the_recorder():
    script = f"""
import logging, sys, threading
from graphlocator.__main__ import main
from graphlocator.terminal_escapes import escape_logs
escape_logs()
logging.warning("%s", {CODES!r}, exc_info=ValueError({CODES!r}))
def crash(): raise ValueError({CODES!r})
(thread := threading.Thread(target=crash)).start()
thread.join()
sys.argv[1:] = ["trace", "--output", "/no/such/" + {CODES!r}, "--", "true"]
try: main()
except SystemExit: crash()
"""
    said = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True).stderr
    assert not CONTROL.search(said.decode())
    assert said.count(b"\\x1b[2J\\x9b2J") == 6  # the last crash names the refusal too


def test_a_recording_that_cannot_be_written_leaves_the_earlier_one(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    earlier = '{"format": "graphlocator-recording"}'
    file = write(tmp_path / "out", {"run.glrun": earlier}) / "run.glrun"
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        record([sys.executable, "-c", "pass"], str(file), RecorderOptions())
    assert [it.read_text() for it in file.parent.iterdir()] == [earlier]
