"""A call site is quoted as it is written."""

import pytest

from core.evidence.report.call_sites import find_call_site
from core.rdfs.model import Vertex, VertexType


def site_in(path, code):
    used, user = (
        Vertex(f"{path}::{name}", VertexType.FUNCTION, path, ((1, 1),), "", None) for name in "fg"
    )
    return find_call_site(used, user, list(enumerate(code.split("\n"), 1)))


@pytest.mark.parametrize(
    ("path", "code", "name"),
    [
        ("a.py", 'options["name"] = f(x)', 'options["name"]'),
        ("a.py", "a = 'b'  # c\n    options['a  ]#'], b  = f(x)", "options['a  ]#'], b"),
        ("a.py", 'options[f"{a}-b"] = f(x)', 'options[f"{a}-b"]'),
        ("a.ipynb", "options[a // 2] = f(x)", "options[a // 2]"),
        ("a.js", "/* 'a' */ options['//'] = await f(x);", "options['//']"),
        ("a.ts", "options[`a${b}`] = f(x);", "options[…]"),
        ("a.go", 'options["name"], err = f(x)', 'options["name"], err'),
        ("A.java", "counts['a'] = f(x);", "counts['a']"),
    ],
)
def test_where_the_result_is_kept(path, code, name):
    assert site_in(path, code).outcome == f"keeps the result in `{name}`"


@pytest.mark.parametrize(
    ("path", "code", "arguments"),
    [
        ("a.py", 'f("a  b",  # why\n  c  +  1)', ('"a  b"', "c + 1")),
        ("a.py", 'f(f"{a + 1} b", "#")', ('f"{a + 1} b"', '"#"')),
        ("a.py", 'f(f"{a  :>3}")', ('f"{a  :>3}"',)),
        ("a.ipynb", "f(a // 2, b)", ("a // 2", "b")),
        ("a.js", "f('http://a', /* b */ c)", ("'http://a'", "c")),
        ("A.java", 'f("""\na, b""", c);', ('""" a, b"""', "c")),
    ],
)
def test_the_arguments(path, code, arguments):
    assert site_in(path, code).arguments == arguments
