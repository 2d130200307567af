"""The SearchAgent and the CausalAgent, which together are the reasoner that uses a model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from core.cig.authors import AS_PAPER
from core.cig.graph import ROOT, Cig, Role, SubIssue
from core.cig.iteration import Case, Observation, Proposal
from core.reasoners.agents.call_listing import has_values_to_open
from core.reasoners.agents.prompt_writer import PromptWriter, retry_prompt
from core.reasoners.agents.proposals import (
    head_start,
    validate_findings,
    with_observed_leads,
    with_retrieved_leads,
)
from core.reasoners.agents.replies import (
    Findings,
    causal_schema,
    convert_to,
    read_calls,
    read_turn,
    search_schema,
)
from core.reasoners.agents.tools import ToolResult, run_calls
from core.reasoners.channel import (
    Channel,
    NoUsableReplyError,
    ReplyNotes,
    ReplySchema,
    UnusableReplyError,
)
from core.reasoners.transcript import Prompt, Transcript

SEARCH_TURNS = 5
CAUSAL_TURNS = 4
MAX_ATTEMPTS = 3  # at a usable reply, in one turn
SEARCHES = ("search_vertex", "search_edge")
TOOLS = (*SEARCHES, "read_code")

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Agents:
    channel: Channel
    # Follows the paper exactly: no head start, no tools for the CausalAgent, no early stop, and all
    # mapped code is the answer.
    as_paper: bool = False
    transcript: Transcript = field(default_factory=Transcript)

    def with_transcript(self, transcript: Transcript) -> "Agents":
        return replace(self, transcript=transcript)

    @property
    def name(self) -> str:
        return self.channel.name + AS_PAPER if self.as_paper else self.channel.name

    def search(self, case: Case) -> Proposal:
        """The SearchAgent."""
        candidates = [] if self.as_paper else head_start(case)
        tools = SEARCHES if self.as_paper else _tools_for(case)
        results: list[ToolResult] = []
        for turn in range(1, SEARCH_TURNS + 1):
            writer = PromptWriter(case, self.channel.room, as_paper=self.as_paper)
            prompt = writer.search(candidates, results, turn, SEARCH_TURNS)
            shown = [v.id for v in candidates] + [id_ for r in results for id_ in r.shown]
            allowed = tools if turn < SEARCH_TURNS else ()
            reply_schema = search_schema(
                dict.fromkeys(shown), allowed, may_cite=writer.opens_values
            )
            read = partial(_search_turn, writer, shown, allowed)
            outcome = _ask_until_usable(self.channel, self.transcript, prompt, reply_schema, read)
            if isinstance(outcome, Proposal):
                return self._apply_paper_rule(case.cig, with_retrieved_leads(outcome, case))
            results += outcome
        raise AssertionError("the last turn either finishes or fails")

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        """The CausalAgent."""
        near = [*(neighbour.vertex.id for neighbour in observation.neighbours), *chosen.vertices]
        turns = 1 if self.as_paper else CAUSAL_TURNS
        results: list[ToolResult] = []
        for turn in range(1, turns + 1):
            writer = PromptWriter(case, self.channel.room, as_paper=self.as_paper)
            prompt = writer.causal(chosen, observation, results, turn, turns)
            shown = near + [id_ for result in results for id_ in result.shown]
            allowed = _tools_for(case) if turn < turns else ()
            nameable = dict.fromkeys([*shown, *case.cig.mapped])
            reply_schema = causal_schema(
                nameable,
                sorted(case.cig.live),
                allowed,
                may_stop=not self.as_paper,
                may_cite=writer.opens_values,
            )
            read = partial(_causal_turn, writer, chosen.id, shown, allowed)
            outcome = _ask_until_usable(self.channel, self.transcript, prompt, reply_schema, read)
            if isinstance(outcome, Proposal):
                proposal = with_observed_leads(outcome, case, chosen.id, observation)
                return self._apply_paper_rule(case.cig, proposal)
            results += outcome
        raise AssertionError("the last turn either answers or fails")

    def _apply_paper_rule(self, cig: Cig, proposal: Proposal) -> Proposal:
        """In the paper's method, all mapped code must change and the model cannot end the run."""
        if not self.as_paper:
            return proposal
        mapped = [*cig.mapped, *(id_ for x in proposal.sub_issues for id_ in x.vertices)]
        return replace(proposal, roles=dict.fromkeys(mapped, Role.CHANGE), is_settled=False)


def _tools_for(case: Case) -> tuple[str, ...]:
    return (*TOOLS, "read_value", "find_calls") if has_values_to_open(case) else TOOLS


def _search_turn(
    writer: PromptWriter, shown: list[str], tools: tuple[str, ...], reply: str, notes: ReplyNotes
) -> Proposal | list[ToolResult]:
    case, calls = writer.lister.case, read_calls(reply, notes)
    if finish := next((call for call in calls if call.tool == "finish"), None):
        if len(calls) > 1:
            notes.mended.append("Ignored the other calls that came with finish.")
        proposal = validate_findings(
            case, convert_to(finish.arguments, Findings), ROOT, shown, notes.mended
        )
        # A repeated search may find nothing new, but the first must find something.
        if not proposal.sub_issues and not case.cig.sub_issues:
            raise UnusableReplyError("It finishes with no sub-issue. Give the likeliest one.")
        notes.tool_calls.append("finish")
        return proposal
    if not tools:
        raise UnusableReplyError("This was the last turn, so it must call finish.")
    return run_calls(writer.lister, calls, (*tools, "finish"), writer.room_for_results, notes)


def _causal_turn(
    writer: PromptWriter,
    chosen: str,
    shown: list[str],
    tools: tuple[str, ...],
    reply: str,
    notes: ReplyNotes,
) -> Proposal | list[ToolResult]:
    turn = read_turn(reply, notes, may_call=bool(tools))
    if isinstance(turn, Findings):
        return validate_findings(writer.lister.case, turn, chosen, shown, notes.mended)
    return run_calls(writer.lister, turn, tools, writer.room_for_results, notes)


def _ask_until_usable(
    channel: Channel,
    transcript: Transcript,
    prompt: Prompt,
    reply_schema: ReplySchema,
    read: Callable[[str, ReplyNotes], _Result],
) -> _Result:
    """Asks again, saying what was wrong, until `read` accepts a reply. Saved replies are reused."""
    asked, refused = prompt, list[Prompt]()
    for attempt in range(1, MAX_ATTEMPTS + 1):
        saved = transcript.saved(asked) or transcript.reply_from_older_release(asked, refused)
        exchange = saved or channel.ask(asked, reply_schema, transcript)
        notes = ReplyNotes()
        try:
            result = read(exchange.reply, notes)
        except UnusableReplyError as error:
            fault = str(error)
            refused.append(exchange.prompt)
            transcript.record(replace(exchange, refused=fault))
            asked = retry_prompt(prompt, exchange.reply, fault, attempt)
        else:
            mended, calls = tuple(notes.mended), tuple(notes.tool_calls)
            transcript.record(replace(exchange, mended=mended, tool_calls=calls))
            return result
    transcript.abandon_refused()
    advice = "Try again, or choose a more capable model."
    if exchange.is_cut_off:
        advice = "It ran out of tokens, thoughts included. Set a larger window, or change model."
    raise NoUsableReplyError(
        f"The model's reply could not be used, {MAX_ATTEMPTS} times over. It was last told: "
        f"“{fault}” {advice}"
    )
