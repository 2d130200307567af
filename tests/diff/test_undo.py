import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from core.diff.normalize import parse_python
from core.diff.undo import Difference, Part, differs_where_it_ran

OLD = b'''\
"""Old."""
from os.path import (
    join,  # a comment
    split,
)
A = 1; B = 2


class Cart(dict):
    @property
    def size(self):
        return split("a")

    @size.setter
    def size(self, value): ...


class Small:
    x = 1

if A:
    def twin(): return 1
'''
NEW = b'''\
"""New."""
from os.path import join, exists
A = 1; B = 3
class Cart(list):
    @property
    def size(self):
        return self.count()

    @size.setter
    def size(self, value): ...

    def count(self):
        return exists("a")
class Small:
    y = 1
if A:
    def twin(): return 2
'''


@pytest.fixture
def difference():
    return Difference({"a.py": OLD}, {"a.py": NEW})


def test_parts_are_named_as_vertices(difference):
    names = {id_ for it in difference.parts for id_ in difference.vertices_of(it)}
    own = ("B", "Cart", "Cart.size", "Cart.count", "Small.x", "Small.y", "twin")
    assert names == {"a.py", *(f"a.py::{it}" for it in own)}


def test_every_mix_is_valid_and_holds_just_those_changes(difference):
    parts = difference.parts
    for size in (0, 1, 2, len(parts)):
        for undone in combinations(parts, size):
            mixed = difference.mix("a.py", undone)
            left = Difference({"a.py": mixed}, {"a.py": NEW}).parts
            assert {it for it in left if it.key != "#Pass()"} == set(undone)


def test_a_part_brings_what_its_code_names(difference):
    size = Part("a.py", "Cart", "size")
    assert {it.key for it in difference.applying([size])} == {"size", "count", "import exists"}
    assert {it.key for it in difference.undoing([size])} == {"size", "import split"}


def test_other_files_are_whole_and_format_is_no_change():
    old = {"a.json": None, "b.py": b"def (", "c.py": b"x = 'a'\r\n", "gone.py": b"x = 1"}
    new = {"a.json": None, "b.py": b"x = 1", "c.py": b'x = "a"  # why\n'}
    assert set(Difference(old, new).parts) == {Part("a.json"), Part("b.py"), Part("gone.py")}


def test_a_mix_keeps_the_encoding():
    old, new = (f"# coding: latin-1\na = 'é{it}'\nb = {it}\n".encode("latin-1") for it in (1, 2))
    names = {}
    exec(Difference({"a.py": old}, {"a.py": new}).mix("a.py", [Part("a.py", "", "b")]), names)
    assert (names["a"], names["b"]) == ("é2", 1)


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("return 2", "return 3", False),
        ("class A:", "class A:  # why", False),
        ("return 1", "return 3", True),
        ("idle(self)", "idle(self, x=print())", True),
        ("return 2", "yield 2", True),
        ("class A:", "class A(dict):", True),
    ],
)
def test_only_the_body_of_a_function_that_did_not_run_cannot_matter(old, new, matters):
    text = "class A:\n    def ran(self):\n        return 1\n    def idle(self):\n        return 2\n"
    assert differs_where_it_ran(text.encode(), text.replace(old, new).encode(), {"ran"}) == matters


def test_threads_can_parse_at_once():
    class Garbage:
        """Its finalizer lets another thread run while a tree is built."""

        def __del__(self):
            time.sleep(0.001)

    def work(number):
        garbage = Garbage()
        garbage.itself = garbage
        del garbage
        return len(parse_python("x = [[f(1)]]\n" * 300).body)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(40))) == {300}
