import gzip
import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import msgspec
import pytest

from core.coverage.match_lines import match_coverage
from core.errors import UserError
from core.recording.run import ExecutedCode
from tests.runs.support import PROJECTS, REPORTS, files_of, names, read, report
from tests.support import ROOT

RAN = {
    "python": {"traced", "Cart.__init__", "Cart.total", "Cart.size"},
    "js": {"Cart.constructor", "Cart.total", "double", "halve", "reset"},
    "go": {"New", "Cart.Total", "Double", "On"},
    "java": {
        "Cart.Cart(int)",
        "Cart.add(int)",
        "Cart.total()",
        "Cart.Tax.on(int)",
        "Cart.main(String[])",
    },
}
# A file, a line that ran, and one that did not.
LINES = {
    "python": ("src/shop/cart.py", 19, 26),
    "js": ("lib/cart.js", 11, 9),
    "go": ("cart/cart.go", 16, 19),
    "java": ("src/main/java/com/acme/shop/Cart.java", 17, 21),
}


@pytest.mark.parametrize(("project", "name"), REPORTS)
def test_each_tool_s_file_gives_exactly_the_functions_that_ran(sample_graph, project, name):
    found = match_coverage(read(report(name)), sample_graph(project))
    # Only arcs tell that a Python function of one line was called.
    assert names(found.functions) == RAN[project] | ({"double"} if "arcs" in name else set())
    path, ran, idle = LINES[project]
    assert ran in found.lines[path]
    assert idle not in found.lines[path]
    absent = ["t.test.js is not in this repository."] if name == "node.lcov" else []
    assert found.unmatched == absent
    assert msgspec.json.decode(msgspec.json.encode(found), type=ExecutedCode) == found


@pytest.mark.parametrize("name", ["c8.json", "c8.xml", "node.lcov", "v8.json", "jacoco.xml"])
def test_functions_that_moved_are_found_by_name(sample_graph, name):
    project = "java" if "jacoco" in name else "js"
    found = match_coverage(read(report(name)), sample_graph(project, lambda it: "//\n" * 4 + it))
    # Java's constructors have no name of their own, and go by their neighbours.
    assert names(found.functions) | {"Cart.Cart(int)"} == RAN[project] | {"Cart.Cart(int)"}
    path, ran, idle = LINES[project]
    assert any(path in remark and "differ" in remark for remark in found.unmatched)
    if name != "v8.json":
        assert ran + 4 in found.lines[path]
        assert idle + 4 not in found.lines[path]


def test_python_lines_that_are_blank_here_show_a_change(sample_graph):
    rdfs = sample_graph(
        "python", lambda text: text.replace("import functools", "\nimport functools")
    )
    found = match_coverage(read(report("coveragepy.xml")), rdfs)
    assert found.unmatched == ["src/shop/cart.py differs from the code that ran."]


@pytest.mark.parametrize("mark", [0, 1])
def test_v8_offsets_into_a_windows_checkout(sample_graph, mark):
    data = json.loads(report("v8.json"))
    script = next(it for it in data["result"] if it["url"].endswith("cart.js"))
    script["url"] = "file:///C:/My%20Work/shop/lib/cart.js?fresh=1"
    units = files_of("js")["lib/cart.js"].encode("utf-16-le")
    for stretch in (it for function in script["functions"] for it in function["ranges"]):
        for key in ("startOffset", "endOffset"):
            before = units[: 2 * stretch[key]].decode("utf-16-le")
            stretch[key] += before.count("\n") + (mark if before else 0)
    rdfs = sample_graph("js")
    found = match_coverage(read(json.dumps({"result": [script]})), rdfs)
    plain = match_coverage(read(report("v8.json")), rdfs)
    assert (found.functions, found.unmatched) == (plain.functions, [])
    assert found.lines["lib/cart.js"] == plain.lines["lib/cart.js"]


def test_functions_that_share_a_line_or_a_name(graph_of):
    text = "const api = { a() {}, b() {} };\nclass A { go() {} }\nclass B { go() {} }\n"
    lcov = (
        "SF:x.js\nFN:1,(anonymous_0)\nFN:1,(anonymous_1)\nFN:2,go\nFN:3,go\n"
        "FNDA:0,(anonymous_0)\nFNDA:1,(anonymous_1)\nFNDA:0,go\nFNDA:3,go\nDA:1,1\nend_of_record\n"
    )
    assert names(match_coverage(read(lcov), graph_of({"x.js": text})).functions) == {
        "api.b",
        "B.go",
    }


def test_joined_runs_newer_lcov_and_jest_s_results(sample_graph):
    rdfs = sample_graph("js")
    newer = b"# note\nSF:lib/cart.js\nFNL:0,28,28\nFNA:0,2,triple\nend_of_record\n"
    joined = match_coverage(read(report("nyc.lcov") + newer), rdfs)
    assert names(joined.functions) == RAN["js"] | {"triple"}
    jest = b'{"success": false, "coverageMap": %s}' % report("nyc.json")
    assert names(match_coverage(read(jest), rdfs).functions) == RAN["js"]
    assert len(read(report("go-set.out") * 2).files) == 2


