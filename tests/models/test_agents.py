import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.cig.iteration import Case
from core.errors import UserError
from core.evidence.report.relevance import retrieve
from core.exploration import commands
from core.reasoners.agents.proposals import validate_findings
from core.reasoners.agents.reasoner import Agents
from core.reasoners.agents.replies import read_calls, read_findings, read_turn
from core.reasoners.agents.token_budget import count_tokens
from core.reasoners.channel import ModelError, ReplyNotes, UnusableReplyError
from core.reasoners.paste import PasteChannel
from core.reasoners.spending import Limits
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from tests.models.replies import (
    CAUSE,
    FINISH,
    GOODS,
    LARGEST_PROMPT,
    NOTHING,
    Scripted,
    calls,
    findings,
    sub_issue,
)
from tests.support import ISSUE, SHARE, TOTAL, finished, write

POSTAGE = "bookshop/shipping.py::postage"


@pytest.fixture
def started(workspace, shop):
    return start(workspace, str(shop), ISSUE)


@pytest.fixture
def found(started):
    return started.apply(commands.Search(), Agents(Scripted(FINISH)))


def test_the_search_agent_starts_from_candidates_and_sees_its_results(started):
    searches = calls(
        search_vertex={"name": "not a percentage", "in_text": True},
        search_edge={"relation": "UsedBy"},
    )
    model = Scripted(searches, FINISH)
    step = started.apply(commands.Search(), Agents(model)).step
    first, second = model.prompts
    assert f"# Candidates\n- {TOTAL} (function)" in first.question
    assert f"gave 1 result\n- {SHARE}" in second.question
    assert "of which the 15 most relevant" in second.question
    assert second.text.startswith(first.text.rpartition("This is turn")[0])
    assert [len(exchange.tool_calls) for exchange in step.change.exchanges] == [2, 1]
    assert (step.cig["S1"].vertices, step.change.usage.cost) == ([TOTAL], 0.5)


def test_a_search_that_never_finishes_fails(started):
    model = Scripted(*[calls(search_vertex={"name": "zone"})] * 7)
    with pytest.raises(ModelError, match="must call finish"):
        started.apply(commands.Search(), Agents(model))
    assert model.replies == []


def test_an_empty_first_search_is_no_success(started, workspace):
    with pytest.raises(ModelError, match="no sub-issue"):
        started.apply(commands.Search(), Agents(Scripted(*[calls(finish={"sub_issues": []})] * 3)))
    assert resume(workspace, started.exploration.id).step is None


def test_the_causal_agent_adds_revises_and_restates(found):
    reply = findings(
        sub_issue(GOODS, role="explains"),
        sub_issue(SHARE, "N1", id="N2"),
        edges=[
            {"cause": "S1", "effect": "I", "psi": 0.5},
            {"cause": "N2", "effect": "I", "psi": 0.1},
        ],
        revised=[{"vertex": "invoice_total", "role": "explains", "score": 0.05}],
        restated="The total is only passed on.",
    )
    step = found.apply(commands.Expand(), Agents(Scripted(reply))).step
    edges = {(edge.cause, edge.effect): edge.psi for edge in step.cig.edges}
    assert edges == {("S1", "I"): 0.5, ("S2", "S1"): 0.8, ("S3", "S2"): 0.8, ("S3", "I"): 0.1}
    assert [at.id for at in step.ranking.functions if at.in_answer] == [SHARE]
    assert (step.cig["S1"].text, step.cig["S1"].mappings[0].score) == (
        "The total is only passed on.",
        0.05,
    )
    assert step.change.exchanges[0].mended == ()


def test_the_prompt_holds_the_graph_and_what_the_person_decided(found):
    here = found.apply(
        commands.Expand(), Agents(Scripted(findings(sub_issue(GOODS), sub_issue(POSTAGE, id="N2"))))
    )
    for edit in (
        commands.Prune("S3"),
        commands.Confirm(GOODS),
        commands.NotHere(TOTAL),
        commands.GiveHint("think of floor division"),
    ):
        here = here.apply(edit)
    model = Scripted(findings(sub_issue(POSTAGE, "S2")))
    step = here.apply(commands.Expand(), Agents(model)).step
    for expected in (
        "```mermaid\nflowchart LR",
        "S2 -->|0.80| S1",
        f"Do not propose its code again: {POSTAGE}",
        f"Confirmed that this must change: {GOODS}",
        f"behind it: {TOTAL}",
        "Hint: think of floor division",
        "bookshop/coupons.py::discount_for (function, used by it)",
    ):
        assert expected in model.prompts[0].question
    assert step.change.added == ()
    assert "which the person pruned" in step.change.exchanges[0].mended[0]


