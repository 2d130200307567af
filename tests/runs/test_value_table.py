"""Tables of values: paths, changes, previews, and the limits on a table from a file."""

import gzip
import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import UserError
from core.recording.call_view import input_rows, output_rows
from core.recording.format import Call, read_recording
from core.recording.path_view import open_path
from core.recording.previews import preview, preview_error
from core.recording.run import ExecutedCode, Function, Run
from core.recording.values import (
    DEEPEST,
    MOST_PARTS,
    UNKNOWN,
    PartChange,
    Value,
    ValueKind,
    ValueTable,
    find_table_problem,
    reachable,
)
from graphlocator.trace.compact import CallNode, trim_values
from tests.runs.shop import FAILING, recording_of

TEXT, LIST, MAP, OBJECT = ValueKind.TEXT, ValueKind.LIST, ValueKind.MAP, ValueKind.OBJECT
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
KEYS = (
    st.text("a.[]'\"\\ \né", max_size=4) | st.integers(-2, 2) | st.tuples(st.booleans(), st.none())
)
DATA = st.recursive(
    st.none() | st.integers(0, 3) | st.text("a'\n", max_size=50),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=25,
)


def table_of(*data):
    values = []

    def add(it):
        if isinstance(it, list):
            it = Value(LIST, parts=tuple(map(add, it)))
        elif isinstance(it, dict):
            it = Value(MAP, "", tuple(map(add, it.values())), tuple(f"[{key!r}]" for key in it))
        elif not isinstance(it, Value):
            it = Value(TEXT, it) if isinstance(it, str) else Value(text=repr(it))
        values.append(it)
        return len(values) - 1

    roots = [add(it) for it in data]
    return ValueTable(values), *roots


def changes(before, after):
    table, *roots = table_of(before, after)
    return [
        (it.path, *(None if x is None else preview(table, x, 99) for x in (it.before, it.after)))
        for it in table.changes(*roots, "x")
    ]


def paths_in(data, path="x"):
    yield path, data
    if isinstance(data, list | dict):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from paths_in(data[key], f"{path}[{key!r}]")


@seeded
@given(DATA)
def test_every_part_is_reached_by_its_path_and_reads_as_its_repr(data):
    table, root = table_of(data)
    assert find_table_problem(table.values) is None
    for path, part in paths_in(data):
        value, spelled = table.follow(root, "x", path)
        assert (preview(table, value, 10_000), spelled) == (repr(part), path)


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ('x["a.b"]', "x['a.b']"),
        (" x[ 'a' ][\"]\"][-1] ", "x['a'][']'][1]"),
        ("x['it\\'s']", 'x["it\'s"]'),
        ("x[1,2]", "x[(1, 2)]"),
    ],
)
def test_a_path_may_be_typed_as_python_allows(typed, spelled):
    table, root = table_of({"a.b": 1, "a": {"]": [2, 3]}, "it's": 4, (1, 2): 5})
    assert table.follow(root, "x", typed)[1] == spelled


@seeded
@given(st.text("x[]'\"\\.-019e(\0\ud800 ", max_size=12))
def test_any_path_opens_or_is_refused_in_a_sentence(path):
    table, root = table_of({0: [1], "": 2})
    with suppress(UserError):
        assert table.follow(root, "x", f"x{path}")[1] in dict(paths_in({0: [1], "": 2}))


@seeded
@given(DATA, DATA)
def test_there_are_changes_exactly_when_whole_values_differ(before, after):
    table, old, new = table_of(before, after)
    found = table.changes(old, new, "x")
    is_equal = repr(before) == repr(after)
    assert (not found) == is_equal == (table.content_key(old) == table.content_key(new))
    assert all(it.before is not None or it.after is not None for it in found)


@seeded
@given(st.lists(st.integers(0, 3), max_size=30), st.integers(1, 200), st.integers(0, 6000))
def test_an_insertion_or_a_removal_is_one_change(items, times, at):
    items *= times
    at %= len(items) + 1
    longer = [*items[:at], 9, *items[at:]]
    assert changes(items, longer) == [(f"x[{at}]", None, "9")]
    assert changes(longer, items) == [(f"x[{at}]", "9", None)]


def test_changes_name_the_innermost_parts():
    assert changes({"a": [1, {"b": 2}], "c": 3}, {"a": [1, {"b": 4}], "d": 3}) == [
        ("x['a'][1]['b']", "2", "4"),
        ("x['c']", "3", None),
        ("x['d']", None, "3"),
    ]
    assert changes([1, 2, 3], [0, 1, 2, 5, 3]) == [("x[0]", None, "0"), ("x[3]", None, "5")]
    assert [it[0] for it in changes({"a": []}, {"a": list(range(99))})] == ["x['a']"]


def test_what_was_only_kept_differently_is_no_change():
    assert not changes([[1, 2]], [Value(LIST, missing=2)])
    assert not changes("abcdef", Value(TEXT, "abf", missing=3, gap=2))
    assert changes("abcdef", Value(TEXT, "abX", missing=3, gap=2))
    assert changes([1, 2], Value(LIST, missing=3))


