"""An answer about one call holds for another only if their whole values are equal."""

import gzip
import json

import pytest

from core.debugging.progress import describe_contradiction, describe_lead, describe_progress
from core.evidence.answers import CALL_VERDICTS, Judgement
from core.exploration.commands import AddRun, AnswerQuestion, Search
from core.recording.call_text import call_name
from service.exploring.explorer import start
from tests.runs.shop import recording_of
from tests.support import write

RIGHT, WRONG, _ = CALL_VERDICTS
GOOD = Judgement.INPUTS_GOOD
STORE = """
    def all_in_stock(counts):
        return min(counts[:10]) > 0

    def shippable(orders):
        return [all_in_stock(counts) for counts in orders]

    def accepts(password):
        return len(password) > 7

    def log_in(passwords):
        return [accepts(password) for password in passwords]
    """


def two_orders(size):
    return (
        f"import store\nfull = [1] * {size}\nshort = [1] * {size}\nshort[{size // 2}] = 0\n"
        "assert store.shippable([full, short]) == [True, False]\n"
    )


def as_version_1(content):
    recording = json.loads(gzip.decompress(content))
    del recording["values"]
    for call in recording["calls"]:
        for field in ("inputs", "closure", "globals", "result", "yields", "error", "changes"):
            call.pop(field, None)
        call.pop("assertion", None)
    return recording | {"version": 1}


@pytest.fixture
def asking(workspace, tmp_path):
    project = write(tmp_path / "project", {"store.py": STORE})

    def ask(script, edit=None):
        content = recording_of(script, project=project)
        content = json.dumps(edit(content)).encode() if edit else content
        explorer = start(workspace, str(project), "The store says yes to too much.")
        return explorer.apply(Search()).apply(AddRun("run.glrun", content, False))

    return ask


def calls_of(explorer, name):
    run = explorer.debug_session.tree.run
    return [at for at in range(len(run.calls)) if call_name(run, at) == name]


def answered(explorer, *answers):
    for verdict, call in answers:
        explorer = explorer.apply(AnswerQuestion(verdict, call))
    return explorer


@pytest.mark.parametrize(
    ("script", "caller", "faulty"),
    [
        (two_orders(100), "shippable", "all_in_stock"),
        (two_orders(200_000), "shippable", "all_in_stock"),
        (
            "import store\nassert store.log_in(['s3cr3t-' + x for x in ('one', 'two')]) == []\n",
            "log_in",
            "accepts",
        ),
    ],
    ids=["lists of 100", "lists that are cut", "masked passwords"],
)
def test_a_right_call_does_not_clear_one_that_only_looks_the_same(asking, script, caller, faulty):
    explorer = asking(script)
    (outer,), (first, second) = calls_of(explorer, caller), calls_of(explorer, faulty)
    explorer = answered(explorer, (WRONG, outer), (RIGHT, first))
    assert not explorer.debug_session.cleared[second]
    assert not explorer.debug_session.at_fault
    session = answered(explorer, (WRONG, second), (GOOD, second)).debug_session
    assert not list(session.contradictions())
    assert session.at_fault == [second]
    assert session.suspects[0].vertex.name == faulty


def test_equal_calls_are_folded_and_cleared_together(asking):
    explorer = asking(
        "import store\nstore.all_in_stock([1, 2])\nassert not store.shippable([[1, 2], [1, 2]])\n"
    )
    (outer,), (alone, inner) = calls_of(explorer, "shippable"), calls_of(explorer, "all_in_stock")
    assert explorer.debug_session.tree.run.calls[inner].repeats == 2
    explorer = answered(explorer, (WRONG, outer), (RIGHT, alone), (GOOD, outer))
    assert explorer.debug_session.at_fault == [outer]
    session = answered(explorer, (WRONG, inner)).debug_session
    (pair,) = session.contradictions()
    assert "has the same values as" in describe_contradiction(session.tree, *pair)


def test_hundreds_of_calls_that_nobody_could_tell_apart_are_one_question(asking):
    explorer = asking(
        "import store\nassert not store.log_in([f'pw-{n}-x9x9' for n in range(300)])\n"
    )
    assert len(calls_of(explorer, "accepts")) >= 100
    explorer = answered(explorer, (WRONG, *calls_of(explorer, "log_in")), (RIGHT, None))
    session = explorer.debug_session
    assert (session.question, session.at_fault, session.suspects_left) == (None, [], 2)
    assert "Other calls of accepts read the same" in describe_lead(session)


def test_in_version_1_a_cut_text_equals_nothing(asking):
    explorer = asking(two_orders(1000), as_version_1)
    (outer,), (first, _) = calls_of(explorer, "shippable"), calls_of(explorer, "all_in_stock")
    assert not answered(
        explorer, (WRONG, outer), (RIGHT, first), (GOOD, outer)
    ).debug_session.at_fault


def test_calls_that_version_1_folded_by_their_cut_texts_stay_open(asking):
    def folded(content):
        recording = as_version_1(content)
        recording["calls"].pop()
        recording["calls"][-1]["repeats"] = 2
        return recording

    explorer = asking(two_orders(1000), folded)
    (outer,), (only,) = calls_of(explorer, "shippable"), calls_of(explorer, "all_in_stock")
    session = answered(explorer, (WRONG, outer), (RIGHT, only), (GOOD, outer)).debug_session
    assert not session.at_fault
    assert "Record the run again." in describe_progress(session)
