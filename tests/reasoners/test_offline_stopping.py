"""The offline reasoner keeps little, says why it stopped, and owns up to having no lead."""

import json
from dataclasses import replace
from functools import partial

import pytest

from core.cig.graph import ROOT, Role
from core.cig.loop import Stop
from core.cig.ranking import LeadStrength, lead_of
from core.evidence.branch_evidence import Evidence
from core.evidence.good_version import GoodVersion
from core.evidence.runs import RunEvidence
from core.exploration import commands
from core.exploration.steps import stop_at
from core.reasoners.offline.suspicion import estimate_psi, measure_suspicion
from core.reasoners.spending import Limits
from core.text import score_in_words
from service.exploring.explorer import resume, start
from service.exploring.json_output import exploration_document
from tests.support import command, finished, write

WISH = "Please offer a dark theme. The website is too bright at night."
NAMES = ("parse", "render", "store", "check", "merge", "split", "count", "order")
# Large enough for a report's unknown words to count against it.
LEDGER = {
    f"ledger/{noun}.py": "".join(
        f"def {verb}_{noun}_{n}(entry):\n    return entry\n" for verb in NAMES for n in range(12)
    )
    for noun in ("account", "invoice", "payment", "journal", "balance", "report")
} | {
    "ledger/look.py": "def colour(x):\n    'A bright one.'\n    return shade(x)\ndef shade(x): ..."
}
SHADE = "ledger/look.py::shade"


@pytest.fixture
def explore(workspace, tmp_path):
    def explore(files, issue):
        return start(workspace, str(write(tmp_path / "project", files)), issue)

    return explore


def test_a_report_about_something_else_gives_no_lead_and_no_star(explore, workspace):
    [(searched, reason)] = explore(LEDGER, WISH).run(Limits())
    assert reason == Stop.NO_LEAD.words
    document = exploration_document(resume(workspace, searched.exploration.id))
    assert (document.lead, document.stopped, document.answer.files) == ("none", "no_lead", [])
    assert document.ranking.functions[0] == "ledger/look.py::colour"
    assert max(it.score for it in document.locations) < 0.3
    stepped = searched.apply(commands.Expand())
    assert (stepped.iterations, lead_of(stepped.cig), stepped.cig.has_answer) == (1, "none", False)


def test_the_terminal_says_what_would_help(home, tmp_path):
    project = write(tmp_path / "project", LEDGER)
    done = command("locate", project, "--issue", "-", "--json", input=WISH)
    assert (done.returncode, json.loads(done.stdout)["lead"]) == (0, "none")
    assert "a traceback, a failing run or the last version that worked" in done.stderr


@pytest.mark.parametrize(
    ("edit", "lead"),
    [
        (commands.GiveHint("Look at `shade`"), LeadStrength.WEAK),
        (commands.Confirm(SHADE), LeadStrength.STRONG),
        (commands.Add(SHADE, "It is too light.", ROOT, Role.CHANGE), LeadStrength.STRONG),
    ],
)
def test_the_persons_word_is_a_lead(explore, edit, lead):
    edited = finished(explore(LEDGER, WISH)).apply(edit)
    assert lead_of(edited.cig) is lead
    assert edited.step.ranking.answer["functions"] == [SHADE]


def test_a_word_against_some_code_is_no_lead(explore):
    searched = finished(explore(LEDGER, WISH))
    for edit in (commands.GiveHint("It is not in `shade`"), commands.NotHere(SHADE)):
        assert lead_of(searched.apply(edit).cig) is LeadStrength.NONE


def test_the_lead_is_as_strong_as_the_best_score(explore):
    assert lead_of(finished(explore(LEDGER, "`shade` returns nothing")).cig) == "strong"
    assert lead_of(finished(explore(LEDGER, "Merging a payment loses the entry")).cig) == "weak"


def test_a_lead_that_is_only_likelier_than_not_is_weak(explore):
    cig = finished(explore(LEDGER, "`shade` returns nothing")).cig
    for score, lead in ((0.6, "weak"), (0.8, "weak"), (0.9, "strong")):
        assert lead_of(cig.with_mappings(SHADE, partial(replace, score=score))) == lead


def test_a_run_stops_at_a_settled_answer_and_can_be_taken_further(explore, workspace):
    source = "def top(x):\n    return x\n"
    source += "".join(f"def use_{n}(x):\n    return top(x)\n" for n in range(30))
    *earlier, (done, reason) = explore({"a.py": source}, "`top` is wrong").run(Limits())
    assert [reason for _, reason in earlier] == [None] * len(earlier)
    assert (reason, done.step.ranking.answer["functions"]) == (Stop.SETTLED.words, ["a.py::top"])
    assert len(done.cig.sub_issues) <= 10
    assert stop_at(resume(workspace, done.exploration.id).step) is Stop.SETTLED
    assert stop_at(done.apply(commands.NotHere("a.py::top")).step) is None
    further = done
    while further.cig.queue:
        further = finished(further)
        assert further.step.ranking.answer == done.step.ranking.answer
    assert further.iterations > done.iterations


