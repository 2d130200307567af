"""Whatever is done, in whatever order and on whichever step, these hold."""

import math
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import networkx as nx
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from core.cig import edits, restructuring
from core.cig.archive import flaw_in
from core.cig.graph import ROOT, CausalEdge, Mapping, Role, SubIssue
from core.cig.proposal import Proposal
from core.cig.ranking import rank
from core.errors import UserError
from service.exploring.explorer import new_token, resume, start
from service.workspace import Workspace
from tests.support import ISSUE, SHOP

WEIGHTS = st.floats(0, 1)


class Wayward:
    """Proposes anything at all: cycles, orphans, dead effects and pruned code."""

    name = "wayward"

    def __init__(self, draw):
        self.draw = draw

    def propose(self, case, chosen, observation):
        vertices = st.sampled_from(case.rdfs.ids).map(case.rdfs.__getitem__)
        mappings = st.builds(Mapping, vertices, st.sampled_from(Role), WEIGHTS, st.just(False))
        new = tuple(SubIssue(id_, self.draw(st.text()), (self.draw(mappings),)) for id_ in "abc")
        ends = st.sampled_from([*"abc", ROOT, *case.cig.by_id])
        edges = st.lists(st.builds(CausalEdge, ends, ends, WEIGHTS), min_size=4, max_size=12)
        return Proposal(new, tuple(self.draw(edges)))


class Exploring(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace(Path(self.folder.name))
        self.here = start(self.workspace, str(SHOP), ISSUE).search(new_token())
        self.made = [self.here]

    def teardown(self):
        reopened = Workspace(Path(self.folder.name))
        for made in self.made:
            assert resume(reopened, made.exploration.id, made.number).step == made.step
        added = [id_ for made in self.made for id_ in made.step.change.added]
        assert len(added) == len(set(added))
        assert flaw_in(reopened.explorations.archive(self.here.exploration.id)) is None
        self.folder.cleanup()

    def act(self, action):
        with suppress(UserError):
            self.here = action(new_token())
            self.made.append(self.here)

    def edit(self, edit, *arguments):
        self.act(partial(self.here.edit, edit=lambda cig: edit(cig, *arguments)))

    def some(self, data, items):
        return data.draw(st.sampled_from(list(items)))

    @rule()
    def step(self):
        self.act(self.here.iterate if self.here.cig.queue else self.here.search)

    @rule(data=st.data())
    def expand_waywardly(self, data):
        chosen = self.some(data, self.here.cig.by_id)
        self.act(partial(self.here.iterate, reasoner=Wayward(data.draw), out_of_turn=chosen))

    @rule(data=st.data(), edit=st.sampled_from([edits.prune, edits.restore]))
    def prune_or_restore(self, data, edit):
        self.edit(edit, self.some(data, self.here.cig.by_id))

    @rule(data=st.data(), edit=st.sampled_from([edits.not_here, edits.confirm]))
    def judge(self, data, edit):
        self.edit(edit, self.some(data, self.here.cig.mapped))

    @rule(data=st.data(), psi=WEIGHTS)
    def reweigh(self, data, psi):
        edge = self.some(data, self.here.cig.edges)
        self.edit(edits.reweigh, edge.cause, edge.effect, psi)

    @rule(text=st.text() | st.just("see `postage`"))
    def hint(self, text):
        self.edit(edits.hint, text)

    @rule(data=st.data(), psi=WEIGHTS)
    def link(self, data, psi):
        ids = self.here.cig.digraph
        self.edit(restructuring.link, self.some(data, ids), self.some(data, ids), psi)

    @rule(
        data=st.data(), edit=st.sampled_from([restructuring.unlink, restructuring.merge_duplicate])
    )
    def unlink_or_merge(self, data, edit):
        ids = self.here.cig.digraph
        self.edit(edit, self.some(data, ids), self.some(data, ids))

    @rule(data=st.data(), role=st.sampled_from(Role), is_new=st.booleans())
    def add_or_map(self, data, role, is_new):
        cig = self.here.cig
        vertex, id_ = self.some(data, cig.vertices.values()), self.some(data, cig.digraph)
        if is_new:
            add = partial(restructuring.add, vertex=vertex, text="x", effect=id_, psi=1, role=role)
            self.act(partial(self.here.add, edit=add))
        else:
            self.edit(restructuring.map_vertex, id_, vertex, role)

    @rule(data=st.data())
    def unmap(self, data):
        sub_issue = self.some(data, self.here.cig.sub_issues)
        self.edit(restructuring.unmap_vertex, sub_issue.id, self.some(data, sub_issue.vertices))

    @rule(data=st.data())
    def go_back(self, data):
        self.here = self.made[self.some(data, range(len(self.made)))]

    @invariant()
    def is_acyclic_and_live_means_reaching_the_root(self):
        cig = self.here.cig
        graph = nx.DiGraph((edge.cause, edge.effect) for edge in cig.edges)
        assert nx.is_directed_acyclic_graph(graph)
        assert nx.ancestors(graph, ROOT) == cig.by_id.keys()
        graph.remove_nodes_from(x.id for x in cig.sub_issues if x.pruned)
        assert cig.live == {id_ for id_ in graph if nx.has_path(graph, id_, ROOT)}

    @invariant()
    def influence_matches_its_formula(self):
        cig = self.here.cig
        for id_ in cig.by_id:
            psis = [e.psi for e in cig.edges if e.cause == id_ and e.effect in cig.live]
            expected = 1 - math.prod(1 - psi for psi in psis)
            assert math.isclose(cig.influence(id_), expected, abs_tol=1e-8)

    @invariant()
    def prune_then_restore_changes_nothing(self):
        cig = self.here.cig
        for standing in (x.id for x in cig.sub_issues if not x.pruned):
            restored = edits.restore(edits.prune(cig, standing).cig, standing).cig
            assert restored == cig
            assert rank(restored) == self.here.step.ranking

    @invariant()
    def ruled_out_code_is_never_ranked(self):
        assert self.here.cig.ruled_out.isdisjoint(x.id for x in self.here.step.ranking.functions)


TestExploring = Exploring.TestCase
TestExploring.settings = settings(max_examples=20, stateful_step_count=25)
