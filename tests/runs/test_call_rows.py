"""What is in view of a recorded call, what opens, and what its sentence says."""

import shlex
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from core.errors import UserError
from core.recording.after_call import apply_changes
from core.recording.call_paths import AFTER, BEFORE
from core.recording.call_text import call_name, call_sentence
from core.recording.call_view import OUTPUT_ROWS, input_rows, output_rows
from core.recording.deep_advice import deep_command
from core.recording.format import Call
from core.recording.path_view import open_path
from core.recording.values import Value, ValueKind, ValueTable
from service.exploring.explorer import start
from service.workspace import Workspace
from tests.runs.shop import run_of
from tests.support import write

SOURCE = """
class Box:
    def __init__(self):
        self.maker, self.history = "a maker with a long name " * 3, "long ago " * 12
        self.colour, self.owner = "red", "somebody"
        self.meta = {"size": {"w": 2, "h": 3}}


class Parcel:
    def __init__(self, box):
        self.box, self.form, self.terms = box, "a form " * 15, "terms " * 15


def turn(box):
    box.meta["size"]["w"] = 9


def pack(box):
    parcel = Parcel(box)
    parcel.postage = {"zones": ["near " * 20, "far " * 20], "cents": 1234, "by": "air"}
    return parcel


def fill(counts, box):
    for number in range(20):
        counts[number] = number
    box.colour = "blue"


def queue(items):
    items.insert(0, "first")
    items.remove("c")


def sign(letter):
    lines = letter.split("\\n")
    return "\\n".join([*lines[:6], "Yours, Ada", *lines[6:]])


def count(n):
    yield from range(n)


def numbers(n):
    return list(range(n))


def look(box):
    pass


def clash(returned):
    returned.append("x")
    return ["y"]
"""
SCRIPT = """
from boxes import *
turn(Box()), pack(Box()), fill({}, Box()), queue(list("abcd")), look(Box()), clash([])
sign("\\n".join(f"This is line {n}." for n in range(12)))
list(count(500)), numbers(1_000_000)
assert False
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = write(tmp_path_factory.mktemp("boxes"), {"boxes.py": SOURCE})
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    evidence = [run_of(SCRIPT, project=project)]
    explorer = start(workspace, str(project), "turn is wrong", evidence=evidence)
    return explorer.debug_session.tree.run


def call_of(run, name):
    return next(at for at in range(len(run.calls)) if call_name(run, at) == name)


def texts(rows):
    return {row.label: row.text for row in rows}


def outputs(run, name):
    return texts(output_rows(run, call_of(run, name)))


def test_outputs_fit_and_all_that_is_cut_opens(run):
    for at in range(len(run.calls)):
        assert len(output_rows(run, at)) <= OUTPUT_ROWS
        for row in (*output_rows(run, at), *input_rows(run, at)):
            assert row.path or "…" not in row.text
            for side in open_path(run, at, row.path) if row.path else []:
                assert all(open_path(run, at, it.path) for it in side.rows[:5] if it.path)


def test_what_the_call_made_is_unfolded_and_not_what_it_was_handed(run):
    shown = outputs(run, "pack")
    assert shown[".postage['cents']"] == "1234"
    assert not [label for label in shown if label.startswith(".box")]


def test_of_a_long_text_the_new_lines_are_in_view(run):
    assert outputs(run, "sign")["line 7"] == "'Yours, Ada'"


def test_many_changes_fold_into_a_row_that_opens(run):
    at = call_of(run, "fill")
    *shown, fold = output_rows(run, at)
    assert texts(shown)["box.colour"] == "'red' → 'blue'"
    assert fold.label == "15 more changes"
    (opened,) = open_path(run, at, fold.path)
    assert len(opened.rows) == 21
    assert texts(opened.rows)["counts[19]"] == "missing → 19"


def test_an_input_is_folded_to_what_the_code_names(run):
    at = call_of(run, "turn")
    box, meta, rest = input_rows(run, at)
    assert (box.text, meta.label, meta.depth) == ("Box(…)", ".meta", 1)
    assert rest.label == "4 fields that it does not name"
    opened = open_path(run, at, rest.path)[0]
    assert list(texts(opened.rows)) == [".maker", ".history", ".colour", ".owner"]


def test_a_path_above_a_change_opens_before_and_after(run):
    at = call_of(run, "turn")
    sides = open_path(run, at, "box")
    assert [(it.title, texts(it.rows)[".meta"]) for it in sides] == [
        (BEFORE, "{'size': {'w': 2, 'h': 3}}"),
        (AFTER, "{'size': {'w': 9, 'h': 3}}"),
    ]
    assert [it.text for it in open_path(run, at, 'box.meta["size"]["w"]')] == ["2", "9"]
    assert [it.title for it in open_path(run, at, "box.colour")] == [""]


def test_an_input_named_like_an_output_has_a_path_of_its_own(run):
    at = call_of(run, "clash")
    assert [it.text for it in open_path(run, at, "returned")] == ["['y']"]
    assert [it.text for it in open_path(run, at, input_rows(run, at)[0].part)] == ["[]", "['x']"]


def test_what_was_not_kept_is_said_with_the_whole_command(run):
    at = call_of(run, "numbers")
    (opened,) = open_path(run, at, "returned")
    assert opened.note == f"Not kept: {1_000_000 - len(opened.rows):,} parts."
    assert [row.text for row in opened.rows[5:][:2]] == ["5", "6"]
    assert opened.rows[-1].label == "[999999]"
    words = shlex.split(deep_command(run, at))
    assert words[:7] == [
        "graphlocator",
        "trace",
        "--deep",
        "numbers",
        "--output",
        "deep.glrun",
        "--",
    ]
    assert words[7:] == run.command != []
    assert outputs(run, "count")["not kept"].endswith("more yields")
    assert open_path(run, call_of(run, "count"), "yielded")[0].note.startswith("Not kept: ")


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({"ended": "normally"}, "ended"),
        ({}, "was not seen to end"),
        ({"returned": "1", "late": True}, "kept late"),
        ({"returned": "None", "arguments": {"x": "1"}}, "changed"),
    ],
)
def test_rows_say_what_is_not_known(run, fields, label):
    for values in (run.values, []):
        assert label in texts(
            output_rows(replace(run, calls=[Call(0, **fields)], values=values), 0)
        )


def test_a_run_of_version_1_shows_its_texts_and_does_not_open(run):
    empty = {"inputs": {}, "result": None, "changes": [], "yields": [], "error": None}
    old = replace(run, values=[], calls=[structs.replace(it, **empty) for it in run.calls])
    at = call_of(old, "queue")
    assert texts(input_rows(old, at)) == {"items": "['a', 'b', 'c', 'd']"}
    assert outputs(old, "queue")["changed items to"] == "['first', 'a', 'b', 'd']"
    assert call_sentence(old, call_of(old, "pack"), 200) == "pack(box) returned a Parcel"
    with pytest.raises(UserError, match="only short texts"):
        open_path(old, at, "items")


def test_a_sentence_says_the_part_that_matters(run):
    said = call_sentence(run, call_of(run, "turn"), 200)
    assert said == "turn(box) changed box.meta['size']['w'] from 2 to 9"
    (change,) = (call := run.calls[call_of(run, "turn")]).changes
    far = structs.replace(call, changes=[structs.replace(change, path="box" + ".next" * 60)])
    assert call_sentence(replace(run, calls=[far]), 0, 200) == "turn(box) changed a part of box"
    said = call_sentence(run, call_of(run, "pack"), 200)
    assert said.startswith("pack(box) returned a Parcel with .postage")
    for at in range(len(run.calls)):
        for length in (100, 200, 240):
            assert len(said := call_sentence(run, at, length)) <= length
            assert "…" not in said


KEYS = st.sampled_from(["a", "a.b", "a'][0", 0, 1])
TREES = st.recursive(
    st.integers(0, 3),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


def added(values, tree):
    if isinstance(tree, int):
        value = Value(text=str(tree))
    elif isinstance(tree, list):
        value = Value(ValueKind.LIST, parts=tuple(added(values, it) for it in tree))
    else:
        parts = tuple(added(values, it) for it in tree.values())
        value = Value(ValueKind.MAP, parts=parts, labels=tuple(f"[{it!r}]" for it in tree))
    values.append(value)
    return len(values) - 1


def plain(table, value):
    it = table[value]
    return it.kind, it.text, {at: plain(table, part) for at, part in it.labelled_parts.items()}


@settings(max_examples=400, derandomize=True, deadline=None)
@given(TREES, TREES)
def test_the_changes_rebuild_the_value_as_it_was_afterwards(old, new):
    values = []
    before, after, table = added(values, old), added(values, new), ValueTable(values)
    rebuilt = apply_changes(values, before, "x", table.changes(before, after, "x"))
    assert plain(*rebuilt) == plain(table, after)
