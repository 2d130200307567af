import subprocess
from dataclasses import replace
from datetime import UTC, datetime
from textwrap import dedent

import pytest

from core.errors import UserError
from core.evaluation.ground_truth import Truth, true_locations
from core.exploration.steps import Exploration
from service.exploring.explorer import Explorer
from service.inputs.files import decode_text
from service.repositories.git_history import patch_of_commit
from tests.sources.support import git_server
from tests.support import git, serving, write

CART = dedent('''\
    import math

    RATE = 2


    class Cart:
        """Holds the café's items."""

        class Line:
            size = 1

        @property
        def total(self):
            def rounded(value):
                return math.floor(value)

            return rounded(RATE)

        def clear(self):
            self.items = []


    def label(cart):
        text = str(cart)
        return text
''')
FILES = {"shop/cart.py": CART, "shop/tax.py": "def tax():\n    return 1\n", "README.md": "Shop\n"}
FILE, CLASS = "shop/cart.py", "shop/cart.py::Cart"
TOTAL = Truth((FILE,), (CLASS,), (f"{CLASS}.total",))
CEILING = {FILE: CART.replace("floor", "ceil")}


class Project:
    """A repository whose fixes are real commits."""

    def __init__(self, root, workspace, files):
        self.root, self.workspace = write(root, files), workspace
        git(root, "init", "-q")
        self.commit({})
        self.snapshot, self.rdfs = workspace.repositories.open(str(root))

    def commit(self, files):
        write(self.root, files)
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", "Fix it\n\n- one\n- two")

    def patch(self, files, *options):
        self.commit(files)
        return git(self.root, "diff", *options, "HEAD^", "HEAD")

    def truth(self, files, *options):
        return true_locations(self.patch(files, *options), self.rdfs)


@pytest.fixture
def project(tmp_path, workspace):
    return Project(tmp_path / "repo", workspace, FILES)


@pytest.mark.parametrize("context", ["-U3", "-U0"])
@pytest.mark.parametrize(
    ("old", "new", "modules", "functions"),
    [
        ("floor", "ceil", ["Cart"], ["Cart.total"]),
        ("    @property\n", "", ["Cart"], ["Cart.total"]),
        ("RATE = 2", "RATE = 3", [], []),
        ("size = 1", "size = 2", ["Cart.Line"], []),
        ("= []\n", "= []\n        self.paid = False\n", ["Cart"], ["Cart.clear"]),
        ("def label", "@cache\ndef label", [], ["label"]),
        ("= []\n", "= []\n\n    def pay(self):\n        pass\n", ["Cart"], []),
        ("def label", "def other():\n    pass\n\n\ndef label", [], []),
        ("def label", "def caption", [], ["label"]),
    ],
)
def test_a_changed_line_counts_for_what_held_it(project, context, old, new, modules, functions):
    truth = project.truth({FILE: CART.replace(old, new)}, context)
    ids = [tuple(f"{FILE}::{name}" for name in names) for names in (modules, functions)]
    assert truth == Truth((FILE,), *ids)


def test_blank_lines_count_for_nothing(project):
    assert project.truth({FILE: CART.replace("    return text", "\n    return text")}).files == ()


def test_new_files_tests_and_prose_are_left_out(tmp_path, workspace):
    project = Project(tmp_path / "repo", workspace, FILES | {"tests/test_cart.py": "a = 1\n"})
    others = {"README.md": "A shop\n", "shop/new.py": "a = 1\n", "tests/test_cart.py": "a = 2\n"}
    truth = project.truth(CEILING | others | {"shop/logo.png": b"\0\1"})
    assert truth.levels == TOTAL.levels
    assert set(truth.left_out) == {*others, "shop/logo.png"}
    project.snapshot, project.rdfs = workspace.repositories.open(str(project.root))
    assert project.truth({"tests/test_cart.py": "a = 3\n"}).files == ("tests/test_cart.py",)


def test_a_deleted_file_counts_with_all_that_it_defined(project):
    (project.root / "shop/tax.py").unlink()
    assert project.truth({}) == Truth(("shop/tax.py",), (), ("shop/tax.py::tax",))


def test_a_renamed_file_counts_under_its_old_name(project):
    git(project.root, "mv", FILE, "shop/basket.py")
    git(project.root, "mv", "shop/tax.py", "shop/duty.py")
    truth = project.truth({"shop/basket.py": CEILING[FILE]}, "-M")
    assert truth == Truth((FILE, "shop/tax.py"), TOTAL.modules, TOTAL.functions)


def test_a_series_of_commits_is_one_fix(project):
    project.commit(CEILING | {"shop/new.py": "a = 1\n"})
    git(project.root, "mv", FILE, "shop/basket.py")
    project.commit({"shop/new.py": "a = 2\n"})
    project.commit({"shop/basket.py": CART.replace("floor", "trunc").replace("str(", "repr(")})
    truth = true_locations(git(project.root, "format-patch", "--stdout", "-3"), project.rdfs)
    assert truth.files == (FILE,)
    assert truth.functions == (f"{CLASS}.total", f"{FILE}::label")


@pytest.mark.parametrize(
    "arguments", [["-ruN", "repo/shop", "fixed/shop"], ["-u", f"repo/{FILE}", f"fixed/{FILE}"]]
)
def test_plain_diff_output(project, tmp_path, arguments):
    write(tmp_path / "fixed", FILES | CEILING | {"shop/new.py": "a = 1\n"})
    patch = subprocess.run(["diff", *arguments], cwd=tmp_path, capture_output=True).stdout
    assert true_locations(patch.decode(), project.rdfs).levels == TOTAL.levels


