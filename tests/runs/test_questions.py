import io
import json
import shutil

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.debugging.progress import describe_progress
from core.errors import UserError
from core.evidence.answers import CALL_VERDICTS, Judgement
from core.exploration import commands
from core.exploration.archive import find_archive_problem
from core.exploration.branches import last_done_in_questions
from core.exploration.commands import AnswerQuestion
from core.rdfs.model import Vertex, VertexType
from core.reasoners.agents.reasoner import Agents
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from core.recording.format import Call
from core.recording.run import ExecutedCode, Function, Run
from service.exploring.explorer import resume, start
from service.exploring.stored_code import code_of
from service.exports import Format, export
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.models.replies import FINISH, GOODS, Scripted, calls, sub_issue
from tests.runs.shop import FAILING, recording_of, run_of
from tests.support import ISSUE, ISSUE_FILE, SHARE, SHOP, TOTAL, finished

RIGHT, WRONG, UNSURE = CALL_VERDICTS
DISCOUNT = "bookshop/coupons.py::discount_for"


@pytest.fixture
def asking(searched):
    return searched.apply(run_of())


def call_of(explorer, name):
    run = explorer.debug_session.tree.run
    return next(at for at in range(len(run.calls)) if call_name(run, at) == name)


def judged(explorer, **verdicts):
    for name, verdict in verdicts.items():
        explorer = explorer.apply(AnswerQuestion(verdict, call_of(explorer, name)))
    return explorer


def answered(explorer, true=SHARE):
    while (call := explorer.debug_session.question) is not None:
        is_wrong = true in explorer.debug_session.tree.vertices_beneath(call)
        explorer = explorer.apply(AnswerQuestion(WRONG if is_wrong else RIGHT))
    return explorer


def chain_from(explorer, vertex):
    location = next(it for it in explorer.step.ranking.functions if it.id == vertex)
    return [explorer.cig[id_].vertices[0] for id_ in location.chain]


def test_the_answers_lead_to_the_call_whose_own_code_is_at_fault(asking):
    explorer = answered(asking)
    assert len(explorer.cig.evidence.answers) <= 5
    assert explorer.step.ranking.answer["functions"] == [SHARE]
    found = explorer.cig[explorer.cig.mapped[SHARE]]
    assert found.text == "share_of(cents=5997, percentage=15) returned 899, which is wrong."
    assert "The fault is in share_of’s own code" in explorer.step.change.summary
    assert finished(explorer).step.ranking.answer["functions"] == [SHARE]
    with pytest.raises(UserError, match="no open question"):
        explorer.apply(AnswerQuestion(RIGHT))


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (0, 3, 1, 2), (2, 0, 3, 1)])
def test_a_wrong_call_is_a_cause_of_the_nearest_wrong_call_above_in_any_order(asking, order):
    names = ["invoice_total", "goods_price", "discount_for", "share_of"]
    explorer = judged(finished(asking), **{names[at]: WRONG for at in order})
    assert chain_from(explorer, SHARE) == [SHARE, DISCOUNT, GOODS, TOTAL]
    middle = next(it for it in explorer.cig.evidence.answers if it.text.startswith("goods_price"))
    assert chain_from(explorer.apply(commands.Withdraw(middle.id)), SHARE) == [
        SHARE,
        DISCOUNT,
        TOTAL,
    ]


def test_wrong_narrows_right_clears_and_not_sure_passes_over(asking):
    inside = judged(asking, goods_price=WRONG)
    tree, scope = inside.debug_session.tree, call_of(asking, "goods_price")
    assert tree.contains(scope, inside.debug_session.question)
    assert (
        inside.debug_session.suspects_left
        == len(tree.vertices_beneath(scope))
        < asking.debug_session.suspects_left
    )
    cleared = judged(inside, discount_for=RIGHT)
    assert cleared.debug_session.suspects_left == inside.debug_session.suspects_left - 2
    passed = inside.apply(AnswerQuestion(UNSURE))
    assert passed.debug_session.question not in (None, inside.debug_session.question)
    assert passed.debug_session.suspects_left == inside.debug_session.suspects_left


def test_other_calls_of_a_function_stay_open(searched):
    script = "from bookshop.money import share_of\nshare_of(100, 15)\nshare_of(5997, 15)"
    explorer = searched.apply(run_of(script)).apply(AnswerQuestion(RIGHT, 1))
    assert explorer.debug_session.question == 2
    assert "No suspect is left" in explorer.apply(AnswerQuestion(RIGHT)).step.change.summary


def test_a_contradiction_is_pointed_out_and_the_wrong_call_counts(asking):
    explorer = judged(asking, goods_price=RIGHT, share_of=WRONG)
    assert "A1 and A2 contradict each other" in explorer.step.change.summary
    assert explorer.step.ranking.functions[0].id == SHARE
    assert list(judged(explorer, goods_price=WRONG).debug_session.contradictions()) == []


