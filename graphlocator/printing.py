"""What each command prints, for people or as JSON."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from core.cig.graph import ROOT, Cig
from core.cig.lead import LeadStrength, lead_of
from core.cig.ranking import LEVEL_NAMES, ranked_vertices
from core.cig.running import stop_at
from core.cig.steps import Snapshot, Step
from core.cig.weighing import reading_of
from core.rdfs.graph import Rdfs
from core.retrieval.evidence import Evidence
from core.runs.wording import BAD_INPUT, QUESTION, labelled_values, name_of, sentence
from core.words import counted, dollars, score_in_words
from graphlocator.output import print_json, warn, write
from service.documents import (
    CacheDocument,
    ListDocument,
    ListedDocument,
    SizesDocument,
    index_document,
)

if TYPE_CHECKING:
    from core.cig.questions import Inquiry
    from service.evaluation.results import Results
    from service.exploring.documents import ChangesDocument
    from service.exploring.explorer import Explorer


LOCATIONS_SHOWN = 5
WHOLE_FUNCTION = 30  # lines


def print_cache(home: Path, sizes: dict[str, int], freed: int, as_json: bool) -> None:
    if as_json:
        return print_json(CacheDocument(str(home), SizesDocument(**sizes), freed))
    lines = [str(home), *(f"  {name:<9}{size / 1e6:>9,.1f} MB" for name, size in sizes.items())]
    lines += [f"Freed {freed / 1e6:,.1f} MB."] if freed else []
    return _console().print("\n".join(lines), soft_wrap=True)


def print_list(listed: list[ListedDocument], as_json: bool) -> None:
    if as_json:
        return print_json(ListDocument(listed))
    lines = (f"{it.id}  {it.title}  ({it.source})" for it in listed)
    return _console().print("\n".join(lines) or "There are none yet.", soft_wrap=True)


def print_index(snapshot: Snapshot, rdfs: Rdfs, as_json: bool) -> None:
    if as_json:
        return print_json(index_document(snapshot, rdfs))
    edges = counted(len(rdfs.edge_table.sources), "edge")
    place = snapshot.source + (f" at {snapshot.rev[:12]}" if snapshot.rev else "")
    lines = [f"{place}: {counted(rdfs.file_count, 'file')}, {len(rdfs):,} vertices, {edges}."]
    lines += [f"  {problem.path}: {problem.reason}" for problem in rdfs.catalogue.problems]
    return _console().print("\n".join(lines), soft_wrap=True)


def print_exploration(explorer: "Explorer", as_json: bool) -> None:
    lead = lead_of(explorer.cig)
    if explorer.step and lead is LeadStrength.NONE:
        warn(f"The answer is empty. {lead.words}")
    elif not explorer.cig.has_answer and not explorer.cig.evidence.suspects:
        warn("The answer is empty: no live sub-issue marks any code as having to change.")
    if as_json:
        from service.exploring.documents import exploration_document

        return print_json(exploration_document(explorer))
    console, step = _console(), explorer.step
    console.print(f"Exploration {explorer.exploration.id}", style="bold")
    if step is None:
        return console.print("It has not searched for symptoms yet.")
    console.print(f"Step {step.number} {step.change.summary}")
    if stop := stop_at(step):
        goes_on = f" To go on: graphlocator step {explorer.exploration.id}" * bool(step.cig.queue)
        console.print(f"The run stops at {stop.words}.{goes_on}", soft_wrap=True)
    if (usage := explorer.spent).tokens:
        console.print(f"So far {usage.tokens:,} tokens, cost {dollars(usage.cost)}.")
    _print_answer(console, step)
    _print_evidence(console, step.cig.evidence)
    console.print(f"\nAll the causes of: {explorer.exploration.title}", style="bold")
    _print_causes(console, step.cig)
    if inquiry := explorer.inquiry:
        print_question(console, explorer, with_code=False)
        id_, faulty = explorer.exploration.id, step.cig.evidence.suspects[:1]
        if inquiry.question is not None:
            console.print(f"graphlocator answer {id_} right|wrong|unsure", style="dim")
        elif faulty and faulty[0].vertex.id not in step.cig.verdicts:
            confirm = shlex.join(["graphlocator", "confirm", id_, faulty[0].vertex.id])
            console.print(confirm, style="dim", soft_wrap=True)
    return None


def print_question(console: Console, explorer: "Explorer", *, with_code: bool) -> None:
    from core.cig.answering import contradiction, standing
    from service.exploring.kept_code import code_of

    inquiry = explorer.inquiry
    assert inquiry is not None
    console.print()
    for pair in inquiry.contradictions():
        console.print(contradiction(*pair))
    console.print(standing(inquiry), style="bold")
    run, at = inquiry.tree.run, inquiry.question
    for faulty in inquiry.at_fault:
        console.print(f"{_place(inquiry, faulty)}: {sentence(run, faulty, 300)}", soft_wrap=True)
    if inquiry.at_fault and at is None:
        console.print("For another symptom, judge a call of it out of turn. `calls` lists them.")
    if at is None or (vertex := run.vertex_of(at)) is None:
        return
    call = run.calls[at]
    console.print(f"Call {at}: {name_of(run, at)}, at {_place(inquiry, at)}")
    if with_code:
        _print_code(console, code_of(explorer, vertex) or [], call.lines)
    for label, text in labelled_values(call):
        console.print(Text.assemble((f"  {label} ", "bold"), text), soft_wrap=True)
    console.print(Text.assemble((QUESTION, "bold"), (f" {BAD_INPUT}", "dim")))


def _place(inquiry: "Inquiry", call: int) -> str:
    vertex = inquiry.tree.run.vertex_of(call)
    return f"{vertex.path}:{vertex.span[0]}" if vertex else ""


def _print_code(console: Console, code: list[tuple[int, str]], ran: list[int]) -> None:
    """Of a long function, only what lies beside a line that ran."""
    near = {number + offset for number in ran for offset in (-1, 0, 1)}
    for at, (number, line) in enumerate(code):
        if len(code) <= WHOLE_FUNCTION or number in near or not at:
            mark, style = ("|", None) if number in ran else (" ", "dim")
            console.print(f"{number:>6} {mark} {line}", style=style, soft_wrap=True)
        elif number - 1 in near or at == 1:
            console.print("     …", style="dim")


def print_changes(changes: "ChangesDocument", as_json: bool) -> None:
    if as_json:
        return print_json(changes)
    console = _console()
    console.print(changes.vertex, style="bold", soft_wrap=True)
    for it in changes.commits:
        console.print(f"{it.id[:8]} {it.date} {it.subject}" if it.id else "Not committed yet.")
    if not changes.commits:
        console.print("No commit of it is known. That takes a git history on this machine.")
    for line in changes.diff:
        console.print(
            line, style={"+": "green", "-": "red", "@": "dim"}.get(line[:1]), soft_wrap=True
        )
    return None


def print_calls(inquiry: "Inquiry", path: list[int], callees: list[int]) -> None:
    console, tree = _console(), inquiry.tree
    for depth, at in [*enumerate(path), *((len(path), at) for at in callees)]:
        inside = int(tree.ends[at]) - at - 1
        notes = [inquiry.status(at), f"{inside:,} beneath" * bool(inside and at in callees)]
        said = ", ".join(filter(None, notes))
        line = f"{at:>6} {' ' * min(depth, 12)}{f'[{said}] ' * bool(said)}"
        console.print(
            line + sentence(tree.run, at, max(console.width - len(line), 60)), soft_wrap=True
        )


def _console() -> Console:
    # A legacy code page has no Ψ, and an issue may be in any script.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    return Console(markup=False, emoji=False, highlight=False)


def _print_answer(console: Console, step: Step) -> None:
    cig = step.cig
    first = next((it for it in ranked_vertices(cig) if it.in_answer), None)
    if first:
        console.print(lead_of(cig).words)
    for level, locations in reversed(step.ranking.levels.items()):
        if locations:
            console.print(f"\n{LEVEL_NAMES[level]} (* marks the answer)", style="bold")
        for at, location in enumerate(locations):
            if location.in_answer or at < LOCATIONS_SHOWN:
                mark = "*" if location.in_answer else " "
                score = score_in_words(location.score)
                console.print(f"{mark} {score:>4}  {location.id}", soft_wrap=True)
        if level == "functions" and first and first.chain:
            console.print(f"\nFrom {first.vertex.name} to the symptom", style="bold")
            for id_ in first.chain:
                console.print(f"  {id_}: {cig[id_].text}", soft_wrap=True)
    if cig.companions:
        console.print("\nWhat else may have to change", style="bold")
    for id_, companion in cig.companions.items():
        console.print(f"  {id_} {companion.reason}.", soft_wrap=True)


def _print_evidence(console: Console, evidence: Evidence) -> None:
    if evidence.by_id:
        console.print("\nEvidence", style="bold")
    for hint in evidence.hints:
        console.print(f"Hint {hint.id}: “{hint.text}” {reading_of(hint)}")
    for run in evidence.runs:
        kind, ran = "Passing run" if run.is_passing else "Run", counted(run.functions, "function")
        console.print(" ".join([f"{kind} {run.id}: {run.name}, {ran}.", *run.remarks]))
    if good := evidence.good:
        changed = counted(good.functions, "changed function")
        console.print(f"Good version {good.id}: {good.name}, with {changed} since.")
    for it in evidence.answers:
        said = f"Answer {it.id}, {it.verdict.words}: {it.text}"
        console.print(said, no_wrap=True, overflow="ellipsis")


def _print_causes(console: Console, cig: Cig) -> None:
    """Each beneath its effect. The indentation stops growing, so that a deep one has room."""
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


def print_results(results: "Results") -> None:
    from core.evaluation.metrics import CONFIDENCE, METRICS, Estimate

    def cell(it: Estimate | None) -> str:
        return f"{it.mean * 100:5.1f} ({it.low * 100:.1f}-{it.high * 100:.1f})" if it else "    -"

    levels = results.levels
    table = [["", *(f"{LEVEL_NAMES[level]} ({it.issues:,})" for level, it in levels.items())]]
    table += [
        [name, *(cell(it.metrics.get(key)) for it in levels.values())]
        for key, name in METRICS.items()
    ]
    lines = [f"{results.dataset}: {counted(results.issues, 'issue')}, {results.author}.", ""]
    lines += [f"{name:11}{''.join(f'{it:22}' for it in cells)}".rstrip() for name, *cells in table]
    lines += ["", f"In percent, with {CONFIDENCE:.0%} bootstrap intervals."]
    if (usage := results.usage).tokens:
        lines.append(f"{usage.tokens:,} tokens, cost {dollars(usage.cost)}.")
    if failed := results.failed:
        lines += ["", f"{counted(len(failed), 'row')} failed, each counted as a miss:"]
        lines += [f"  {row.id}: {row.error}" for row in failed]
    write("\n".join(lines) + "\n", None)