@pytest.mark.parametrize(
    ("reply", "mend"),
    [
        (f"Here you are:\n```json\n{CAUSE}\n```\nAnything else?", "code fence"),
        (f'<think>maybe {{"sub_issues": []}}</think>\n```{CAUSE}```', "code fence"),
        (CAUSE[:-1] + ",}", "trailing commas"),
        (findings(sub_issue("goods_price")), f"Read goods_price as {GOODS}"),
        (findings(sub_issue(GOODS, psi="80%")), "as 0.8"),
        (findings(sub_issue(GOODS, effect="")), "effect that was not given"),
        (findings(sub_issue(GOODS, id="S1")), "S1 was taken"),
        (findings(sub_issue(GOODS), sub_issue(GOODS, id="N2")), "Merged"),
        (findings(sub_issue(GOODS), edges=[{"cause": "S1", "effect": "N1", "psi": 1}]), "cycle"),
    ],
)
def test_what_has_one_meaning_is_mended_and_recorded(found, reply, mend):
    step = found.apply(commands.Expand(), Agents(Scripted(reply))).step
    assert [(x.id, x.vertices) for x in step.cig.sub_issues] == [("S1", [TOTAL]), ("S2", [GOODS])]
    assert [(e.cause, e.effect, e.psi) for e in step.cig.edges[1:]] == [("S2", "S1", 0.8)]
    assert mend in " ".join(step.change.exchanges[0].mended)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "It is empty"),
        ("{}", "no JSON object"),
        ("I think it is the rounding.", "no JSON object"),
        (CAUSE[:-40], "cut off"),
        (CAUSE + NOTHING, "several different answers"),
        (findings(sub_issue("bookshop/pricing.py::good_prices")), f"Nearest: {GOODS}"),
        (findings(sub_issue(GOODS, psi=7)), "not a number from 0 to 1"),
        (findings(sub_issue(GOODS, psi=float("nan"))), "not a number from 0 to 1"),
        (findings(sub_issue(GOODS, role="maybe")), "role"),
        (findings(sub_issue(GOODS, "S9")), "S9 is not a live node"),
        (findings(sub_issue(GOODS, "N2"), sub_issue(SHARE, "N1", id="N2")), "cycle"),
        (findings({"text": "Something."}), "missing required field"),
    ],
)
def test_anything_else_is_asked_for_again(found, reply, fault):
    model = Scripted(reply, CAUSE)
    step = found.apply(commands.Expand(), Agents(model)).step
    assert fault in step.change.exchanges[0].refused
    assert fault in model.prompts[1].question
    assert step.cig["S2"].vertices == [GOODS]


def test_after_three_bad_replies_the_iteration_fails_and_a_retry_asks_afresh(found, workspace):
    with pytest.raises(ModelError, match="3 times"):
        found.apply(commands.Expand(), Agents(Scripted("no", "no", "no")))
    assert resume(workspace, found.exploration.id).step == found.step
    change = found.apply(found.draft.command, Agents(Scripted(CAUSE))).step.change
    assert (change.added, change.usage.cost) == (("S2",), 1.0)


def test_no_call_when_there_is_nothing_to_observe(workspace, tmp_path):
    project = write(tmp_path / "p", {"a.py": "def lone(): ..."})
    code = [{"vertex": id_, "role": "change", "score": 1} for id_ in ("a.py::lone", "a.py", ".")]
    model = Scripted(calls(finish={"sub_issues": [sub_issue("", "I", code=code)]}))
    done = finished(start(workspace, str(project), "lone fails"), Agents(model))
    assert (done.iterations, len(model.prompts)) == (1, 1)


