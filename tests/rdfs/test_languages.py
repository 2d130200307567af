"""What holds for each language that is described by queries."""

import subprocess
import sys

import pytest

from core.rdfs.languages import is_test_path
from tests.rdfs.edges import outline, uses
from tests.support import ROOT

# In each, the function on lines 3 and 4 uses the one on line 5. `X` is an expression.
PROGRAMS = {
    "A.java": "// größe\nclass A {\nint a() {\nreturn bé(X); }\nint bé(int n) { return n; }\n}\n",
    "a.js": "// größe 日本\n\nfunction a() {\nreturn bé(X); }\nfunction bé(n) { return n; }\n",
    "a.ts": "// größe 日本\n\nfunction a() {\nreturn bé(X); }\nconst bé = (n: number) => n;\n",
    "a.go": "// größe\npackage a\nfunc a() int {\nreturn bé(X) }\nfunc bé(n int) int {}\n",
}
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "stray byte": lambda text: text.encode().replace(b"gr", b"\xffgr"),
    "no last line end": lambda text: text.rstrip().encode(),
}
DEEP = {
    "sum": "1" + " + 1" * 2000,
    "brackets": "(" * 2000 + "1" + ")" * 2000,
    "calls": "bé(" * 2000 + "1" + ")" * 2000,
    "chain": "bé(1)" + ".next()" * 2000,
}


def functions(rdfs):
    return {lines.split()[1]: name for name, lines in outline(rdfs).items() if name != "A"}


def assert_read_whole(rdfs):
    assert list(functions(rdfs)) == ["3-4", "5-5"]
    user, used = functions(rdfs).values()
    assert uses(rdfs) == {user: {used}}
    assert "bé" in used


@pytest.mark.parametrize("path", PROGRAMS)
@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(graph_of, path, how):
    rdfs = graph_of({path: SAVED[how](PROGRAMS[path])})
    assert_read_whole(rdfs)
    assert not rdfs.catalogue.problems


@pytest.mark.parametrize("path", PROGRAMS)
@pytest.mark.parametrize("shape", DEEP)
def test_an_expression_2000_deep(graph_of, path, shape):
    padding = "// so that the file does not look minified\n" * 200
    assert_read_whole(graph_of({path: PROGRAMS[path].replace("X", DEEP[shape]) + padding}))


@pytest.mark.parametrize("path", PROGRAMS)
def test_a_syntax_error_costs_only_its_own_place(graph_of, path):
    rdfs = graph_of({path: PROGRAMS[path].replace("X", "1 +* / 2")})
    assert list(functions(rdfs)) == ["3-4", "5-5"]
    assert [it.reason for it in rdfs.catalogue.problems] == [
        "syntax error at line 4; indexed in part"
    ]


def test_cycles_end(graph_of):
    rdfs = graph_of(
        {
            "A.java": "class A extends B { void f() { g(); } } class B extends A { void g() {} }",
            "a.js": "export * from './b'; export { x } from './b'; let p = q, q = p; p.z();",
            "b.js": "export * from './a'; import { x, y } from './a'; export { x }; x(y);",
            "c.js": "module.exports = require('./c'); new (require('./c'))();",
            "a.go": "package a\ntype C struct{ *C }\ntype D D\nfunc h(c C, d D) { c.x(); d.x() }",
        }
    )
    assert uses(rdfs)["A.f()"] == {"B.g()"}
    assert uses(rdfs)["h"] == {"C", "D"}


def test_languages_share_a_repository_but_no_names(graph_of):
    files = {f"src/{path}": text for path, text in PROGRAMS.items()}
    empty = {f"src/empty.{suffix}": "" for suffix in ("py", "java", "js", "ts", "go")}
    rdfs = graph_of({**files, **empty, "src/a.py": "def a(): bé()\ndef bé(): ..."})
    used = [edge for edge in rdfs.edges() if edge.type == "UsedBy"]
    assert sorted(rdfs[edge.source].path for edge in used) == sorted([*files, "src/a.py"])
    assert all(rdfs[edge.source].path == rdfs[edge.target].path for edge in used)


def test_no_grammar_is_loaded_before_it_is_needed():
    code = "import sys, core.rdfs.indexing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not [name for name in loaded if name.startswith("tree_sitter_") or "query_based" in name]


def test_test_paths():
    tests = "m/src/test/java/A.java a/CartTest.java a/b_test.go a/b.spec.tsx a/__tests__/b.js"
    others = "src/main/java/test/A.java Test.java a/latest.js a/test.go a/contest/b.ts"
    assert all(map(is_test_path, tests.split()))
    assert not any(map(is_test_path, others.split()))