@pytest.mark.parametrize(
    "flaw", [{"missing": 1}, {"missing": UNKNOWN}, {"masked": True}, {"opaque": True}]
)
def test_a_value_with_an_unknown_part_equals_nothing(flaw):
    table, root = table_of([{"a": Value(TEXT, "a", **flaw)}])
    assert not table.is_whole(root)


@seeded
@given(DATA, st.integers(0, 300))
def test_a_preview_is_one_line_of_about_its_room(data, room):
    text = preview(*table_of(data), room)
    assert text.isprintable()
    assert len(text) <= room + 40
    assert text == repr(data) or "…" in text


def doubling(leaf, kind, label="a", name=""):
    """It has 2 ** 99 leaves."""
    labels = {LIST: (), MAP: (f"['{label}']", "['b']"), OBJECT: (f".{label}", ".b")}[kind]
    return [leaf, *(Value(kind, name, (at, at), labels) for at in range(DEEPEST - 1))]


@pytest.mark.parametrize("kind", [LIST, MAP, OBJECT])
@pytest.mark.parametrize("text", ["a", "\ud800\n\x1b" * 500], ids=["plain", "unprintable"])
def test_a_table_that_doubles_at_each_level_is_shown_and_compared(kind, text):
    old = doubling(Value(TEXT, text * 1000), kind, text, text)
    new = doubling(Value(text=text * 1000), kind, text, text)
    values = old + [
        msgspec.structs.replace(it, parts=tuple(x + DEEPEST for x in it.parts)) for it in new
    ]
    assert find_table_problem(values) is None
    before, after, table = DEEPEST - 1, 2 * DEEPEST - 1, ValueTable(values)
    found = table.changes(before, after, "x")
    assert 0 < len(found) <= 50
    for room in (0, 120, 5000):
        for shown in (preview(table, after, room), preview_error(table, after, room)):
            assert len(shown.encode()) < 3 * room + 2000
    call = Call(0, inputs={"x": before}, result=after, changes=[PartChange("x", before, after)])
    functions = [Function("f", None, names=("a", "b"))]
    run = Run(ExecutedCode({}, [], []), {}, functions=functions, calls=[call], values=values)
    rows = [*input_rows(run, 0), *output_rows(run, 0)]
    assert 0 < len(rows) < 200
    assert all(open_path(run, 0, it.path) for it in rows if it.path)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([{"kind": "list", "parts": [0]}], "parts are not there"),
        ([{}, {"kind": "map", "parts": [0, 0], "labels": ["[1]", "[1]"]}], "same label twice"),
        ([{}, {"kind": "map", "parts": [0], "labels": [""]}], "no step of a path"),
        ([{}, {"kind": "map", "parts": [0], "labels": ["." * 3000]}], "too large"),
        ([{}, {"kind": "list", "parts": [0] * (MOST_PARTS + 1)}], "too large"),
        ([{"missing": 10**30}], "damaged"),
        ([{"text": "\ud800"}], "damaged"),
        ([{}, *({"kind": "list", "parts": [at]} for at in range(DEEPEST))], "levels deep"),
    ],
)
def test_a_bad_table_is_refused(values, reason):
    recording = json.loads(gzip.decompress(recording_of(FAILING))) | {"calls": [], "values": values}
    with pytest.raises(UserError, match=reason):
        read_recording(json.dumps(recording).encode(), "run")


def test_a_change_with_an_endless_path_is_refused():
    recording = json.loads(gzip.decompress(recording_of(FAILING)))
    recording["calls"][0]["changes"] = [{"path": "x" + "['" * 10_000, "after": 0}]
    with pytest.raises(UserError, match="path is too long"):
        read_recording(json.dumps(recording).encode(), "run")


def test_millions_of_empty_values_are_refused_before_they_are_decoded():
    content = b'{"format":"graphlocator-recording","version":2,"values":[' + b"{}," * 6_000_000
    with pytest.raises(UserError, match="too large"):
        read_recording(content, "run")


def trimmed(values, roots, room):
    nodes = [CallNode(Call(0, result=it), None, set()) for it in roots]
    values, places = reachable(trim_values(values, nodes, room), roots)
    return ValueTable(values), [places[it] for it in roots]


def test_the_writer_closes_what_the_reader_would_refuse():
    values = [Value(), Value(LIST, parts=(0,) * (MOST_PARTS + 1)), Value(LIST, parts=(0,))]
    values += [Value(LIST, parts=(at,)) for at in range(2, 300)]
    table, roots = trimmed(values, [1, 150, 300], 10**9)
    assert find_table_problem(table.values) is None
    assert not any(map(table.is_whole, roots))


def test_without_room_the_last_calls_keep_their_depth():
    table, *roots = table_of(*([[f"{n:500}"]] for n in range(3000)))
    table, roots = trimmed(table.values, roots, 1_000_000)
    assert len(msgspec.json.encode(table.values)) < 1_000_000
    assert table.is_whole(roots[-1])
    assert preview(table, roots[0], 99) == "[[… 1 more]]"
