"""The root-cause note: short enough for an issue thread, a pull request or a coding agent."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from core.cig.authors import EXPERIMENT, OFFLINE, PERSON
from core.cig.graph import ROOT, Basis, Cig, SubIssue, Verdict
from core.cig.ranking import ranked_vertices, strongest_chains
from core.exploration.steps import Marker, StepKind
from core.rdfs.model import Vertex
from core.text import counted
from service.exploring.explorer import Explorer
from service.exploring.good_version import commits_of_marked_lines
from service.exploring.stored_code import code_of
from service.exports.markdown_text import (
    as_written,
    code_span,
    escape_line,
    prose,
    sentence_of,
    some_of,
)
from service.exports.provenance import (
    cautions_of,
    describe_location,
    describe_source,
    evidence_of,
    marks_of,
    step_note,
)
from service.exports.quoted_code import quote_code
from service.exports.run_findings import (
    callers_of,
    cleared_code,
    describe_experiment,
    describe_failure,
    describe_link,
    describe_trust,
    found_code,
    open_points,
)
from service.exports.verification import describe_verification

MOST_LINES = 60
MOST_CODE = 14
GUESSES = 3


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


def _mapped_code(at: Explorer, vertex: Vertex) -> list[str]:
    mapping = at.cig[at.cig.mapped[vertex.id]].mappings
    own = (it.vertex for it in mapping if it.vertex.id == vertex.id and not it.vanished)
    return [text for it in own for _, text in code_of(at, it) or []]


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
        parts += [self._failure, describe_experiment(self.explorer.cig)]
        count = max(room // 4, 1)
        if confirmed := self._confirmed:
            with_code, others = confirmed[:count], [it.heading for it in confirmed[count:]]
            parts.append(f"Confirmed as the cause, in {self._origin}:")
            parts += [
                f"{it.heading}\n{quote_code(it.seen_at, it.vertex, room)}".rstrip()
                for it in with_code
            ]
            parts.append(_list("Confirmed too", others, room))
            heading = "Also at fault by the answers, and not confirmed"
            parts.append(_list(heading, [it.heading for it in self._found], room // 4))
        elif breaking := self._breaking:
            parts.append(_list(f"The change that broke it, in {self._origin}", breaking, room))
            tested = self.explorer.cig.tested
            others = [it.heading for it in self._found if it.vertex.id not in tested]
            parts.append(_list("At fault by the answers", others, room // 4))
        else:
            named = (self._found or self._guesses)[: max(room, GUESSES)]
            said = "The likeliest so far, as guesses:" if named else "No code is suspected."
            said = "The answers found a fault in:" if self._found else said
            verification = self.explorer.cig.evidence.verification
            state = "**Nothing is confirmed yet**"
            if verification and verification.passes:
                state = "**The failure is gone**, though no code is marked as its cause"
            parts.append(f"{state}, in {self._origin}. {said}")
            parts.append("\n".join(f"- {it.heading}" for it in named))
        parts += [
            _list("Notes", self._notes, room // 2),
            *(self._chain(it, room) for it in self._explained[:count]),
            describe_verification(self.explorer, max(room // 3, 1)),
            _list("Still open", self._open_points, room // 4),
            _list("Evidence", evidence_of(self.explorer, self._then), room // 2),
            _list("Ruled out", self._ruled_out, room // 2),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    @cached_property
    def _failure(self) -> str:
        return describe_failure(self.explorer)

    @cached_property
    def _open_points(self) -> list[str]:
        session = self.explorer.debug_session
        return open_points(session, self.explorer.cig) if session else []

    @cached_property
    def _found_code(self) -> dict[str, str]:
        session = self.explorer.debug_session
        return found_code(session) if session else {}

    @property
    def _blamed(self) -> list[_Entry]:
        known = [*self._confirmed, *self._found]
        return known or (self._tested if self._breaking else self._guesses)

    @property
    def _explained(self) -> list[_Entry]:
        """Those whose chains are told: the first, the experiment's, and all that answers found."""
        first = self._blamed[:1]
        further = [it for it in self._blamed[1:] if it.vertex.id in self._found_code]
        told = {it.chain for it in (*first, *further)}
        return [*first, *(it for it in self._tested[:1] if it.chain not in told), *further]

    @cached_property
    def _then(self) -> Explorer:
        """The step whose code the note is about: that of the first cause, as it was confirmed."""
        confirmed = confirmed_code(self.explorer.cig)
        return as_confirmed(self.explorer, confirmed[0]) if confirmed else self.explorer

    @cached_property
    def _origin(self) -> str:
        return describe_source(self._then)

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
            if describe_source(then) != self._origin:
                said.append(f"It was read in {describe_source(then)}.")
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
    def _found(self) -> list[_Entry]:
        """The code that the answers found at fault, and that has no verdict."""
        explorer, ranked = self.explorer, {it.id: it for it in ranked_vertices(self.explorer.cig)}
        found = []
        for id_, reason in self._found_code.items():
            if (it := ranked.get(id_)) and id_ not in explorer.cig.verdicts:
                heading = f"{self._named(explorer, it.vertex, it.chain)} {reason}"
                found.append(_Entry(it.vertex, it.chain, heading, explorer))
        return found

    @cached_property
    def _tested(self) -> list[_Entry]:
        """The code whose change an experiment showed to break the run, with that chain."""
        explorer, cig = self.explorer, self.explorer.cig
        found, tested = {it.vertex.id: it for it in self._found}, []
        for it in (it for it in ranked_vertices(cig) if it.id in cig.tested):
            chain = cig.experiment_chain or it.chain
            own = _Entry(it.vertex, chain, self._named(explorer, it.vertex, chain), explorer)
            tested.append(replace(found.get(it.id, own), chain=chain))
        return tested

    @cached_property
    def _breaking(self) -> list[str]:
        """That code's headings, and the changes that are in no code of today's, as in data."""
        if (experiment := self.explorer.cig.evidence.experiment) is None:
            return []
        paths = {it.path for it in experiment.tested}
        others = (it for it in experiment.vertices if it.partition("::")[0] not in paths)
        return [*(it.heading for it in self._tested), *(f"**{code_span(it)}**" for it in others)]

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
                is_said = it.text_by == EXPERIMENT or (changed and it.text_by == OFFLINE)
                if it.id not in told and not is_said:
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

    def _chain(self, entry: _Entry, room: int) -> str:
        """From the recorded failure back to the cause, or else from the cause to the symptom."""
        explorer, cig, name = self.explorer, self.explorer.cig, code_span(entry.vertex.name)
        if not entry.chain:
            return ""
        edges = [cig.edge(*ends) for ends in pairwise((*entry.chain, ROOT))]
        steps = [self._link(entry.seen_at, id_) for id_ in entry.chain]
        has_bases = any(it.basis is not Basis.ESTIMATED or it.is_derived for it in edges)
        if has_bases:
            steps = [describe_link(cig, *it) for it in zip(edges, steps, strict=True)]
        if session := explorer.debug_session:
            ruled_out = cig.ruled_out.union(*(cig[id_].vertices for id_ in _pruned(cig)))
            if callers := callers_of(session, entry.chain[-1], ruled_out):
                steps[-1] = f"Through {', '.join(callers)}: {steps[-1]}"
        if len(steps) > room:
            steps[room - 1 : -1] = [f"… {counted(len(steps) - room, 'more cause')} …"]
        if self._failure:
            lines, steps = [f"### From the failure to {name}"], steps[::-1]
        else:
            lines = [f"### From {name} to the symptom"]
            steps.append(f"The symptom: {as_written(explorer.exploration.title)}")
        authors = {*(it.added_by for it in edges[:-1]), *(cig[it].text_by for it in entry.chain)}
        if not has_bases:
            is_persons = authors == {PERSON}
            proposed = "A reasoner proposed some or all of these links. They"
            lines.append(f"{'These links' if is_persons else proposed} are estimates.")
        elif entry is self._explained[0]:
            tested = "tested by undoing it, " if self._tested else ""
            lines.append(
                f"Each line is a cause of the one {'before' if self._failure else 'after'}. "
                f"In brackets is how that link is known: {tested}observed in the recording, or "
                "estimated."
            )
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
        if session := self.explorer.debug_session:
            cleared = cleared_code(session, {it.vertex.id for it in self._blamed})
            if right := [*dict.fromkeys(map(self._apart, cleared))]:
                found.append(f"The answers cleared every recorded call of {some_of(right)}.")
            found += describe_trust(session)
        return found

    def _apart(self, id_: str) -> str:
        """Its name, or its id where the note blames a namesake."""
        name = id_.rpartition("::")[2]
        is_shared = any(it.vertex.name == name for it in self._blamed)
        return code_span(id_ if is_shared else name)


def _chain_as_confirmed(then: Cig, now: Cig, vertex: Vertex) -> tuple[str, ...]:
    """A fix moves the scores, and so the strongest chain. Only the person's edits may end it."""
    _, chain = strongest_chains(then).get(then.mapped[vertex.id], (0, ()))
    is_whole = all(now.has_edge(*ends) for ends in pairwise((*chain, ROOT)))
    if chain and is_whole and now.live.issuperset(chain) and vertex.id in now[chain[0]].vertices:
        return chain
    return strongest_chains(now)[now.mapped[vertex.id]][1]


def _pruned(cig: Cig) -> list[str]:
    return [sub_issue.id for sub_issue in cig.sub_issues if sub_issue.pruned]


def _cleared(cig: Cig) -> list[str]:
    return [id_ for id_, verdict in cig.verdicts.items() if verdict is Verdict.NOT_HERE]


def _list(heading: str, items: list[str], room: int) -> str:
    if len(items) > room + 1:
        items = [*items[:room], f"And {len(items) - room:,} more."]
    return "\n".join([f"### {heading}", *(f"- {item}" for item in items)]) if items else ""
