"""An experiment beside the person's answers, in the graph and in the note."""

import os
import sys

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from core.cig.graph import Basis
from core.diff.model import Changes
from core.evidence.answers import Judgement
from core.evidence.verification import Result, Verification
from core.exploration import commands
from graphlocator.debug.runner import Runner
from service.exports import Format, export
from tests.evidence.test_experiments import (
    WIDER,
    WIDTH,
    conclusion,
    project,
    record,
    searched,
    shown_links,
)


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("wider"), WIDER)
    return folder, record(folder)


@pytest.fixture(scope="module")
def conclude(tmp_path_factory, broken):
    return conclusion(broken[1], record(project(tmp_path_factory.mktemp("copy"), {})), WIDTH)


@pytest.fixture
def before(workspace, broken):
    return searched(workspace, *broken)


def answered(explorer):
    run = explorer.debug_session.tree.run
    names = [run.functions[it.function].name for it in run.calls]
    for name in ("offset", "width"):
        explorer = explorer.apply(commands.AnswerQuestion(Judgement.WRONG, names.index(name)))
    return explorer


def without(explorer, *ids):
    for id_ in ids:
        explorer = explorer.apply(commands.Withdraw(id_))
    return explorer


def shape(explorer):
    """The graph, whatever the numbers of its sub-issues."""
    texts = {it.id: it.text for it in explorer.cig.sub_issues}
    edges = {(texts[it.cause], texts.get(it.effect), it.basis) for it in explorer.cig.edges}
    return sorted(texts.values()), edges


@pytest.mark.parametrize("answers_first", [False, True])
def test_a_call_has_one_sub_issue_and_either_can_be_withdrawn(before, conclude, answers_first):
    judged, tested = answered(before), before.apply(conclude)
    both = judged.apply(conclude) if answers_first else answered(tested)
    assert shape(both) == shape(tested)
    assert Basis.TESTED in {basis for *_, basis in shown_links(both.cig)}
    note = export(both, Format.NOTE)
    assert "(estimated" not in note
    assert "Nothing is confirmed" not in note
    assert "its link to the failure is tested). Recorded, and judged wrong: `width(" in note
    assert shape(without(both, "A1", "A2")) == shape(tested)
    assert shape(without(both, "E1")) == shape(judged)
    for order in (("A1", "A2", "E1"), ("E1", "A1", "A2")):
        assert shape(without(both, *order)) == shape(before)


def test_a_new_recording_keeps_the_calls_of_the_chain(before, conclude, broken):
    tested = before.apply(conclude)
    again = tested.apply(commands.ReplaceRun(record(broken[0])))
    assert shape(answered(again)) == shape(tested)


def test_the_chain_of_several_definitions_stays_beside_that_of_the_answers(before, conclude):
    several = replace(conclude, vertices=(WIDTH, "layout.py::pad"))
    note = export(answered(before.apply(several)), Format.NOTE)
    assert "its link to the failure is tested" in note


def test_a_data_file_that_broke_it_is_named_instead_of_guesses(before):
    note = export(before.apply(conclusion(b"", b"", "rates.json")), Format.NOTE)
    assert "- **`rates.json`**" in note
    assert not any(it in note for it in ("Nothing is confirmed", "guesses", "estimates"))


def test_a_verified_fix_is_not_called_unconfirmed(before):
    passes = Verification("V1", "pytest", Result.PASSES, "It passes.")
    note = export(before.apply(commands.AddVerification(passes)), Format.NOTE)
    assert "**The failure is gone**, though no code is marked as its cause" in note


def test_unchanged_code_may_have_other_names_and_tests_are_not_compared():
    assert Changes("v1").status_of(WIDTH).endswith("unless in names, comments or layout")
    assert "not compared" in Changes("v1").status_of("test_layout.py::test_render")


def test_without_values_the_note_starts_from_the_failure_too(workspace, broken):
    command = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")
    recording = Runner(command, broken[0], dict(os.environ)).run(values=False).recording
    note = export(searched(workspace, broken[0], recording), Format.NOTE)
    assert (
        "**The failure.** `test_layout.py::test_render` failed, with `AssertionError`. "
        "Reproduce it with `pytest test_layout.py::test_render`.\n"
    ) in note
    assert "### From the failure to" in note


def test_a_commits_subject_stays_text(before, conclude):
    subject = "`a **b** [c](d) </script><img src=x> &amp;"
    after = before.apply(replace(conclude, commit_subject=subject))
    for format_ in (Format.NOTE, Format.MARKDOWN):
        page = MarkdownIt().render(export(after, format_))
        assert "“`a **b** [c](d) &lt;/script&gt;&lt;img src=x&gt; &amp;amp;”" in page
        assert "With <code>width</code> as it was" in page
    replay = export(after, Format.HTML)
    assert "[c](d)" in replay
    assert "<img src=x" not in replay
    assert "\\u003cimg src=x" not in replay
