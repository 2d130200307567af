"""Following a bad value, moving about the run, and blaming no sound code."""

import pytest

from core.cig.graph import ROOT, Basis
from core.debugging.progress import describe_lead, describe_progress
from core.debugging.session import Topic
from core.errors import UserError
from core.evidence.answers import Extent, Judgement
from core.exploration.commands import AddRun, AnswerQuestion, Confirm, Reword, Search, Withdraw
from core.recording.call_text import call_name
from service.exploring.explorer import start
from service.exports import Format, export
from service.exports.archive import import_json
from tests.runs.shop import recording_of
from tests.support import write

RIGHT, WRONG, UNSURE = Judgement.RIGHT, Judgement.WRONG, Judgement.UNSURE
BAD, CLEAR, GOOD = Judgement.BAD, Judgement.CALLEES_RIGHT, Judgement.INPUTS_GOOD
FILES = {
    "boxes.py": """
        class Box:
            def __init__(self, w, h):
                self.meta = {"size": {"w": w, "h": h}}

        def turn(box):
            size = box.meta["size"]
            size["w"] = size["h"] * 3

        def label(box):
            return "box"

        def pack(box):
            turn(box)
            return label(box)

        def area(box):
            return box.meta["size"]["w"] * box.meta["size"]["h"]

        def logged(function):
            def wrapper(*args):
                return function(*args)
            return wrapper

        def pallet(box):
            return logged(area)(box) + len(label(box))
        """,
    "taxes.py": """
        def build_rates():
            return {"books": 0.7, "toys": 0.19}

        RATES = build_rates()
        FEES = {"post": 45}

        def fee(kind):
            return FEES[kind]

        def tax(kind, amount):
            return round(RATES[kind] * amount)

        def gross(kind, amount):
            return amount + tax(kind, amount)
        """,
    "till.py": """
        def cents(price):
            return int(price * 100)

        def total(prices):
            return sum([cents(it) for it in prices])
        """,
    "bills.py": """
        def audit(x):
            return x + 1000

        def triple(x):
            return x * 3

        def price(x):
            audit(x)
            return triple(x)
        """,
    "slips.py": """
        import contextlib, io

        def show(line):
            print(line)

        def main():
            show("total due: " + str(2 * 1700))

        def capture():
            with contextlib.redirect_stdout(out := io.StringIO()):
                main()
            return read(out)

        def read(out):
            return out.getvalue()
        """,
    "forms.py": """
        def compile_form(factor):
            scope = {}
            exec(f"def scaled(x): return x + {factor}", scope)
            return scope["scaled"]

        def fill(form, x):
            return form(x)
        """,
    "lease.py": """
        class Lease:
            def __init__(self, years):
                self.months = years * 10

            def cost(self, rent):
                return self.months * rent
        """,
}
TURNED = "from boxes import *\nbox = Box(2, 3)\npack(box)\nassert area(box) == 6\n"
TILL = (
    "import till\nprices = [n / 4 for n in range(1000)]\nprices[750] = 0.29\n"
    "assert till.total(prices) == sum(round(it * 100) for it in prices)\n"
)
W = "box.meta['size']['w']"


@pytest.fixture
def asking(workspace, tmp_path):
    project = write(tmp_path / "project", FILES)

    def ask(script, *flags):
        run = AddRun("run.glrun", recording_of(script, *flags, project=project))
        return start(workspace, str(project), "The sum is off.", evidence=[run]).apply(Search())

    return ask


def call_of(explorer, name):
    run = explorer.debug_session.tree.run
    return next(at for at in range(len(run.calls)) if call_name(run, at) == name)


def say(explorer, verdict, name=None, path="", extent=None):
    call = name and call_of(explorer, name)
    return explorer.apply(AnswerQuestion(verdict, call, path, extent))


def asked(explorer):
    session = explorer.debug_session
    name = None if session.question is None else call_name(session.tree.run, session.question)
    return session.topic, name


def best(explorer):
    first = explorer.step.ranking.functions[0]
    return first.vertex.name, first.score


def test_the_first_question_is_about_the_call_that_made_the_failing_value(asking):
    explorer = asking(TURNED)
    assert asked(explorer) == (Topic.ORIGIN, "area")
    assert "the assertion failed" in describe_lead(explorer.debug_session)


