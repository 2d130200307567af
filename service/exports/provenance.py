"""What an export rests on, in words: the code that was read, the evidence, and any notes."""

import re

from core.cig.graph import SubIssue
from core.diff.model import Changes
from core.evidence.good_version import GoodVersion
from core.evidence.hints import Hint, is_against
from core.exploration.steps import Marker, StepKind
from core.rdfs.model import Vertex
from core.sources.addresses import source_label
from core.sources.history import Commit
from core.text import counted, listed
from service.exploring.explorer import Explorer
from service.exploring.stored_code import cells_for
from service.exports.markdown_text import (
    as_written,
    code_span,
    escape_line,
    place_of,
    prose,
    some_of,
)
from service.repositories.code_links import describe_difference_from_commit
from service.repositories.unread_warnings import unread_warning


def describe_source(explorer: Explorer) -> str:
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
        found.append(f"A {run.kind}, {code_span(run.name)}{judged}.")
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
    changed = f", last changed in {some_of(words)}" if commits else ""
    return f"The fault is marked at {listed(places)}{changed}." if places else ""


def _has_same_good_version(then: Explorer, now: Explorer) -> bool:
    was, is_now = (it.loaded_evidence.changes for it in (then, now))
    return bool(was and is_now and (was.commit or was.good) == (is_now.commit or is_now.good))


def _good_version(explorer: Explorer, good: GoodVersion) -> str:
    changes = explorer.load(good.digest, Changes)
    name = code_span(changes.good)
    if changes.commit and not changes.commit.startswith(changes.good):
        name += f" ({changes.commit[:12]})"
    comparing = (StepKind.GOOD, StepKind.BASELINE, StepKind.NEW_SNAPSHOT)
    kinds = [it.kind for it in explorer.line if it.kind in comparing]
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
