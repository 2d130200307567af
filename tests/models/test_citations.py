"""A model's citations are checked against the recording, with real litellm over HTTP."""

import json

import pytest

from core.cig.graph import ROOT, Basis, CausalEdge, Mapping, Role, SubIssue
from core.cig.iteration import Proposal
from core.cig.merge import merge_proposal
from core.errors import UserError
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from core.reasoners.paste import PasteChannel
from core.recording.call_view import output_rows
from service.exploring.explorer import start
from tests.models.provider import ANTHROPIC, OLLAMA, OPENAI
from tests.models.replies import FINISH, Scripted, calls, findings
from tests.runs.shop import run_of
from tests.support import ISSUE, SHOP, parcels, write

WIDTH = "box.size['w']"


@pytest.fixture
def explore(workspace, tmp_path_factory):
    project = write(tmp_path_factory.getbasetemp() / "parcels", {"parcels.py": parcels.SOURCE})

    def explore(script=parcels.SCRIPT):
        run = run_of(script, project=project)
        here = start(workspace, str(project), parcels.ISSUE, evidence=[run])
        return here, parcels.calls_by_name(here)

    return explore


def proposed(here, *sub_issues):
    model = Scripted(*[calls(finish={"sub_issues": sub_issues})] * 3)
    return here.apply(commands.Search(), Agents(model))


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, OLLAMA])
def test_a_false_link_is_asked_again_and_the_true_one_is_observed(explore, provider, using, model):
    here, at = explore()
    reasoner = using(
        model,
        calls(find_calls={"text": "27", "skip": 0}, read_value={"call": at["area"], "path": WIDTH}),
        calls(finish={"sub_issues": [parcels.citing(at, "area", "returned", input=WIDTH)]}),
        findings(parcels.citing(at, "label", "returned", "S1")),
        findings(parcels.citing(at, "turn", WIDTH, "S1")),
    )
    done = here.apply(commands.Search(), reasoner).apply(commands.Expand(), reasoner)
    assert [(it.basis, it.value) for it in done.cig.edges] == [
        (Basis.OBSERVED, "returned 27"),
        (Basis.OBSERVED, f"{WIDTH} = 9"),
    ]
    first, results, causal, again = map(json.dumps, provider.requests)
    really = f"call {at['turn']} (turn) set {WIDTH} to 9"
    assert "left is 27, not 6" in first
    assert f"Origin: {really}" in results
    assert "returned 27 [first appears]" in results
    assert f"cites returned of call {at['area']}" in causal
    assert '"value": {"type": "string"' in causal
    assert "The link from N1 to S1 does not hold" in again
    assert really in again


def test_a_pasted_reply_is_checked_too(explore):
    here, at = explore()
    here = here.apply(commands.Search(), Agents(PasteChannel()))
    for value in ("28", "27"):
        prompt = here.draft.pending.text
        assert "find_calls(text, skip)" in prompt
        reply = findings(parcels.citing(at, "area", "returned", value=value))
        here = here.apply(commands.Reply(prompt, reply))
    assert "(area) is 27, not 28" in prompt
    assert here.cig.edge("S1", ROOT).basis is Basis.OBSERVED


@pytest.mark.parametrize(
    ("name", "path", "value", "cited"),
    [
        ("label", "returned", "Label: fragile", "'Label: fragile'"),
        ("label", "returned", '"Label: fragile"', "'Label: fragile'"),
        ("label", "returned", "'Label…'", "'Label: fragile'"),
        ("label", "returned", "…frag…", "'frag'"),
        ("label", "returned", "Label:fragile", None),
        ("label", "returned", "frag", None),
        ("area", "returned", 27, "27"),
        ("area", "returned", "'27'", None),
        ("area", "returned", "2", None),
        ("area", "box.size", '{"w":9, "h":3}', "{'w': 9, 'h': 3}"),
        ("area", "box.size", "{'w': 2, …}", None),
        ("area", "box", "Box(note='fragile', …)", "Box(size={'w': 9, 'h': 3}, note='fragile')"),
        ("area", "box", "Box(note='sturdy', …)", None),
        ("turn", f"{WIDTH}@before", "5", "5"),
        ("area", "box.size['kg']", "missing", "missing"),
    ],
)
def test_a_value_may_be_written_as_any_tool_shows_it(explore, name, path, value, cited):
    here, at = explore("from parcels import *\nbox = pack()\narea(box)")
    found = parcels.citing(at, name, path, value=value)
    if cited:
        assert proposed(here, found).cig["S1"].citation.value == cited
    else:
        with pytest.raises(UserError, match="citation does not hold"):
            proposed(here, found)


def test_a_large_value_may_be_copied_from_its_row(explore):
    here, at = explore("from parcels import *\ntimes([{'n': [n] * 9} for n in range(40)], 1)")
    (row, *_) = output_rows(here.debug_session.tree.run, at["times"])
    assert "…" in row.text
    assert (
        proposed(here, parcels.citing(at, "times", "returned", value=row.text)).cig["S1"].citation
    )


def test_an_exception_is_traced_to_the_call_that_left_the_item_out(explore):
    here, at = explore("from parcels import *\nweight(pack())")
    cig = proposed(
        here,
        parcels.citing(at, "weight", "raised", input="box.size['kg']"),
        parcels.citing(at, "Box.__init__", "self.size", "N1", "N2"),
    ).cig
    assert [it.basis for it in cig.edges] == [Basis.OBSERVED] * 2
    assert cig.edges[0].value == "raised KeyError: 'kg'"


def test_a_guessed_origin_makes_no_observed_link(explore):
    here, at = explore(
        "from parcels import *\na, b = times(1, 1), times(1, 1)\nassert times(a, 7) == 0"
    )
    cause = parcels.citing(at, "times", "returned", "N1", "N2", call=at["times"] - 1)
    done = proposed(here, parcels.citing(at, "times", "a"), cause)
    assert done.cig.edge("S2", "S1").basis is Basis.ESTIMATED
    assert any("only a guess" in it for it in done.step.change.exchanges[0].mended)


def test_without_a_run_nothing_is_said_of_citing(workspace):
    model = Scripted(FINISH)
    start(workspace, str(SHOP), ISSUE).apply(commands.Search(), Agents(model))
    assert "cite" not in model.prompts[0].instructions


def test_a_reasoner_cannot_set_a_basis(explore):
    here, _ = explore()
    mapping = Mapping(here.rdfs()["parcels.py::area"], Role.CHANGE, 0.5)
    edge = CausalEdge("N1", ROOT, 0.9, basis=Basis.OBSERVED, value="w = 9")
    proposal = Proposal((SubIssue("N1", "It is wrong.", (mapping,)),), (edge,))
    (merged,) = merge_proposal(here.cig, proposal, "a model", 1).edges
    assert (merged.basis, merged.value) == (Basis.ESTIMATED, "")