def test_the_first_question_after_an_exception_is_about_the_call_that_raised(asking):
    assert asked(asking("import taxes\ntaxes.gross('tea', 5)\n")) == (Topic.ORIGIN, "tax")


def test_a_bad_input_leads_to_its_origin_and_the_edge_names_the_value(asking):
    explorer = say(asking(TURNED), BAD, path=W)
    assert asked(explorer) == (Topic.ORIGIN, "turn")
    answer, cig = explorer.cig.evidence.answers[0], explorer.cig
    assert cig[answer.origin.sub_issue].text == f"turn set {W} to 9, so area returned 27."
    edge = cig.edge(answer.origin.sub_issue, answer.sub_issue)
    assert (edge.basis, edge.value) == (Basis.OBSERVED, f"{W} = 9")
    assert cig.edge(answer.sub_issue, ROOT).basis is Basis.OBSERVED
    explorer = say(explorer, WRONG)
    assert asked(explorer) == (Topic.INPUTS, "turn")
    assert best(explorer)[1] < 0.7
    found = say(explorer, GOOD)
    assert (asked(found), best(found)) == ((None, None), ("turn", 0.99))
    assert found.cig.edge(answer.origin.sub_issue, answer.sub_issue) == edge


@pytest.mark.parametrize("order", [(1, 2, 3, 4), (4, 3, 2, 1), (2, 4, 1, 3), (3, 1, 4, 2)])
def test_withdrawing_the_answers_in_any_order_leaves_the_graph_as_it_was(asking, order):
    before = asking(TURNED)
    explorer = say(say(say(say(before, WRONG), BAD, "area", W), WRONG), GOOD)
    explorer = explorer.apply(Reword(before.cig.sub_issues[0].id, "Mine."))
    for number in order:
        explorer = explorer.apply(Withdraw(f"A{number}"))
    assert explorer.cig.by_id.keys() == before.cig.by_id.keys()
    assert set(explorer.cig.digraph.edges) == set(before.cig.digraph.edges)
    assert [x.text for x in explorer.cig.sub_issues[1:]] == [
        x.text for x in before.cig.sub_issues[1:]
    ]


def test_marks_survive_an_export(asking, workspace):
    explorer = say(say(asking(TURNED), BAD, path=W), Judgement.TRUST, "label")
    imported = import_json(workspace, export(explorer, Format.JSON).encode(), "export.json")
    assert (imported.cig, asked(imported)) == (explorer.cig, asked(explorer))


def test_a_reader_of_a_global_is_not_blamed_for_the_code_that_built_it(asking):
    explorer = say(asking("import taxes\nassert taxes.gross('books', 100) == 107\n"), WRONG, "tax")
    assert (asked(explorer), best(explorer)[1] < 0.7) == ((Topic.INPUTS, "tax"), True)
    explorer = say(explorer, BAD, path="RATES['books']")
    assert asked(explorer) == (Topic.ORIGIN, "build_rates")
    assert best(say(explorer, WRONG)) == ("build_rates", 0.99)


def test_a_bad_constant_ends_the_questions_at_its_statement(asking):
    explorer = say(
        asking("import taxes\nassert taxes.fee('post') == 54\n"), BAD, path="FEES['post']"
    )
    assert (asked(explorer), explorer.step.ranking.answer["functions"]) == ((None, None), [])
    assert "the statement that assigns it" in describe_progress(explorer.debug_session)


def test_the_globals_of_right_callees_count_as_inputs(asking):
    explorer = asking("import taxes\nassert taxes.gross('books', 100) == 107\n")
    explorer = say(say(explorer, WRONG, "gross"), CLEAR)
    assert asked(explorer) == (Topic.INPUTS, "gross")
    assert f"RATES (call {call_of(explorer, 'tax')})" in describe_lead(explorer.debug_session)
    explorer = say(explorer, BAD, "tax", "RATES")
    assert asked(explorer) == (Topic.ORIGIN, "build_rates")
    assert "build_rates" in describe_progress(explorer.debug_session)


