"""The root-cause note: short enough for an issue thread, a pull request or a coding agent."""

from textwrap import dedent

from core.cig.authors import OFFLINE
from core.cig.graph import Verdict
from core.cig.ranking import Location, ranked_vertices
from core.rdfs.languages.lexers import lexer_for
from core.rdfs.model import Vertex
from core.retrieval.evidence import Judgement
from core.runs.wording import name_of
from core.sources.naming import label
from core.words import counted, listed
from service.exploring.explorer import Explorer
from service.exploring.kept_code import cells_for, code_of
from service.exploring.locations import evidence_lines
from service.exports.markup import fenced, place_of, plain, prose, sentence_of, span
from service.rendering.highlighting import without_prose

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
    by_id = {it.id: it for it in ranked}
    # In the order in which the person confirmed them.
    confirmed = [by_id[it] for it in cig.verdicts if it in by_id]
    where = span(label(snapshot.source)) + (f" at {snapshot.rev[:12]}" if snapshot.rev else "")
    parts = [f"## {prose(explorer.exploration.title)}"]
    if confirmed:
        with_code = confirmed[: max(room // 4, 1)]
        parts.append(f"Confirmed as the cause, in {where}:")
        parts += [
            _cause(explorer, it, confirmed[0], max(room // len(with_code), 3)) for it in with_code
        ]
        others = [_with_reason(explorer, it, confirmed[0]) for it in confirmed[len(with_code) :]]
        parts.append(_list("Confirmed too", others, room))
        unsettled = [it for it in ranked if cig.evidence.is_at_fault(it.id) and it not in confirmed]
        faulty = [_named(explorer, it.vertex) for it in unsettled]
        parts.append(_list("Also at fault by the answers, and not confirmed", faulty, room // 4))
    else:
        guesses = [it for it in ranked if it.in_answer][: max(room, GUESSES)] or ranked[:GUESSES]
        said = "The likeliest so far, as guesses:" if guesses else "No code is suspected."
        parts.append(f"**Nothing is confirmed yet**, in {where}. {said}")
        parts.append("\n".join(f"- {_with_reason(explorer, it, guesses[0])}" for it in guesses))
    notes = [prose(marker.note) for marker in explorer.line if marker.note]
    parts += [
        _list("Notes", notes, room // 2),
        _chain(explorer, confirmed or ranked, room),
        _list("Evidence", evidence_of(explorer), room // 2),
        _list("Ruled out", _ruled_out(explorer), room // 2),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _named(explorer: Explorer, vertex: Vertex) -> str:
    changes = explorer.opened.changes
    changed = changes.fact_about(vertex.id) if changes else None
    past = f". It {plain(changed)}." if changed else ""
    return f"**{span(vertex.name)}** in {place_of(explorer, vertex)}{past}"


def _with_reason(explorer: Explorer, location: Location, first: Location) -> str:
    """Only the first has its chain told."""
    named, cig = _named(explorer, location.vertex), explorer.cig
    if location.id not in cig.mapped or cig.mapped[location.id] in first.chain:
        return named
    sub_issue = cig[cig.mapped[location.id]]
    is_said = sub_issue.text_by == OFFLINE and " since " in named
    return named if is_said else f"{named.removesuffix('.')}. {sentence_of(cig, sub_issue)}"


def _cause(explorer: Explorer, location: Location, first: Location, room: int) -> str:
    vertex, changes = location.vertex, explorer.opened.changes
    heading = _with_reason(explorer, location, first)
    change = changes.by_vertex.get(vertex.id) if changes else None
    # A short change shows the fault better than the code does.
    if change and not change.is_new and 0 < len(change.diff) <= room:
        diff = "\n".join(line[:LONGEST_LINE] for line in change.diff)
        return f"{heading}\n{fenced(diff, 'diff')}"
    code = code_of(explorer, vertex) or []
    if len(code) > room:
        code = without_prose(vertex, code) or code
    if len(code) > room:
        # Around the evidence, or else the end, since the start is mostly the signature.
        numbers = [number for number, _ in code]
        pointed = [it for it in evidence_lines(explorer, vertex) if it in numbers] or numbers[-1:]
        start = max(0, min(numbers.index(pointed[0]) - room // 3, len(code) - room))
        code = code[start : start + room]
    lines = dedent("\n".join(line[:LONGEST_LINE] for _, line in code)).split("\n")
    label_of = cells_for(explorer, vertex).label
    labels = [label_of(number) for number, _ in code]
    width = max(map(len, labels), default=0)
    # Numbered, since lines may have been left out.
    text = "\n".join(f"{n:>{width}}  {it}".rstrip() for n, it in zip(labels, lines, strict=False))
    block = fenced(text, lexer_for(vertex.path).aliases[0]) if code else ""
    return f"{heading}\n{block}".rstrip()


def _chain(explorer: Explorer, locations: list[Location], room: int) -> str:
    cig = explorer.cig
    steps = [sentence_of(cig, cig[id_]) for it in locations[:1] for id_ in it.chain]
    if len(steps) > room:
        steps[room - 1 : -1] = [f"… {counted(len(steps) - room, 'more cause')} …"]
    if steps:
        way = _way_to(explorer, locations[0].chain[-1:])
        steps.append(f"{way}{prose(explorer.exploration.title)}")
    lines = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n".join(["### From there to the symptom", *lines]) if steps else ""


def _way_to(explorer: Explorer, topmost: tuple[str, ...]) -> str:
    """The calls between the highest wrong one and the symptom, which were not judged."""
    inquiry = explorer.inquiry
    calls = [at for at, it in inquiry.answers.items() if it.sub_issue in topmost] if inquiry else []
    if not (inquiry and calls):
        return "The symptom: "
    tree = inquiry.tree
    above = (span(name_of(tree.run, at)) for at in tree.above(calls[0]) if tree.code_of[at] >= 0)
    names = list(dict.fromkeys(above))
    names[3:-3] = ["…"] * (len(names) > 6)
    return f"Through {', '.join(names)} to the symptom: " if names else "The symptom: "


def _ruled_out(explorer: Explorer) -> list[str]:
    cig, inquiry = explorer.cig, explorer.inquiry
    fine = (id_ for id_, verdict in cig.verdicts.items() if verdict is Verdict.NOT_HERE)
    found = [f"The fault is not in {span(id_.rpartition('::')[2])}." for id_ in fine]
    for sub_issue in (x for x in cig.sub_issues if x.pruned):
        found.append(f"{', '.join(span(m.vertex.name) for m in sub_issue.mappings)}: pruned.")
    if inquiry:
        tree, wrong = inquiry.tree, inquiry.calls_judged(Judgement.WRONG)
        # Another call of the same function may lie on the way to the fault.
        on_the_way = {tree.code_of[it] for at in wrong for it in (at, *tree.above(at))}
        right = inquiry.calls_judged(Judgement.RIGHT)
        right = [at for at in right if inquiry.cleared[at] and tree.code_of[at] not in on_the_way]
        names = list(dict.fromkeys(span(name_of(inquiry.tree.run, at)) for at in right))
        found += [f"Calls that were right: {listed(names)}."] if names else []
    return found


def _list(heading: str, items: list[str], room: int) -> str:
    if len(items) > room + 1:
        items = [*items[:room], f"And {len(items) - room:,} more."]
    return "\n".join([f"### {heading}", *(f"- {item}" for item in items)]) if items else ""