def test_undoing_every_answer_gives_back_the_question_and_the_sentences(asking):
    explorer = answered(asking)
    for answer in explorer.cig.evidence.answers:
        explorer = explorer.apply(commands.Withdraw(answer.id))
    assert explorer.debug_session.question == asking.debug_session.question
    assert explorer.step.ranking.ids == asking.step.ranking.ids
    assert {x.text for x in asking.cig.sub_issues} <= {x.text for x in explorer.cig.sub_issues}
    assert not any("wrong" in x.text for x in explorer.cig.sub_issues)


def test_the_answers_outweigh_a_model(workspace):
    starred = calls(finish={"sub_issues": [sub_issue(TOTAL, "I")]})
    explorer = start(workspace, str(SHOP), ISSUE, evidence=[run_of()])
    explorer = answered(explorer.apply(commands.Search(), Agents(Scripted(starred))))
    assert explorer.step.ranking.answer["functions"] == [SHARE]
    again = explorer.apply(commands.Search(), Agents(channel := Scripted(FINISH)))
    assert again.step.ranking.answer["functions"] == [SHARE]
    assert "Judged as wrong: share_of(cents=5997" in channel.prompts[0].text
    withdrawn = explorer.apply(commands.Withdraw("R1"))
    assert TOTAL in withdrawn.step.ranking.answer["functions"]


def test_the_questions_go_on_after_a_restart_and_on_a_machine_without_the_code(
    asking, shop, tmp_path
):
    begun = judged(asking, goods_price=WRONG)
    assert (
        resume(Workspace(), begun.exploration.id).debug_session.question
        == begun.debug_session.question
    )
    exported = export(begun, Format.JSON).encode()
    shutil.rmtree(shop)
    imported = import_json(Workspace(tmp_path / "elsewhere"), exported, "export.json")
    assert imported.debug_session.question == begun.debug_session.question
    explorer = answered(imported)
    first = explorer.step.ranking.functions[0]
    assert (first.id, first.in_answer) == (SHARE, True)
    assert code_of(explorer, first.vertex)[-1] == (8, "    return cents * percentage // 100")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda run: run["calls"][1].update(parent=5),
        lambda run: run["calls"][1].update(function=999),
        lambda run: run.update(vertices={}),
        lambda run: run.update(calls=run["calls"][:1]),
    ],
)
def test_an_export_with_a_damaged_run_is_refused(asking, workspace, spoil):
    archive = json.loads(export(judged(asking, share_of=WRONG), Format.JSON))
    spoil(*archive["runs"].values())
    with pytest.raises(UserError, match="damaged"):
        import_json(workspace, msgspec.json.encode(archive), "export.json")


def test_from_the_command_line(document, call, tmp_path):
    (tmp_path / "run.glrun").write_bytes(recording_of(FAILING))
    id_ = document("locate", SHOP, "--issue", ISSUE_FILE, "--steps", 0)["exploration"]
    assert document("show", id_)["question"] is None
    shown = document("add-run", id_, tmp_path / "run.glrun")
    assert "Is that right" in call("show", id_)[1]
    assert document("calls", id_)["calls"][-1]["returned"] == "5098"
    assert "only shows the fault" in call("answer", id_, "wrong", "--call", 0)[2]
    while question := shown["question"]:
        assert question["beneath"][0] == question["vertex"]
        shown = document("answer", id_, "wrong" if SHARE in question["beneath"] else "right")
    assert shown["locations"][0]["id"] == SHARE
    assert "own code is at fault" in shown["locations"][0]["reason"]
    assert f"graphlocator confirm {id_} {SHARE}" in call("show", id_)[1]
    assert "[wrong] share_of(cents=5997, percentage=15) returned 899" in call("calls", id_)[1]


@settings(max_examples=8)
@given(st.data())
def test_any_mix_of_answers_and_edits_leaves_a_sound_graph(tmp_path_factory, data):
    workspace = Workspace(tmp_path_factory.getbasetemp() / "mixes")
    explorer = start(workspace, str(SHOP), ISSUE, evidence=[run_of()]).apply(commands.Search())
    for _ in range(16):
        cig = explorer.cig
        ids = st.sampled_from([*cig.by_id])
        judge = st.builds(
            AnswerQuestion,
            st.sampled_from([WRONG, *Judgement]),
            st.integers(0, len(explorer.debug_session.tree)),
        )
        answers = st.sampled_from([it.id for it in cig.evidence.answers] or ["A9"])
        others = [
            st.just(commands.Expand()),
            st.builds(commands.Prune, ids),
            st.builds(commands.MergeDuplicate, ids, ids),
            st.builds(commands.Link, ids, ids),
            st.builds(commands.Unlink, ids, ids),
        ]
        command = data.draw(
            judge | st.builds(commands.Withdraw, answers) | judge | st.one_of(others)
        )
        try:
            explorer = explorer.apply(command)
        except UserError:
            continue
    assert find_archive_problem(workspace.explorations.archive(explorer.exploration.id)) is None


