import random

import pytest

from core.errors import UserError
from core.recording.differences import differences_between
from core.recording.failure import failure_of
from core.recording.format import Assertion, Call
from core.recording.path_view import view_path
from core.recording.run import ExecutedCode, Function, Run
from core.recording.values import Value, ValueKind, ValueTable
from graphlocator.trace.python.snapshots import Snapshotter, Walk
from graphlocator.trace.python.value_readers import reader_for
from graphlocator.trace.value_table import TableBuilder


def differences(actual, expected, room=10_000):
    builder, walk = TableBuilder(), Walk(Snapshotter(reader_for, set()), frozenset())
    sides = [builder.add(walk.take(it, room)) for it in (actual, expected)]
    found = differences_between(ValueTable(builder.values), "left", *sides)
    return [(it.path, it.actual, it.expected) for it in found]


def run_with(calls, values=()):
    functions = [Function("<module>", None), Function("load", None)]
    return Run(ExecutedCode({}, [], []), {}, functions=functions, calls=calls, values=[*values])


class Name(str):
    pass


@pytest.mark.parametrize(
    ("actual", "expected", "found"),
    [
        ("a <b>bold</b> word", "a <b>bald</b> word", [("left[5:9]", "'bold'", "'bald'")]),
        ("one two, three", "one two three", [("left[4:9]", "'two, '", "'two '")]),
        ("[x]\nc = 3\n[y]\n", "[y]\n", [("left[0:10]", "'[x]\\nc = 3\\n'", "''")]),
        ("", "text", [("left", "''", "'text'")]),
        (b"GET /old", b"GET /new", [("left[5:8]", "b'old'", "b'new'")]),
        ([Name("ann")], ["bob"], [("left[0][0]", "'ann'", "'bob'")]),
        ([1, 3], [1, 2, 3], [("left", "lacks 2", "has 2 at [1]")]),
        ([1, 2, 3], [1, 3], [("left[1]", "2", "missing")]),
        ([1.0, True, 2], [1, 1, 3], [("left[2]", "2", "3")]),
        (
            {"a": 1, "b": 2},
            {"b": 2, "c": 3},
            [("left['a']", "1", "missing"), ("left['c']", "missing", "3")],
        ),
        ([1], (1,), [("left", "[1]", "(1,)")]),
    ],
)
def test_the_innermost_parts_that_differ(actual, expected, found):
    assert differences(actual, expected) == found


def test_a_difference_that_was_not_kept_is_one_of_the_wholes():
    ((path, _, _),) = differences("a " * 2000, "a " * 1000 + "b " + "a " * 999, room=1)
    assert path == "left"


def test_the_pieces_turn_one_text_into_the_other():
    chance = random.Random(1)
    for _ in range(500):
        words = chance.choices(["ab", "word", " ", "\n", ",", "7"], k=chance.randrange(14))
        edited = [chance.choice([it, it, it, it, "", f"{it}\n", "x"]) for it in words]
        actual, expected = "".join(words), "".join(edited)
        if actual != expected:
            mended = actual
            for path, got, wanted in reversed(differences(actual, expected)):
                start, stop = map(int, (path[5:-1] or f"0:{len(actual)}").split(":"))
                assert repr(actual[start:stop]) == got
                mended = mended[:start] + wanted[1:-1].replace("\\n", "\n") + mended[stop:]
            assert mended == expected


def test_a_piece_of_a_side_opens_where_it_was_kept():
    text = Value(ValueKind.TEXT, "headtail", missing=100, gap=4)
    run = run_with([Call(0, assertion=Assertion(1, left=0, right=1))], [text, Value(text="1")])
    opened = [view_path(run, 0, it).sides[0].text for it in ("left[1:3]", "left[-3:]")]
    assert opened == ["ea", "ail"]
    with pytest.raises(UserError, match=r"left\[2:9\] was not kept.*--deep"):
        view_path(run, 0, "left[2:9]")
    with pytest.raises(UserError, match="right is no text"):
        view_path(run, 0, "right[0:1]")


def test_a_run_of_short_texts_fails_where_it_raised():
    error = "KeyError: 'x'"
    failure = failure_of(run_with([Call(0, raised=error), Call(1, 0, raised=error, lines=[4, 6])]))
    assert (failure.call, failure.message, failure.line, failure.actual) == (1, error, 6, "")
