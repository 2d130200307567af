import pytest

from core.cig import edits
from core.cig.iteration import MOST_OBSERVED
from service.explorer import start
from tests.support import SHARE, TOTAL, finished, write


def names_along(explorer, vertex):
    location = next(found for found in explorer.step.ranking.functions if found.id == vertex)
    return [explorer.cig[id_].mappings[0].vertex.name for id_ in location.chain]


@pytest.fixture
def explore(workspace, tmp_path):
    def explore(files, issue):
        return start(workspace, str(write(tmp_path / "project", files)), issue).search("search")

    return explore


def test_it_reaches_a_cause_that_the_search_did_not(searched):
    assert searched.cig["S1"].vertices == [TOTAL]
    assert SHARE not in searched.cig.mapped
    done = finished(searched)
    assert names_along(done, SHARE)[:2] == ["share_of", "discount_for"]
    assert done.cig[done.cig.mapped[SHARE]].text == (
        "share_of is used by discount_for "
        "and shares “percentage”, “cent” and “rounded” with the report."
    )


def test_it_follows_a_dispatch_table(explore):
    source = """
        def glue(left, right): return left + right
        JOINERS = {"&": glue}
        def combine(op, parts): return JOINERS[op](*parts)
    """
    done = finished(explore({"a.py": source}, "`combine` gives nonsense"))
    assert names_along(done, "a.py::glue") == ["glue", "JOINERS", "combine"]


@pytest.mark.parametrize(
    "frame",
    [
        'File "/srv/env/site-packages/app/b.py", line 40, in load',
        r'File "C:\Users\someone\app\b.py", line 2, in load',
        "app/b.py:2: in load",
        "/srv/app/b.py in load(x)",
    ],
)
def test_a_traceback_tells_namesakes_apart(explore, frame):
    files = dict.fromkeys(["app/a.py", "app/b.py", "app/c.py"], "def load(x):\n    return x")
    first = explore(files, f"It crashes\n\n{frame}").cig["S1"]
    assert (first.vertices, first.text) == (["app/b.py::load"], "load is where the traceback ends.")


def test_a_quoted_message_is_evidence(explore):
    source = "def a(n): raise ValueError(f'{n} widgets will not fit the crate')\ndef b(): 'crate'"
    first = explore({"a.py": source}, "Odd error: 12 widgets will not fit the crate").cig["S1"]
    assert (
        first.text == "a holds a message that the report quotes (“widgets will not fit the crate”)."
    )


def test_a_hint_is_taken_up_by_the_next_step(searched):
    hinted = searched.edit("hint", lambda cig: edits.hint(cig, "Look at started_kilos"))
    cig = hinted.iterate("step").cig
    assert "named in your hint" in cig[cig.mapped["bookshop/shipping.py::started_kilos"]].text


def test_pruned_code_is_not_proposed_again(searched):
    done = finished(searched.edit("prune", lambda cig: edits.prune(cig, "S1")))
    again = done.search("again")
    assert again.step.change.added
    assert [x.id for x in again.cig.sub_issues if TOTAL in x.vertices] == ["S1"]


def test_an_issue_about_something_else_finds_nothing(explore):
    searched = explore({"a.py": "def f(): ..."}, "Zebras 斑马")
    assert (searched.cig.sub_issues, searched.step.ranking.files) == ((), ())


def test_a_hub_is_capped(explore):
    source = "def hub(): ...\n" + "".join(f"def f{n}(): return hub()\n" for n in range(300))
    observation = (
        explore({"a.py": source}, "`hub` fails")
        .iterate("t", out_of_turn="S1")
        .step.change.observation
    )
    assert len(observation.neighbours) == MOST_OBSERVED
    assert observation.left_out > 270
