import shutil
from textwrap import dedent

import pytest

from core.diff.definitions import changes_between
from core.errors import UserError
from core.exploration import commands
from core.sources.version_numbers import tags_of_version, version_that_worked
from service.exploring.explorer import start
from service.exploring.good_version import last_commits, version_to_offer
from service.exploring.locations import explained_locations
from service.exports import Format, export
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.runs.shop import run_of
from tests.support import ISSUE, ISSUE_FILE, SHARE, TOTAL, finished, git

CART = """
    class Cart:
        def total(self, items):
            prices = [item.price for item in items]
            if self.sale:
                prices = [price / 2 for price in prices]
            return sum(prices) + fee('flat')

    def fee(kind):
        table = {'flat': 5}
        return table[kind]
"""
SCRIPT = "export function total(items) {\n  return items.map(it => it.price + 'a')\n}\n"


def changed(old, new, path="cart.py", moved_to=None):
    return changes_between({path: dedent(old)}, {moved_to or path: dedent(new)})


@pytest.mark.parametrize(
    "new",
    [
        CART.replace("'", '"'),
        CART.replace("sum(prices) + fee('flat')", "(sum(\n prices,\n) + fee('flat'))  # all"),
        CART.replace("(kind):", '(kind):\n        """The fee."""\n'),
        CART.replace("fee", "charge"),
        CART.replace("Cart", "Basket"),
        CART.replace("prices", "amounts").replace("table", "fees"),
    ],
)
def test_format_and_renames_are_no_change(new):
    assert changed(CART, new) == {}
    assert changed(CART, new, moved_to="shop/basket.py") == {}


def test_the_same_in_another_language():
    formatted = SCRIPT.replace(
        "it => it.price + 'a')", '\n    (it) => it.price + "a", // all\n  );'
    )
    assert changed(SCRIPT, formatted, "cart.js") == {}
    assert list(changed(SCRIPT, SCRIPT.replace("'a'", "' a'"), "cart.js")) == ["cart.js::total"]


def test_a_change_has_its_lines_and_follows_a_move_and_a_rename():
    new = CART.replace("/ 2", "/ 3").replace("total", "amount")
    ((id_, change),) = changed(CART, new, moved_to="cart.py").items()
    assert (id_, change.was, change.lines) == (
        "cart.py::Cart.amount",
        "cart.py::Cart.total",
        [3, 6],
    )
    assert "+            prices = [price / 3 for price in prices]" in change.diff
    moved = changed(CART, CART.replace("/ 2", "/ 3"), moved_to="shop/basket.py")
    assert {id_: it.was for id_, it in moved.items()} == {
        "shop/basket.py::Cart.total": "cart.py::Cart.total"
    }


def test_indentation_a_new_function_and_a_removed_method_are_changes():
    indented = CART.replace("            return sum", "                return sum")
    assert changed(CART, indented)["cart.py::Cart.total"].lines == [7]
    longer = CART.replace(
        "    def fee", "        def clear(self):\n            del self.x\n\n    def fee"
    )
    assert changed(CART, longer)["cart.py::Cart.clear"].is_new
    assert "-    def clear(self):" in changed(longer, CART)["cart.py::Cart"].diff


@pytest.mark.parametrize(
    ("report", "version"),
    [
        ("It worked in 4.1, but 4.2 crashes.", "4.1"),
        ("This works fine with click v8.0.4.", "8.0.4"),
        ("After upgrading from Django 3.2 to 4.0, it fails.", "3.2"),
        ("Downgrading to `1.9.2` fixes it.", "1.9.2"),
        ("In 2.0 this worked.", "2.0"),
        ("Last good version: 0.21.3", "0.21.3"),
        ("It doesn’t work in 4.2.", None),
        ("It no longer works with 4.2.", None),
        ("It worked on Python 3.8.", None),
        ("It worked until 4.2.", None),
        ("The total is 10.50.", None),
    ],
)
def test_the_version_that_a_report_says_worked(report, version):
    assert version_that_worked(report) == version


def test_the_tags_of_a_version():
    tags = ["v4.1", "4.1.0", "release-4_1", "v14.1", "v4.1.1", "v4.1rc1", "v3.4.1"]
    assert tags_of_version("4.1", tags) == tags[:3]


@pytest.fixture
def regressed(shop):
    """Rounding was right at v1.0. A later commit broke it, and the last only reformatted."""
    money = shop / "bookshop/money.py"
    broken = money.read_text()
    git(shop, "init", "-q")
    for text, subject in (
        (broken.replace("cents * percentage // 100", "round(cents * percentage / 100)"), "Begin"),
        (broken, "Avoid floats"),
        (broken.replace("cents * percentage //", "(cents*percentage) //"), "Reformat"),
    ):
        money.write_text(text)
        git(shop, "add", ".")
        git(shop, "commit", "-qm", subject)
    git(shop, "tag", "v1.0", "HEAD~2")
    return shop


