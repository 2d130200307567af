"""Measures where the questions end on real bugs, with the fix as reviewer.

    python -m benchmarks.accuracy.questions real-bugs.jsonl CLONES FOLDER --python python3.12

The report is pytest's output. The recordings and the started explorations are kept in FOLDER.
"Plain" answers are right, wrong and not sure alone. "Full" ones also mark a bad part, and use the
list of callees. An opening is a value that was opened to see the part that differs.
"""

import argparse
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy.call_comparison import ComparableRun, function_names
from benchmarks.accuracy.fix_as_reviewer import Comparison, FullReviewer, PlainReviewer, Reply
from benchmarks.tables import print_table
from core.cig.graph import Cig
from core.cig.ranking import rank
from core.debugging.progress import describe_lead, describe_progress
from core.debugging.session import DebugSession, debug_session_of
from core.errors import UserError
from core.exploration.apply_edit import apply_edit
from core.exploration.commands import AddRun, AnswerQuestion
from core.progress import silent
from core.reasoners.spending import Limits
from core.recording.call_view import input_rows, output_rows
from core.recording.format import read_recording
from service.exploring.edits import RepositoryContext
from service.exploring.explorer import Explorer, resume, start
from service.workspace import Workspace
from tools.datasets.real_bugs import RealBug, Side, add_arguments, set_up_bugs

FEW_ANSWERS, MOST_ANSWERS = 10, 40
BLAMED = 0.7  # the least score that reads as a verdict
RECORDINGS: dict[str, Side] = {"faulty": "faulty", "faulty-again": "faulty", "fixed": "fixed"}


class State(NamedTuple):
    """How things stand after some answers."""

    answers: int
    openings: int
    rank: int | None  # of the best true function
    is_found: bool  # the questions have ended with a true function at fault
    blamed: str  # other code with a score of BLAMED or more
    refusal: str = ""  # of the next answer, which ends the dialogue


@dataclass(frozen=True)
class Result:
    bug: str
    plain: list[State]
    full: list[State]


def locate(workspace: Workspace, repo: Path, report: str, run: Path | None = None) -> Explorer:
    """Explores as `locate --run` does."""
    runs = [AddRun(run.name, run.read_bytes())] if run else []
    explorer = start(workspace, str(repo), report, evidence=runs)
    return [explorer, *(reached for reached, _ in explorer.run(Limits()))][-1]


def prepare(bug: RealBug, workspace: Workspace, anew: str | None) -> tuple[Explorer, Comparison]:
    files = {name: bug.folder / f"{name}.glrun" for name in RECORDINGS}
    report, started = bug.folder / "report.txt", bug.folder / "exploration.txt"
    if anew == "recordings" or not report.exists():
        report.unlink(missing_ok=True)
        started.unlink(missing_ok=True)
        outputs = {name: bug.record(side, files[name]) for name, side in RECORDINGS.items()}
        report.write_text(outputs["faulty"], encoding="utf-8")
    if anew or not started.exists():
        text = report.read_text(encoding="utf-8")
        explorer = locate(workspace, bug.tree("faulty"), text, files["faulty"])
        started.write_text(explorer.exploration.id, encoding="utf-8")
    else:
        explorer = resume(workspace, started.read_text(encoding="utf-8"))
    return explorer, compare(explorer, *files.values())


def compare(explorer: Explorer, *files: Path) -> Comparison:
    """The files are the explored recording, a repeat of it, and the recording at the fix."""
    faulty, again, fixed = (read_recording(it.read_bytes(), it.name) for it in files)
    if explorer.debug_session is None:
        raise RuntimeError(f"{files[0]} has no calls to ask about.")
    tree = explorer.debug_session.tree
    own = ComparableRun(tree.run, function_names(faulty))
    return Comparison(tree, own, ComparableRun.of(again), ComparableRun.of(fixed))


def dialogue(
    explorer: Explorer,
    reviewer: PlainReviewer | FullReviewer,
    true: Sequence[str],
    *,
    shows: bool = False,
) -> Iterator[State]:
    """The state before each answer, and after the last. No step is saved."""
    cig, openings = explorer.cig, 0
    for answers in count():
        session = debug_session_of(cig, explorer.load)
        assert session is not None
        yield (state := _state(cig, session, true, answers, openings))
        reply = reviewer.reply(session) if answers < MOST_ANSWERS else None
        if shows:
            _show(session, state, reply)
        if reply is None:
            return
        command = AnswerQuestion(reply.verdict, reply.call, reply.path)
        context = RepositoryContext(explorer, silent, command)
        number = max((int(it.id[1:]) for it in cig.sub_issues), default=0) + 1
        try:
            cig = apply_edit(command, cig, context, number).cig
        except UserError as error:
            if shows:
                print(f"    REFUSED: {error}")
            yield state._replace(refusal=str(error))
            return
        openings += reply.openings


def _state(
    cig: Cig, session: DebugSession, true: Sequence[str], answers: int, openings: int
) -> State:
    ranked, tree = rank(cig).functions, session.tree
    place = next((at for at, it in enumerate(ranked, 1) if it.id in true), None)
    at_fault = {tree.run.product_vertices[tree.run.calls[it].function] for it in session.at_fault}
    is_found = session.topic is None and not at_fault.isdisjoint(true)
    blamed = next((it.id for it in ranked if it.score >= BLAMED and it.id not in true), "")
    return State(answers, openings, place, is_found, blamed)