def test_a_thousand_calls_are_not_cleared_unread(asking):
    explorer = say(say(say(asking(TILL, "--deep", "cents"), WRONG, "total"), CLEAR), GOOD)
    assert "900 more calls of cents" in describe_progress(explorer.debug_session)
    assert (asked(explorer), explorer.step.ranking.answer["functions"]) == ((None, None), [])
    assert best(say(explorer, Judgement.TRUST, "cents")) == ("total", 0.99)


def test_a_caller_is_not_blamed_while_calls_beneath_it_were_not_kept(asking):
    explorer, answers = say(asking(TILL), WRONG, "total"), 0
    while explorer.debug_session.topic is Topic.CALL:
        explorer, answers = say(explorer, RIGHT), answers + 1
    assert (answers, asked(explorer)) == (2, (Topic.CALLEES, None))
    explorer = say(say(explorer, CLEAR), GOOD)
    said = describe_progress(explorer.debug_session)
    assert "Calls of cents beneath total were not kept" in said
    assert "--deep cents" in said
    assert (asked(explorer), explorer.step.ranking.answer["functions"]) == ((None, None), [])
    assert best(explorer)[1] < 0.5


def test_a_method_is_not_blamed_for_a_field_that_the_constructor_left(asking):
    explorer = say(asking("import lease\nassert lease.Lease(2).cost(5) == 120\n"), WRONG)
    assert (asked(explorer), best(explorer)[1] < 0.7) == ((Topic.INPUTS, "Lease.cost"), True)
    marked = say(explorer, BAD, path="self.months")
    assert asked(marked) == (Topic.ORIGIN, "Lease.__init__")
    assert "Lease.cost" not in [it.vertex.name for it in marked.debug_session.suspects]
    unsure = say(explorer, UNSURE)
    assert unsure.cig.evidence.answers[-1].verdict is Judgement.INPUTS_UNSURE
    assert asked(unsure) == (Topic.ORIGIN, "Lease.__init__")


def test_a_caller_is_not_blamed_for_generated_code_that_it_ran(asking):
    explorer = asking("from forms import *\nassert fill(compile_form(3), 5) == 15\n")
    explorer = say(say(explorer, WRONG, "fill"), GOOD)
    assert asked(explorer) == (Topic.ORIGIN, "compile_form")
    explorer = say(explorer, RIGHT)
    assert "generated by compile_form" in describe_progress(explorer.debug_session)
    assert {it.vertex.name for it in explorer.debug_session.suspects} == {"fill", "compile_form"}
    assert explorer.step.ranking.answer["functions"] == []


def test_only_a_result_that_was_used_makes_an_observed_link(asking):
    explorer = asking("import bills\nassert bills.price(411) == 0\n")
    for name in ("price", "audit", "triple"):
        explorer = say(explorer, WRONG, name)
    bases = [explorer.cig.effects(it.sub_issue)[0].basis for it in explorer.cig.evidence.answers]
    assert bases == [Basis.OBSERVED, Basis.ESTIMATED, Basis.OBSERVED]


def test_a_mark_in_the_script_is_not_said_to_have_failed_the_assertion(asking):
    script = (
        "import bills\ndef show(v): pass\nshow(bills.audit(234))\nassert bills.triple(5) == 0\n"
    )
    explorer = say(asking(script), BAD, "show", "v")
    origin = explorer.cig.evidence.answers[0].origin
    assert origin.sentence == "audit returned 1234."
    assert explorer.cig.edge(origin.sub_issue, ROOT).basis is Basis.ESTIMATED


def test_an_answer_replaces_an_older_one_that_says_the_opposite(asking):
    explorer = say(say(asking(TURNED), WRONG), GOOD)
    explorer = say(say(explorer, BAD, "area", W), BAD, "area", "returned")
    assert not explorer.debug_session.at_fault
    explorer = say(explorer, RIGHT, "area")
    assert [it.words for it in explorer.cig.evidence.answers] == [f"{W} is bad", "right"]


def test_a_bad_input_elsewhere_leaves_a_fault_that_was_found(asking):
    explorer = asking("import bills, till\nbills.audit(7)\ntill.cents(0.29)\n")
    explorer = say(say(say(explorer, WRONG, "cents"), GOOD), Judgement.GO_ON)
    assert best(say(explorer, BAD, "audit", "x")) == ("cents", 0.99)


