"""The root-cause note: short enough for an issue thread, a pull request or a coding agent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from textwrap import dedent

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Cig, SubIssue, Verdict
from core.cig.ranking import ranked_vertices, strongest_chains
from core.diff.model import Changes
from core.evidence.answers import Judgement
from core.evidence.good_version import GoodVersion
from core.evidence.hints import Hint, is_against
from core.evidence.report.relevant_lines import NumberedLines
from core.exploration.steps import Marker, StepKind
from core.rdfs.languages.lexers import lexer_for
from core.rdfs.model import Vertex
from core.recording.call_text import call_name
from core.sources.addresses import source_label
from core.sources.history import Commit
from core.text import counted, listed
from service.exploring.explorer import Explorer
from service.exploring.good_version import commits_of_marked_lines
from service.exploring.stored_code import cells_for, code_of
from service.exports.markdown_text import (
    as_written,
    code_block,
    code_span,
    escape_line,
    place_of,
    prose,
    sentence_of,
)
from service.rendering.highlighting import strip_comments
from service.repositories.code_links import describe_difference_from_commit
from service.repositories.unread_warnings import unread_warning

MOST_LINES = 60
MOST_CODE = 14
GUESSES = 3
MOST_NAMED = 6  # in one sentence
LONGEST_LINE = 200  # of code


def as_note(explorer: Explorer) -> str:
    """Its code and its lists shrink together until it fits."""
    texts = map(_Note(explorer).text, range(MOST_CODE, 1, -1))
    return next(text for text in texts if text.count("\n") <= MOST_LINES)


def confirmed_code(cig: Cig) -> list[Vertex]:
    """In the order in which the person confirmed it."""
    confirmed = filter(cig.is_confirmed, cig.verdicts)
    return [cig.vertices[id_] for id_ in confirmed if cig.mapped.get(id_) in cig.live]


def own_sub_issue(cig: Cig, vertex: str) -> SubIssue | None:
    """The one that holds the person's words for this confirmed code, and for no other."""
    worded = (x for x in cig.live_sub_issues if x.text_by == PERSON and vertex in x.vertices)
    candidates = (cig[cig.mapped[vertex]], *worded)
    return next((x for x in candidates if sum(map(cig.is_confirmed, x.vertices)) == 1), None)


def as_confirmed(explorer: Explorer, vertex: Vertex) -> Explorer:
    """The last step with this code as it was confirmed. A later fix is not the fault."""
    found = explorer

    def judged(at: Explorer) -> tuple[bool, tuple[int, ...]]:
        return at.cig.is_confirmed(vertex.id), at.cig.marked_lines.get(vertex.id, ())

    if all(marker.kind is not StepKind.NEW_SNAPSHOT for marker in explorer.line):
        return explorer
    for marker in reversed(explorer.line):
        if marker.kind in (StepKind.CONFIRM, StepKind.NEW_SNAPSHOT):
            before, after = explorer.at(marker.parent), explorer.at(marker.number)
            if not (judged(before)[0] and judged(after)[0]):
                break
            if marker.kind is StepKind.CONFIRM and judged(before) != judged(after):
                break
            if _mapped_code(before, vertex) != _mapped_code(after, vertex):
                found = before
    return found


def is_edited_since_confirmed(explorer: Explorer, vertex: Vertex) -> bool:
    then = as_confirmed(explorer, vertex)
    return then is not explorer and _mapped_code(then, vertex) != _mapped_code(explorer, vertex)


def origin_of(explorer: Explorer) -> str:
    """The source, and the commit that it was at when it was read, if that is known."""
    source, commit = code_span(source_label(explorer.snapshot.source)), explorer.snapshot.commit
    return f"{source} at {escape_line(commit[:12])}" if commit else source


def describe_location(explorer: Explorer, vertex: Vertex) -> str:
    """Where it is, and whether the commit has that file as it was read."""
    departure = describe_difference_from_commit(
        explorer.workspace.repositories, explorer.snapshot, vertex
    )
    return f"{place_of(explorer, vertex)}{f' ({departure})' if departure else ''}."


