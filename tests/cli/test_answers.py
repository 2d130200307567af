"""A bug is finished from the terminal, with the commands that its output gives or at the prompt."""

import io
import re
import shlex

import pytest

from core.debugging.search import calls_of
from core.exploration import commands
from service.exploring.explorer import resume, start
from service.repositories.demos import demos
from tests.runs.shop import run_of
from tests.support import write

SOURCE = """
class Box:
    def __init__(self):
        self.size = {"w": 2, "h": 3}


def turn(box):
    box.size["w"] = 9


def area(box):
    return box.size["w"] * box.size["h"]


def measure(box):
    return {"area": area(box), "unit": "cm"}


def greeting():
    return "Dear\\tAda, "


def letter():
    return greeting() + "it is late."


def cents(n):
    return n * 100


def total(prices):
    return sum([cents(it) for it in prices]) + area(Box())


def split(n):
    return 1 / n
"""
TURNED = """
from boxes import *
box = Box()
turn(box)
letter()
assert measure(box) == {"area": 6, "unit": "cm"}
"""
MANY = "from boxes import *\nassert total(range(1000)) == 0\n"


@pytest.fixture
def explore(workspace, tmp_path_factory):
    def explore(script, *flags):
        project = write(tmp_path_factory.getbasetemp() / "answers", {"boxes.py": SOURCE})
        evidence = [run_of(script, *flags, project=project)]
        explorer = start(workspace, str(project), "The result is off", evidence=evidence)
        return explorer.apply(commands.Search())

    return explore


@pytest.fixture
def turned(explore):
    return explore(TURNED)


@pytest.fixture
def shell(call):
    """Runs `graphlocator …` as it is printed, and gives the output."""

    def shell(line):
        status, out, err = call(*shlex.split(line.removeprefix("graphlocator ")))
        assert status == 0, err
        return out

    return shell


@pytest.fixture
def prompt(call, monkeypatch):
    def prompt(explorer, *lines):
        typed = io.StringIO("".join(f"{it}\n" for it in lines))
        typed.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", typed)
        status, _, asked = call("answer", explorer.exploration.id)
        assert status == 0, asked
        return asked

    return prompt


def offered(output, word):
    return re.search(rf"^  (graphlocator [^\n]*?\b{word}\b.*?)(  |$)", output, re.M)[1]


def call_of(explorer, name):
    return calls_of(explorer.debug_session.tree, f"boxes.py::{name}")[0]


def test_the_printed_commands_lead_from_the_failure_to_the_fault(turned, shell, document):
    id_ = turned.exploration.id
    first = shell(f"answer {id_}")
    assert "left['area'] is 27, but should be 6" in first
    second = shell(offered(first, "bad"))
    assert '11 |     return box.size["w"] * box.size["h"]' in second
    assert "marks the answer" not in second
    third = shell(offered(second, "bad").replace("PATH", "\"box.size['w']\""))
    assert f"Call {call_of(turned, 'turn')}: turn" in third
    assert "graphlocator answer" in offered(shell(f"answer {id_} wrong"), "good")
    found = shell(f"answer {id_} good")
    assert "The fault is in turn’s own code" in found
    assert re.search(r"observed: .*\['w'\] = 9", found)
    shell(offered(found, "confirm").replace("LINES", "7"))
    shown = document("show", id_)
    assert [it["vertex"] for it in shown["found"]] == ["boxes.py::turn"]
    assert shown["answers"][1]["path"] == "box.size['w']"
    assert shown["answers"][1]["origin"]["call"] == call_of(turned, "turn")
    assert any(
        it["basis"] == "observed" and "9" in (it["value"] or "") for it in shown["cig"]["edges"]
    )


def test_the_json_has_the_failure(turned, document):
    failure = document("show", turned.exploration.id)["failure"]
    assert (failure["actual"], failure["expected"]) == ("left", "right")
    assert failure["differences"] == [{"path": "left['area']", "actual": "27", "expected": "6"}]


def test_a_failure_that_was_raised_shows_its_call(explore, shell):
    explorer = explore("from boxes import *\nsplit(0)\n")
    first = shell(f"answer {explorer.exploration.id}")
    assert "split (call 1) failed with ZeroDivisionError" in first
    assert first.count("|     return 1 / n") == 1


def test_a_program_that_knows_only_three_answers_reaches_the_fault(explore, document):
    id_ = explore("from boxes import *\nassert letter() == 'Hello'\n").exploration.id
    shown = document("show", id_)
    while question := shown["question"]:
        is_wrong = "boxes.py::greeting" in question["beneath"]
        shown = document("answer", id_, "wrong" if is_wrong else "right")
    assert (shown["topic"], shown["answer"]["functions"]) == (None, ["boxes.py::greeting"])


@pytest.mark.parametrize("piece", ["r\tAda", r"r\tAda"])
def test_a_piece_of_a_text_leads_to_the_call_that_wrote_it(turned, document, piece):
    words = ("bad", "returned", "--piece", piece, "--call", call_of(turned, "letter"))
    shown = document("answer", turned.exploration.id, *words)
    assert (shown["answers"][0]["path"], shown["question"]["name"]) == ("returned[3:8]", "greeting")


