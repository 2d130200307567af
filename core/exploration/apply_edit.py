"""Turns an edit into the change that it makes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, assert_never

import msgspec

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.cig.iteration import Proposal
from core.cig.roles import assign_roles
from core.debugging import answers, carry_over
from core.debugging.derived_edges import with_derived_edges
from core.errors import UserError
from core.evidence.change_impact import Companion
from core.evidence.hints import new_hint
from core.evidence.item import Document, EvidenceItem
from core.evidence.runs import RunEvidence
from core.exploration import commands, evidence_edits, graph_edits
from core.exploration.steps import Change, StepKind
from core.rdfs.model import Vertex


class EditContext(Protocol):
    """What an edit may need beyond the CIG."""

    def vertex_named(self, name: str) -> Vertex: ...

    def load(self, digest: str, kind: type[Document]) -> Document:
        """The `EvidenceStore`."""

    def read_evidence(self, command: commands.AddEvidence) -> EvidenceItem: ...

    def rescore(self, cig: Cig, with_symptoms: bool) -> tuple[Cig, Proposal] | None:
        """See `evidence_edits.Rescore`."""

    def companions_of(self, cig: Cig, confirmed: Vertex) -> list[Companion]: ...

    def earlier_graphs(self) -> Iterable[Cig]:
        """The graph before each of the latest consecutive evidence steps, the newest first."""


def check_author(command: commands.Command) -> None:
    if command.author != PERSON and not isinstance(command, commands.AgentCommand):
        raise UserError(f"Only the person edits an exploration. {command.author} may propose.")


def apply_edit(edit: commands.Edit, cig: Cig, context: EditContext, first_number: int) -> Change:
    """A new sub-issue gets `first_number`, which no branch has used."""
    check_author(edit)
    if isinstance(edit, commands.AddTrial):
        return evidence_edits.add_trial(cig, edit)
    edit, symptoms_of = _resolved(edit, cig, context), None
    if isinstance(edit, commands.AnswerQuestion) and edit.author != PERSON:
        after, summary = answers.add_opinion(cig, context.load, edit.author, _said(edit))
        return Change(StepKind.ANSWER, summary, after, edit.author, command=edit)
    if isinstance(edit, commands.AddEvidence):
        change, item = evidence_edits.add_evidence(cig, context.read_evidence(edit), first_number)
        # An outside agent's sub-issues come only as proposals, which Review can hold.
        symptoms_of = item if item.BRINGS_SYMPTOMS and edit.author == PERSON else None
    else:
        change = _change_by(edit, cig, context, first_number)
    change = replace(change, author=edit.author, command=edit.for_storage())
    if isinstance(edit, commands.Withdraw) and (
        earlier := _same_graph_earlier(change.cig, context)
    ):
        return replace(change, cig=earlier)
    change = _with_edges_and_suspects(change, context)
    if isinstance(edit, commands.EvidenceEdit):
        change = evidence_edits.with_new_scores(change, context.rescore, first_number, symptoms_of)
    if change.kind is StepKind.HINT:
        # The hint has only now been read, and the suspects' chances depend on that.
        change = _with_edges_and_suspects(evidence_edits.with_reading(change), context)
    return replace(change, cig=assign_roles(change.cig))


def with_evidence_kept(
    change: Change, items: Iterable[EvidenceItem], context: EditContext, first_number: int
) -> Change:
    """An undo takes back what the person did, and keeps what came by itself in the meantime."""
    for item in items:
        added, kept = evidence_edits.add_evidence(
            change.cig, item, first_number + len(change.added)
        )
        change = replace(change, cig=added.cig, added=change.added + added.added)
        change = _with_edges_and_suspects(change, context)
        symptoms_of = kept if kept.BRINGS_SYMPTOMS else None
        change = evidence_edits.with_new_scores(change, context.rescore, first_number, symptoms_of)
    return replace(change, cig=assign_roles(change.cig))


def _resolved(edit: commands.Edit, cig: Cig, context: EditContext) -> commands.Edit:
    """With an id in place of a name, and an answer as it is meant at the open question."""
    if isinstance(edit, commands.VertexEdit):
        return msgspec.structs.replace(edit, vertex=_vertex(edit, cig, context).id)
    if isinstance(edit, commands.AnswerQuestion):
        session = answers.session_for(edit.author, cig, context.load)
        verdict, call = answers.resolve_answer(session, edit.verdict, edit.call)
        return msgspec.structs.replace(edit, verdict=verdict, call=call)
    return edit


def _said(edit: commands.AnswerQuestion) -> answers.Statement:
    assert edit.call is not None
    return answers.Statement(edit.call, edit.verdict, edit.path, edit.extent)


def _vertex(edit: commands.VertexEdit, cig: Cig, context: EditContext) -> Vertex:
    return cig.vertices.get(edit.vertex) or context.vertex_named(edit.vertex)


def _change_by(edit: commands.Edit, cig: Cig, context: EditContext, number: int) -> Change:
    assert not isinstance(edit, commands.AddEvidence | commands.AddTrial)
    new_id = f"S{number}"
    match edit:
        case commands.Prune(id_):
            return graph_edits.prune(cig, id_)
        case commands.Restore(id_):
            return graph_edits.restore(cig, id_)
        case commands.NotHere():
            return graph_edits.not_here(cig, _vertex(edit, cig, context))
        case commands.Confirm(_, lines):
            vertex = _vertex(edit, cig, context)
            change = graph_edits.confirm(cig, vertex, lines, new_id)
            return graph_edits.with_companions(
                change, vertex, context.companions_of(change.cig, vertex)
            )
        case commands.Reweigh(cause, effect, psi):
            return graph_edits.reweigh(cig, cause, effect, psi)
        case commands.Add(_, text, effect, role, psi):
            return graph_edits.add(
                cig, new_id, _vertex(edit, cig, context), text, effect, psi, role
            )
        case commands.Reword(id_, text):
            return graph_edits.reword(cig, id_, text)
        case commands.Link(cause, effect, psi):
            return graph_edits.link(cig, cause, effect, psi)
        case commands.Unlink(cause, effect):
            return graph_edits.unlink(cig, cause, effect)
        case commands.Map(id_, _, role):
            return graph_edits.map_vertex(cig, id_, _vertex(edit, cig, context), role)
        case commands.Unmap(id_, vertex_id):
            return graph_edits.unmap_vertex(cig, id_, vertex_id)
        case commands.MergeDuplicate(duplicate, into):
            return graph_edits.merge_duplicate(cig, duplicate, into)
        case commands.GiveHint(text, replacing):
            id_ = evidence_edits.hint_named(cig, replacing).id if replacing else ""
            return evidence_edits.add_evidence(cig, new_hint(text, id_), number)[0]
        case commands.TurnHint(id_, clause):
            return evidence_edits.turn_hint(cig, id_, clause)
        case commands.AnswerQuestion():
            after, answer, summary = answers.add_answer(cig, context.load, _said(edit), number)
            subject, added = answer.sub_issue, answer.added
            return Change(StepKind.ANSWER, summary, after, subject=subject, added=added)
        case commands.ReplaceRun(content):
            new = context.read_evidence(commands.AddRun("the new recording", content))
            assert isinstance(new, RunEvidence)
            after, summary = carry_over.with_new_recording(cig, new, context.load, number)
            added = tuple(it for it in after.by_id if it not in cig.by_id)
            return Change(StepKind.RERUN, summary, after, added=added)
        case commands.Withdraw(id_):
            return evidence_edits.withdraw(cig, id_, context.load)
        case _:
            assert_never(edit)


def _with_edges_and_suspects(change: Change, context: EditContext) -> Change:
    return replace(change, cig=answers.with_suspects(with_derived_edges(change.cig), context.load))


def _same_graph_earlier(cig: Cig, context: EditContext) -> Cig | None:
    """An earlier graph with the same evidence, if nothing but evidence has changed since.

    Scoring anew would not give its numbers back, as a reasoner weighs each edge when it adds it.
    """
    wanted = (cig.evidence.by_id, cig.opinions)
    return next(
        (it for it in context.earlier_graphs() if (it.evidence.by_id, it.opinions) == wanted), None
    )