def cautions_of(explorer: Explorer) -> str:
    """What limits all the rest, so it is never shortened."""
    unread = unread_warning(
        explorer.workspace.repositories, explorer.snapshot, explorer.exploration.issue
    )
    said = [prose(unread)] if unread else []
    for run in explorer.cig.evidence.runs:
        if run.remarks:
            said.append(f"About the run {code_span(run.name)}: {prose(' '.join(run.remarks))}")
    return f"> **Caution.** {' '.join(said)}" if said else ""


def evidence_of(explorer: Explorer, then: Explorer | None = None) -> list[str]:
    """`then` is an earlier step, whose code the good version is told of if it had the same one."""
    evidence, found = explorer.cig.evidence, []
    for run in evidence.runs:
        answers = sum(answer.run == run.id for answer in evidence.answers)
        judged = f", and {counted(answers, 'answer')} about its calls" if answers else ""
        kind = "passing" if run.is_passing else "failing"
        found.append(f"A {kind} run, {code_span(run.name)}{judged}.")
    if evidence.good:
        at = then if then and _has_same_good_version(then, explorer) else explorer
        found.append(_good_version(at, at.cig.evidence.good or evidence.good))
    return found + [_hint(hint) for hint in evidence.hints]


def step_note(explorer: Explorer, marker: Marker) -> str:
    """The person's words, beside what that step did."""
    cig = explorer.at(marker.number).cig

    def named(found: re.Match[str]) -> str:
        is_sub_issue = found[0] in (marker.subject, *marker.added) and found[0] in cig.by_id
        return f"{found[0]} ({_names(cig[found[0]])})" if is_sub_issue else found[0]

    did = re.sub(r"\bS\d+\b", named, marker.action)
    did = as_written(did) if "“" in did else prose(did)
    return f"At step {marker.number}, which {did}: {as_written(marker.note)}"


def marks_of(explorer: Explorer, vertex: Vertex, commits: list[Commit]) -> str:
    """A sentence on the lines that the person marked, if they marked any."""
    lines = explorer.cig.marked_lines.get(vertex.id, ())
    firsts = [line for line in lines if line - 1 not in lines]
    lasts = [line for line in lines if line + 1 not in lines]
    places = list(map(cells_for(explorer, vertex).words, firsts, lasts))
    words = [escape_line(commit.words) for commit in commits]
    changed = f", last changed in {_some_of(words)}" if commits else ""
    return f"The fault is marked at {listed(places)}{changed}." if places else ""


def _some_of(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], f"{more:,} more"] if more > 1 else names)


def _mapped_code(at: Explorer, vertex: Vertex) -> list[str]:
    mapping = at.cig[at.cig.mapped[vertex.id]].mappings
    own = (it.vertex for it in mapping if it.vertex.id == vertex.id and not it.vanished)
    return [text for it in own for _, text in code_of(at, it) or []]


def _has_same_good_version(then: Explorer, now: Explorer) -> bool:
    was, is_now = (it.loaded_evidence.changes for it in (then, now))
    return bool(was and is_now and (was.commit or was.good) == (is_now.commit or is_now.good))


def _good_version(explorer: Explorer, good: GoodVersion) -> str:
    changes = explorer.load(good.digest, Changes)
    name = code_span(changes.good)
    if changes.commit and not changes.commit.startswith(changes.good):
        name += f" ({changes.commit[:12]})"
    kinds = [it.kind for it in explorer.line if it.kind in (StepKind.GOOD, StepKind.NEW_SNAPSHOT)]
    is_stale = kinds[-1:] == [StepKind.NEW_SNAPSHOT] and good.snapshot != explorer.snapshot.id
    later = ", not counting later edits" if is_stale else ""
    said = f"It worked in {name}, and {good.changed} changed since{later}."
    if changes.uncompared:
        said += f" {counted(len(changes.uncompared), 'file')} could not be compared."
    return said


def _hint(hint: Hint) -> str:
    is_turned = any(it.is_against != is_against(it.text) for it in hint.clauses)
    what = "Hint, since turned round" if is_turned else "Hint"
    return f"{what}: “{as_written(hint.text)}” {prose(hint.reading)}"


def _names(sub_issue: SubIssue) -> str:
    return ", ".join(code_span(mapping.vertex.name) for mapping in sub_issue.mappings)


@dataclass(frozen=True)
class _Entry:
    """Some code that the note names."""

    vertex: Vertex
    chain: tuple[str, ...]
    heading: str
    seen_at: Explorer  # the last step that has this code as it was judged
    has_blame: bool = False  # its heading names the commits of the marked lines


