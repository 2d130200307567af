"""The code of a confirmed cause, as the note quotes it."""

from textwrap import dedent

from core.evidence.report.relevant_lines import NumberedLines
from core.rdfs.languages.lexers import lexer_for
from core.rdfs.model import Vertex
from core.text import counted
from service.exploring.explorer import Explorer
from service.exploring.stored_code import cells_for, code_of
from service.exports.markdown_text import code_block
from service.rendering.highlighting import strip_comments

LONGEST_LINE = 200


def quote_code(explorer: Explorer, vertex: Vertex, room: int) -> str:
    """Only the person can pick lines. Without marks, it is a whole change, all the code or none."""
    code = code_of(explorer, vertex) or []
    if marked := explorer.cig.marked_lines.get(vertex.id, ()):
        around = [it for it in code if any(it[0] + step in marked for step in (-1, 0, 1))]
        around = [it for it in around if it[0] in marked or it[1].strip()]
        if len(around) <= room:
            return _listing(explorer, vertex, around, marked)
        more = len(marked) - room
        rest = f"\nAnd {counted(more, 'more marked line')}." if more > 0 else ""
        return (
            _listing(explorer, vertex, [it for it in code if it[0] in marked][:room], marked) + rest
        )
    changes = explorer.loaded_evidence.changes
    change = changes.by_vertex.get(vertex.id) if changes else None
    if (
        change
        and change.digest == vertex.digest
        and not change.is_new
        and 0 < len(change.diff) <= room
    ):
        diff = code_block("\n".join(map(_short, change.diff)), "diff")
        return f"No line is marked. This is what changed:\n{diff}"
    what = "all its code"
    if len(code) > room:
        code, what = strip_comments(vertex, code), "all its code, less comments"
    if 0 < len(code) <= room:
        return f"No line is marked. This is {what}:\n{_listing(explorer, vertex, code)}"
    return "No line is marked."


def _listing(
    explorer: Explorer, vertex: Vertex, code: NumberedLines, marked: tuple[int, ...] = ()
) -> str:
    """Numbered, since lines may have been left out."""
    if not code:
        return ""
    label_of = cells_for(explorer, vertex).label
    width = max(len(label_of(number)) for number, _ in code)
    texts = dedent("\n".join(_short(text) for _, text in code)).split("\n")
    rows, last = [], code[0][0]
    for (number, _), text in zip(code, texts, strict=True):
        if marked and number > last + 1:
            rows.append(f"  {'…':>{width}}")
        last = number
        margin = ("> " if number in marked else "  ") if marked else ""
        rows.append(f"{margin}{label_of(number):>{width}}  {text}".rstrip())
    return code_block("\n".join(rows), lexer_for(vertex.path).aliases[0])


def _short(line: str) -> str:
    return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…"
