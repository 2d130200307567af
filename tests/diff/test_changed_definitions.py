"""The comparison with a good version hides no change, and makes none up."""

from textwrap import dedent

import pytest

from core.diff.definitions import LONGEST_DIFF, changes_between
from core.errors import UserError
from core.exploration import commands
from service.exploring.explorer import start
from service.exploring.good_version import last_commits
from service.exploring.json_output import exploration_document
from service.exploring.locations import explained_locations
from tests.sources.support import commit
from tests.support import finished, git, write

CART = """\
from tax import tax_on


def subtotal(items):
    total = 0
    for item in items:
        line = item.price * item.count
        total += line
    return total


def invoice_total(items):
    net = subtotal(items)
    return net + tax_on(net)
"""
TAX = "RATE = 20\n\n\ndef tax_on(amount):\n    return amount * RATE // 100\n"
REPORT = "The invoice total is too low\n\n`invoice_total` gives 102 where I expect 120."
DEDENTED = CART.replace("        total +=", "    total +=")
LIBRARY = "def helper(x):\n    return x + 1\n\n\ndef other(x):\n    return x\n"


def changed(old, new, path="a.py"):
    return changes_between({path: dedent(old)}, {path: dedent(new)})


def edits_in(diff):
    return [line for line in diff if line[:1] in "+-" and line[:3] not in ("+++", "---")]


@pytest.fixture
def project(tmp_path):
    commit(folder := tmp_path / "project", {"cart.py": CART, "tax.py": TAX})
    git(folder, "tag", "v1")
    return folder


def compared(workspace, folder, good="v1"):
    return start(workspace, str(folder), REPORT, evidence=[commands.SetGoodVersion(good)])


def test_a_line_that_leaves_its_loop_shows_beside_another_change(workspace, project):
    commit(project, {"cart.py": DEDENTED.replace("subtotal(items):", "subtotal(items: list):")})
    change = compared(workspace, project).loaded_evidence.changes.by_vertex["cart.py::subtotal"]
    assert edits_in(change.diff) == edits_in(git(project, "diff", "v1").split("\n"))
    assert change.lines == [4, 8]


@pytest.mark.parametrize(
    ("path", "old", "new", "where"),
    [
        ("a.py", "if X:\n    A = 1\nB = 2\n", "if X:\n    A = 1\n    B = 2\n", "::B"),
        ("a.py", "if X:\n    A = 1\ndef f(): ...\n", "if X:\n    A = 1\n    def f(): ...\n", "::f"),
        (
            "a.py",
            "if X:\n  A = 1\nif Y:\n  a()\n  b()\n",
            "if X:\n  A = 1\nif Y:\n  a()\nb()\n",
            "",
        ),
        ("a.py", "if X:\n  A = 1\nuse((a,))\n", "if X:\n  A = 1\nuse((a))\n", ""),
        ("a.py", "class P:\n  x: int\n  y: int\n", "class P:\n  y: int\n  x: int\n", "::P"),
        ("a.py", "load()\nRATE = env('R')\n", "RATE = env('R')\nload()\n", ""),
        (
            "a.py",
            "if X:\n  R = 2\n  a()\nelse:\n  a()\n",
            "if X:\n  a()\nelse:\n  R = 2\n  a()\n",
            "",
        ),
        ("a.py", "class P:\n  a()\n  x = b()\n", "class P:\n  x = b()\n  a()\n", "::P"),
        (
            "a.py",
            "class P:\n def __init__(self):\n  a()\n  self.x = b()\n  c()\n",
            "class P:\n def __init__(self):\n  self.x = b()\n  a()\n  c()\n",
            "::P.__init__",
        ),
        ("a.js", "load()\nconst R = env()\n", "const R = env()\nload()\n", ""),
        ("a.py", "from b import f\ndef f(): ...\n", "from b import f\n", ""),
        (
            "a.py",
            "def f():\n  a = 1\n  return '{a}'.format(**locals())\n",
            "def f():\n  b = 1\n  return '{a}'.format(**locals())\n",
            "::f",
        ),
        (
            "a.py",
            "def fee():\n  a()\n  b()\ndef g(d):\n  return fee() + d['fee']\n",
            "def cost():\n  a()\n  b()\ndef g(d):\n  return cost() + d['cost']\n",
            "::g",
        ),
        ("a.js", "function f() { if (a) b() }", "function f() { if (a); b() }", "::f"),
        ("a.js", "function f() { for (;a;) b() }", "function f() { for (;;a) b() }", "::f"),
        ("a.js", "function f() {\n return a\n}", "function f() {\n return\n a\n}", "::f"),
        ("a.js", "function f() { g(a++ + b) }", "function f() { g(a + ++b) }", "::f"),
        ("a.js", "function f() { g(`it's`) }", 'function f() { g(`it"s`) }', "::f"),
        (
            "A.java",
            "class A {\n void f() { g(1 + 'a'); }\n}",
            'class A {\n void f() { g(1 + "a"); }\n}',
            "::A.f()",
        ),
        ("A.java", "class A {\n void f(int... a) { g(); }\n}", "class A {\n}", "::A"),
        ("a.go", "//go:build linux\npackage a\n", "//go:build darwin\npackage a\n", ""),
        (
            "a.go",
            "package a\nconst (\n Z = iota\n A\n B\n)\n",
            "package a\nconst (\n Z = iota\n B\n A\n)\n",
            "",
        ),
    ],
)
def test_what_looks_like_format_but_has_meaning_is_a_change(path, old, new, where):
    found = changed(old, new, path)
    assert list(found) == [path + where]
    assert edits_in(found[path + where].diff)


