import json
import shutil
from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from core.cig.graph import ROOT, CausalEdge, Mapping, Role, SubIssue
from core.cig.iteration import Proposal
from core.errors import UserError
from core.exploration import commands
from service.exploring.explorer import resume, start
from service.exploring.stored_code import code_of
from service.exports import Format, export
from service.exports.archive import import_json
from service.repositories.code_links import editor_link, github_link
from service.workspace import Workspace
from tests.support import AWKWARD, ISSUE, SHARE, TOTAL, finished, git


@pytest.fixture
def explored(searched):
    """It has two branches, a note, and a confirmed cause far from the symptom."""
    pruned = searched.apply(commands.Prune("S1"))
    done = finished(searched).apply(commands.Confirm(SHARE))
    pruned.apply(commands.Note("n")).apply(commands.NameBranch("b"))
    return done


def test_json_imports_whole_without_the_repository(explored, shop, tmp_path):
    exported = export(explored, Format.JSON)
    shutil.rmtree(shop)
    elsewhere = Workspace(tmp_path / "elsewhere")
    imported = import_json(elsewhere, exported.encode(), "x.json")

    before = explored.workspace.explorations.archive(explored.exploration.id)
    after = elsewhere.explorations.archive(imported.exploration.id)
    assert (
        replace(after, exploration=replace(after.exploration, id=before.exploration.id)) == before
    )
    assert code_of(imported, imported.cig.vertices[SHARE])[0][0] == 4
    assert imported.apply(commands.Prune("S1")).number == explored.number + 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "\n", "x.json is empty"),
        (lambda text: text[:-500], "not a whole JSON export"),
        (lambda text: '{"exploration": "1"}', "not a JSON export"),
        (lambda text: text.replace('"version":', '"version":9', 1), "newer"),
        (lambda text: text.replace('"effect":"I"', '"effect":"S1"'), "has a cycle"),
        (lambda text: text.replace('"parent":0', '"parent":9'), "out of order"),
    ],
)
def test_a_bad_import_says_why_and_saves_nothing(explored, workspace, spoil, message):
    with pytest.raises(UserError, match=message):
        import_json(workspace, spoil(export(explored, Format.JSON)).encode(), "x.json")
    assert len(workspace.explorations.overviews()) == 1


def test_whatever_is_spoilt_an_import_is_refused_or_can_be_used(searched, workspace):
    exported = export(searched.apply(commands.Expand()), Format.JSON)
    values = st.sampled_from([None, -1, 0, 7, 10**30, 1e300, "", "I", "S9", "\ud800", [], {}, True])

    @settings(max_examples=150)
    @given(st.randoms(), values)
    def check(random, value):
        holder = document = json.loads(exported)
        key = random.choice(["exploration", "steps", "steps", "steps", "neighbourhoods", "files"])
        while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.93:
            holder = holder[key]
            key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = value
        try:
            imported = import_json(workspace, json.dumps(document).encode(), "x.json")
        except UserError:
            return
        assert all(export(imported, format_) for format_ in Format)

    check()


def test_markdown_puts_causes_before_effects_with_reason_and_code(explored):
    cleared = explored.apply(commands.NotHere(TOTAL))
    markdown = export(cleared, Format.MARKDOWN)
    parts = ["```mermaid", "## Code to change", "def share_of", "on the way", "### `invoice"]
    assert "def invoice_total" not in markdown  # it was cleared
    places = [markdown.index(part) for part in parts]
    assert places == sorted(places)
    assert ISSUE.strip() in markdown
    assert "not a diagnosis" in markdown
    assert "## Ruled out\n\n- The fault is not in `bookshop/invoices.py" in markdown
    assert markdown.split("### ")[1].startswith("`share_of`")
    assert "`bookshop/money.py`, lines 4 to 8. Marked as confirmed." in markdown


@pytest.mark.parametrize("roles", list(permutations(Role, 2)))
def test_markdown_gives_shared_code_once_where_it_is_first_listed(searched, roles):
    vertex = searched.cig.vertices[SHARE]
    both = tuple(
        SubIssue(id_, "It rounds down.", (Mapping(vertex, role, 0.9),))
        for id_, role in zip(("S8", "S9"), roles, strict=True)
    )

    # Only a reasoner can give one vertex two roles.
    proposal = Proposal(both, tuple(CausalEdge(it.id, ROOT, 0.5) for it in both))
    model = SimpleNamespace(name="model", search=lambda case: proposal)
    markdown = export(searched.apply(commands.Search(), model), Format.MARKDOWN)
    assert markdown.count("def share_of") == 1
    assert "def share_of" in markdown.split("### `share")[1]


@pytest.mark.parametrize(
    "text", [AWKWARD, "1. a", "12) a", "- a", "a # b #", "a &amp; b \\* ~~c~~"]
)
@pytest.mark.parametrize("format_", [Format.MARKDOWN, Format.NOTE])
def test_text_stays_text_in_markdown(workspace, shop, text, format_):
    searched = start(workspace, str(shop), f"{text}\n\n{ISSUE}").apply(commands.Search())
    confirmed = searched.apply(commands.Reword("S1", text)).apply(commands.Confirm(TOTAL))
    tokens = MarkdownIt("js-default").parse(export(confirmed, format_))
    inlines = [it.children for it in tokens if it.type == "inline" and it.content[:2] != "**"]
    assert {child.type for children in inlines for child in children} <= {"text", "code_inline"}
    texts = ["".join(child.content for child in children) for children in inlines]
    assert texts[0] == text
    assert any(it == text or it.startswith(f"S1: {text} This leads") for it in texts[1:])


def test_an_exploration_that_has_not_searched_exports_too(workspace, shop):
    id_ = start(workspace, str(shop), ISSUE).exploration.id
    assert all("Invoice total" in export(resume(workspace, id_), it) for it in Format)


def test_links_lead_to_the_line_in_an_editor_and_at_the_commit(workspace, shop, monkeypatch):
    git(shop, "init")
    git(shop, "remote", "add", "origin", "git@github.com:shop/books.git")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Start")
    with (shop / "bookshop/invoices.py").open("a") as file:
        file.write("# not committed\n")
    snapshot, rdfs = workspace.repositories.open(str(shop))

    commit = git(shop, "rev-parse", "HEAD")
    assert github_link(snapshot, rdfs[SHARE]) == (
        f"https://github.com/shop/books/blob/{commit}/bookshop/money.py#L4-L8"
    )
    assert github_link(snapshot, rdfs[TOTAL]) is None
    monkeypatch.setenv("GRAPHLOCATOR_EDITOR", "zed")
    assert (
        editor_link(workspace.repositories, snapshot, rdfs[SHARE])
        == f"zed://file{shop}/bookshop/money.py:4"
    )