@dataclass(frozen=True)
class _Note:
    explorer: Explorer

    def text(self, room: int) -> str:
        parts = [f"## {as_written(self.explorer.exploration.title)}", self._cautions]
        if confirmed := self._confirmed:
            count = max(room // 4, 1)
            with_code, others = confirmed[:count], [it.heading for it in confirmed[count:]]
            parts.append(f"Confirmed as the cause, in {self._origin}:")
            parts += [f"{it.heading}\n{_quoted(it, room)}".rstrip() for it in with_code]
            parts.append(_list("Confirmed too", others, room))
            heading = "Also at fault by the answers, and not confirmed"
            parts.append(_list(heading, self._unsettled, room // 4))
        else:
            guesses = self._guesses[: max(room, GUESSES)]
            said = "The likeliest so far, as guesses:" if guesses else "No code is suspected."
            parts.append(f"**Nothing is confirmed yet**, in {self._origin}. {said}")
            parts.append("\n".join(f"- {it.heading}" for it in guesses))
        parts += [
            _list("Notes", self._notes, room // 2),
            *(self._chain(first, room) for first in (confirmed or self._guesses)[:1]),
            _list("Evidence", evidence_of(self.explorer, self._then), room // 2),
            _list("Ruled out", self._ruled_out, room // 2),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    @cached_property
    def _then(self) -> Explorer:
        """The step whose code the note is about: that of the first cause, as it was confirmed."""
        confirmed = confirmed_code(self.explorer.cig)
        return as_confirmed(self.explorer, confirmed[0]) if confirmed else self.explorer

    @cached_property
    def _origin(self) -> str:
        return origin_of(self._then)

    @cached_property
    def _cautions(self) -> str:
        return cautions_of(self.explorer)

    @cached_property
    def _confirmed(self) -> list[_Entry]:
        cig = self.explorer.cig
        found: list[_Entry] = []
        for vertex in confirmed_code(cig):
            then = as_confirmed(self.explorer, vertex)
            chain, vertex = _chain_as_confirmed(then.cig, cig, vertex), then.cig.vertices[vertex.id]
            told = (found[0].chain if found else chain)[:1]
            commits = commits_of_marked_lines(then, vertex)
            said = [self._named(then, vertex, told, bool(commits)), marks_of(then, vertex, commits)]
            if origin_of(then) != self._origin:
                said.append(f"It was read in {origin_of(then)}.")
            if is_edited_since_confirmed(self.explorer, vertex):
                said.append("This is the code as confirmed. It has been edited since.")
            found.append(_Entry(vertex, chain, " ".join(filter(None, said)), then, bool(commits)))
        return found

    @cached_property
    def _guesses(self) -> list[_Entry]:
        explorer, ranked = self.explorer, ranked_vertices(self.explorer.cig)
        best = [it for it in ranked if it.in_answer][:MOST_CODE] or ranked[:GUESSES]
        return [
            _Entry(it.vertex, it.chain, self._named(explorer, it.vertex, best[0].chain), explorer)
            for it in best
        ]

    @cached_property
    def _unsettled(self) -> list[str]:
        cig = self.explorer.cig
        faulty = (it for it in ranked_vertices(cig) if cig.evidence.is_at_fault(it.id))
        return [self._named(self.explorer, it.vertex) for it in faulty if it.id not in cig.verdicts]

    def _named(
        self, seen_at: Explorer, vertex: Vertex, told: tuple[str, ...] = (), has_blame: bool = False
    ) -> str:
        """With its sentences, but for those of the sub-issues that the chain has `told`."""
        cig, changes = self.explorer.cig, seen_at.loaded_evidence.changes
        said = [f"**{code_span(vertex.name)}** in {describe_location(seen_at, vertex)}"]
        changed = changes.describe_change(vertex.id, with_commit=not has_blame) if changes else None
        said += [f"It {escape_line(changed)}."] if changed else []
        if vertex.id in cig.mapped:
            mapped = cig[cig.mapped[vertex.id]]
            own = own_sub_issue(cig, vertex.id) if cig.is_confirmed(vertex.id) else None
            is_about_it = own is None or mapped.vertices[0] == vertex.id
            for it in dict.fromkeys(filter(None, [own, mapped if is_about_it else None])):
                if it.id not in told and not (changed and it.text_by == OFFLINE):
                    said.append(self._sentence(seen_at, it))
        return " ".join(said)

    def _sentence(self, seen_at: Explorer, sub_issue: SubIssue) -> str:
        """The offline reasoner's is about the code at that step. Others' are as they are now."""
        if sub_issue.text_by == OFFLINE:
            sub_issue = seen_at.cig.by_id.get(sub_issue.id, sub_issue)
        return sentence_of(self.explorer.cig, sub_issue)

    def _link(self, seen_at: Explorer, id_: str) -> str:
        """Less a definition's last commit, where the commits of its marked lines are named."""
        said = self._sentence(seen_at, self.explorer.cig[id_])
        changes = seen_at.loaded_evidence.changes
        for it in self._confirmed:
            if changes and it.has_blame and it.vertex.id in self.explorer.cig[id_].vertices[:1]:
                long = changes.describe_change(it.vertex.id) or ""
                short = changes.describe_change(it.vertex.id, with_commit=False) or ""
                said = said.replace(prose(long, [it.vertex.name]), prose(short, [it.vertex.name]))
        return said

    def _chain(self, first: _Entry, room: int) -> str:
        explorer, cig = self.explorer, self.explorer.cig
        steps = [self._link(first.seen_at, id_) for id_ in first.chain]
        if not steps:
            return ""
        if len(steps) > room:
            steps[room - 1 : -1] = [f"… {counted(len(steps) - room, 'more cause')} …"]
        steps.append(
            f"{_way_to(explorer, first.chain[-1])}{as_written(explorer.exploration.title)}"
        )
        lines = [f"### From {code_span(first.vertex.name)} to the symptom"]
        edges = (cig.edge(*ends) for ends in pairwise(first.chain))
        authors = {*(it.added_by for it in edges), *(cig[id_].text_by for id_ in first.chain)}
        if authors != {PERSON}:
            lines.append("A reasoner proposed some or all of these links. They are estimates.")
        return "\n".join([*lines, *(f"{at}. {step}" for at, step in enumerate(steps, 1))])

    @cached_property
    def _reasons(self) -> dict[str, Marker]:
        """The steps with a note that ruled out what is still ruled out, by sub-issue or vertex."""
        explorer, cig = self.explorer, self.explorer.cig
        found: dict[str, Marker] = {}
        for marker in explorer.line:
            if marker.kind is StepKind.PRUNE and marker.subject in _pruned(cig):
                found[marker.subject] = marker
            elif marker.kind is StepKind.NOT_HERE and marker.note:
                before, after = (explorer.at(it).cig for it in (marker.parent, marker.number))
                new = {*_cleared(after)} - {*_cleared(before)}
                found |= dict.fromkeys(new.intersection(_cleared(cig)), marker)
        return {id_: marker for id_, marker in found.items() if marker.note}

    @cached_property
    def _notes(self) -> list[str]:
        noted = (it for it in self.explorer.line if it.note and it not in self._reasons.values())
        return [step_note(self.explorer, marker) for marker in noted]

    @cached_property
    def _ruled_out(self) -> list[str]:
        cig = self.explorer.cig
        said = {id_: f"The fault is not in {self._apart(id_)}." for id_ in _cleared(cig)}
        for id_ in _pruned(cig):
            # Its code may yet be at fault in another way.
            is_open = any(vertex not in cig.ruled_out for vertex in cig[id_].vertices)
            names = ", ".join(map(self._apart, cig[id_].vertices))
            said[id_] = (
                f"One line of thought was pruned: “{sentence_of(cig, cig[id_])}”"
                if is_open
                else f"{names}: pruned."
            )
        found = [
            f"{said.pop(id_)} {as_written(marker.note)}" for id_, marker in self._reasons.items()
        ]
        found += said.values()
        if right := [*dict.fromkeys(self._right_throughout())]:
            found.append(f"The answers cleared every recorded call of {_some_of(right)}.")
        return found

    def _apart(self, id_: str) -> str:
        """Its name, or its id where the note blames a namesake."""
        name = id_.rpartition("::")[2]
        is_shared = any(it.vertex.name == name for it in self._confirmed or self._guesses)
        return code_span(id_ if is_shared else name)

    def _right_throughout(self) -> Iterator[str]:
        """One right call does not rule a function out, nor does any if the note blames it."""
        if (session := self.explorer.debug_session) is None:
            return
        tree, blamed = session.tree, {it.vertex.id for it in self._confirmed or self._guesses}
        still_open = set(tree.ran_code[~session.cleared[tree.ran_at]].tolist())
        right = session.calls_judged(Judgement.RIGHT)
        right = [call for call in right if blamed.isdisjoint(tree.vertices_beneath(call))]
        beneath = (code for call in right for code in tree.code_beneath(call))
        for code in (*tree.code_of[right], *beneath):
            if code not in still_open:
                yield self._apart(tree.code[code])


def _chain_as_confirmed(then: Cig, now: Cig, vertex: Vertex) -> tuple[str, ...]:
    """A fix moves the scores, and so the strongest chain. Only the person's edits may end it."""
    _, chain = strongest_chains(then).get(then.mapped[vertex.id], (0, ()))
    is_whole = all(now.digraph.has_edge(*ends) for ends in pairwise((*chain, ROOT)))
    if chain and is_whole and now.live.issuperset(chain) and vertex.id in now[chain[0]].vertices:
        return chain
    return strongest_chains(now)[now.mapped[vertex.id]][1]


def _pruned(cig: Cig) -> list[str]:
    return [sub_issue.id for sub_issue in cig.sub_issues if sub_issue.pruned]


def _cleared(cig: Cig) -> list[str]:
    return [id_ for id_, verdict in cig.verdicts.items() if verdict is Verdict.NOT_HERE]


def _quoted(cause: _Entry, room: int) -> str:
    """Only the person can pick lines. Without marks, it is a whole change, all the code or none."""
    explorer, vertex = cause.seen_at, cause.vertex
    code = code_of(explorer, vertex) or []
    if marked := explorer.cig.marked_lines.get(vertex.id, ()):
        around = [it for it in code if any(it[0] + step in marked for step in (-1, 0, 1))]
        around = [it for it in around if it[0] in marked or it[1].strip()]
        if len(around) <= room:
            return _listing(cause, around, marked)
        more = len(marked) - room
        rest = f"\nAnd {counted(more, 'more marked line')}." if more > 0 else ""
        return _listing(cause, [it for it in code if it[0] in marked][:room], marked) + rest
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
        return f"No line is marked. This is {what}:\n{_listing(cause, code)}"
    return "No line is marked."


def _listing(cause: _Entry, code: NumberedLines, marked: tuple[int, ...] = ()) -> str:
    """Numbered, since lines may have been left out."""
    if not code:
        return ""
    label_of = cells_for(cause.seen_at, cause.vertex).label
    width = max(len(label_of(number)) for number, _ in code)
    texts = dedent("\n".join(_short(text) for _, text in code)).split("\n")
    rows, last = [], code[0][0]
    for (number, _), text in zip(code, texts, strict=True):
        if marked and number > last + 1:
            rows.append(f"  {'…':>{width}}")
        last = number
        margin = ("> " if number in marked else "  ") if marked else ""
        rows.append(f"{margin}{label_of(number):>{width}}  {text}".rstrip())
    return code_block("\n".join(rows), lexer_for(cause.vertex.path).aliases[0])


def _short(line: str) -> str:
    return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…"


def _way_to(explorer: Explorer, topmost: str) -> str:
    """The calls between the highest wrong one and the symptom, less what is ruled out."""
    session = explorer.debug_session
    calls = [at for at, it in session.wrong.items() if it.sub_issue == topmost] if session else []
    if not (session and calls):
        return "The symptom: "
    tree, cig = session.tree, explorer.cig
    ruled_out = cig.ruled_out.union(*(cig[id_].vertices for id_ in _pruned(cig)))
    above = (
        code_span(call_name(tree.run, at))
        for at in tree.callers(calls[0])
        if tree.code_of[at] >= 0 and tree.code[tree.code_of[at]] not in ruled_out
    )
    names = list(dict.fromkeys(above))
    if len(names) > 6:
        names[3:-3] = ["…"]
    return f"Through {', '.join(names)} to the symptom: " if names else "The symptom: "


def _list(heading: str, items: list[str], room: int) -> str:
    if len(items) > room + 1:
        items = [*items[:room], f"And {len(items) - room:,} more."]
    return "\n".join([f"### {heading}", *(f"- {item}" for item in items)]) if items else ""
