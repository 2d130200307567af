"""Writes the agents' prompts from the templates in prompts/.

Each part gets a share of the tokens, and the prompt records what was left out.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import jinja2

from core.cig.authors import PERSON
from core.cig.graph import ROOT, Cig, SubIssue
from core.cig.iteration import Case, Observation
from core.cig.ranking import strongest_chains
from core.evidence.answers import Judgement
from core.mermaid import flowchart, label_for_model
from core.rdfs.languages import is_test_path
from core.rdfs.model import Vertex
from core.reasoners.agents.call_listing import describe_failure, has_values_to_open, run_in_prompts
from core.reasoners.agents.code_listing import CodeLister, Listing
from core.reasoners.agents.token_budget import (
    PromptPart,
    count_tokens,
    items_that_fit,
    keep_both_ends,
    keep_start,
    part_sizes,
    shorten_issue,
)
from core.reasoners.agents.tools import ToolResult
from core.reasoners.transcript import Prompt
from core.recording import call_text
from core.text import clipped, counted

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("prompts")),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


class PromptWriter:
    """Writes one prompt, of at most `room` tokens."""

    def __init__(self, case: Case, room: int, *, as_paper: bool = False) -> None:
        self._case, self.lister = case, CodeLister(case)
        self.opens_values = has_values_to_open(case) and not as_paper
        self._render = partial(_render_template, as_paper=as_paper, opens_values=self.opens_values)
        self._sizes = part_sizes(room, has_run=bool(case.relevance.runs))
        self._left_out: list[str] = []

    @property
    def room_for_results(self) -> int:
        return self._sizes[PromptPart.RESULTS]

    def search(
        self, candidates: Sequence[Vertex], results: Sequence[ToolResult], turn: int, turns: int
    ) -> Prompt:
        question = self._render(
            "search_question",
            graph=self._graph(ROOT) if self._case.cig.sub_issues else "",
            steering=self._steering(),
            run=self._run(),
            candidates=self._use_listing(
                self.lister.vertices(candidates, self._sizes[PromptPart.CANDIDATES])
            ),
            results=self._results(results),
            turn=turn,
            turns=turns,
        )
        return self._prompt(f"SearchAgent, turn {turn}", "search", question)

    def causal(
        self,
        chosen: SubIssue,
        observation: Observation,
        results: Sequence[ToolResult],
        turn: int,
        turns: int,
    ) -> Prompt:
        own = [m.vertex for m in chosen.mappings if not m.vanished]
        product = [n for n in observation.neighbours if not is_test_path(n.vertex.path)]
        around = product or observation.neighbours
        if tests := len(observation.neighbours) - len(around):
            self._left_out.append(f"The {counted(tests, 'neighbour')} in tests")
        if observation.left_out:
            self._left_out.append(f"The {counted(observation.left_out, 'lowest-ranked neighbour')}")
        room = self._sizes[PromptPart.CHOSEN_CODE]
        code = self._use_listing(self.lister.vertices(own, room, each=room // max(len(own), 1)))
        # Short code leaves some of its room to the neighbours.
        usual = self._sizes[PromptPart.NEIGHBOURS]
        neighbours = self.lister.neighbours(
            around, usual + min(room - count_tokens(code), usual) // 3
        )
        question = self._render(
            "causal_question",
            graph=self._graph(chosen.id),
            steering=self._steering(),
            run=self._run(chosen),
            chosen=chosen,
            text=keep_start(chosen.text, 100),
            code=code,
            neighbours=self._use_listing(neighbours),
            unlisted=len(observation.neighbours) + observation.left_out - len(neighbours.listed),
            results=self._results(results),
            turn=turn,
            turns=turns,
        )
        title = f"CausalAgent, on {chosen.id}"
        if turn > 1:
            title += f", turn {turn}"
        return self._prompt(title, "causal", question)

    def _results(self, results: Sequence[ToolResult]) -> str:
        """The newest tool results that fit. Older calls are only named."""
        room = self.room_for_results
        recent = items_that_fit([it.text for it in results[::-1]], room * 9 // 10)[::-1]
        gone = [it.call for it in results[: len(results) - len(recent)]]
        if gone:
            self._left_out.append(f"The results of {counted(len(gone), 'earlier call')}")
        named = items_that_fit(gone[::-1], room // 10)[::-1]
        unnamed = [counted(len(gone) - len(named), "earlier call")] if named != gone else []
        shown = _render_template(
            "results", gone=", ".join(unnamed + named), results="\n\n".join(recent)
        )
        return shown if results else ""

    def _use_listing(self, listing: Listing) -> str:
        self._left_out += listing.left_out
        return listing.text

    def _prompt(self, title: str, agent: str, question: str) -> Prompt:
        whole = self._case.relevance.report.text
        issue = shorten_issue(whole, self._sizes[PromptPart.ISSUE])
        if issue != whole:
            self._left_out.insert(0, "The middle of the issue")
        issue = f"# The issue\n<issue>\n{issue}\n</issue>"
        return Prompt(title, self._render(agent), issue, question, tuple(self._left_out))

    def _run(self, chosen: SubIssue | None = None) -> str:
        """The path of calls with their values: to the chosen code, or else to the failure."""
        run = run_in_prompts(self._case)
        if run is None:
            return ""
        judged = [it.call for it in self._case.cig.evidence.answers if it.sub_issue]
        preferred = [chosen.citation.call] if chosen and chosen.citation else judged
        lines = call_text.excerpt_around(run, chosen.vertices, preferred) if chosen else []
        script = "" if chosen else keep_both_ends(run.script, self._sizes[PromptPart.RUN] // 3)
        failure = describe_failure(run) if self.opens_values else ""
        whole = _render_template(
            "run",
            failure=keep_both_ends(failure, self._sizes[PromptPart.RUN] // 3),
            script=script,
            calls="\n".join(lines or call_text.failure_excerpt(run)),
        )
        shown = keep_both_ends(whole, self._sizes[PromptPart.RUN])
        if shown != whole:
            self._left_out.append("Some of the run's calls")
        return shown

    def _steering(self) -> str:
        whole = describe_steering(self._case.cig)
        shown = keep_both_ends(whole, self._sizes[PromptPart.STEERING])
        if shown != whole:
            self._left_out.append("Some of the person's edits")
        return shown

    def _graph(self, chosen: str) -> str:
        """The live CIG as Mermaid. If it is too large, the least likely sub-issues are dropped.

        The chosen sub-issue's chain is dropped last.
        """
        cig = self._case.cig
        chain = strongest_chains(cig)[chosen][1]

        namesakes = Counter(cig.vertices[id_].name for id_ in cig.mapped)

        def name(vertex: Vertex) -> str:
            return vertex.name if namesakes[vertex.name] == 1 else vertex.id

        def label(id_: str) -> str:
            if id_ == ROOT:
                return "the issue"
            code = "; ".join(f"{name(m.vertex)}: {m.role} {m.score:.2g}" for m in cig[id_].mappings)
            if cited := cig[id_].citation:
                code += f"; cites {clipped(cited.path, 80)} of call {cited.call}"
                code += f", given a bad {clipped(cited.input, 80)}" if cited.input else ""
            return label_for_model(f"{clipped(cig[id_].text, 200)} ({code})")

        def priority(sub_issue: SubIssue) -> tuple[bool, float]:
            return sub_issue.id in chain, max(mapping.score for mapping in sub_issue.mappings)

        kept = [x.id for x in sorted(cig.live_sub_issues, key=priority, reverse=True)]
        while (
            count_tokens(chart := flowchart(cig, label, {ROOT, *kept}))
            > self._sizes[PromptPart.GRAPH]
            and kept
        ):
            kept.pop()
        if dropped := len(cig.live_sub_issues) - len(kept):
            self._left_out.append(f"The {counted(dropped, 'least likely sub-issue')} of the graph")
        return f"```mermaid\n{chart}\n```"


def describe_steering(cig: Cig) -> str:
    """Tells the model all that the person has decided, and what an experiment showed."""
    wrong = {answer.sub_issue for answer in cig.evidence.answers}
    return _render_template(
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
        experiment=cig.evidence.experiment,
        answers=[it for it in cig.evidence.answers if it.verdict is not Judgement.UNSURE],
        suspects=cig.evidence.suspects[:5],
    )


def retry_prompt(prompt: Prompt, reply: str, fault: str, attempt: int) -> Prompt:
    """The same prompt, with the start of the unusable reply and what was wrong with it."""
    again = _render_template(
        "again", attempt=attempt, reply=keep_start(reply, 80), fault=keep_start(fault, 140)
    )
    question = f"{prompt.question}\n\n{again}"
    return replace(prompt, title=f"{prompt.title}, asked again", question=question)


def _render_template(name: str, **context: object) -> str:
    return _TEMPLATES.get_template(f"{name}.md").render(context).strip()
