"""The two agents, as one reasoner."""

from dataclasses import dataclass
from functools import partial

from core.cig.graph import ROOT, SubIssue
from core.cig.proposal import Case, Observation, Proposal
from core.reasoners.agents.asking import Channel, Remarks, UnusableReplyError, ask
from core.reasoners.agents.forms import causal_form, search_form
from core.reasoners.agents.leads import head_start, with_observed, with_retrieved
from core.reasoners.agents.listing import Lister
from core.reasoners.agents.prompting import RESULTS, Writer
from core.reasoners.agents.replies import Findings, read_calls, read_findings, shaped
from core.reasoners.agents.tools import Result, run_tool
from core.reasoners.agents.validation import validated

SEARCH_TURNS = 5
MOST_CALLS = 4  # in one turn


@dataclass(frozen=True)
class Agents:
    channel: Channel

    @property
    def name(self) -> str:
        return self.channel.name

    def search(self, case: Case) -> Proposal:
        """The SearchAgent."""
        candidates = head_start(case)
        results: list[Result] = []
        for turn in range(1, SEARCH_TURNS + 1):
            writer = Writer(case, "search", self.channel.room)
            prompt = writer.search(candidates, [r.text for r in results], turn, SEARCH_TURNS)
            shown = [v.id for v in candidates] + [id_ for r in results for id_ in r.shown]
            form = search_form(dict.fromkeys(shown), may_search=turn < SEARCH_TURNS)
            read = partial(self._take_turn, case, shown, turn)
            outcome = ask(self.channel, case.transcript, prompt, form, read)
            if isinstance(outcome, Proposal):
                return with_retrieved(outcome, case)
            results += outcome
        raise AssertionError("the last turn either finishes or fails")

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        """The CausalAgent."""
        observed = [neighbour.vertex for neighbour in observation.neighbours]
        shown = [*(vertex.id for vertex in observed), *chosen.vertices]

        def read(reply: str, remarks: Remarks) -> Proposal:
            return validated(case, read_findings(reply, remarks), chosen.id, shown, remarks.mended)

        prompt = Writer(case, "causal", self.channel.room).causal(chosen, observation)
        form = causal_form(shown, sorted(case.cig.live))
        return with_observed(
            ask(self.channel, case.transcript, prompt, form, read), case, chosen.id, observation
        )

    def _take_turn(
        self, case: Case, shown: list[str], turn: int, reply: str, remarks: Remarks
    ) -> Proposal | list[Result]:
        calls = read_calls(reply, remarks)
        if finish := next((call for call in calls if call.tool == "finish"), None):
            if len(calls) > 1:
                remarks.mended.append("Ignored the other calls that came with finish.")
            findings = shaped(finish.arguments, Findings)
            proposal = validated(case, findings, ROOT, shown, remarks.mended)
            # Searching again may rightly find nothing more. The first search may not.
            if not proposal.sub_issues and not case.cig.sub_issues:
                raise UnusableReplyError("It finishes with no sub-issue. Give the likeliest one.")
            remarks.tool_calls.append("finish")
            return proposal
        if turn == SEARCH_TURNS:
            raise UnusableReplyError("This was the last turn, so it must call finish.")
        if len(calls) > MOST_CALLS:
            remarks.mended.append(f"Ran only the first {MOST_CALLS} of {len(calls)} calls.")
        calls = calls[:MOST_CALLS]
        writer = Writer(case, "search", self.channel.room)
        room = writer.share(RESULTS) // max(len(calls), 2) - 2
        results = [run_tool(Lister(case), call, room) for call in calls]
        remarks.tool_calls += [result.summary for result in results]
        return results
