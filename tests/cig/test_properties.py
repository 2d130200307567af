"""Whatever is done, by whichever reasoner, in whatever order and on whichever step, these hold."""

import math
import shutil
import tempfile
from pathlib import Path

import networkx as nx
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from core.cig.graph import ROOT, CausalEdge, Mapping, Role, SubIssue
from core.cig.iteration import Proposal
from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.archive import find_archive_problem
from core.reasoners.agents.reasoner import Agents
from core.reasoners.paste import PasteChannel
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from tests.cig.graphs import edited
from tests.cig.ledger import Ledger
from tests.models.replies import Scripted, findings, sub_issue
from tests.runs.shop import run_of
from tests.support import ISSUE, SHOP, git

WEIGHTS = st.floats(0, 1)
ROLES = st.sampled_from(Role)
REASONERS = st.sampled_from(["offline", "model", "paste", "wayward"])
HINTS = st.sampled_from(
    ["see `postage`", "not the coupons", "share_of, not invoice_total", "ignore money.py"]
)


class Wayward:
    """Proposes anything at all: cycles, orphans, dead effects, pruned code and revisions."""

    name = "wayward"

    def __init__(self, draw):
        self.draw = draw

    def propose(self, case, chosen, observation):
        cig = case.cig
        ids = st.sampled_from(list(cig.mapped)) | st.sampled_from(case.rdfs.ids)
        mappings = st.builds(Mapping, ids.map(case.rdfs.__getitem__), ROLES, WEIGHTS)
        new = tuple(SubIssue(id_, self.draw(st.text()), (self.draw(mappings),)) for id_ in "abc")
        ends = st.sampled_from([*"abc", ROOT, *cig.by_id])
        edges = self.draw(
            st.lists(st.builds(CausalEdge, ends, ends, WEIGHTS), min_size=4, max_size=12)
        )
        edges += [CausalEdge(*it, 0.95) for it in (*cig.digraph.edges, *cig.removed_edges)]
        roles = dict.fromkeys(cig.mapped, self.draw(ROLES))
        scores = dict.fromkeys(cig.mapped, self.draw(WEIGHTS))
        return Proposal(new, tuple(edges), roles, scores=scores, restated="Wayward's words.")


def contrary_reply(cig, chosen, vertex):
    """A model's, which turns every role, score and ψ round and brings back what was removed."""
    edges = [(edge.cause, edge.effect, 1 - edge.psi) for edge in cig.edges]
    edges += [(*ends, 0.95) for ends in cig.removed_edges]
    return findings(
        sub_issue(vertex, chosen),
        edges=[{"cause": cause, "effect": effect, "psi": psi} for cause, effect, psi in edges],
        revised=[
            {"vertex": m.vertex.id, "role": ({*Role} - {m.role}).pop(), "score": 1 - m.score}
            for x in cig.sub_issues
            for m in x.mappings
        ],
        restated="The model's words.",
    )


def hints_of(cig):
    return st.sampled_from([hint.id for hint in cig.evidence.hints] or ["H1"])


def answers_about(explorer):
    verdicts = st.sampled_from([Judgement.WRONG, *Judgement])
    calls = len(explorer.debug_session.tree) if explorer.debug_session else 1
    return st.builds(commands.AnswerQuestion, verdicts, st.integers(0, calls - 1))


def shape_of(cig, leaving_out=()):
    """All but the offline reasoner's numbers. A withdrawal may bring in code that a hint names."""
    cig = cig.without(leaving_out)
    edges = {(e.cause, e.effect, e.correction, e.added_by) for e in cig.edges}
    return edges, [(x.id, x.text, x.text_by, x.vertices, x.pruned) for x in cig.sub_issues]


def regressed_shop(folder):
    """A checkout of the shop, with a tag `good` from before share_of changed."""
    shutil.copytree(SHOP, folder)
    money = folder / "bookshop/money.py"
    faulty = money.read_text()
    money.write_text(faulty.replace("cents * percentage // 100", "round(cents * percentage / 100)"))
    for words in (["init"], ["add", "."], ["commit", "-m", "Round"], ["tag", "good"]):
        git(folder, *words)
    money.write_text(faulty)
    return str(folder)


def edits_of(cig):
    """Most are possible, and some are not."""
    ids, nodes = st.sampled_from(list(cig.by_id)), st.sampled_from(list(cig.digraph))
    code = st.sampled_from(list(cig.mapped)) | st.sampled_from(list(cig.vertices))
    edges = st.sampled_from(list(cig.digraph.edges))
    spare = [(a, b) for a, b in cig.digraph.edges if cig.digraph.out_degree(a) > 1]
    mapped = st.sampled_from([(x.id, id_) for x in cig.sub_issues for id_ in x.vertices[::-1]])
    pruned = [x.id for x in cig.sub_issues if x.pruned]
    return st.one_of(
        st.builds(commands.Add, code, st.just("Mine."), nodes, ROLES, WEIGHTS),
        st.builds(commands.Map, ids, code, ROLES),
        mapped.map(lambda pair: commands.Unmap(*pair)),
        st.builds(commands.Link, ids, nodes, WEIGHTS),
        (st.sampled_from(spare) if spare else edges).map(lambda ends: commands.Unlink(*ends)),
        st.builds(lambda ends, psi: commands.Reweigh(*ends, psi), edges, WEIGHTS),
        st.builds(commands.Reword, ids, st.just("My words.")),
        st.builds(commands.MergeDuplicate, ids, ids),
        st.builds(commands.Prune, nodes),
        st.builds(commands.Restore, st.sampled_from(pruned) if pruned else ids),
        st.builds(commands.NotHere, code),
        st.builds(commands.Confirm, code),
    )