def test_a_variable_that_moved_shows_beside_another_change():
    diff = changed("import a\nR = env()\nload()\n", "import b\nload()\nR = env()\n")["a.py"].diff
    assert [it[1:] for it in diff if it[0] in " -"] == ["import a", "R = env()", "load()"]
    assert [it[1:] for it in diff if it[0] in " +"] == ["import b", "load()", "R = env()"]


def test_a_variable_that_is_new_or_passes_a_comment_does_not_change_its_file():
    old, new = "# why\nA = 1\nload()\n", "A = (\n  2\n)\n# why\nB = 1\nload()\n"
    assert list(changed(old, new)) == ["a.py::A", "a.py::B"]


def test_values_that_swapped_branches_both_show():
    code = "if X:\n    SEP = '{}'\nelse:\n    SEP = '{}'\n"
    ((id_, change),) = changed(code.format(*"ab"), code.format(*"ba")).items()
    assert (id_, change.lines) == ("a.py::SEP", [2, 4])
    assert [it[0] + it[-2] for it in edits_in(change.diff)] == ["-a", "+b", "-b", "+a"]


def test_another_width_of_indentation_is_no_change():
    code = "try:\n  A = 1\nexcept E:\n  # why\n  log('a',\n    b)\n  def f():\n    return 1\n"
    assert changed(code, code.replace("  ", "    ").replace("'", '"')) == {}


def test_a_hunk_s_numbers_hold_where_members_lie_between_its_lines():
    code = "import a\ndef f():\n    pass\nsetup(1)\n"
    assert changed(code, code.replace("(1)", "(2)"))["a.py"].diff[:2] == [
        "@@ -4,1 +4,1 @@",
        "-setup(1)",
    ]


def test_a_diff_that_is_cut_says_so():
    long = "def f():\n" + "    a()\n" * LONGEST_DIFF
    assert changed("", long)["a.py::f"].diff[-1] == "\\ The diff goes on for 2 more lines."


FIELD = "class Tax:\n    RATE = 20\n\n\ndef tax_on(amount):\n    return amount * Tax.RATE // 100\n"
CLASS = (
    "class Tax(Exact):\n    def of(self, amount):\n        return amount / 5\n\n\n"
    "def tax_on(amount):\n    return Tax().of(amount)\n"
)


@pytest.mark.parametrize(
    ("old", "new", "leader"),
    [
        (TAX, TAX.replace("20", "2"), "tax.py::RATE"),
        (FIELD, FIELD.replace("20", "2"), "tax.py::Tax.RATE"),
        (CLASS, CLASS.replace("Exact", "Rounded"), "tax.py::Tax"),
        (f"{TAX}\nset_digits(9)\n", f"{TAX}\nset_digits(1)\n", "tax.py"),
    ],
)
def test_changed_code_that_is_no_function_leads_with_its_commit(
    workspace, project, old, new, leader
):
    good, faulty = commit(project, {"tax.py": old}), commit(project, {"tax.py": new})
    commit(project, {"tax.py": new.replace("def tax_on(amount):", "def tax_on(amount):  # net")})
    document = exploration_document(finished(compared(workspace, project, good)))
    first = document.locations[0]
    assert (first.id, first.in_answer) == (leader, True)
    assert f"changed since {good}, in {faulty[:8]}" in first.reason
    assert (document.good.functions, document.good.definitions) == (0, 1)


