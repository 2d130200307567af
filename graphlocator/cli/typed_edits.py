"""Reads an answer or marked lines as they are typed, in a shell and at the prompt alike."""

import re
from contextlib import suppress

from core.debugging.answers import resolve_answer
from core.debugging.origins import piece_path
from core.debugging.session import DebugSession, Topic
from core.errors import UserError
from core.evidence.answers import Extent, Judgement
from core.exploration.commands import AnswerQuestion
from core.rdfs.model import Vertex
from core.recording.run import Run
from core.text import clipped
from service.exploring.explorer import Explorer
from service.exploring.stored_code import cells_for

# At the question about inputs, `unsure` stands for the one that is left out.
VERDICTS = [it.value for it in Judgement if it is not Judgement.INPUTS_UNSURE]


def build_answer(
    session: DebugSession, verdict: Judgement, subject: str, call: int | None, piece: str | None
) -> AnswerQuestion:
    """`subject` is the word after the verdict: a path, or how much to trust."""
    if verdict is Judgement.BAD:
        if not subject:
            raise UserError("Say which part is bad, such as: bad returned")
        # Beside the list of callees, the call on the screen is the wrong one.
        call = session.scope if call is None and session.topic is Topic.CALLEES else call
        if piece is not None:
            _, call = resolve_answer(session, verdict, call)
            subject = _path_of_piece(session.tree.run, call, subject, piece)
        return AnswerQuestion(verdict, call, subject)
    if piece is not None:
        raise UserError("Only “bad” takes --piece.")
    if verdict is Judgement.TRUST:
        if (extent := subject.lower() or Extent.FUNCTION) not in list(Extent):
            raise UserError("Say what to trust: function, file or phase.")
        return AnswerQuestion(verdict, call, extent=Extent(extent))
    if subject:
        raise UserError(
            f"“{verdict}” takes no “{clipped(subject, 60)}”. To name a call, add --call N."
        )
    return AnswerQuestion(verdict, call)


def parse_lines(typed: str) -> list[int]:
    numbers: list[int] = []
    for part in typed.split(","):
        found = re.fullmatch(r"\s*(\d{1,6})(?:-(\d{1,6}))?\s*", part)
        if not found or not (lines := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise UserError("Give line numbers, such as 12,15-17.")
        numbers += lines
    return numbers


def to_file_lines(explorer: Explorer, vertex: Vertex, lines: list[int]) -> tuple[int, ...]:
    """In a notebook, people count lines from the top of the definition's cell."""
    first = vertex.span[0]
    return tuple(line + first - cells_for(explorer, vertex).line(first) for line in lines)


def _path_of_piece(run: Run, call: int, path: str, piece: str) -> str:
    """A piece that is copied from the screen has escapes, such as `\\n`."""
    try:
        return piece_path(run, call, path, piece)
    except UserError:
        with suppress(UserError, UnicodeError):
            unescaped = piece.encode("latin-1", "backslashreplace").decode("unicode_escape")
            return piece_path(run, call, path, unescaped)
        raise
