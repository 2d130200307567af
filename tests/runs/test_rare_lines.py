"""Lines that few passed tests ran, from a failing test's neighbours or from its own recording."""

import io
import os
import sys
from dataclasses import replace

import pytest
from rich.console import Console

from core.debugging.search import calls_of
from core.evidence.answers import Judgement
from core.exploration.commands import AddRun, AnswerQuestion, Withdraw
from core.progress import silent
from graphlocator.cli.call_printer import CallPrinter
from graphlocator.debug.neighbours import add_neighbours
from graphlocator.debug.pipeline import explore_failure, rank
from graphlocator.debug.runner import Runner
from service.exploring.locations import explained_locations
from service.exploring.runs import rare_lines
from tests.support import write

PROJECT = {
    "post.py": """
        def parcel_price(grams):
            return base_price(grams) + extra(grams)

        def base_price(grams):
            return 300 + grams // 100

        def extra(grams):
            if grams > 5000:
                return 20
            return 0
        """,
    "test_post.py": """
        import pytest
        from post import parcel_price

        @pytest.mark.parametrize("grams", [100, 200, 300, 400])
        def test_light(grams):
            assert parcel_price(grams) == 300 + grams // 100

        def test_parcel_price():
            assert parcel_price(6000) == 560
        """,
}
EXTRA = "post.py::extra"
SENTENCE = "Line 9 ran in the failing test and in none of 4 that passed."


@pytest.fixture
def runner(tmp_path):
    command = (sys.executable, "-m", "pytest", "test_post.py::test_parcel_price")
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return Runner(command, write(tmp_path / "post", PROJECT), variables)


def explored(workspace, runner):
    return rank(explore_failure(workspace, runner, runner.run()).explorer)


def ranking(explorer):
    return {it.id: it.score for it in explorer.step.ranking.functions}


def reason(explorer):
    return next(it.reason for it in explained_locations(explorer) if it.id == EXTRA)


def test_neighbours_raise_a_function_and_mark_its_line_until_they_are_withdrawn(workspace, runner):
    alone = explored(workspace, runner)
    joined = add_neighbours(runner, alone, silent)
    assert ranking(joined)[EXTRA] > 2 * ranking(alone)[EXTRA]
    assert SENTENCE in reason(joined)
    functions = (EXTRA, "post.py::base_price", "test_post.py::test_parcel_price")
    marked = [rare_lines(joined, joined.rdfs()[it]) for it in functions]
    assert [it and it.lines for it in marked] == [[9], None, None]

    chances = [
        it.debug_session.chances[it.debug_session.tree.code.index(EXTRA)] for it in (alone, joined)
    ]
    assert chances[1] > chances[0]

    withdrawn = joined.apply(Withdraw("R2"))
    assert (ranking(withdrawn), reason(withdrawn)) == (ranking(alone), reason(alone))


def test_passed_tests_in_the_recording_give_the_same_and_are_not_counted_twice(workspace, runner):
    whole = replace(runner, command=runner.command[:-1])
    explorer = explored(workspace, whole)
    assert SENTENCE in reason(explorer)
    assert add_neighbours(whole, explorer, silent) is explorer


def test_neighbours_follow_the_answers_that_were_given_meanwhile(workspace, runner):
    alone = explored(workspace, runner)
    answered = alone.apply(AnswerQuestion(Judgement.WRONG))
    joined = add_neighbours(runner, alone, silent)
    assert joined.step.parent == answered.number
    assert joined.debug_session.question == answered.debug_session.question
    assert ranking(joined)[EXTRA] > ranking(answered)[EXTRA]


def test_a_coverage_file_marks_no_line(workspace, runner):
    """It has the lines of `def`, which ran on import and so in no test."""
    lcov = b"SF:post.py\nDA:4,1\nDA:5,1\nend_of_record\n"
    joined = add_neighbours(runner, explored(workspace, runner), silent)
    both = joined.apply(AddRun("lcov.info", lcov))
    assert rare_lines(both, both.rdfs()["post.py::base_price"]) is None


def test_the_terminal_marks_the_line_and_says_why(workspace, runner):
    joined = add_neighbours(runner, explored(workspace, runner), silent)
    console = Console(file=io.StringIO(), width=100)
    printer = CallPrinter.of(console, joined)
    printer.print_code(calls_of(joined.debug_session.tree, EXTRA)[0])
    assert console.file.getvalue().splitlines()[1:] == [
        "     8 |     if grams > 5000:",
        "     9 ◆         return 20",
        "    10       return 0",
        f"       ◆ {SENTENCE}",
    ]


def test_the_open_question_stays_until_it_is_answered(workspace, runner):
    # Nothing leads from this assertion to a call, so the question follows the suspicion alone.
    tests = """
        import pytest
        from post import base_price, extra

        @pytest.mark.parametrize("grams", [100, 200, 300, 400])
        def test_light(grams):
            assert base_price(grams) + extra(grams) < 400

        def test_parcel_price():
            if base_price(6000) + extra(6000) != 560:
                pytest.fail("base_price")
        """
    write(runner.folder, {"test_post.py": tests})
    alone = explored(workspace, runner)
    joined = add_neighbours(runner, alone, silent)
    session = joined.debug_session
    assert session.question == alone.debug_session.question != replace(session, held=None).question
    assert joined.apply(AnswerQuestion(Judgement.UNSURE)).debug_session.held is None