def test_a_class_is_not_given_the_commits_of_its_methods(workspace, project):
    good = commit(project, {"tax.py": CLASS})
    own = commit(project, {"tax.py": (rounded := CLASS.replace("Exact", "Rounded"))})
    commit(project, {"tax.py": rounded.replace("/ 5", "/ 4")})
    change = compared(workspace, project, good).loaded_evidence.changes.by_vertex["tax.py::Tax"]
    assert [it.id for it in change.commits] == [own]


def test_code_that_reads_a_changed_constant_says_so(workspace, project):
    commit(project, {"tax.py": TAX.replace("20", "2")})
    explorer = finished(compared(workspace, project))
    reasons = {it.id: it.reason for it in explained_locations(explorer)}
    assert "reads `RATE`, which changed since v1" in reasons["tax.py::tax_on"]
    assert explorer.cig.evidence.good.definitions == 1


def add_submodule(project, library, name):
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", library, name)
    return commit(project, {})


@pytest.fixture
def library(tmp_path):
    commit(tmp_path / "library", {"lib.py": LIBRARY})
    return tmp_path / "library"


def test_a_submodule_that_stayed_has_not_changed(workspace, project, library):
    good = add_submodule(project, library, "ext/lib")
    with pytest.raises(UserError, match=r"other than tests and format\. If"):
        compared(workspace, project, good)
    git(project, "mv", "ext/lib", "ext/moved")
    commit(project, {"cart.py": DEDENTED})
    explorer = compared(workspace, project, good)
    assert list(explorer.loaded_evidence.changes.by_vertex) == ["cart.py::subtotal"]
    commits = last_commits(explorer, explorer.rdfs()["ext/moved/lib.py::helper"])
    assert [it.id for it in commits] == [git(library, "rev-parse", "HEAD")]


def test_a_submodule_that_moved_on_shows_its_own_changes_and_commits(workspace, project, library):
    good = add_submodule(project, library, "ext")
    inner = commit(project / "ext", {"lib.py": LIBRARY.replace("+ 1", "+ 2")})
    commit(project, {})
    ((id_, change),) = compared(workspace, project, good).loaded_evidence.changes.by_vertex.items()
    assert (id_, change.is_new) == ("ext/lib.py::helper", False)
    assert [it.id for it in change.commits] == [inner]
    assert (
        compared(workspace, project).loaded_evidence.changes.by_vertex[id_].is_new
    )  # it came after v1
    with pytest.raises(UserError, match=r"Not compared: ext\."):
        start(workspace, str(project), REPORT, rev="HEAD", evidence=[commands.SetGoodVersion(good)])


def test_what_git_has_no_earlier_text_of_is_not_called_new(workspace, project, library):
    add_submodule(project, library, "shallow")
    git(project, "update-index", "--cacheinfo", f"160000,{'1' * 40},shallow")
    git(project, "commit", "-m", "Point at a commit that is not at hand")
    git(project, "clone", library, "nested")
    write(project, {"cart.py": DEDENTED, "scratch.py": LIBRARY, "built.py": LIBRARY})
    write(project, {".gitignore": "built.py", "staged.py": "def added(): ..."})
    git(project, "add", "staged.py")
    changes = compared(workspace, project, "HEAD").loaded_evidence.changes
    assert list(changes.by_vertex) == ["cart.py::subtotal", "staged.py::added"]
    for path in ("shallow/lib.py", "nested/lib.py", "scratch.py"):
        assert changes.status_of(f"{path}::helper") == f"could not be compared with {changes.good}"


def test_what_a_sparse_checkout_leaves_out_has_not_moved(workspace, project):
    good = commit(project, {"far/lib.py": LIBRARY})
    commit(project, {"copy.py": LIBRARY})
    git(project, "sparse-checkout", "set", "near")
    changes = compared(workspace, project, good).loaded_evidence.changes.by_vertex
    assert {id_: it.is_new for id_, it in changes.items()} == {
        "copy.py::helper": True,
        "copy.py::other": True,
    }


def test_a_deleted_file_is_named_when_nothing_else_changed(workspace, project):
    (project / "tax.py").unlink()
    with pytest.raises(UserError, match=r"Deleted or moved: tax\.py\."):
        compared(workspace, project)