def test_a_thousand_callees_take_a_few_rows_and_one_answer(explore, shell, document):
    explorer = explore(MANY, "--deep", "cents")
    id_ = explorer.exploration.id
    listed = shell(f"answer {id_} wrong --call {call_of(explorer, 'total')}")
    assert len(listed.splitlines()) < 45
    assert len(document("show", id_)["open_callees"]) > 1
    caller = explorer.debug_session.tree.run.calls[call_of(explorer, "cents")].parent
    listed += shell(f"calls {id_} --beneath {caller}")
    page = shell(re.search(r"more like it, of cents: (.*)", listed)[1])
    assert "1,000 recorded calls" in page
    assert "cents(n=40) returned 4000" in shell(re.search(r"For 960 more: (.*)", page)[1])
    assert document("answer", id_, "clear")["topic"] == "inputs"


def test_a_dead_end_offers_no_function_to_confirm(explore, shell):
    explorer = explore("from boxes import *\nassert area(Box()) == 0\n")
    id_ = explorer.exploration.id
    shell(f"answer {id_} right --call {call_of(explorer, 'area')}")
    end = shell(f"answer {id_} trust file --call {call_of(explorer, 'Box.__init__')}")
    assert "graphlocator confirm" not in end
    assert "Call " in shell(offered(shell(offered(end, "withdraw")), "answer"))


def test_a_value_is_found_where_it_first_appears(turned, shell, document):
    id_, at = turned.exploration.id, call_of(turned, "turn")
    listed = shell(f"calls {id_} --find 9")
    assert f"first appears in an output of 1 call\n{at:>6} turn: box.size['w'] = 9\n" in listed
    shown = document("calls", id_, "--find", 9, "--of", "turn")
    assert shown["matches"] == [{"call": at, "kind": "made", "path": "box.size['w']", "text": "9"}]
    assert [it["call"] for it in shown["calls"]] == [at]
    assert "is in no name or value" in shell(f"calls {id_} --find nowhere")


def test_a_part_shows_each_call_that_changed_it(turned, shell, document):
    words = (turned.exploration.id, call_of(turned, "area"), "box.size['w']")
    history = document("value", *words)["history"]
    calls = [call_of(turned, "Box.__init__"), call_of(turned, "turn")]
    assert [it["call"] for it in history] == calls
    printed = shell(shlex.join(["value", *map(str, words)]))
    assert all(f"{it['call']} {it['text']}" in printed for it in history)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("answer ID bad", "Say which part"),
        ("answer ID bad nothing", "nothing"),
        ("answer ID wrong 3", "add --call N"),
        ("answer ID right --piece x", "Only “bad”"),
        ("answer ID trust all", "function, file or phase"),
        ("answer ID clear", "wrong call"),
        ("answer ID go-on", "No fault"),
        ("answer ID --call 1", "Give the answer"),
        ("calls ID --of nothing", "no call of"),
        ("calls ID --find ''", "Give a name"),
        ("calls ID --find 9 --skip 99", "Skip fewer"),
    ],
)
def test_a_mistake_is_one_line_and_adds_no_step(turned, call, words, said):
    steps = len(turned.markers)
    status, out, err = call(*shlex.split(words.replace("ID", turned.exploration.id)))
    assert (bool(status), out, err.count("\n"), said in err) == (True, "", 1, True)
    assert len(turned.at_tip().markers) == steps


def test_the_prompt_finds_goes_to_a_call_and_follows_a_part(turned, prompt, workspace):
    area = call_of(turned, "area")
    lines = ("find 27", area, "box.size", "['w']", "bad", "w", "good", "fault x", "fault 7")
    asked = prompt(turned, *lines)
    for said in ("The failure", "area: returned = 27", "Its history", "Give line numbers"):
        assert said in asked
    reached = resume(workspace, turned.exploration.id)
    assert reached.debug_session.answers[0].words == "box.size['w'] is bad"
    assert reached.step.change.command == commands.Confirm("boxes.py::turn", (7,))


def test_the_fault_is_in_this_code_judges_no_call(turned, prompt, workspace):
    prompt(turned, f"call {call_of(turned, 'turn')}", "f", "7")
    cig = resume(workspace, turned.exploration.id).cig
    assert (cig.is_confirmed("boxes.py::turn"), cig.evidence.answers) == (True, ())


def test_the_prompt_picks_a_callee_and_outlives_mistakes(turned, prompt, workspace):
    measure, area = call_of(turned, "measure"), call_of(turned, "area")
    mistakes = ("call x", "999", "calls --of", "calls '", "more", "find", "w --call", "undo")
    prompt(turned, *mistakes, "help", f"wrong --call {measure}", "calls", f"w {area}", "q", "w")
    assert list(resume(workspace, turned.exploration.id).debug_session.wrong) == [measure, area]


def test_symptoms_that_the_fault_does_not_explain_are_offered(document, shell):
    (rota,) = (it for it in demos() if it.folder.name == "rota")
    issue = rota.folder.with_suffix(".md")
    shown = document("locate", rota.folder, "--issue", issue, "--run", rota.failing_run)
    id_ = shown["exploration"]
    while shown["topic"]:
        shown = document("answer", id_, "wrong" if shown["question"] else "clear")
    end = shell(f"answer {id_}")
    assert shown["unexplained"]
    assert all(f"{it['call']:>6} " in end for it in shown["unexplained"])
    assert "Is that right" in shell(offered(end, "go-on"))
