"""Turns an edit into the change that it makes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import assert_never

import msgspec

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.cig.roles import assign_roles
from core.debugging import answers, opinions
from core.debugging.derived_edges import with_derived_edges
from core.errors import UserError
from core.evidence.change_impact import Companion
from core.evidence.collection import EvidenceStore, GoodVersion, RunEvidence
from core.exploration import commands, edits, evidence_edits
from core.exploration.commands import Edit
from core.exploration.steps import Change, StepKind
from core.rdfs.model import Vertex


@dataclass(frozen=True)
class EditContext:
    """What an edit may need beyond the CIG."""

    first_number: int  # for a new sub-issue: no branch has used it
    vertex_named: Callable[[str], Vertex]
    rescore: evidence_edits.Rescore
    kept: EvidenceStore
    read_run: Callable[[commands.AddRun], RunEvidence]
    companions_of: Callable[[Cig, Vertex], list[Companion]]
    compare_with: Callable[[str], GoodVersion]
    # The graphs of the steps from which only changes of evidence lead here, the newest first.
    before_evidence_changed: Callable[[], Iterable[Cig]] = tuple


def check_author(command: commands.Command) -> None:
    if command.author != PERSON and not isinstance(command, commands.AgentCommand):
        raise UserError(f"Only the person edits an exploration. {command.author} may propose.")


def apply_edit(edit: Edit, cig: Cig, setting: EditContext) -> Change:
    check_author(edit)
    if isinstance(edit, commands.AnswerQuestion) and edit.author != PERSON:
        change = opinions.opine(cig, setting.kept, edit.author, edit.call, edit.verdict)
        settled = msgspec.structs.replace(edit, call=change.cig.opinions[-1].call)
        return replace(change, command=settled)
    new_id = f"S{setting.first_number}"
    # The step keeps the command with all that it left open settled.
    if isinstance(edit, commands.VertexEdit):
        vertex = cig.vertices.get(edit.vertex) or setting.vertex_named(edit.vertex)
        edit = msgspec.structs.replace(edit, vertex=vertex.id)
        change = _on_vertex(edit, cig, vertex, new_id)
        if isinstance(edit, commands.Confirm):
            change = edits.with_companions(
                change, vertex, setting.companions_of(change.cig, vertex)
            )
    elif isinstance(edit, commands.AnswerQuestion):
        call = answers.call_meant(answers.require_session(cig, setting.kept), edit.call)
        edit = msgspec.structs.replace(edit, call=call)
        change = answers.answer(cig, setting.kept, call, edit.verdict, new_id)
    elif isinstance(edit, commands.AddRun):
        if edit.author != PERSON and cig.evidence.answers:
            raise UserError(
                "The person is answering questions about a run, and another would set their "
                "answers aside. Use that run, or ask them to add this one."
            )
        change = replace(evidence_edits.add_run(cig, setting.read_run(edit)), author=edit.author)
        edit = msgspec.structs.replace(edit, content=b"")
    elif isinstance(edit, commands.SetGoodVersion):
        change = evidence_edits.give_good(cig, setting.compare_with(edit.rev))
    else:
        change = _changed(edit, cig, setting.kept)
    if isinstance(edit, commands.Withdraw) and (earlier := _as_it_was(change.cig, setting)):
        return replace(change, cig=earlier, command=edit)
    after = answers.with_suspects(with_derived_edges(change.cig), setting.kept)
    change = replace(change, cig=after)
    if isinstance(edit, commands.EvidenceEdit):
        change = evidence_edits.rescored(change, setting.rescore, setting.first_number)
    if change.kind is StepKind.HINT:  # which has only now been read
        change = replace(change, cig=answers.with_suspects(change.cig, setting.kept))
    return replace(change, cig=assign_roles(change.cig), command=edit)


def _as_it_was(cig: Cig, setting: EditContext) -> Cig | None:
    """An earlier step's graph with this same evidence, if nothing but evidence has changed since.

    Scoring anew would not give its numbers back, as a reasoner weighs each edge when it adds it.
    """
    wanted = (cig.evidence.by_id, cig.opinions)
    earlier = setting.before_evidence_changed()
    return next((it for it in earlier if (it.evidence.by_id, it.opinions) == wanted), None)


def _changed(edit: Edit, cig: Cig, kept: EvidenceStore) -> Change:
    assert not isinstance(
        edit, commands.VertexEdit | commands.AnswerQuestion | commands.AddEvidence
    )
    match edit:
        case commands.Prune(id_):
            return edits.prune(cig, id_)
        case commands.Restore(id_):
            return edits.restore(cig, id_)
        case commands.Reweigh(cause, effect, psi):
            return edits.reweigh(cig, cause, effect, psi)
        case commands.Reword(id_, text):
            return edits.reword(cig, id_, text)
        case commands.Link(cause, effect, psi):
            return edits.link(cig, cause, effect, psi)
        case commands.Unlink(cause, effect):
            return edits.unlink(cig, cause, effect)
        case commands.MergeDuplicate(duplicate, into):
            return edits.merge_duplicate(cig, duplicate, into)
        case commands.GiveHint(text, replacing):
            return evidence_edits.give_hint(cig, text, replacing)
        case commands.TurnHint(id_, clause):
            return evidence_edits.turn_hint(cig, id_, clause)
        case commands.Withdraw(id_):
            return evidence_edits.withdraw(cig, id_, kept)
        case _:
            assert_never(edit)


def _on_vertex(edit: commands.VertexEdit, cig: Cig, vertex: Vertex, new_id: str) -> Change:
    match edit:
        case commands.NotHere():
            return edits.not_here(cig, vertex)
        case commands.Confirm(_, lines):
            return edits.confirm(cig, vertex, lines, new_id)
        case commands.Add(_, text, effect, role, psi):
            return edits.add(cig, new_id, vertex, text, effect, psi, role)
        case commands.Map(id_, _, role):
            return edits.map_vertex(cig, id_, vertex, role)
        case commands.Unmap(id_):
            return edits.unmap_vertex(cig, id_, vertex.id)
        case _:
            assert_never(edit)