def _show(session: DebugSession, state: State, reply: Reply | None) -> None:
    run = session.tree.run

    def name(call: int | None) -> str:
        return "" if call is None else f"{call} {run.functions[run.calls[call].function].name}"

    listed = f", {len(session.open_callees)} callees listed" if session.open_callees else ""
    place = f"true function at {state.rank or '–'}, scope {name(session.scope) or '–'}{listed}"
    if reply is None:
        print(f"  End ({place}; blamed: {state.blamed or '–'}): {describe_progress(session)}")
        return
    print(f"  {state.answers + 1}. {session.topic} {name(session.question)} ({place})")
    if lead := describe_lead(session):
        print(f"       why: {lead}")
    if (asked := session.question) is not None:
        for title, rows in (("in", input_rows(run, asked)), ("out", output_rows(run, asked))):
            text = "; ".join(f"{it.label} {it.text[:60]}" for it in rows)
            print(f"       {title}: {text[:200]}")
    opened = f"[{reply.openings} opened]" if reply.openings else ""
    words = (reply.verdict.upper(), name(reply.call), reply.path, opened, reply.because)
    print(f"       > {'  '.join(filter(None, words))}")


def measure(bug: RealBug, workspace: Workspace, given: argparse.Namespace) -> Result:
    explorer, comparison = prepare(bug, workspace, given.anew)
    true = bug.row.gold["functions"]
    plain = PlainReviewer(comparison, true)
    full = FullReviewer(comparison, plain)
    dialogues: dict[str, list[State]] = {"plain": [], "full": []}
    for mode, reviewer in (("plain", plain), ("full", full)):
        if given.only in (None, mode):
            if given.show:
                print(f"\n{bug.row.id}, {mode}: {', '.join(true)}", flush=True)
            dialogues[mode] += dialogue(explorer, reviewer, true, shows=given.show)
    return Result(bug.row.id, **dialogues)


def after(states: Sequence[State], answers: int) -> State:
    """Or at the end, if that comes sooner."""
    return states[: answers + 1][-1]


def report_bugs(results: Sequence[Result]) -> None:
    def cells(states: Sequence[State]) -> list[object]:
        if not states:
            return [""] * 4
        end, early = states[-1], after(states, FEW_ANSWERS)
        ending = "found" if end.is_found else "refused" if end.refusal else "not found"
        blamed = (end.blamed or early.blamed).rpartition("::")[2]
        return [f"{ending}, {end.answers}", end.openings, early.rank or "–", blamed]

    heads = ["answers", "Openings", f"Rank after {FEW_ANSWERS}", "Blamed"]
    print_table(
        "By bug",
        [
            "Bug",
            "Rank at first",
            *(x for it in ("Full", "Plain") for x in (f"{it} {heads[0]}", *heads[1:])),
        ],
        (
            [it.bug, (it.full or it.plain)[0].rank or "–", *cells(it.full), *cells(it.plain)]
            for it in results
        ),
    )


def totals(dialogues: Sequence[Sequence[State]]) -> dict[str, object]:
    ends, early = [it[-1] for it in dialogues], [after(it, FEW_ANSWERS) for it in dialogues]
    found = [it for it in early if it.is_found]

    def median(counts: Sequence[float]) -> str:
        return f"{statistics.median(counts):g}" if counts else "–"

    return {
        "A true function first with no answers": sum(it[0].rank == 1 for it in dialogues),
        f"Ended on a true function within {FEW_ANSWERS} answers": len(found),
        "… their median of answers": median([it.answers for it in found]),
        "… of openings": median([it.openings for it in found]),
        "… of both summed": median([it.answers + it.openings for it in found]),
        "The median of answers, with the other bugs as endless": median(
            [it.answers if it.is_found else float("inf") for it in ends]
        ),
        f"Ended on a true function within {FEW_ANSWERS} answers and openings": sum(
            it.answers + it.openings <= FEW_ANSWERS for it in found
        ),
        f"Ended on a true function within {MOST_ANSWERS} answers": sum(it.is_found for it in ends),
        f"A true function first after {FEW_ANSWERS} answers": sum(it.rank == 1 for it in early),
        f"Other code at {BLAMED} or more, at the end or after {FEW_ANSWERS} answers": sum(
            bool(it.blamed) for it in early
        ),
        f"… or after {MOST_ANSWERS}": sum(bool(it.blamed) for it in ends),
        "Stopped by an answer that was refused": sum(bool(it.refusal) for it in ends),
    }


def report_totals(results: Sequence[Result]) -> None:
    modes = {"Full": [it.full for it in results], "Plain": [it.plain for it in results]}
    columns = {mode: totals(dialogues) for mode, dialogues in modes.items() if all(dialogues)}
    names = next(iter(columns.values()))
    rows = ([name, *(it[name] for it in columns.values())] for name in names)
    print_table("In total", [f"Of {len(results)} bugs", *columns], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument(
        "--anew", choices=["recordings", "explorations"], help="make these, and what needs them"
    )
    parser.add_argument("--only", choices=["plain", "full"], help="give one kind of answers")
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument("--show", action="store_true", help="print each dialogue")
    detail.add_argument("--totals", action="store_true", help="print nothing about single bugs")
    given = parser.parse_args()
    workspace, results = Workspace(given.work.resolve() / ".home"), []
    for bug in set_up_bugs(given):
        try:
            results.append(measure(bug, workspace, given))
        except RuntimeError as error:
            print("A bug is left out." if given.totals else f"Left out: {error}", flush=True)
    if not given.totals:
        report_bugs(results)
    report_totals(results)


if __name__ == "__main__":
    main()