@given(st.lists(st.tuples(st.integers(0, 3), st.lists(st.integers(0, 4), min_size=1, max_size=3))))
def test_a_sum_beneath_a_call_counts_each_function_once(shape):
    recorded, above = [], []
    for up, (function, *left_out) in shape:
        above = above[: max(len(above) - up, 0)]
        recorded.append(Call(function, above[-1] if above else None, left_out=left_out))
        above.append(len(recorded) - 1)
    ids = [f"a.py::f{at}" for at in range(5)]
    vertices = {it: Vertex(it, VertexType.FUNCTION, "a.py", ((1, 2),), "", None) for it in ids}
    functions = [Function(it, it) for it in ids]
    tree = CallTree(Run(ExecutedCode({}, [], []), {}, {}, functions, recorded, vertices))
    for at, total in enumerate(tree.sum_of_code(2.0 ** np.arange(5))):
        inside = [it for place, it in enumerate(recorded) if at in (place, *tree.callers(place))]
        assert total == sum(2**it for it in {f for c in inside for f in (c.function, *c.left_out)})


def test_confirming_code_inside_the_wrong_call_ends_the_questions(asking):
    inside = judged(asking, goods_price=WRONG)
    assert inside.apply(commands.Confirm("postage")).debug_session.question is not None
    assert inside.apply(commands.Confirm(SHARE)).debug_session.question is None


def test_a_terminal_asks_in_turn(asking, call, monkeypatch):
    typed = io.StringIO("n\nu\nwhat?\nf\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    status, _, asked = call("answer", asking.exploration.id)
    assert (status, asked.count("Is that right"), " | " in asked) == (0, 3, True)
    kinds = [marker.kind for marker in asking.markers[2:]]
    assert kinds == ["answer", "undo", "confirm"]


def test_undo_takes_back_one_thing_after_another_for_every_reader(asking, workspace):
    answered = judged(asking, share_of=WRONG)
    here = answered.apply(commands.Confirm(SHARE))
    for before in (answered, asking):
        here = here.apply(commands.Undo(last_done_in_questions(here.line).number))
        assert resume(workspace, asking.exploration.id).cig == before.cig
    assert last_done_in_questions(here.line) is None
    assert import_json(workspace, export(here, Format.JSON).encode(), "file").step == here.step
    with pytest.raises(UserError, match="cannot be undone"):
        here.apply(commands.Undo(answered.number))


def test_a_terminal_undoes_a_confirmation_before_an_answer(asking, call, monkeypatch, workspace):
    answered = judged(asking, goods_price=WRONG)
    answered.apply(commands.Confirm("postage"))
    typed = io.StringIO("u\nq\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    assert "in which you confirmed" in call("answer", asking.exploration.id)[2]
    assert resume(workspace, asking.exploration.id).cig == answered.cig


def test_of_two_faults_the_newest_leads_and_both_are_named(asking):
    explorer = asking
    for name in ("share_of", "postage"):
        explorer = judged(explorer, **{name: WRONG}).apply(AnswerQuestion(Judgement.INPUTS_GOOD))
    assert [it.vertex.name for it in explorer.step.ranking.functions[:2]] == ["postage", "share_of"]
    assert "also put a fault in share_of" in explorer.step.change.summary


@pytest.mark.parametrize("rule_out", [commands.NotHere, commands.Prune])
def test_ruling_out_the_function_that_was_found_opens_the_questions_again(asking, rule_out):
    found = judged(asking, discount_for=WRONG, share_of=WRONG)
    subject = SHARE if rule_out is commands.NotHere else found.cig.mapped[SHARE]
    debug_session = (explorer := found.apply(rule_out(subject))).debug_session
    assert (debug_session.at_fault, debug_session.question is None) == ([], False)
    assert describe_progress(debug_session).startswith("You ruled out share_of, though its call")
    assert SHARE not in explorer.cig.evidence.by_suspect


def test_an_answer_leaves_the_persons_psi_of_zero(asking):
    explorer = finished(asking)
    (edge, *_) = explorer.cig.effects(explorer.cig.mapped[TOTAL])
    doubted = explorer.apply(commands.Reweigh(edge.cause, edge.effect, 0))
    assert judged(doubted, invoice_total=WRONG).cig.edge(edge.cause, edge.effect).psi == 0


def test_withdrawing_an_answer_brings_back_the_edges_that_it_stood_in_for(asking):
    before = finished(asking)
    share = before.cig.mapped[SHARE]
    given = judged(before, share_of=WRONG).apply(commands.Reword("S1", "My words."))
    assert [(it.effect, it.is_derived) for it in given.cig.effects(share)] == [("I", True)]
    after = given.apply(commands.Withdraw("A1"))
    assert set(after.cig.digraph.edges) == set(before.cig.digraph.edges)
    assert not before.cig.digraph.has_edge(share, "I")


def test_a_wrong_call_stays_when_the_wrong_call_above_it_is_pruned(asking):
    explorer = judged(asking, goods_price=WRONG, share_of=WRONG)
    pruned = explorer.apply(commands.Prune(explorer.cig.mapped[GOODS]))
    assert chain_from(pruned, SHARE) == [SHARE]
    assert "since you judged its call wrong" in pruned.step.change.summary
