"""What the person has said along a branch, kept from their commands and not from the CIG."""

from copy import deepcopy
from dataclasses import dataclass, field

from core.cig.graph import Role
from core.cig.ranking import ranked_vertices
from core.exploration import commands

PICKED = {Role.CHANGE: 0.9, Role.EXPLAINS: 0.3}


@dataclass
class Ledger:
    texts: dict = field(default_factory=dict)  # by sub-issue
    pruned: set = field(default_factory=set)
    psis: dict = field(default_factory=dict)  # by an edge's ends; none for a removed edge
    roles: dict = field(default_factory=dict)  # by vertex, as are the next two
    scores: dict = field(default_factory=dict)
    cleared: set = field(default_factory=set)

    def after(self, edit, change):
        new = deepcopy(self)
        new._enter(edit, change)
        return new

    def _enter(self, edit, change):
        match edit:
            case commands.Prune(id_):
                self.pruned.add(id_)
            case commands.Restore(id_):
                self.pruned.remove(id_)
            case commands.Reword(id_, text):
                self.texts[id_] = text
            case commands.Reweigh(cause, effect, psi) | commands.Link(cause, effect, psi):
                self.psis[cause, effect] = psi
            case commands.Unlink(cause, effect):
                self.psis[cause, effect] = None
            case commands.Add(vertex, text, effect, role, psi):
                self.texts[change.subject], self.psis[change.subject, effect] = text, psi
                self._pick(vertex, role)
            case commands.Map(_, vertex, role):
                self._pick(vertex, role)
            case commands.Confirm(vertex):
                self._pick(vertex, Role.CHANGE, is_scored=bool(change.added))
            case commands.NotHere(vertex):
                self.roles[vertex] = Role.EXPLAINS
                self.cleared.add(vertex)
            case commands.Unmap(_, vertex) if vertex not in change.cig.mapped:
                self.roles.pop(vertex, None)
                self.scores.pop(vertex, None)
            case commands.MergeDuplicate(duplicate, into):
                self.texts.pop(duplicate, None)
                kept = (ends for ends in self.psis if not {duplicate, into} & set(ends))
                self.psis = {ends: self.psis[ends] for ends in kept}

    def _pick(self, vertex, role, is_scored=True):
        self.roles[vertex] = role
        if is_scored:
            self.scores[vertex] = PICKED[role]
        if role is Role.CHANGE:
            self.cleared.discard(vertex)

    def check(self, cig):
        assert {id_: cig[id_].text for id_ in self.texts} == self.texts
        assert {x.id for x in cig.sub_issues if x.pruned} == self.pruned
        psis = {(edge.cause, edge.effect): edge.psi for edge in cig.edges}
        assert {ends: psis.get(ends) for ends in self.psis} == self.psis
        assert self.roles.keys() - self.cleared <= cig.mapped.keys()
        for mapping in (m for x in cig.sub_issues for m in x.mappings):
            assert mapping.role is self.roles.get(mapping.vertex.id, mapping.role)
            assert mapping.score == self.scores.get(mapping.vertex.id, mapping.score)
        for found in ranked_vertices(cig):
            assert found.id not in self.cleared
            if found.id in self.roles:
                assert found.in_answer is (self.roles[found.id] is Role.CHANGE)
            if found.id in self.scores and found.id not in cig.verdicts:
                assert found.score == self.scores[found.id]
