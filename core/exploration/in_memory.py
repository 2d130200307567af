"""Runs an exploration without saving it, for an evaluation or a benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from core.cig import loop
from core.cig.graph import Cig
from core.cig.iteration import Case, Reasoner, choose, observe
from core.exploration.commands import Expand, Search
from core.exploration.drafts import merge_draft, with_proposal
from core.exploration.steps import Change, Draft, Snapshot, Step, next_step, stop_at
from core.reasoners.spending import Limits, ModelCall, minimum_spent
from core.reasoners.transcript import Transcript


def run_unsaved(
    case: Case,
    snapshot: Snapshot,
    reasoner: Reasoner,
    limits: Limits,
    observer: Transcript | None = None,
) -> Iterator[Step]:
    """The steps that `locate` would take. `observer` is told of progress and of each model call."""
    stepper = _Stepper(case, snapshot, reasoner, limits, observer or Transcript())
    return (stepper.latest for _ in loop.run(stepper) if stepper.latest)


def advance(
    case: Case, reasoner: Reasoner, chosen: str | None, transcript: Transcript | None = None
) -> Change:
    """Observes, proposes and merges, with no pause between them."""
    draft = Draft(reasoner.name, chosen, observe(case, chosen) if chosen else None)
    draft = with_proposal(case, draft, reasoner, transcript or Transcript())
    return merge_draft(case.cig, draft, len(case.cig.sub_issues) + 1)


@dataclass
class _Stepper:
    case: Case
    snapshot: Snapshot
    reasoner: Reasoner
    limits: Limits
    observer: Transcript
    latest: Step | None = None
    calls: dict[str, ModelCall] = field(default_factory=dict)

    @property
    def cig(self) -> Cig:
        return self.latest.cig if self.latest else self.case.cig

    @property
    def has_searched(self) -> bool:
        return self.latest is not None

    def search(self) -> bool:
        return self._step(Search(), None)

    def iterate(self) -> bool:
        return self._step(Expand(), choose(self.cig))

    def stop(self) -> loop.Stop | None:
        return stop_at(self.latest) if self.latest else None

    def limit_reached(self) -> str | None:
        iterations = self.latest.iterations if self.latest else 0
        return self.limits.reached(iterations, minimum_spent(self.calls.values()))

    def _step(self, command: Search | Expand, chosen: str | None) -> bool:
        transcript = Transcript(progress=self.observer.progress, record_call=self._enter)
        change = advance(replace(self.case, cig=self.cig), self.reasoner, chosen, transcript)
        number = self.latest.number + 1 if self.latest else 0
        self.latest = next_step(
            self.latest, number, self.snapshot, replace(change, command=command)
        )
        return True

    def _enter(self, call: ModelCall) -> None:
        self.calls[call.id] = call
        self.observer.record_call(call)