@pytest.mark.parametrize("room", [3072, 6000, 100_000])
def test_every_prompt_fits_the_window_and_says_what_it_left_out(workspace, tmp_path, room):
    body = "".join(f"    total_{n} = hub(12345.{n}, '字字字')\n" for n in range(300))
    source = f"def hub():\n{body}" + "".join(f"def user{n}():\n{body}" for n in range(40))
    here = start(
        workspace, str(write(tmp_path / "p", {"a.py": source})), "hub fails\n" + "1 数 " * 9000
    )
    search = calls(search_vertex={"name": "*"}, search_edge={})
    read = json.dumps({"calls": [{"tool": "read_code", "arguments": {"vertex": "hub"}}] * 6})
    symptoms = [sub_issue(f"a.py::user{n}", "I", id=f"N{n}", text="long " * 99) for n in range(7)]
    finish = calls(finish={"sub_issues": [sub_issue("a.py::hub", "I", id="N9", psi=1), *symptoms]})
    model = Scripted(*[search] * 4, "x" * 9000, finish, *[read] * 3, "?", NOTHING, room=room)
    here = here.apply(commands.Search(), Agents(model)).apply(commands.GiveHint("word " * 1000))
    here.apply(commands.Expand(), Agents(model))
    assert max(count_tokens(prompt.text) for prompt in model.prompts) <= min(room, LARGEST_PROMPT)
    left_out = " ".join(model.prompts[-1].left_out)
    assert all(
        part in left_out for part in ("middle of the issue", "lowest-ranked", "lines of hub")
    )
    assert "no longer fit, so call again" in model.prompts[-1].question


@pytest.mark.parametrize(
    ("limits", "says"), [(Limits(dollars=0.5), "$0.50"), (Limits(tokens=2000), "2,000 tokens")]
)
def test_a_run_stops_at_its_budget(started, limits, says):
    reached = [limit for _, limit in started.run(limits, Agents(Scripted(FINISH, CAUSE)))]
    assert reached == [None, f"the budget of {says}"]


def test_a_pasted_conversation_survives_restarts_and_is_validated(started):
    def reopened():
        return resume(Workspace(), started.exploration.id)

    assert started.apply(commands.Search(), Agents(PasteChannel())).step is None
    first = reopened().draft.pending
    for slip, message in [(" ", "is empty"), (first.text, "the prompt itself")]:
        with pytest.raises(UserError, match=message):
            reopened().apply(commands.Reply(first.text, slip))
    reopened().apply(commands.Reply(first.text, "Sorry, what?"))
    second = reopened().draft.pending
    assert "calls no tool" in second.question
    with pytest.raises(UserError, match="answered or discarded already"):
        reopened().apply(commands.Reply(first.text, FINISH))
    step = reopened().apply(commands.Reply(second.text, FINISH)).step
    assert (step.change.author, step.change.usage.cost, reopened().draft) == ("paste", None, None)
    assert reopened().step == step


def test_no_reply_crashes_the_reader(found, workspace):
    case = Case(ISSUE, retrieve(workspace.repositories.reopen(found.snapshot), ISSUE), found.cig)
    words = (
        st.sampled_from(["S1", "I", "N1", "N2", GOODS, TOTAL, "change", "", "nan", "5%"])
        | st.text()
    )
    values = words | st.floats() | st.none()
    good = [sub_issue(GOODS), sub_issue(SHARE, "N1", id="N2")]
    spoiled = st.builds(
        dict.__or__,
        st.sampled_from(good),
        st.dictionaries(st.sampled_from(list(good[0])), values, max_size=2),
    )
    links = st.fixed_dictionaries({"cause": words, "effect": words, "psi": st.floats(0, 1)})
    replies = st.fixed_dictionaries(
        {"sub_issues": st.lists(spoiled, max_size=3), "edges": st.lists(links, max_size=3)}
    ).map(json.dumps)

    @settings(max_examples=300)
    @given(replies, st.text(max_size=3), st.none() | st.integers(0, 300))
    def check(reply, noise, at):
        reply = reply if at is None else reply[:at] + noise + reply[at + 1 :]
        with suppress(UnusableReplyError):
            read_calls(reply, ReplyNotes())
            read_turn(reply, ReplyNotes(), may_call=True)
            proposal = validate_findings(case, read_findings(reply, ReplyNotes()), "S1", [], [])
            assert all(0 <= edge.psi <= 1 for edge in proposal.edges)
            assert {x.id for x in proposal.sub_issues} <= {edge.cause for edge in proposal.edges}

    check()
