"""Prints an exploration for the terminal: its answer, evidence and causes."""

from collections.abc import Sequence
from itertools import pairwise

from rich.console import Console
from rich.text import Text

from core.cig.graph import ROOT, Basis, Cig
from core.cig.ranking import LEVEL_NAMES, LeadStrength, Location, lead_of, ranked_vertices
from core.evidence.answers import Answer
from core.evidence.branch_evidence import Evidence
from core.evidence.experiments import Experiment
from core.exploration.steps import StepKind, stop_at
from core.mermaid import edge_label
from core.rdfs.model import Vertex
from core.rdfs.notebook_cells import is_in_notebook
from core.shell import shell_command
from core.text import counted, listed, score_in_words
from graphlocator.cli.output import print_json, terminal, warn
from graphlocator.cli.question_printer import QuestionPrinter
from graphlocator.cli.value_printer import visible
from service.exploring.explorer import Explorer
from service.exploring.locations import listed_locations
from service.exploring.runs import did_not_run
from service.exploring.stored_code import cells_for
from service.repositories.unread_warnings import describe_unread_in_report

LOCATIONS_SHOWN = 5


def print_exploration(explorer: Explorer, as_json: bool) -> None:
    if as_json and explorer.step and explorer.step.change.kind is StepKind.DAMAGED:
        warn(f"Step {explorer.number} {explorer.step.change.summary}")
    warn_of_empty_answer(explorer)
    if as_json:
        from service.exploring.json_output import exploration_document  # late, as it is slow

        return print_json(exploration_document(explorer))
    console, step = terminal(), explorer.step
    console.print(f"Exploration {explorer.exploration.id}", style="bold")
    experiment = explorer.cig.evidence.experiment
    if experiment and experiment.has_result:
        console.print(visible(experiment.result, "bold"), soft_wrap=True)
    if step is None:
        console.print("It has not searched for symptoms yet.")
    elif not (step.change.kind is StepKind.EXPERIMENT and experiment and experiment.has_result):
        console.print(f"Step {step.number} {step.change.summary}")
    if step and (stop := stop_at(step)):
        command = f"graphlocator step {explorer.exploration.id}"
        goes_on = f" To go on: {command}" if step.cig.queue else ""
        console.print(f"{stop.sentence}{goes_on}", soft_wrap=True)
    print_spending(console, explorer)
    if step is None:
        return None
    print_lead(console, step.cig)
    print_locations(console, explorer, "functions")
    print_chain(console, explorer)
    print_locations(console, explorer, "modules")
    print_locations(console, explorer, "files")
    print_companions(console, step.cig)
    _print_evidence(console, explorer.exploration.id, step.cig.evidence)
    _print_trials(console, explorer)
    console.print(
        f"\nAll the causes of: {explorer.exploration.title}", style="bold", soft_wrap=True
    )
    _print_causes(console, explorer)
    session = explorer.debug_session
    if session and session.is_at_start and session.topic and step.cig.tested:
        console.print(
            "\nWhat broke it is not always what should be changed. To look further, "
            f"`graphlocator answer {explorer.exploration.id}` asks about the run.",
            style="dim",
            soft_wrap=True,
        )
    elif session:
        console.print()
        QuestionPrinter.of(console, explorer).print_question(follows_ranking=True)
    return None


def warn_of_empty_answer(explorer: Explorer) -> None:
    lead = lead_of(explorer.cig)
    if not explorer.awaits_symptoms and lead is LeadStrength.NONE:
        warn(f"The answer is empty. {lead.words}")
    elif not explorer.cig.has_answer and not explorer.cig.evidence.suspects:
        warn("The answer is empty: no live sub-issue marks any code as having to change.")


def warn_of_edits(explorer: Explorer) -> None:
    if edits := explorer.watcher.look():
        id_, source = explorer.exploration.id, explorer.snapshot.source
        command = shell_command(["graphlocator", "step", id_, "--source", source])
        warn(f"{edits.words} `{command}` goes on with the new code.")


def warn_of_unread(explorer: Explorer) -> None:
    catalogue = explorer.rdfs().catalogue
    if kinds := [kind.reason for kind in catalogue.unread_kinds]:
        warn(f"{listed(kinds)}.")
    if said := describe_unread_in_report(catalogue, explorer.exploration.issue):
        warn(said)


def _cell_of(explorer: Explorer, vertex: Vertex) -> str:
    is_in_cell = is_in_notebook(vertex) and vertex.id != vertex.path
    cell = cells_for(explorer, vertex).cell(vertex.span[0]) if is_in_cell else None
    return f" (cell {cell})" if cell else ""


def print_spending(console: Console, explorer: Explorer) -> None:
    if (usage := explorer.spent).tokens:
        console.print(f"So far {usage.words}.")


