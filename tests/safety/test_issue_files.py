import json
import os
import subprocess
import sys
import unicodedata

import pytest

from core.errors import UserError
from graphlocator.cli.arguments import read_issue
from service.inputs.files import decode_text
from service.inputs.issues import decode_issue
from service.workspace import Workspace
from tests.support import ROOT, SHOP

ISSUE = 'Zoë’s total\n\n  File "a.py", line 3, in total'


@pytest.mark.parametrize(
    "saved",
    [
        unicodedata.normalize("NFD", ISSUE),
        ISSUE.replace(" ", "\xa0"),
        ISSUE.replace("\n", " \t\r\n"),
        ISSUE.replace("total", "\x1b[1;31mtotal\x1b[0m"),
    ],
)
def test_what_is_added_unseen_changes_nothing(saved):
    assert decode_issue(saved.encode(), "issue.md") == ISSUE


@pytest.mark.parametrize("issue", ["°C", "→ f()", "✅ µs"])
def test_a_short_issue_in_utf_8_is_not_taken_for_another_encoding(issue):
    assert decode_issue(issue.encode(), "issue.md") == issue


def test_a_nul_is_named_as_the_cause():
    with pytest.raises(UserError, match="NUL"):
        decode_issue(b"The total\0 is wrong.", "issue.md")


@pytest.mark.parametrize("typed", ['"~/my issue.md"', " ~/my\\ issue.md "])
def test_its_path_as_people_paste_it(tmp_path, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my issue.md").write_text(ISSUE, encoding="utf-8")
    assert read_issue(typed, with_comments=False) == ISSUE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Funkce spočítej_daň vrací špatnou částku.", "Windows-1250"),
        ("Ошибка в f", "Windows-1251"),
        ("It fails at the café today", "Windows-1252"),
        ("“f” doesn’t work", "Windows-1252"),
        ("调用 f 时崩溃", "GB18030"),
        ("クーポンを使っても", "CP932"),
    ],
)
def test_another_code_page_is_read_and_named(text, encoding):
    warnings = []
    assert decode_issue(text.encode(encoding), "issue.txt", warnings.append) == text
    (warning,) = warnings
    assert f"issue.txt is not Unicode, and was read as {encoding}." in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", [ISSUE, "f fails", "# coding: latin-1\ncafé fails"])
def test_nothing_is_said_of_unicode(text, encoding):
    warnings = []
    assert (decode_issue(text.encode(encoding), "a", warnings.append), warnings) == (text, [])


@pytest.mark.parametrize("text", ["spočítej_daň selže", "Ошибка в f", "调用 f", "the café opens"])
@pytest.mark.parametrize("times", [1, 20_000])
@pytest.mark.parametrize("stray", [b"\xff", b"\xe9"])
def test_utf_8_with_a_stray_byte_is_refused_with_its_line(text, times, stray):
    with pytest.raises(UserError, match=f"a stray byte in line {times + 1:,}\\."):
        decode_text(f"{text}\n".encode() * times + b"Orl" + stray + b"ans", "a")


@pytest.mark.parametrize(
    "content",
    [
        "— spočítej_daň selže".encode()[1:],
        "Ошибка в f".encode()[1:],
        "🙂 f fails".encode()[1:],
        "f fails —".encode()[:-1],
        "f fails at the café".encode()[:-1],
    ],
)
def test_a_cut_character_does_not_make_utf_8_another_encoding(content):
    with pytest.raises(UserError, match="cut inside its first or last character"):
        decode_issue(content, "a")


def test_the_command_line_names_the_encoding_on_standard_error(tmp_path):
    issue = "Funkce spočítej_daň vrací špatnou částku."
    done = subprocess.run(
        [sys.executable, "-m", "graphlocator", "locate", SHOP, "--issue", "-", "--json"],
        input=issue.encode("cp1250"),
        cwd=ROOT,
        env=os.environ | {"GRAPHLOCATOR_HOME": str(tmp_path)},
        capture_output=True,
        check=True,
    )
    assert b"Standard input is not Unicode, and was read as Windows-1250." in done.stderr
    assert (
        Workspace(tmp_path).explorations.get(json.loads(done.stdout)["exploration"]).issue == issue
    )


def test_no_terminal_code_is_kept():
    assert decode_issue(b"\x1b]0;title\x07f \x1b[2Jfails\x08", "issue.txt") == "f fails"


@pytest.mark.parametrize(
    "code",
    ["\x1b[38:5:196m", "\x1b(B", "\x1b[?25l", "\x1b=", "\x1b[2 q", "\x1b]8;;x\x1b\\", "\x9c"],
)
def test_nothing_remains_of_a_terminal_code(code):
    assert decode_issue(f"f {code}fails".encode(), "issue.txt") == "f fails"


def test_a_code_that_was_cut_short_takes_no_other_line_with_it():
    assert decode_issue(b"f \x1b]0;ti\nfails\x07", "issue.txt").endswith("\nfails")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["Zoë’s total 🙂", "合计错了"])
def test_a_character_that_was_cut_in_two_is_left_out(text, encoding):
    content = text.encode(encoding)
    for cut in range(1, len(content) - len(text[:-1].encode(encoding))):
        assert decode_issue(content[:-cut], "log") == text[:-1].strip()
