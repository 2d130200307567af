"""Writes the prompts. Each part gets a share of the room, and what it leaves out is recorded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import jinja2

from core.cig.authors import PERSON
from core.cig.graph import ROOT, SubIssue
from core.cig.mermaid import flowchart, quoted
from core.cig.neighbourhood import Neighbour
from core.cig.proposal import Case, Observation
from core.cig.ranking import strongest_chains
from core.cig.transcript import Prompt
from core.errors import UserError
from core.rdfs.model import FUNCTIONS, EdgeType, Vertex, is_test_path
from core.rdfs.terms import Term, text_terms
from core.reasoners.agents import budget
from core.reasoners.agents.budget import tokens
from core.reasoners.agents.excerpts import excerpt
from core.retrieval.evidence import Judgement
from core.runs import excerpts
from core.words import clipped, counted

# The tokens that each part gets when the window allows. More costs more and helps little.
ISSUE = 1200
GRAPH = 800
STEERING = 400
CHOSEN_CODE = 1500
NEIGHBOURS = 1100
CANDIDATES = 2000
RESULTS = 2400
RUN = 900  # only with a run, which then takes its room from the rest
FULL_SIZE = ISSUE + GRAPH + STEERING + CANDIDATES + RESULTS
ONE_EXCERPT = 300
BEST_SHOWN = 3
SHORT_LINES = 6
# For the headings, the tools' schemas and a request to try again.
RESERVED = 750
SMALLEST_SCALE = 0.12

_FILES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("prompts")),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)

# What the neighbour is to the chosen code, as the edge's target and as its source.
_RELATIONS = {
    EdgeType.USED_BY: ("uses it", "used by it"),
    EdgeType.HAS_MEMBER: ("its member", "holds it"),
    EdgeType.IMPORTED_BY: ("imports it", "imported by it"),
    EdgeType.EXTENDED_BY: ("extends it", "its base"),
    EdgeType.IMPLEMENTED_BY: ("implements it", "implemented by it"),
}


def _render(name: str, **context: object) -> str:
    return _FILES.get_template(f"{name}.md").render(context).strip()


def asking_again(prompt: Prompt, reply: str, fault: str, attempt: int) -> Prompt:
    again = _render(
        "again", attempt=attempt, reply=budget.head(reply, 80), fault=budget.head(fault, 140)
    )
    question = f"{prompt.question}\n\n{again}"
    return replace(prompt, title=f"{prompt.title}, asked again", question=question)


class Writer:
    """Writes one prompt, of at most `room` tokens."""

    def __init__(self, case: Case, agent: str, room: int) -> None:
        self._case = case
        self._instructions = _render(agent)
        self._left_out: list[str] = []
        full_size = FULL_SIZE + RUN * bool(case.relevance.runs)
        self._scale = min(1, (room - tokens(_render("search")) - RESERVED) / full_size)
        if self._scale * full_size < SMALLEST_SCALE * FULL_SIZE:
            raise UserError(
                "The model's window is too small for the prompts. "
                "Use a window of at least 4,096 tokens."
            )

    def search(
        self, candidates: Sequence[Vertex], results: list[str], turn: int, turns: int
    ) -> Prompt:
        recent = budget.leading(results[::-1], self.share(RESULTS))[::-1]
        if dropped := len(results) - len(recent):
            self._left_out.append(f"The results of {counted(dropped, 'earlier call')}")
        question = _render(
            "search_question",
            graph=self._graph(ROOT) if self._case.cig.sub_issues else "",
            steering=self._steering(),
            run=self._run(),
            candidates=self.listing(
                [(v, self._known(v)) for v in candidates], self.share(CANDIDATES)
            ),
            results="\n\n".join(recent),
            turn=turn,
            turns=turns,
        )
        return self._prompt(f"SearchAgent, turn {turn}", question)

    def causal(self, chosen: SubIssue, observation: Observation) -> Prompt:
        own = [(m.vertex, self._known(m.vertex)) for m in chosen.mappings if not m.vanished]
        product = [n for n in observation.neighbours if not is_test_path(n.vertex.path)]
        around = [
            (n.vertex, ", ".join(filter(None, [_relation(n), self._known(n.vertex)])))
            for n in product or observation.neighbours
        ]
        if tests := len(observation.neighbours) - len(around):
            self._left_out.append(f"The {counted(tests, 'neighbour')} in tests")
        if observation.left_out:
            self._left_out.append(f"The {counted(observation.left_out, 'lowest-ranked neighbour')}")
        room = self.share(CHOSEN_CODE)
        code = self.listing(own, room, each=room // max(len(own), 1))
        question = _render(
            "causal_question",
            graph=self._graph(chosen.id),
            steering=self._steering(),
            run=self._run(chosen),
            chosen=chosen,
            text=budget.head(chosen.text, 100),
            code=code,
            # Short code leaves its room to the neighbours.
            neighbours=self.listing(around, self.share(NEIGHBOURS) + (room - tokens(code)) // 3),
        )
        return self._prompt(f"CausalAgent, on {chosen.id}", question)

    def share(self, part: int) -> int:
        return int(part * self._scale)

    def listing(
        self, items: Sequence[tuple[Vertex, str]], room: int, each: int | None = None
    ) -> str:
        """Vertices, the best first: with their code while there is room, then by name alone."""
        headings = [f"- {v.id} ({v.type}{', ' * bool(note)}{note})" for v, note in items]
        headings = budget.leading(headings, max(room * 2 // 5, min(room, 60)))
        room -= tokens("\n".join(headings))
        # A neighbouring file or class is context: its outline would crowd out the functions.
        listed = [vertex for vertex, _ in items[: len(headings)]]
        wanted = [vertex for vertex in listed if vertex.type.layer == 4 or each]
        codes: dict[Vertex, str] = {}
        shortened = []
        # Short code is whole and cheap, so it gets its turn before the room is spent.
        for vertex in sorted(
            wanted, key=lambda v: wanted.index(v) >= BEST_SHOWN and not _is_short(v)
        ):
            if room > 40:
                code, is_whole = excerpt(
                    self._case.rdfs, vertex, self._words, min(each or ONE_EXCERPT, room) - 8
                )
                fence = "````" if "```" in code else "```"
                codes[vertex] = f"\n{fence}\n{code}\n{fence}" if code else ""
                room -= tokens(codes[vertex])
                shortened += [vertex.name] * (not is_whole)
        blocks = [heading + codes.get(v, "") for heading, v in zip(headings, listed, strict=True)]
        bare = [vertex.name for vertex in listed if vertex not in codes]
        unlisted = [vertex.name for vertex, _ in items[len(headings) :]]
        for what, names in {
            "Some lines of": shortened,
            "The code of": bare,
            "All of": unlisted,
        }.items():
            self._left_out += [f"{what} {', '.join(names)}"] if names else []
        return "\n".join(blocks)

    @cached_property
    def _words(self) -> dict[Term, float]:
        case = self._case
        text = "\n".join([case.relevance.report.text[:20_000], *case.cig.evidence.favoured_words])
        return {term: case.rdfs.postings.rarity(term) for term in set(text_terms(text))}

    def _prompt(self, title: str, question: str) -> Prompt:
        whole = self._case.relevance.report.text
        issue = budget.both_ends(whole, self.share(ISSUE))
        left_out = ["The middle of the issue"] * (issue != whole) + self._left_out
        issue = f"# The issue\n<issue>\n{issue}\n</issue>"
        return Prompt(title, self._instructions, issue, question, tuple(left_out))

    def _known(self, vertex: Vertex) -> str:
        """What the runs and the good version say of it."""
        runs, changes = self._case.relevance.runs, self._case.relevance.changes
        facts = [changes.fact_about(vertex.id) if changes else None]
        if runs and vertex.type in FUNCTIONS:
            facts.append("ran" if any(vertex.id in run.ran for run in runs) else "did not run")
        return ", ".join(filter(None, facts))

    def _run(self, chosen: SubIssue | None = None) -> str:
        """The path of calls with their values: to the chosen code, or else to the failure."""
        run = next((it for it in reversed(self._case.relevance.runs) if it.calls), None)
        if run is None:
            return ""
        judged = [it.call for it in self._case.cig.evidence.answers if it.sub_issue]
        lines = excerpts.around(run, chosen.vertices, judged) if chosen else []
        script = "" if chosen else budget.both_ends(run.script, self.share(RUN) // 3)
        whole = _render("run", script=script, calls="\n".join(lines or excerpts.overview(run)))
        shown = budget.both_ends(whole, self.share(RUN))
        self._left_out += ["Some of the run's calls"] * (shown != whole)
        return shown

    def _steering(self) -> str:
        cig = self._case.cig
        wrong = {answer.sub_issue for answer in cig.evidence.answers}
        whole = _render(
            "steering",
            pruned=[sub_issue for sub_issue in cig.sub_issues if sub_issue.pruned],
            reworded=[x for x in cig.live_sub_issues if x.text_by == PERSON and x.id not in wrong],
            picked=[it for it in cig.persons_roles.items() if it[0] not in cig.verdicts],
            removed=cig.removed_edges,
            verdicts=list(cig.verdicts.items()),
            corrected=[
                edge
                for edge in cig.edges
                if edge.correction is not None and edge.cause not in wrong
            ],
            hints=cig.evidence.hints,
            answers=[it for it in cig.evidence.answers if it.verdict is not Judgement.UNSURE],
            suspects=cig.evidence.suspects[:5],
        )
        shown = budget.both_ends(whole, self.share(STEERING))
        self._left_out += ["Some of the person's edits"] * (shown != whole)
        return shown

    def _graph(self, chosen: str) -> str:
        """The live CIG as Mermaid. The chosen sub-issue's chain and the likeliest code stay."""
        cig = self._case.cig
        chain = strongest_chains(cig)[chosen][1]

        namesakes = Counter(cig.vertices[id_].name for id_ in cig.mapped)

        def name(vertex: Vertex) -> str:
            return vertex.name if namesakes[vertex.name] == 1 else vertex.id

        def label(id_: str) -> str:
            if id_ == ROOT:
                return "the issue"
            code = "; ".join(f"{name(m.vertex)}: {m.role} {m.score:.2g}" for m in cig[id_].mappings)
            return quoted(f"{clipped(cig[id_].text, 200)} ({code})")

        def worth(sub_issue: SubIssue) -> tuple[bool, float]:
            return sub_issue.id in chain, max(mapping.score for mapping in sub_issue.mappings)

        kept = [x.id for x in sorted(cig.live_sub_issues, key=worth, reverse=True)]
        while tokens(chart := flowchart(cig, label, {ROOT, *kept})) > self.share(GRAPH) and kept:
            kept.pop()
        if dropped := len(cig.live_sub_issues) - len(kept):
            self._left_out.append(f"The {counted(dropped, 'least likely sub-issue')} of the graph")
        return f"```mermaid\n{chart}\n```"


def _is_short(vertex: Vertex) -> bool:
    return vertex.type in FUNCTIONS and vertex.span[1] - vertex.span[0] < SHORT_LINES


def _relation(neighbour: Neighbour) -> str:
    edge = neighbour.edges[0]
    relation = _RELATIONS[edge.type][edge.source == neighbour.vertex.id]
    return relation if edge.certain else f"perhaps {relation}"