def test_what_changed_rises_and_names_its_commit(workspace, regressed, tmp_path):
    explorer = finished(
        start(workspace, str(regressed), ISSUE, evidence=[commands.SetGoodVersion("1.0")])
    )
    first = explained_locations(explorer)[0]
    assert (first.id, first.in_answer, first.lines) == (SHARE, True, [8])
    commit = git(regressed, "rev-parse", "HEAD~1")[:8]
    assert f"{commit} (“Avoid floats”)" in explorer.cig[explorer.cig.mapped[SHARE]].text
    assert TOTAL in explorer.step.ranking.ids["functions"]
    exported = export(explorer, Format.JSON).encode()
    assert explorer.apply(commands.Withdraw("G1")).step.ranking.functions[0].id == TOTAL

    shutil.rmtree(regressed)
    imported = import_json(Workspace(tmp_path / "elsewhere"), exported, "export.json")
    assert [it.subject for it in last_commits(imported, imported.cig.vertices[SHARE])] == [
        "Avoid floats"
    ]


def test_a_change_that_the_failing_run_did_without_ranks_below_one_that_it_ran(
    workspace, regressed
):
    run = run_of(project=regressed)
    invoices = regressed / "bookshop/invoices.py"
    invoices.write_text(invoices.read_text().replace("Due:", "To pay:"))
    explorer = start(
        workspace, str(regressed), ISSUE, evidence=[run, commands.SetGoodVersion("v1.0")]
    )
    ranked = explorer.apply(commands.Search()).step.ranking.ids["functions"]
    assert ranked.index(SHARE) < ranked.index("bookshop/invoices.py::render_invoice")


def test_from_the_command_line(document, call, regressed, tmp_path):
    (tmp_path / "issue.md").write_text(f"{ISSUE}\nIt worked in 1.0.")
    assert "graphlocator good" in call("locate", regressed, "--issue", tmp_path / "issue.md")[2]
    id_ = document("locate", regressed, "--issue", ISSUE_FILE, "--steps", 0)["exploration"]
    past = document("changes", id_, "share_of")
    assert ([it["subject"] for it in past["commits"]], past["diff"]) == (
        ["Avoid floats", "Begin"],
        [],
    )
    shown = document("good", id_, "v1.0")
    assert shown["good"] == {"id": "G1", "name": "v1.0", "functions": 1, "definitions": 1}
    assert shown["ranking"]["functions"][0] == SHARE
    assert "-    return round(cents * percentage / 100)" in call("changes", id_, "share_of")[1]
    document("confirm", id_, "share_of")
    assert "```diff\n@@" in call("export", id_, "--format", "note")[1]


def test_an_uncommitted_edit_in_a_folder_below_the_top(workspace, regressed):
    file = regressed / "bookshop/money.py"
    file.write_text("\n\n" + file.read_text().replace("<= 100", "< 100"))
    explorer = start(workspace, str(regressed / "bookshop"), ISSUE).apply(commands.Search())
    commits = last_commits(explorer, explorer.rdfs()["money.py::share_of"])
    assert [it.subject for it in commits] == ["", "Avoid floats", "Begin"]
    assert explorer.apply(commands.SetGoodVersion("HEAD")).cig.evidence.good.functions == 1
    assert version_to_offer(explorer) is None


def test_the_history_runs_none_of_the_repository_s_programs(workspace, regressed, tmp_path):
    (regressed / ".gitattributes").write_text("*.py diff=mine\n")
    for setting in ("diff.mine.textconv", "diff.mine.command", "diff.external", "core.pager"):
        git(regressed, "config", setting, f"touch {tmp_path}/ran; cat")
    explorer = start(workspace, str(regressed), ISSUE, evidence=[commands.SetGoodVersion("v1.0")])
    assert explorer.loaded_evidence.changes.by_vertex[SHARE].commits
    assert not (tmp_path / "ran").exists()


def test_what_cannot_be_compared_says_what_to_do(workspace, regressed, tmp_path):
    def refusal(source, rev):
        with pytest.raises(UserError) as caught:
            start(workspace, str(source), ISSUE, evidence=[commands.SetGoodVersion(rev)])
        return str(caught.value)

    assert "no revision 0.9. Its newest tags are v1.0." in refusal(regressed, "0.9")
    assert "No code has changed since HEAD~1" in refusal(regressed, "HEAD~1")
    assert "is not a revision" in refusal(regressed, "--output=x")
    git(tmp_path, "clone", "-q", "--depth=1", regressed.as_uri(), "shallow")
    assert "git fetch --unshallow --tags" in refusal(tmp_path / "shallow", "v1.0")
    shallow = start(workspace, str(tmp_path / "shallow"), ISSUE).apply(commands.Search())
    assert last_commits(shallow, shallow.rdfs()[SHARE]) == []
    shutil.rmtree(regressed / ".git")
    assert "has no git history" in refusal(regressed, "v1.0")
