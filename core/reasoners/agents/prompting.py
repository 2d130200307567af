"""Writes the prompts. Each part gets a share of the room, and what it leaves out is recorded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jinja2

from core.cig.authors import PERSON
from core.cig.graph import ROOT, Cig, SubIssue
from core.cig.mermaid import flowchart, quoted
from core.cig.proposal import Case, Observation
from core.cig.ranking import strongest_chains
from core.cig.transcript import Prompt
from core.errors import UserError
from core.rdfs.model import Vertex, is_test_path
from core.reasoners.agents import budget
from core.reasoners.agents.budget import tokens
from core.reasoners.agents.listing import Lister, Listing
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
# For the headings, the tools' schemas and a request to try again.
RESERVED = 750
SMALLEST_SCALE = 0.12

_FILES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("prompts")),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


def _render(name: str, **context: object) -> str:
    return _FILES.get_template(f"{name}.md").render(context).strip()


def asking_again(prompt: Prompt, reply: str, fault: str, attempt: int) -> Prompt:
    again = _render(
        "again", attempt=attempt, reply=budget.head(reply, 80), fault=budget.head(fault, 140)
    )
    question = f"{prompt.question}\n\n{again}"
    return replace(prompt, title=f"{prompt.title}, asked again", question=question)


def steering(cig: Cig) -> str:
    """All that the person has decided."""
    wrong = {answer.sub_issue for answer in cig.evidence.answers}
    return _render(
        "steering",
        pruned=[sub_issue for sub_issue in cig.sub_issues if sub_issue.pruned],
        reworded=[x for x in cig.live_sub_issues if x.text_by == PERSON and x.id not in wrong],
        picked=[it for it in cig.persons_roles.items() if it[0] not in cig.verdicts],
        removed=cig.removed_edges,
        verdicts=list(cig.verdicts.items()),
        corrected=[
            edge for edge in cig.edges if edge.correction is not None and edge.cause not in wrong
        ],
        hints=cig.evidence.hints,
        answers=[it for it in cig.evidence.answers if it.verdict is not Judgement.UNSURE],
        suspects=cig.evidence.suspects[:5],
    )


class Writer:
    """Writes one prompt, of at most `room` tokens."""

    def __init__(self, case: Case, agent: str, room: int) -> None:
        self._case, self._lister = case, Lister(case)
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
            candidates=self._noted(self._lister.vertices(candidates, self.share(CANDIDATES))),
            results="\n\n".join(recent),
            turn=turn,
            turns=turns,
        )
        return self._prompt(f"SearchAgent, turn {turn}", question)

    def causal(self, chosen: SubIssue, observation: Observation) -> Prompt:
        own = [m.vertex for m in chosen.mappings if not m.vanished]
        product = [n for n in observation.neighbours if not is_test_path(n.vertex.path)]
        around = product or observation.neighbours
        if tests := len(observation.neighbours) - len(around):
            self._left_out.append(f"The {counted(tests, 'neighbour')} in tests")
        if observation.left_out:
            self._left_out.append(f"The {counted(observation.left_out, 'lowest-ranked neighbour')}")
        room = self.share(CHOSEN_CODE)
        code = self._noted(self._lister.vertices(own, room, each=room // max(len(own), 1)))
        question = _render(
            "causal_question",
            graph=self._graph(chosen.id),
            steering=self._steering(),
            run=self._run(chosen),
            chosen=chosen,
            text=budget.head(chosen.text, 100),
            code=code,
            # Short code leaves its room to the neighbours.
            neighbours=self._noted(
                self._lister.neighbours(around, self.share(NEIGHBOURS) + (room - tokens(code)) // 3)
            ),
        )
        return self._prompt(f"CausalAgent, on {chosen.id}", question)

    def share(self, part: int) -> int:
        return int(part * self._scale)

    def _noted(self, listing: Listing) -> str:
        self._left_out += listing.left_out
        return listing.text

    def _prompt(self, title: str, question: str) -> Prompt:
        whole = self._case.relevance.report.text
        issue = budget.both_ends(whole, self.share(ISSUE))
        left_out = ["The middle of the issue"] * (issue != whole) + self._left_out
        issue = f"# The issue\n<issue>\n{issue}\n</issue>"
        return Prompt(title, self._instructions, issue, question, tuple(left_out))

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
        whole = steering(self._case.cig)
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