def print_lead(console: Console, cig: Cig) -> None:
    if any(it.in_answer for it in ranked_vertices(cig)):
        console.print(lead_of(cig).words)


def first_locations(cig: Cig) -> list[Location]:
    return _first_of(listed_locations(cig))


def _first_of(locations: Sequence[Location]) -> list[Location]:
    return [it for at, it in enumerate(locations) if it.in_answer or at < LOCATIONS_SHOWN]


def print_locations(
    console: Console, explorer: Explorer, level: str, earlier: Sequence[str] = ()
) -> None:
    """`earlier` are the ids as they were listed before, to mark those that have risen."""
    assert explorer.step is not None
    is_code = level == "functions"
    ranked = listed_locations(explorer.cig) if is_code else explorer.step.ranking.levels[level]
    if ranked:
        console.print(f"\n{LEVEL_NAMES[level]} (* marks the answer)", style="bold")
    shown = _first_of(ranked)
    scores = [
        "confirmed" if explorer.cig.is_confirmed(it.vertex.id) else score_in_words(it.score)
        for it in shown
    ]
    width = max([4, *map(len, scores)])
    for at, (location, score) in enumerate(zip(shown, scores, strict=True)):
        mark = "*" if location.in_answer else " "
        cell = _cell_of(explorer, location.vertex) if is_code else ""
        risen = "  ↑" if earlier and location.id not in earlier[: at + 1] else ""
        console.print(f"{mark} {score:>{width}}  {location.id}{cell}{risen}", soft_wrap=True)


def text_of(explorer: Explorer, id_: str) -> str:
    sub_issue = explorer.cig[id_]
    return sub_issue.text + (" (did not run)" if did_not_run(explorer, sub_issue) else "")


def print_chain(console: Console, explorer: Explorer) -> None:
    cig = explorer.cig
    first = next((it for it in ranked_vertices(cig) if it.in_answer), None)
    if first and first.chain:
        console.print(f"\nFrom {first.vertex.name} to the symptom", style="bold")
        for id_, effect in pairwise((*first.chain, ROOT)):
            console.print(visible(f"  {id_}: {text_of(explorer, id_)}"), soft_wrap=True)
            if (edge := cig.edge(id_, effect)).basis is not Basis.ESTIMATED:
                console.print(visible(f"    ↓ {edge_label(edge)}", "dim"), soft_wrap=True)


def print_companions(console: Console, cig: Cig) -> None:
    if cig.companions:
        console.print("\nWhat else may have to change", style="bold")
    for id_, companion in cig.companions.items():
        console.print(f"  {id_} {companion.reason}.", soft_wrap=True)


def _print_evidence(console: Console, id_: str, evidence: Evidence) -> None:
    if evidence.by_id:
        console.print("\nEvidence", style="bold")
    asked = evidence.asked_run and evidence.asked_run.id
    for item in evidence.items:
        # An answer holds a whole call, and there may be many.
        if isinstance(item, Answer):
            number = f"Call {item.call}. " if item.run == asked else ""
            console.print(number + item.description, no_wrap=True, overflow="ellipsis")
        elif isinstance(item, Experiment) and item.has_result:  # which stands at the top
            console.print(f"Experiment {item.id}: {counted(item.runs, 'run')} since {item.good}.")
        else:
            console.print(item.description)
    if any(it.run == asked for it in evidence.answers):
        console.print(f"`graphlocator value {id_} N` shows the values of call N.", style="dim")


def _print_trials(console: Console, explorer: Explorer) -> None:
    trials = [it for it in explorer.markers if it.kind is StepKind.TRIAL]
    if trials and explorer.cig.evidence.experiment:
        console.print("\nThe experiment's runs", style="bold")
        for it in trials:
            console.print(visible(f"  Step {it.number} {it.summary}"), soft_wrap=True)


def _print_causes(console: Console, explorer: Explorer) -> None:
    """Prints each cause beneath its effect. Indentation is capped, to leave room for deep ones."""
    cig = explorer.cig
    waiting = [(edge, 0) for edge in reversed(cig.edges) if edge.effect == ROOT]
    seen = set()
    while waiting:
        edge, depth = waiting.pop()
        status = cig.status(edge.cause).replace("_", " ")
        known = f"estimated ψ {edge.psi:.2f}" if edge.basis is Basis.ESTIMATED else edge_label(edge)
        about = f" → {edge.effect}, {known}, {status}: "
        text = "(see above)" if edge.cause in seen else text_of(explorer, edge.cause)
        label = Text.assemble("  " * min(depth, 10), (edge.cause, "bold"), (about, "dim"), text)
        console.print(label, soft_wrap=True)
        if edge.cause not in seen:
            seen.add(edge.cause)
            waiting += [(it, depth + 1) for it in reversed(cig.edges) if it.effect == edge.cause]
