import unicodedata

import pytest

from core.errors import UserError
from graphlocator.inputs import issue_from
from service.inputs.issues import decode_issue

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
    assert issue_from(typed, with_comments=False) == ISSUE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("调用 f 时崩溃", "gbk"), ("Ошибка в f", "cp1251"), ("クーポンを使っても", "cp932")],
)
def test_another_code_page_is_refused_and_not_garbled(text, encoding):
    with pytest.raises(UserError, match="Save it as UTF-8"):
        decode_issue(text.encode(encoding), "issue.txt")


def test_two_encodings_in_one_file_are_refused():
    with pytest.raises(UserError, match="Save it as UTF-8"):
        decode_issue("Café doesn’t open in Orl".encode() + b"\xe9ans", "issue.txt")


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


def test_cuts_that_are_told_from_windows_1252():
    assert decode_issue("合计错了".encode()[1:], "log") == "计错了"
    assert decode_issue("f gives →".encode()[:-1], "log") == "f gives"
    assert decode_issue("f gives é".encode()[:-1], "log") == "f gives"
    for text in ("It fails at the café", "“f” fails", "£5 is wrong"):
        assert decode_issue(text.encode("cp1252"), "log") == text