@pytest.mark.parametrize(
    ("path", "options"), [("a/cart.py", []), ("a/cart.py", ["--no-prefix"]), ("my shop/é.py", [])]
)
def test_awkward_paths(tmp_path, workspace, path, options):
    project = Project(tmp_path / "repo", workspace, {path: CART, "cart.py": CART})
    assert project.truth({path: CEILING[FILE]}, *options).files == (path,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_patch_as_people_save_it(project, encoding, line_end):
    patch = project.patch(CEILING, "-U9").replace("\n \n", "\n\n").replace("\n", line_end)
    assert true_locations(decode_text(patch.encode(encoding), "fix.diff"), project.rdfs) == TOTAL


def test_code_with_crlf(tmp_path, workspace):
    crlf = CART.replace("\n", "\r\n").encode()
    project = Project(tmp_path / "repo", workspace, {FILE: crlf})
    assert project.truth({FILE: crlf.replace(b"floor", b"ceil")}) == TOTAL


def test_shifted_lines_and_changed_context_still_fit(project, graph_of):
    patch = project.patch(CEILING)
    moved = "def first():\n" + "    pass\n" * 20 + CART.replace("@property", "@cached_property")
    assert true_locations(patch, graph_of({FILE: moved})) == TOTAL


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({FILE: CART.replace("math.floor", "int")}, "does not fit shop/cart.py.* near line 12"),
        (CEILING, "shop/cart.py already has"),
        ({"other.py": CART}, "changes shop/cart.py, which the code does not have"),
    ],
)
def test_a_patch_for_other_code_is_refused(project, graph_of, files, message):
    with pytest.raises(UserError, match=message):
        true_locations(project.patch(CEILING), graph_of(files))


def test_what_is_no_patch_is_refused(project):
    with pytest.raises(UserError, match="not a unified diff"):
        true_locations("Use ceil.", project.rdfs)
    with pytest.raises(UserError, match="damaged"):
        true_locations(project.patch(CEILING).partition("\n+   ")[0], project.rdfs)


def truth_of_commit(workspace, snapshot, commit):
    exploration = Exploration("id", "title", "issue", snapshot, datetime.now(UTC))
    explorer = Explorer(workspace, exploration, None)
    return true_locations(
        patch_of_commit(explorer.workspace.repositories, explorer.snapshot, commit), explorer.rdfs()
    )


def test_a_fix_commit(project, workspace):
    git(project.root, "checkout", "-qb", "fix")
    project.commit(CEILING)
    git(project.root, "checkout", "-q", "-")
    git(project.root, "merge", "-q", "--no-ff", "-m", "Merge", "fix")
    address = f"https://example.invalid/a/b/commit/{git(project.root, 'rev-parse', 'fix')}"
    for commit in ("fix", " HEAD ", address):
        assert truth_of_commit(workspace, project.snapshot, commit) == TOTAL
    for commit, message in {"nowhere": "has no commit nowhere", "--all": "not a revision"}.items():
        with pytest.raises(UserError, match=message):
            truth_of_commit(workspace, project.snapshot, commit)


def test_a_fix_commit_is_fetched_from_a_url(project, workspace, tmp_path):
    with serving(git_server(tmp_path)) as address:
        snapshot, _ = workspace.repositories.open(f"{address}/repo")
        project.commit(CEILING)
        project.commit({FILE: CEILING[FILE].replace("str(", "repr(")})
        fix = git(project.root, "rev-parse", "HEAD")
        assert truth_of_commit(workspace, snapshot, fix).functions == (f"{FILE}::label",)


def test_names_with_spaces_as_git_writes_them(tmp_path, workspace):
    names = ["a b/x.py", "my file.py", "é b/y z.py", "gone b/now.py", "old b/a name.py"]
    files = {name: f"def f():\n    return {name!r}\n" for name in names}
    project = Project(tmp_path / "repo", workspace, files | {"a b/logo b.png": b"\0"})
    (project.root / names[3]).unlink()
    (project.root / names[4]).rename(project.root / "a b/é longer name.py")
    changed = {name: files[name].replace("return", "yield") for name in names[:3]}
    project.commit(changed | {"a b/logo b.png": b"\0\0", "new b/one.py": "x = 1\n"})
    expected = Truth(
        tuple(sorted(names)),
        functions=tuple(sorted(f"{name}::f" for name in names[:4])),
        left_out=("a b/logo b.png", "new b/one.py"),
    )
    for options in (["diff"], ["diff", "--no-prefix"], ["diff", "--binary", "--src-prefix=old/"]):
        patch = git(project.root, *options, "HEAD^", "HEAD")
        assert true_locations(patch, project.rdfs) == expected, options


def test_a_lone_cr_is_part_of_a_line_of_the_patch(tmp_path, workspace):
    cart = CART.replace("(value):\n", "(value):\r")
    project = Project(tmp_path / "repo", workspace, {FILE: cart.encode(), "log.txt": b"1%\r9%\n"})
    patch = project.patch({FILE: cart.replace("floor", "ceil").encode(), "log.txt": b"2%\r9%\n"})
    for saved in (patch, patch.replace("\n", "\r\n")):
        assert true_locations(saved, project.rdfs) == replace(TOTAL, left_out=("log.txt",))
