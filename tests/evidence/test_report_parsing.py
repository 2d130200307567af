"""Reports as people write them."""

import json

import pytest

from core.evidence.report.mentions import find_mentions
from core.evidence.report.parser import read_report, without_boilerplate
from core.evidence.report.relevance import retrieve
from core.exploration import commands
from core.rdfs.search import search_text
from service.exploring.explorer import start
from tests.support import ROOT, finished, write

CASES = json.loads((ROOT / "tests/examples/reports.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_the_code_that_a_report_means_comes_first_and_is_starred(workspace, tmp_path, name):
    case = CASES[name]
    explorer = start(workspace, str(write(tmp_path / "project", case["files"])), case["issue"])
    ranking = finished(explorer.apply(commands.Search())).step.ranking
    assert ranking.answer["functions"][:1] == [case["first"]]
    assert set(case.get("not_in_answer", ())).isdisjoint(ranking.answer["functions"])


@pytest.mark.parametrize(
    "text",
    [
        "The total is 10.50 but the coupon should have been rounded down.",
        "Since 2.3.1 the coupon is ignored",
        "Coupons broke in 2.3.1",
        "Version 2.3.1 drops the coupon.",
        "Problem: 2.3.1 drops the coupon",
        "The lookup returns None",
        "lookup() returns None\nfind() returns None",
        "rate: 0.15\ncoupon: None",
        "升级到 2.3.1 之后优惠券失效",
        "### `total` is wrong",
    ],
)
def test_a_sentence_is_kept(text):
    assert without_boilerplate(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "numpy            : 1.26.4\nbottleneck       : None\nLANG : None\npytz : 2024.1",
        "requests==2.31\nidna==3.4",
        "- Python version: 3.8.5 (default, Jul 28 2020, 12:59:40) [GCC 9.3.0]",
        "Package 1.2.3\nother    4.5",
        "### Steps to reproduce",
        "**Expected behaviour**",
    ],
)
def test_a_template_and_a_list_of_versions_are_dropped(text):
    assert without_boilerplate(f"{text}\nIt returns None").split() == ["It", "returns", "None"]


SOURCES = {
    "py": "def load(x):\n    return x\n",
    "go": "package a\nfunc load() {\n}\n",
    "java": "class List {\n void load() { } }",
}
SCRIPT = "export function load(x) {\n  return x\n}\n"


def pointed_at(graph_of, paths, text):
    rdfs = graph_of({path: SOURCES.get(path.rpartition(".")[2], SCRIPT) for path in paths.split()})
    mentions = find_mentions(rdfs, read_report(f"It fails\n\n{text}"))
    found = (*mentions.frames, *mentions.referenced)
    return {rdfs.vertex_at(at).path for at in found}, {rdfs.ids[at] for at in mentions.files}


def python(path, name="load"):
    return f'  File "{path}", line 2, in {name}'


@pytest.mark.parametrize(
    ("paths", "frame"),
    [
        ("models.py", python("/env/site-packages/requests/models.py")),
        ("__init__.py models.py", python("/env/site-packages/requests/models.py", "json")),
        ("shop/db/models.py", python(r"C:\env\Lib\site-packages\django\db\models.py")),
        ("shop/__init__.py shop/yaml/a.py", python("/usr/lib/python3/dist-packages/yaml/a.py")),
        ("queue.py", python("/usr/lib/python3.11/queue.py")),
        ("shop/json/decoder.py", python(r"C:\Python311\Lib\json\decoder.py")),
        ("index.js", "at load (/app/node_modules/express/lib/router/index.js:2:1)"),
        ("src/router/index.js", "at next (/app/node_modules/express/lib/router/index.js:2:1)"),
        ("web/http/server.go", "net/http.load()\n\t/usr/local/go/src/net/http/server.go:2 +0x1"),
        ("tree.go", "gin.walk()\n\t/go/pkg/mod/example.org/gin@v1.9.0/tree.go:2 +0x1"),
        ("src/shop/util/List.java", "at java.util.List.load(List.java:2)"),
    ],
)
def test_a_librarys_frame_points_at_nothing(graph_of, paths, frame):
    assert pointed_at(graph_of, paths, frame) == (set(), set())


@pytest.mark.parametrize(
    ("paths", "frame"),
    [
        ("src/shop/a.py a.py", python("/env/site-packages/shop/a.py")),
        ("a.py __init__.py", python("/env/site-packages/shop/a.py")),
        ("Lib/queue.py queue.py", python("/usr/lib/python3.11/queue.py")),
        ("app/(a)/[id]/p.tsx app/(b)/[id]/p.tsx", "at load (/srv/app/(a)/[id]/p.tsx:2:1)"),
        ("app/[...a]/p.tsx app/[b]/p.tsx", "load@http://localhost/app/%5B...a%5D/p.tsx:2:1"),
        ("app/(a)/p.tsx app/(b)/p.tsx", "See app/(a)/p.tsx:2"),
        ("web/src/a.ts web/src/x/b.ts", "at load (webpack://shop/./src/a.ts?1f:2:1)"),
        ("src/a/x.ts src/b/x.ts", "at load (turbopack:///[project]/src/a/x.ts:2:1)"),
        ("src/x.ts src/y.ts", "at load (/srv/shop/dist/x.js:90:1)"),
        ("src/a/x.tsx src/b/x.tsx", "at load (/srv/node_modules/@us/shop/lib/esm/a/x.mjs:90:1)"),
        ("packages/a/src/x.ts packages/b/src/x.ts", "at load (/srv/packages/a/build/x.js:90:1)"),
        ("lib/x.js src/x.ts", "at load (/srv/lib/x.js:2:1)"),
    ],
)
def test_the_projects_own_frame_finds_the_first_of_these(graph_of, paths, frame):
    meant = {paths.split()[0]}
    assert pointed_at(graph_of, paths, frame) == (meant, meant)


def test_a_compiled_files_line_is_not_taken_for_the_sources(graph_of):
    assert pointed_at(graph_of, "src/x.ts", "at /srv/dist/x.js:2:1") == (set(), {"src/x.ts"})


@pytest.mark.parametrize(
    ("meant", "other", "issue"),
    [
        ("按包裹重量计算运费", "把订单打印成小票", "包裹的运费是负数"),
        ("荷物の送料を計算する", "レシートを印刷する", "送料がマイナスになります"),
        ("배송비를 계산한다", "영수증을 출력한다", "배송비가 음수입니다"),
        ("คำนวณค่าจัดส่ง", "พิมพ์ใบเสร็จ", "ค่าจัดส่งติดลบ"),
    ],
)
def test_a_comment_in_a_script_without_spaces_is_matched(graph_of, meant, other, issue):
    rdfs = graph_of({"a.py": f"def f():\n    '{other}'\ndef g():\n    # {meant}\n    pass"})
    assert rdfs.ids[retrieve(rdfs, issue).best(1)[0]] == "a.py::g"
    assert [vertex.id for vertex in search_text(rdfs, meant[1:5])] == ["a.py::g"]


def test_names_beyond_ascii_are_found_inside_a_sentence(graph_of):
    names = ["运费", "计算运费", "get_订单", "итог", "größe"]
    rdfs = graph_of({"商店.py": "".join(f"def {name}(): ...\n" for name in names)})
    mentions = find_mentions(rdfs, read_report("在商店.py里调用计算运费和get_订单, итоговый größe"))
    named = {rdfs.vertex_at(at).name for at in mentions.named}
    assert named == {"计算运费", "get_订单", "größe"}
    assert [rdfs.ids[at] for at in mentions.files] == ["商店.py"]


def test_product_code_is_told_from_tests_by_more_than_its_name(graph_of):
    product = {
        "stats/t_test.py": "def welch(): ...",
        "stats/z_test.py": "def test_statistic(): ...",
        "stats/api.py": "from stats.z_test import test_statistic\nfrom testing.fakes import fake",
        "testing/fakes.py": "def fake(): ...",
        "src/main/java/ChiSquareTest.java": "class ChiSquareTest { }",
    }
    tests = {
        "stats/api_test.py": "from stats.t_test import welch\ndef test_welch(): welch()",
        "stats/conftest.py": "def sample(): ...",
        "tests/helpers.py": "def sample(): ...",
        "stats/a_test.go": "package stats",
        "CartTest.java": "class CartTest { }",
    }
    rdfs = graph_of(product | tests)
    assert {path for path in product | tests if rdfs.in_tests[rdfs.positions[path]]} == set(tests)
