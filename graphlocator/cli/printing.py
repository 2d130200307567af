"""Prints an exploration for the terminal: its answer, evidence, causes and recorded calls."""

import shlex

from rich.console import Console
from rich.text import Text

from core.cig.graph import ROOT, Cig
from core.cig.ranking import LEVEL_NAMES, LeadStrength, lead_of, ranked_vertices
from core.debugging.progress import describe_contradiction, describe_progress
from core.debugging.session import DebugSession
from core.evidence.answers import Answer
from core.evidence.branch_evidence import Evidence
from core.exploration.steps import Step, StepKind, stop_at
from core.rdfs.model import Vertex
from core.rdfs.notebook_cells import is_in_notebook
from core.recording.call_text import BAD_INPUT, QUESTION, call_name, call_sentence
from core.text import listed, score_in_words
from graphlocator.cli.output import print_json, terminal, warn
from graphlocator.cli.value_printer import ValuePrinter
from service.exploring.explorer import Explorer
from service.exploring.json_output import exploration_document
from service.exploring.locations import listed_locations
from service.exploring.stored_code import cells_for, code_of
from service.repositories.unread_warnings import describe_unread_in_report

LOCATIONS_SHOWN = 5
LONGEST_WHOLE_FUNCTION = 30  # lines


def print_exploration(explorer: Explorer, as_json: bool, *, is_brief: bool = False) -> None:
    lead = lead_of(explorer.cig)
    if as_json and explorer.step and explorer.step.change.kind is StepKind.DAMAGED:
        warn(f"Step {explorer.number} {explorer.step.change.summary}")
    if explorer.step and lead is LeadStrength.NONE:
        warn(f"The answer is empty. {lead.words}")
    elif not explorer.cig.has_answer and not explorer.cig.evidence.suspects:
        warn("The answer is empty: no live sub-issue marks any code as having to change.")
    if as_json:
        return print_json(exploration_document(explorer))
    console, step = terminal(), explorer.step
    console.print(f"Exploration {explorer.exploration.id}", style="bold")
    console.print(
        f"Step {step.number} {step.change.summary}"
        if step
        else "It has not searched for symptoms yet."
    )
    if step and (stop := stop_at(step)):
        command = f"graphlocator step {explorer.exploration.id}"
        goes_on = f" To go on: {command}" if step.cig.queue else ""
        console.print(f"The run stops at {stop.words}.{goes_on}", soft_wrap=True)
    if (usage := explorer.spent).tokens:
        console.print(f"So far {usage.words}.")
    if step is None:
        return None
    # Between two questions, the rest would scroll the next one out of sight.
    if not is_brief:
        _print_answer(console, explorer, step)
        _print_evidence(console, explorer.exploration.id, step.cig.evidence)
        console.print(
            f"\nAll the causes of: {explorer.exploration.title}", style="bold", soft_wrap=True
        )
        _print_causes(console, step.cig)
    if debug_session := explorer.debug_session:
        print_question(console, explorer, is_asking=False)
        id_, faulty = explorer.exploration.id, step.cig.evidence.suspects[:1]
        if debug_session.question is not None:
            console.print(f"graphlocator answer {id_} right|wrong|unsure", style="dim")
        elif debug_session.at_fault and faulty and faulty[0].vertex.id not in step.cig.verdicts:
            confirm = shlex.join(["graphlocator", "confirm", id_, faulty[0].vertex.id])
            console.print(confirm, style="dim", soft_wrap=True)
    return None


def print_question(console: Console, explorer: Explorer, *, is_asking: bool) -> None:
    """While asking in turn it prints the code too, and paths are typed at the prompt."""
    debug_session = explorer.debug_session
    assert debug_session is not None
    console.print()
    _print_remarks(console, debug_session)
    for pair in debug_session.contradictions():
        console.print(describe_contradiction(debug_session.tree, *pair))
    console.print(describe_progress(debug_session), style="bold")
    id_, run, at = explorer.exploration.id, debug_session.tree.run, debug_session.question
    for faulty in debug_session.at_fault:
        sentence = call_sentence(run, faulty, 300)
        console.print(f"{_place(debug_session, faulty)}: {sentence}", soft_wrap=True)
        if run.values and "…" in sentence:
            console.print(f"Its values: graphlocator value {id_} {faulty}", style="dim")
    if debug_session.at_fault and at is None:
        console.print("For another symptom, judge a call of it out of turn. `calls` lists them.")
    if at is None or (vertex := run.vertex_of(at)) is None:
        return
    print_call_heading(console, debug_session, at)
    if is_asking:
        _print_code(console, code_of(explorer, vertex) or [], run.calls[at].lines)
    ValuePrinter(console, id_, run, at, is_asking).print_call()
    console.print(Text.assemble((QUESTION, "bold"), (f" {BAD_INPUT}", "dim")))


