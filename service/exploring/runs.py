"""Reads a recording or a coverage file into an exploration's evidence."""

from functools import partial

import msgspec

from core.cig.authors import PERSON
from core.cig.graph import Cig, SubIssue
from core.debugging.prior import steering_ids
from core.digests import digest_of
from core.errors import UserError
from core.evidence.passed_tests import PassedTests, RareLines
from core.evidence.runs import HeldQuestion, RunEvidence
from core.exploration import commands
from core.exploration.steps import StepKind
from core.progress import Progress
from core.rdfs.model import Vertex
from core.recording.run import Run
from core.text import clipped, listed
from service.exploring.cursor import Cursor
from service.inputs.files import decode_text, size_limit

# Within what the app takes as an upload.
RUN_LIMIT = size_limit(200_000_000, "Record a smaller run, such as one test.")
TRACE_COMMAND = "graphlocator trace --output run.glrun -- python repro.py"


def read_run_evidence(
    here: Cursor, command: commands.AddRun, progress: Progress
) -> tuple[RunEvidence, Run]:
    from core.evidence.run_files import read_run  # late, as no other command reads such a file

    if command.author != PERSON and here.cig.evidence.answers:
        raise UserError(
            "The person is answering questions about a run, and another would set their "
            "answers aside. Use that run, or ask them to add this one."
        )
    name = clipped(command.name, 100)
    RUN_LIMIT.check(len(command.content), name)
    report = here.case(Cig(), progress).relevance
    progress(f"Reading {name}", None)
    warnings: list[str] = []
    decode = partial(decode_text, warn=warnings.append)
    run = read_run(
        command.content, name, report.rdfs, decode, report.score, is_passing=command.passing
    )
    given = RunEvidence(
        id="",
        name=name,
        digest=digest_of(msgspec.json.encode(run)),
        is_passing=command.passing,
        functions=len(run.ran),
        has_values=run.has_values and any(run.product_vertices),
        remarks=(*warnings, *run.executed.unmatched, *run.limits),
        passed_tests=len(run.passed_tests),
        has_passed=run.has_passed,
        reproduction=tuple(run.reproduction),
        held_question=_question_to_hold(here) if command.passing else None,
    )
    if command.author != PERSON and given.digest in _withdrawn(here):
        raise UserError(f"The person withdrew the run {name}. Only they can add it again.")
    return given, run


def _question_to_hold(here: Cursor) -> HeldQuestion | None:
    session = here.debug_session
    if session is None or session.question is None:
        return None
    return HeldQuestion(session.question, steering_ids(here.cig))


def _withdrawn(here: Cursor) -> set[str]:
    """The digests of the runs that this branch once had."""
    earlier = (here.at(it.parent).cig for it in here.line if it.kind is StepKind.WITHDRAW)
    present = {run.digest for run in here.cig.evidence.runs}
    return {run.digest for cig in earlier for run in cig.evidence.runs} - present


def lines_that_ran(explorer: Cursor, vertex: Vertex) -> list[int]:
    return sorted(
        {line for run in explorer.loaded_evidence.failing for line in run.lines_in(vertex)}
    )


def did_not_run(explorer: Cursor, sub_issue: SubIssue) -> bool:
    """Whether none of its code ran. It stays in the graph, as a fix may add the missing call."""
    return all(explorer.loaded_evidence.did_not_run(it.vertex) for it in sub_issue.mappings)


def rare_lines(explorer: Cursor, vertex: Vertex) -> RareLines | None:
    loaded = explorer.loaded_evidence
    return PassedTests(loaded.failing, loaded.passing).rare_lines(vertex)


def data_notice(explorer: Cursor, where: str, *, any_branch: bool = False) -> str | None:
    """To be said before a recording goes to a model or into an export."""
    added = [it.number for it in explorer.markers if it.kind is StepKind.RUN] if any_branch else []
    cigs = (explorer.cig, *(explorer.at(number).cig for number in added))
    names = [*dict.fromkeys(run.name for it in cigs for run in it.evidence.runs if run.has_values)]
    if not names:
        return None
    return (
        f"{listed(names)} {'holds' if len(names) == 1 else 'hold'} data from the program: "
        f"arguments, results and messages. That goes {where}. "
        "Recording with --no-values leaves it out."
    )