def test_nothing_is_starred_once_all_the_code_is_cleared(asking):
    explorer = say(asking("import till\nassert till.cents(0.5) == 0\n"), RIGHT)
    assert (explorer.step.ranking.answer["functions"], best(explorer)[1] < 0.5) == ([], True)


def test_a_value_made_by_a_callback_leads_to_the_call_that_ran_it(asking):
    script = (
        "import bills, forms\ndef make(x): return x + 4000\nbills.triple(forms.fill(make, 5))\n"
    )
    assert asked(say(asking(script), BAD, "triple", "x")) == (Topic.ORIGIN, "fill")


def test_a_right_caller_does_not_vouch_for_what_was_printed_beneath_it(asking):
    explorer = say(asking("import slips\nassert slips.capture() == ''\n"), RIGHT, "main")
    assert asked(say(explorer, BAD, "capture", "returned")) == (Topic.ORIGIN, "show")


def test_after_wrong_one_answer_picks_a_callee_and_one_clears_them_all(asking):
    explorer = say(asking(TURNED), WRONG, "pack")
    callees = [call_of(explorer, "turn"), call_of(explorer, "label")]
    assert explorer.debug_session.open_callees == callees
    assert asked(say(explorer, WRONG, "turn")) == (Topic.INPUTS, "turn")
    cleared = say(explorer, CLEAR)
    assert cleared.debug_session.cleared[callees].all()
    assert asked(cleared) == (Topic.INPUTS, "pack")


def test_a_wrapper_of_a_judged_call_is_not_asked_about(asking):
    explorer = asking("from boxes import *\nassert pallet(Box(2, 3)) == 0\n")
    explorer, names = say(say(explorer, WRONG, "pallet"), UNSURE, "area"), []
    while (question := asked(explorer))[0] in (Topic.CALL, Topic.ORIGIN):
        explorer, names = say(explorer, UNSURE), [*names, question[1]]
    assert "logged.wrapper" not in names
    assert call_of(explorer, "logged.wrapper") in explorer.debug_session.open_callees


@pytest.mark.parametrize(
    ("extent", "left"),
    [
        (Extent.FUNCTION, {"Box.__init__", "turn", "label", "area"}),
        (Extent.PHASE, {"Box.__init__", "area"}),
        (Extent.FILE, set()),
    ],
)
def test_what_is_trusted_is_not_asked_about(asking, extent, left):
    explorer, names = say(asking(TURNED), Judgement.TRUST, "pack", extent=extent), set()
    while name := asked(explorer)[1]:
        explorer, names = say(explorer, UNSURE), {*names, name}
    assert names == left


def test_going_on_looks_for_a_further_fault_and_keeps_the_first(asking):
    explorer = asking("import lease, till\ntill.cents(0.29)\nlease.Lease(2)\n")
    with pytest.raises(UserError, match="No fault has been found"):
        say(explorer, Judgement.GO_ON)
    explorer = say(say(say(explorer, WRONG, "cents"), GOOD), Judgement.GO_ON)
    assert asked(explorer) == (Topic.CALL, "Lease.__init__")
    explorer = say(say(explorer, WRONG), GOOD)
    assert set(explorer.step.ranking.answer["functions"]) == {
        "till.py::cents",
        "lease.py::Lease.__init__",
    }


def test_confirming_code_ends_the_questions_and_judges_no_call(asking):
    explorer = asking(TURNED).apply(Confirm("boxes.py::turn"))
    assert (asked(explorer), explorer.cig.evidence.answers) == ((None, None), ())
    assert say(explorer, Judgement.GO_ON).debug_session.topic is not None


@pytest.mark.parametrize(
    ("verdict", "name", "path", "message"),
    [
        (BAD, "area", "", "Give a path"),
        (RIGHT, "area", W, "Give a path"),
        (BAD, "area", "crate", "has no crate"),
        (CLEAR, None, "", "none is open"),
        (GOOD, "area", "", "is not one"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(asking, verdict, name, path, message):
    with pytest.raises(UserError, match=message):
        say(asking(TURNED), verdict, name, path)
