"""The one loop: search if need be, then iterate until it has a reason to stop."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol, TypeVar

from core.cig.iteration import advance, choose
from core.cig.proposal import Case, Reasoner
from core.exploration.commands import Expand, ReasonerCommand, Search
from core.exploration.steps import Snapshot, Step, StepKind, next_step
from core.reasoners.spending import ModelCall, Usage, least_spent
from core.reasoners.transcript import Transcript
from core.words import counted

DEFAULT_ITERATIONS = 20


@dataclass(frozen=True)
class Limits:
    """A run stops once it has reached one, so its last iteration may pass a budget."""

    iterations: int = DEFAULT_ITERATIONS  # along the branch
    dollars: float = 1.0
    tokens: int = 200_000  # the only budget that holds when the price is unknown

    def reached(self, iterations: int, spent: Usage) -> str | None:
        if spent.cost and spent.cost >= self.dollars:
            return f"the budget of ${self.dollars:.2f}"
        if spent.tokens >= self.tokens:
            return f"the budget of {self.tokens:,} tokens"
        if iterations >= self.iterations:
            return f"the limit of {counted(self.iterations, 'iteration')}"
        return None

    def beyond(self, iterations: int) -> "Limits":
        """A run that starts at the limit goes on for as many more."""
        return replace(self, iterations=(iterations // self.iterations + 1) * self.iterations)


class Stop(StrEnum):
    """Why there is no need to go on from a step. The person still may."""

    NO_LEAD = "no_lead"
    SETTLED = "settled"
    QUEUE_EMPTY = "queue_empty"

    @property
    def words(self) -> str:
        """Like a limit's, they follow "The run stopped at"."""
        return {
            Stop.NO_LEAD: "a search that found no good lead",
            Stop.SETTLED: "an answer that further steps would not change",
            Stop.QUEUE_EMPTY: "the end of the queue, with nothing left to expand",
        }[self]


def stop_at(step: Step) -> Stop | None:
    if step.change.kind is StepKind.SEARCH and step.cig.has_no_lead:
        return Stop.NO_LEAD
    if step.change.is_settled:
        return Stop.SETTLED
    return Stop.QUEUE_EMPTY if step.cig.sub_issues and not step.cig.queue else None


class Place(Protocol):
    @property
    def step(self) -> Step | None: ...

    @property
    def next_command(self) -> ReasonerCommand | None: ...


_Place = TypeVar("_Place", bound=Place)


def next_command(step: Step | None) -> ReasonerCommand | None:
    if step is None:
        return Search()
    return Expand() if step.cig.queue else None


def run(
    here: _Place,
    limits: Limits,
    take: Callable[[_Place, ReasonerCommand], _Place],
    ledger: Callable[[], Iterable[ModelCall]],
    catch_up: Callable[[_Place], _Place] = lambda here: here,
) -> Iterator[tuple[_Place, str | None]]:
    """Each place that it reaches, with the reason why the run ends there, if it does.

    A run that starts where an earlier one stopped of its own accord takes at least one step.

    The budgets are for the calls that `ledger` gains from now on. `catch_up` goes past the steps
    that others have added meanwhile.
    """
    earlier, reason = {call.id for call in ledger()}, None
    if here.step and isinstance(here.next_command, Expand):
        reason = limits.reached(here.step.iterations, Usage())
    while not reason and (command := here.next_command):
        before, here = here, take(here, command)
        if here.step is None or here.step is before.step:  # it waits for the person
            return
        spent = least_spent(call for call in ledger() if call.id not in earlier)
        stop = stop_at(here.step)
        reason = stop.words if stop else limits.reached(here.step.iterations, spent)
        yield here, reason
        here = catch_up(here)


@dataclass(frozen=True)
class _Unsaved:
    step: Step | None = None

    @property
    def next_command(self) -> ReasonerCommand | None:
        return next_command(self.step)


def run_unsaved(
    case: Case, snapshot: Snapshot, reasoner: Reasoner, limits: Limits
) -> Iterator[Step]:
    """The same steps, kept nowhere, for an evaluation."""
    calls: dict[str, ModelCall] = {}

    def enter(call: ModelCall) -> None:
        calls[call.id] = call
        case.transcript.enter_call(call)

    def take(here: _Unsaved, command: ReasonerCommand) -> _Unsaved:
        cig = here.step.cig if here.step else case.cig
        transcript = Transcript(progress=case.transcript.progress, enter_call=enter)
        now = replace(case, cig=cig, transcript=transcript)
        change = advance(now, reasoner, choose(cig) if isinstance(command, Expand) else None)
        number = here.step.number + 1 if here.step else 0
        return _Unsaved(next_step(here.step, number, snapshot, replace(change, command=command)))

    return (here.step for here, _ in run(_Unsaved(), limits, take, calls.values) if here.step)
