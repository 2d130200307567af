import pytest

from core.cig.graph import Role
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.steps import title_for
from service.exploring.explorer import start
from service.exports import Format, export
from tests.runs.shop import run_of
from tests.support import ISSUE, SHARE, TOTAL, git, write


def test_before_anything_is_confirmed_it_says_so(searched):
    note = export(searched, Format.NOTE)
    assert "**Nothing is confirmed yet**" in note
    assert "- **`invoice_total`** in `bookshop/invoices.py`" in note


def test_it_has_the_cause_its_chain_the_evidence_and_no_guess(workspace, shop):
    git(shop, "init")
    git(shop, "remote", "add", "origin", "https://github.com/shop/books")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Begin")
    explorer = start(workspace, str(shop), ISSUE, evidence=[run_of()]).apply(commands.Search())
    while (call := explorer.debug_session.question) is not None:
        is_wrong = SHARE in explorer.debug_session.tree.vertices_beneath(call)
        explorer = explorer.apply(
            commands.AnswerQuestion(Judgement.WRONG if is_wrong else Judgement.RIGHT)
        )
    for command in (
        commands.Add(TOTAL, "The total is a cent high.", role=Role.EXPLAINS),
        commands.NotHere("postage"),
        commands.Add("render_invoice", "A guess."),
        commands.Confirm(SHARE),
        commands.Note("It needs round()."),
    ):
        explorer = explorer.apply(command)
    note = export(explorer, Format.NOTE)
    parts = [
        "`assert invoice_total(order) == 5097`: got `5098`, expected `5097`.",
        f"/shop/books/blob/{git(shop, 'rev-parse', 'HEAD')}/bookshop/money.py#L4-L8",
        "    return cents * percentage // 100",
        "which confirmed that `share_of` must change: It needs round().",
        "### From the failure to `share_of`",
        "`share_of(cents=5997, percentage=15) returned 899`, which is wrong (",
        "- A failing run, `run.glrun`, and",
        "- The fault is not in `postage`.",
    ]
    assert sorted(parts, key=note.index) == parts
    assert "render_invoice" not in note


def test_a_long_exploration_fits_in_sixty_lines_and_the_terminal_drops_no_cause(
    workspace, tmp_path, call
):
    body = "".join(f"    x{n} = {n}\n" for n in range(40))
    code = "".join(f"def step_{n}():\n{body}    return step_{n + 1}()\n\n" for n in range(32))
    explorer = start(workspace, str(write(tmp_path / "deep", {"a.py": code})), "`step_0` fails")
    explorer, effect = explorer.apply(commands.Search()), "I"
    for n in range(1, 25):
        explorer = explorer.apply(commands.Add(f"step_{n}", f"Cause {n}.", effect))
        explorer = explorer.apply(commands.Note(f"Note {n}"))
        effect = explorer.step.change.subject
    for n in range(24, 18, -1):
        explorer = explorer.apply(
            commands.Confirm(f"step_{n}", tuple(range(43 * n + 1, 43 * n + 30)))
        )
        explorer = explorer.apply(commands.NotHere(f"step_{n + 7}"))
    note = export(explorer, Format.NOTE)
    assert len(note.splitlines()) <= 60
    assert all(part in note for part in ("```python", "more causes", ". Cause 1.", "### Ruled out"))
    answer, _, causes = call("show", explorer.exploration.id)[1].partition("All the causes")
    assert answer.index("a.py::step_") < answer.index("to the symptom")
    assert all(f": Cause {n}." in causes for n in range(1, 25))


@pytest.mark.parametrize("fence", ["", "```python\n"])
def test_a_bare_traceback_is_named_by_its_error(fence):
    trace = 'Traceback (most recent call last):\n  File "a.py", line 2, in f\n    g()\n'
    chained = f"{trace}KeyError: 1\n\nDuring handling…\n\n{trace}ValueError: no rows\n"
    assert title_for(fence + chained) == "ValueError: no rows"


def test_it_shows_code_and_not_a_docstring_and_rules_out_no_contradicted_call(workspace, tmp_path):
    prose = "\n".join(f"    Line {n} about parse." for n in range(20))
    code = "def load(x):\n    return parse(x)\n\n"
    code += f'def parse(x):\n    """\n{prose}\n    """\n    return +x\n'
    project = write(tmp_path / "parser", {"parsing.py": code})
    run = run_of("import parsing\nassert parsing.load(1) == 2", project=project)
    explorer = start(workspace, str(project), "`parse` is off", evidence=[run])
    for command in (
        commands.Search(),
        commands.AnswerQuestion(Judgement.RIGHT, 1),
        commands.AnswerQuestion(Judgement.WRONG, 2),
        commands.Confirm("parse"),
    ):
        explorer = explorer.apply(command)
    note = export(explorer, Format.NOTE)
    assert "```python\n 4  def parse(x):\n27      return +x\n```" in note
    assert "1. Through `load`: `parse(x=1) returned 1`, which is wrong (" in note
    assert "Ruled out" not in note
