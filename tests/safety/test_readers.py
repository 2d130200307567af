import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import UserError
from core.evidence.report.parser import read_traces
from service import exports
from service.exports.archive import import_json
from service.inputs.issues import clean_issue

NAMES = st.from_regex(r"[a-z_][a-z0-9_]{0,8}", fullmatch=True)
PATHS = st.builds("{}{}.py".format, st.sampled_from(["", "/usr/my lib/", "../é/"]), NAMES)
FRAMES = st.lists(st.tuples(PATHS, st.integers(1, 10**6), NAMES), min_size=1, max_size=4)
PIECES = [
    'File "',
    "a.py",
    '", line ',
    "9" * 5000,
    ", in ",
    ":",
    "\n",
    "```",
    "<!--",
    "at ",
    "(",
    "é",
]


@settings(max_examples=40)
@given(FRAMES, st.sampled_from(["", "  ", "> ", "\xa0\xa0"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_traceback_gives_its_frames_however_it_is_pasted(frames, margin, line_end):
    lines = ["It fails", "Traceback (most recent call last):"]
    for path, line, name in frames:
        lines += [f'{margin}  File "{path}", line {line}, in {name}', f"{margin}    call()"]
    (read,) = read_traces(clean_issue(line_end.join(lines)))
    assert [(frame.path, frame.line, frame.function) for frame in read] == frames[::-1]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_a_mangled_traceback_invents_no_file(text):
    assert all(frame.path in text for trace in read_traces(text) for frame in trace)


@pytest.fixture
def document(searched):
    return json.loads(exports.export(searched, exports.Format.JSON))


def test_an_import_may_leave_defaults_out_and_give_its_time_in_any_zone(searched, document):
    document["exploration"]["created_at"] = "2026-01-02T05:30:00+05:30"
    for sub_issue in document["steps"][0]["step"]["change"]["cig"]["sub_issues"]:
        del sub_issue["pruned"], sub_issue["mappings"][0]["vanished"]
    imported = import_json(searched.workspace, json.dumps(document).encode(), "a.json")
    assert imported.exploration.created_at.isoformat() == "2026-01-02T00:00:00+00:00"
    assert imported.step == searched.step


def test_an_import_with_a_number_out_of_range_saves_nothing(workspace, document):
    document["steps"][0]["step"]["iterations"] = 10**30
    with pytest.raises(UserError, match="out of range"):
        import_json(workspace, json.dumps(document).encode(), "a.json")
    assert len(workspace.explorations.overviews()) == 1
