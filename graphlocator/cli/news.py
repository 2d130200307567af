"""Prints what a command has brought to an exploration, and then what to do next."""

from collections.abc import Iterator

from rich.console import Console

from core.cig.graph import Cig
from core.cig.ranking import lead_of
from core.debugging.progress import describe_progress
from core.evidence.hints import Hint
from core.exploration.steps import StepKind, stop_at
from graphlocator.cli import printing
from graphlocator.cli.output import terminal
from graphlocator.cli.syntax import Choice
from graphlocator.cli.value_printer import print_choices, visible
from service.exploring.explorer import Explorer


def print_start(explorer: Explorer, as_json: bool) -> None:
    """Of a new exploration: its first locations, and none of the steps that led to them."""
    if as_json or explorer.step is None:
        return printing.print_exploration(explorer, as_json)
    printing.warn_of_empty_answer(explorer)
    console, cig = terminal(), explorer.cig
    console.print(f"Exploration {explorer.exploration.id}", style="bold")
    console.print(visible(explorer.exploration.title), soft_wrap=True)
    for item in cig.evidence.items:
        console.print(visible(item.description), soft_wrap=True)
    printing.print_spending(console, explorer)
    printing.print_lead(console, cig)
    printing.print_locations(console, explorer, "functions")
    printing.print_chain(console, explorer)
    return _print_next(console, explorer, cig)


def print_news(before: Explorer, after: Explorer, as_json: bool) -> None:
    if as_json:
        return printing.print_exploration(after, as_json)
    printing.warn_of_empty_answer(after)
    console, was, cig = terminal(), before.cig, after.cig
    if after.step and after.number != before.number:
        console.print(visible(f"Step {after.number} {after.step.change.summary}"), soft_wrap=True)
        for it in cig.sub_issues:
            if it.id not in was.by_id:
                effects = ", ".join(edge.effect for edge in cig.effects(it.id))
                text = printing.text_of(after, it.id)
                console.print(visible(f"  {it.id} → {effects}: {text}"), soft_wrap=True)
        if (progress := _progress(after)) and progress != _progress(before):
            console.print(visible(progress), soft_wrap=True)
        if after.step.change.usage.tokens:
            printing.print_spending(console, after)
        if after.step.change.kind is not StepKind.CONFIRM:  # which only puts that code first
            _print_ranking_news(console, was, after)
        if cig.companions.keys() - was.companions.keys():
            printing.print_companions(console, cig)
    return _print_next(console, after, was)


def _print_ranking_news(console: Console, was: Cig, after: Explorer) -> None:
    old, new = (
        [(it.id, it.in_answer) for it in printing.first_locations(cig)] for cig in (was, after.cig)
    )
    if lead_of(was) is not lead_of(after.cig):
        printing.print_lead(console, after.cig)
    if new != old:
        printing.print_locations(console, after, "functions", earlier=[id_ for id_, _ in old])
    elif new:
        console.print("The first locations are unchanged.")


def _progress(explorer: Explorer) -> str:
    return describe_progress(explorer.debug_session) if explorer.debug_session else ""


def _print_next(console: Console, explorer: Explorer, was: Cig) -> None:
    id_ = explorer.exploration.id
    choices = [*_ways_on(explorer), *_ways_back(explorer, was), ("show", "the whole exploration")]
    console.print("\nNext", style="bold")
    words = ((*typed.partition(" "), meaning) for typed, meaning in choices)
    print_choices(
        console, [(f"graphlocator {name} {id_} {rest}".rstrip(), it) for name, _, rest, it in words]
    )


def _ways_on(explorer: Explorer) -> Iterator[Choice]:
    """Each is a command without the exploration's id. The likeliest to help comes first."""
    cig, session = explorer.cig, explorer.debug_session
    if session and session.topic:
        goes = "go on with the questions" if session.answers else "follow the failure to its cause"
        yield "answer", goes
    if any(map(cig.is_confirmed, cig.verdicts.keys() - cig.ruled_out)):
        if cig.companions:
            yield "confirm VERTEX", "that code must change too"
        if session:
            yield "verify -- COMMAND", "after your fix: see what the failing command gives now"
        yield "export --format note", "a note of the root cause"
        return
    if cig.has_answer and not cig.has_no_lead:
        yield "confirm VERTEX", "that code must change (or not-here: it is fine)"
    yield "hint TEXT", "say where to look, or where not to"
    if explorer.next_command and not cig.has_no_lead:
        stop = explorer.step and stop_at(explorer.step)
        yield "step", "look further, though the answer has settled" if stop else "look further"


def _ways_back(explorer: Explorer, was: Cig) -> Iterator[Choice]:
    change = explorer.step.change if explorer.step else None
    if change and change.kind is StepKind.PRUNE and explorer.cig != was:
        yield f"restore {change.subject}", "take that back"
    for item in explorer.cig.evidence.items:
        if item.id not in was.evidence.by_id:
            if isinstance(item, Hint):
                yield f"turn {item.id}", "if it was read the wrong way round"
            yield f"withdraw {item.id}", "take that back"
