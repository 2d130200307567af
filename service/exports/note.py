"""The root-cause note: short enough for an issue thread, a pull request or a coding agent."""

from textwrap import dedent

from core.cig.graph import Cig, Verdict
from core.cig.ranking import Location, ranked_vertices
from core.rdfs.model import Vertex
from core.retrieval.evidence import Judgement
from core.sources.naming import label
from core.words import clipped, counted
from service.exploring.explorer import Explorer
from service.exploring.kept_code import code_of
from service.exploring.locations import evidence_lines
from service.exports.markup import fenced, place_of, plain, prose, sentence_of, span
from service.rendering.highlighting import lexer_for

MOST_LINES = 60
MOST_CODE = 14
GUESSES = 3
LONGEST_LINE = 200  # of code


def as_note(explorer: Explorer) -> str:
    """Its code and its lists shrink together until it fits."""
    notes = (_note(explorer, room) for room in range(MOST_CODE, 1, -1))
    return next(note for note in notes if note.count("\n") <= MOST_LINES)


def evidence_of(explorer: Explorer) -> list[str]:
    evidence, found = explorer.cig.evidence, []
    for run in evidence.runs:
        answers = sum(answer.run == run.id for answer in evidence.answers)
        judged = f", and {counted(answers, 'answer')} about its calls" * bool(answers)
        kind = "passing" if run.is_passing else "failing"
        found.append(f"A {kind} run, {span(run.name)}{judged}.")
    if good := evidence.good:
        changed = counted(good.functions, "function")
        found.append(f"It worked in {span(good.name)}, and {changed} changed since.")
    return found + [f"Hint: {prose(hint.text)}" for hint in evidence.hints]


def _note(explorer: Explorer, room: int) -> str:
    cig, snapshot = explorer.cig, explorer.snapshot
    ranked = ranked_vertices(cig)
    confirmed = [it for it in ranked if cig.verdicts.get(it.id) is Verdict.CONFIRMED]
    where = plain(label(snapshot.source)) + (f" at {snapshot.rev[:12]}" if snapshot.rev else "")
    parts = [f"## {prose(explorer.exploration.title)}"]
    if confirmed:
        with_code = confirmed[: max(room // 4, 1)]
        parts.append(f"Confirmed as the cause, in {where}:")
        parts += [_cause(explorer, it.vertex, max(room // len(with_code), 3)) for it in with_code]
        others = [_named(explorer, it.vertex) for it in confirmed[len(with_code) :]]
        parts.append(_list("Confirmed too", others, room))
    else:
        guesses = [it for it in ranked if it.in_answer][: max(room, GUESSES)] or ranked[:GUESSES]
        said = "The likeliest so far, as guesses:" if guesses else "No code is suspected."
        parts.append(f"**Nothing is confirmed yet**, in {where}. {said}")
        parts.append("\n".join(f"- {_named(explorer, it.vertex)}" for it in guesses))
    notes = [prose(marker.note) for marker in explorer.line if marker.note]
    parts += [
        _chain(cig, confirmed or ranked, room),
        _list("Evidence", evidence_of(explorer), room // 2),
        _list("Ruled out", _ruled_out(cig), room // 2),
        _list("Notes", notes, room // 2),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _named(explorer: Explorer, vertex: Vertex) -> str:
    changes = explorer.opened.changes
    changed = changes.fact_about(vertex.id) if changes else None
    past = f". It {plain(changed)}." if changed else ""
    return f"**{span(vertex.name)}** in {place_of(explorer, vertex)}{past}"


def _cause(explorer: Explorer, vertex: Vertex, room: int) -> str:
    code = code_of(explorer, vertex) or []
    if len(code) > room:
        # Around the evidence, or else the end, since the start is a signature and a docstring.
        numbers = [number for number, _ in code]
        pointed = [it for it in evidence_lines(explorer, vertex) if it in numbers] or numbers[-1:]
        first = max(0, min(numbers.index(pointed[0]) - room // 3, len(code) - room))
        code = code[first : first + room]
    text = dedent("\n".join(line[:LONGEST_LINE] for _, line in code))
    block = fenced(text, lexer_for(vertex.path).aliases[0]) if code else ""
    return f"{_named(explorer, vertex)}\n{block}".rstrip()


def _chain(cig: Cig, locations: list[Location], room: int) -> str:
    steps = [sentence_of(cig, cig[id_]) for it in locations[:1] for id_ in it.chain]
    if len(steps) > room:
        steps[room - 1 : -1] = [f"… {counted(len(steps) - room, 'more cause')} …"]
    lines = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n".join(["### From there to the symptom", *lines]) if steps else ""


def _ruled_out(cig: Cig) -> list[str]:
    fine = (id_ for id_, verdict in cig.verdicts.items() if verdict is Verdict.NOT_HERE)
    found = [f"The fault is not in {span(id_.rpartition('::')[2])}." for id_ in fine]
    for sub_issue in (x for x in cig.sub_issues if x.pruned):
        found.append(f"{', '.join(span(m.vertex.name) for m in sub_issue.mappings)}: pruned.")
    right = (it for it in cig.evidence.answers if it.verdict is Judgement.RIGHT)
    return found + [f"{span(clipped(answer.text, 160))} is right." for answer in right]


def _list(heading: str, items: list[str], room: int) -> str:
    if len(items) > room + 1:
        items = [*items[:room], f"And {len(items) - room:,} more."]
    return "\n".join([f"### {heading}", *(f"- {item}" for item in items)]) if items else ""