def test_a_neighbour_needs_a_reason(explore):
    helpers = [f"helper_{n}" for n in range(12)]
    source = f"def total():\n    return {'() + '.join([*helpers, 'levy'])}()\n"
    source += "".join(f"def {name}(): ...\n" for name in helpers)
    source += "def levy():\n    'Rounds the tax down.'"
    done = finished(explore({"a.py": source}, "`total` rounds the tax down"))
    assert set(done.cig.mapped) == {"a.py::total", "a.py::levy"}


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return cut(price)", "(line 4) passes `price` to `cut` and returns the result"),
        ("return 1 + cut()", "(line 4) calls `cut` and uses the result in what it returns"),
        (
            "a, b = cut(price, 'x, y')",
            "(line 4) passes `price` and `'x, y'` to `cut` and keeps the result in `a, b`",
        ),
        ("if not cut(price): pass", "(line 4) passes `price` to `cut` and branches on the result"),
        ("for it in cut(): pass", "(line 4) calls `cut` and loops over the result"),
        ("print(1, cut())", "(line 4) calls `cut` and passes the result to `print`"),
        ("cut(1, 2, 3, 4)", "(line 4) passes `1`, `2`, `3` and 1 more to `cut`"),
        (
            "'cut(0)'  # cut(1)\n    x += cut(\n  price,  # why\n)",
            "(line 5) passes `price` to `cut` and uses the result for `x`",
        ),
        (
            "return f'{cut(price)}'",
            "(line 4) passes `price` to `cut` and uses the result in what it returns",
        ),
        ("return map(cut, price)", "(line 4) uses `cut`"),
    ],
)
def test_a_sentence_tells_the_call_site_and_its_line_is_kept(explore, body, said):
    source = f"def cut(*x):\n    'Rounds the rebate.'\ndef total(price):\n    {body}\n"
    done = finished(explore({"a.py": source}, "`total` has a bad rebate"))
    assert done.cig[done.cig.mapped["a.py::cut"]].text == f"`total` {said}."
    lines = {it.id: it.lines for it in exploration_document(done).locations}
    assert f"(line {lines['a.py::total'][0]})" in said


@pytest.mark.parametrize(
    ("path", "source", "said"),
    [
        (
            "a.go",
            "package a\nfunc cut(p int) {}\nfunc total(p int) {\n\tx := cut(p)\n}",
            "keeps the result in `x`",
        ),
        (
            "a.ts",
            "function cut(p) {}\n\nasync function total(p) {\n  const x = await cut(p);\n}",
            "keeps the result in `x`",
        ),
        (
            "A.java",
            "class A {\nint cut(int p) {}\n\nint total(int p) { return this.cut(p); }\n}",
            "returns the result",
        ),
    ],
)
def test_the_call_sites_of_other_languages(explore, path, source, said):
    done = finished(explore({path: source}, "`total` is wrong"))
    assert done.cig["S2"].text.endswith(f"` (line 4) passes `p` to `cut` and {said}.")


def test_psi_is_about_the_pair(explore):
    source = """
        def levy(): ...
        def fee(): ...
        def net(): return levy()
        def gross(): return levy() + fee()
    """
    explorer = explore({"a.py": source}, "The `fee` is wrong").apply(commands.Search())
    for name in ("net", "gross"):
        explorer = explorer.apply(commands.Add(f"a.py::{name}", "Too low.", ROOT, Role.EXPLAINS))
    case = explorer.case(explorer.cig)
    of_net, of_gross = (
        estimate_psi(case, measure_suspicion(case), "a.py::levy", it)
        for it in list(case.cig.by_id)[-2:]
    )
    assert of_net > 2 * of_gross  # where a likelier cause takes the blame


def test_a_score_is_shown_coarsely():
    shown = map(score_in_words, (0, 0.049, 0.05, 0.25, 0.649, 0.94, 0.99))
    assert list(shown) == ["<0.1", "<0.1", "0.1", "0.3", "0.6", "0.7+", ">0.9"]


def test_a_run_or_a_good_version_is_a_lead_and_a_passing_run_is_not(explore):
    cig = finished(explore(LEDGER, WISH)).cig
    for evidence, lead in (
        (Evidence(runs=(RunEvidence("R1", "a.glrun", ""),)), "weak"),
        (Evidence(good=GoodVersion("G1", "v1", "")), "weak"),
        (Evidence(runs=(RunEvidence("R1", "a.glrun", "", is_passing=True),)), "none"),
    ):
        assert lead_of(replace(cig, evidence=evidence)) == lead