@pytest.mark.parametrize("name", ["c8.lcov", "c8.xml", "c8.json"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_report_that_powershell_saved(name, encoding):
    assert read(report(name).decode().replace("\n", "\r\n").encode(encoding)) == read(report(name))


@pytest.mark.parametrize("name", [name for _, name in REPORTS])
def test_a_file_that_is_cut_off(name):
    content = report(name)
    with pytest.raises(UserError, match="f is cut off"):
        read(content[: len(content) * 2 // 3].rstrip(b"0123456789 \n"))


BOMB = '<!DOCTYPE coverage [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><coverage>&b;</coverage>'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (report("jacoco.exec"), "JaCoCo's binary data.*XML report"),
        (b"\x00cvm\x01", "go tool covdata"),
        (b"PK\x03\x04\x00", "zip archive. Unpack"),
        (gzip.compress(report("c8.lcov"), mtime=0), "gzip.*Unpack"),
        ("<!DOCTYPE html>\n<html><p>87%", "HTML page"),
        ("<testsuites/>", "test results"),
        ("<coverage><project/></coverage>", "Clover"),
        ('{"total": {"lines": {"pct": 50}}}', "summary"),
        ('{"name": "shop"}', "JSON that holds no coverage"),
        ("Name  Stmts  Miss  Cover\n", "not a coverage file"),
        ("{}", "no code that ran"),
        ("mode: set\n", "no code that ran.*panics"),
        ("SF:a.js\nDA:1,0\nend_of_record\n", "no code that ran"),
        ("SF:a.js\nDA:x,1\nend_of_record\n", "damaged: line 2 reads “DA:x,1”"),
        ("SF:a.js\nDA:1,1\nSF:b.js\nend_of_record\n", "before line 3 has no end"),
        ("mode: set\nFAIL\na.go:1.1,2.2 1 1\n", "damaged: line 2"),
        ("<coverage><class></coverage>", "damaged: mismatched tag"),
        ('{"a":' * 100_000, "damaged|cut off"),
        (BOMB, "XML entities"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_file_is_named_for_what_it_is(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_dtd_is_not_opened(tmp_path):
    (tmp_path / "report.dtd").write_text("<!ENTITY broken")
    content = report("jacoco.xml").replace(
        b"report.dtd", (tmp_path / "report.dtd").as_uri().encode()
    )
    assert read(content).format == "JaCoCo"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("DROP TABLE coverage_schema", "coverage.py did not write"),
        ("UPDATE coverage_schema SET version = 99", "wrong schema"),
        ("DROP TABLE file; CREATE VIEW file AS SELECT 1 id, 'a.py' path", "more than tables"),
        ("UPDATE line_bits SET numbits = 'text'", "damaged"),
        ("DELETE FROM line_bits", "no code that ran"),
    ],
)
def test_a_database_that_was_altered(tmp_path, script, message):
    path = tmp_path / "data"
    path.write_bytes(report("coveragepy-lines.sqlite"))
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    with pytest.raises(UserError, match=message):
        read(path.read_bytes())


def test_only_the_go_module_s_own_files_are_missed(sample_graph):
    paths = ("fmt/print.go", "github.com/x/y/tax/tax.go", "example.com/acme/shop/tax/new.go")
    content = report("go-set.out").decode() + "".join(f"{it}:7.1,9.2 1 1\n" for it in paths)
    found = match_coverage(read(content), sample_graph("go"))
    assert names(found.functions) == RAN["go"]
    assert found.unmatched == ["tax/new.go is not in this repository."]


def test_another_project_s_file_shows_a_path_from_each_side(sample_graph):
    with pytest.raises(UserError, match=r"example\.com/acme/shop/.*\.go, and .* has .*\.py"):
        match_coverage(read(report("go-set.out")), sample_graph("python"))


def mutated(content, chance):
    filled = [at for at, byte in enumerate(content) if byte]  # a database is mostly zeros
    for _ in range(chance.randint(1, 3)):
        at = chance.choice(filled)
        other = chance.choice(filled)
        pieces = [b"", b"-", b"0", b"9" * 8, b"9" * 30, b"null", b"\n", b'"', b"/", b"\\ud800"]
        piece = chance.choice([*pieces, chance.randbytes(1), content[other : other + 40]])
        removed = len(piece) if content.startswith(b"SQLite") else chance.choice([0, 1, 1, 30])
        content = content[:at] + piece + content[at + removed :]
    return content


@pytest.mark.parametrize("project", PROJECTS)
def test_any_mutation_gives_a_result_or_a_user_error(sample_graph, project):
    rdfs = sample_graph(project)
    chance = random.Random(project)
    for name in PROJECTS[project]:
        for _ in range(120):
            with suppress(UserError):
                found = match_coverage(read(mutated(report(name), chance)), rdfs)
                assert all(id_ in rdfs for id_ in (*found.functions, *found.lines))
                assert all(lines[0] > 0 for lines in found.lines.values())


def test_the_parsers_are_imported_late():
    script = (
        "import sys, core.coverage.formats; assert not {'coverage', 'pyexpat'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