def print_call_heading(console: Console, debug_session: DebugSession, at: int) -> None:
    place = _place(debug_session, at)
    heading = f"Call {at}: {call_name(debug_session.tree.run, at)}"
    console.print(f"{heading}, at {place}" if place else heading, soft_wrap=True)


def print_calls(id_: str, debug_session: DebugSession, path: list[int], callees: list[int]) -> None:
    console, tree = terminal(), debug_session.tree
    _print_remarks(console, debug_session)
    for depth, at in [*enumerate(path), *((len(path), at) for at in callees)]:
        inside = int(tree.ends[at]) - at - 1
        notes = [
            debug_session.status(at),
            f"{inside:,} beneath" if inside and at in callees else "",
        ]
        said = ", ".join(filter(None, notes))
        line = f"{at:>6} {' ' * min(depth, 12)}{f'[{said}] ' if said else ''}"
        console.print(
            line + call_sentence(tree.run, at, max(console.width - len(line), 160)), soft_wrap=True
        )
    if path:
        console.print()
        print_call_heading(console, debug_session, path[-1])
        ValuePrinter(console, id_, tree.run, path[-1]).print_call()
    _print_how_to_see_values(console, id_)
    console.print("--beneath N opens a call, and `answer --call N` judges it.", style="dim")


def warn_of_edits(explorer: Explorer) -> None:
    if edits := explorer.watcher.look():
        id_, source = explorer.exploration.id, explorer.snapshot.source
        command = shlex.join(["graphlocator", "step", id_, "--source", source])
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


def _print_answer(console: Console, explorer: Explorer, step: Step) -> None:
    cig = step.cig
    first = next((it for it in ranked_vertices(cig) if it.in_answer), None)
    if first:
        console.print(lead_of(cig).words)
    levels = step.ranking.levels | {"functions": tuple(listed_locations(cig))}
    for level, locations in reversed(levels.items()):
        if locations:
            console.print(f"\n{LEVEL_NAMES[level]} (* marks the answer)", style="bold")
        for at, location in enumerate(locations):
            if location.in_answer or at < LOCATIONS_SHOWN:
                mark = "*" if location.in_answer else " "
                score = score_in_words(location.score)
                cell = _cell_of(explorer, location.vertex) if level == "functions" else ""
                console.print(f"{mark} {score:>4}  {location.id}{cell}", soft_wrap=True)
        if level == "functions" and first and first.chain:
            console.print(f"\nFrom {first.vertex.name} to the symptom", style="bold")
            for id_ in first.chain:
                console.print(f"  {id_}: {cig[id_].text}", soft_wrap=True)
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
        else:
            console.print(item.description)
    if any(it.run == asked for it in evidence.answers):
        _print_how_to_see_values(console, id_)


def _print_how_to_see_values(console: Console, id_: str) -> None:
    console.print(f"`graphlocator value {id_} N` shows the values of call N.", style="dim")


def _print_causes(console: Console, cig: Cig) -> None:
    """Prints each cause beneath its effect. Indentation is capped, to leave room for deep ones."""
    waiting = [(edge, 0) for edge in reversed(cig.edges) if edge.effect == ROOT]
    seen = set()
    while waiting:
        edge, depth = waiting.pop()
        status = cig.status(edge.cause).replace("_", " ")
        about = f" → {edge.effect}, ψ {edge.psi:.2f}, {status}: "
        text = "(see above)" if edge.cause in seen else cig[edge.cause].text
        label = Text.assemble("  " * min(depth, 10), (edge.cause, "bold"), (about, "dim"), text)
        console.print(label, soft_wrap=True)
        if edge.cause not in seen:
            seen.add(edge.cause)
            waiting += [(it, depth + 1) for it in reversed(cig.edges) if it.effect == edge.cause]


def _print_remarks(console: Console, debug_session: DebugSession) -> None:
    if remarks := debug_session.given.remarks:
        console.print(f"About {debug_session.given.name}: {' '.join(remarks)}", soft_wrap=True)


def _place(debug_session: DebugSession, call: int) -> str:
    vertex = debug_session.tree.run.vertex_of(call)
    return f"{vertex.path}:{vertex.span[0]}" if vertex else ""


def _print_code(console: Console, code: list[tuple[int, str]], ran: list[int]) -> None:
    """Of a long function, prints only the lines that ran and their neighbours."""
    near = {number + offset for number in ran for offset in (-1, 0, 1)}
    for at, (number, line) in enumerate(code):
        if len(code) <= LONGEST_WHOLE_FUNCTION or number in near or not at:
            mark, style = ("|", None) if number in ran else (" ", "dim")
            console.print(f"{number:>6} {mark} {line}", style=style, soft_wrap=True)
        elif number - 1 in near or at == 1:
            console.print("     …", style="dim")