class Exploring(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace(Path(self.folder.name))
        shop = regressed_shop(Path(self.folder.name, "shop"))
        self.here = start(self.workspace, shop, ISSUE).apply(commands.Search())
        self.ledger = Ledger()
        self.made = [(self.here, self.ledger)]

    def teardown(self):
        reopened = Workspace(Path(self.folder.name))
        for made, _ in self.made:
            assert resume(reopened, made.exploration.id, made.number).step == made.step
        added = [id_ for made, _ in self.made for id_ in made.step.change.added]
        assert len(added) == len(set(added))
        assert find_archive_problem(reopened.explorations.archive(self.here.exploration.id)) is None
        self.folder.cleanup()

    def reach(self, reached):
        assert reached.step.parent == self.here.number
        self.here = reached
        self.made.append((reached, self.ledger))
        self.ledger.check(reached.cig)

    def send(self, edit):
        try:
            reached = self.here.apply(edit)
        except UserError:
            return
        self.ledger = self.ledger.after(edit, reached.step.change)
        self.reach(reached)

    @rule(data=st.data(), count=st.integers(2, 4), hint=st.none() | HINTS | st.text(), by=REASONERS)
    def edit_then_iterate(self, data, count, hint, by):
        for _ in range(count):
            self.send(data.draw(edits_of(self.here.cig)))
        if hint is not None:
            self.weigh(data, hint)
        self.iterate(data, by)

    def weigh(self, data, hint):
        self.send(commands.GiveHint(hint))
        hints = hints_of(self.here.cig)
        changed = st.builds(commands.GiveHint, HINTS, hints) | st.builds(commands.TurnHint, hints)
        self.send(data.draw(changed | st.builds(commands.Withdraw, hints)))

    @rule(data=st.data(), count=st.integers(1, 4))
    def answer(self, data, count):
        self.send(run_of())
        for _ in range(count):
            self.send(data.draw(answers_about(self.here)))
        self.send(commands.Withdraw(data.draw(st.sampled_from(["A1", "A2", "A3", "R1", "A9"]))))

    @rule(data=st.data())
    def give_evidence_and_withdraw_it(self, data):
        before = self.here
        evidence = [st.builds(commands.GiveHint, HINTS), st.just(run_of()), answers_about(before)]
        if before.cig.evidence.good is None:
            evidence.append(st.just(commands.SetGoodVersion("good")))
        try:
            given = before.apply(data.draw(st.one_of(evidence)))
        except UserError:
            return
        if before.cig.evidence.by_id.keys() - given.cig.evidence.by_id.keys():
            return  # it replaced an answer about the same call
        (id_,) = given.cig.evidence.by_id.keys() - before.cig.evidence.by_id.keys()
        withdrawn = given.apply(commands.Withdraw(id_))
        assert (withdrawn.cig, withdrawn.step.ranking) == (before.cig, before.step.ranking)
        # After any other step the scores are worked out anew, and all else is still as it was.
        standing = [x.id for x in before.cig.sub_issues if not x.pruned]
        for edit in (commands.Prune, commands.Restore) if standing else ():
            given = given.apply(edit(standing[0]))
        withdrawn = given.apply(commands.Withdraw(id_))
        assert shape_of(withdrawn.cig, withdrawn.step.change.added) == shape_of(before.cig)

    def iterate(self, data, by):
        here, live = self.here, [x.id for x in self.here.cig.live_sub_issues]
        if by == "offline" or not live:
            return self.reach(here.apply(here.next_command or commands.Search()))
        expand = commands.Expand(data.draw(st.sampled_from(live)))
        if by == "wayward":
            return self.reach(here.apply(expand, Wayward(data.draw)))
        vertex = data.draw(st.sampled_from(list(here.cig.vertices)))
        reply = contrary_reply(here.cig, expand.sub_issue, vertex)
        reached = here.apply(expand, Agents(Scripted(reply) if by == "model" else PasteChannel()))
        if reached.number == here.number:
            reached = here.apply(commands.Reply(here.draft.pending.text, reply))
        return self.reach(reached)

    @rule(data=st.data())
    def go_back(self, data):
        self.here, self.ledger = self.made[data.draw(st.integers(0, len(self.made) - 1))]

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
            edits = (commands.Prune(standing), commands.Restore(standing))
            assert edited(*edits, cig=cig, store=self.here.load) == cig

    @invariant()
    def ruled_out_code_is_never_ranked(self):
        assert self.here.cig.ruled_out.isdisjoint(x.id for x in self.here.step.ranking.functions)


TestExploring = Exploring.TestCase
# Shrinking a failure would take many minutes.
TestExploring.settings = settings(max_examples=16, stateful_step_count=10, phases=[Phase.generate])
