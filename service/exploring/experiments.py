"""Reads the result of an experiment into an exploration's evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from core.debugging.carry_over import repeated_call
from core.debugging.compare_runs import align_runs
from core.debugging.divergence import Divergence, find_divergence
from core.errors import UserError
from core.evidence.experiments import Experiment, Link
from core.evidence.run_files import read_run
from core.exploration import commands
from core.progress import Progress
from core.rdfs.graph import Rdfs
from core.rdfs.model import Vertex
from core.recording.format import read_recording
from core.recording.run import Run
from service.exploring.cursor import Cursor
from service.inputs.files import decode_text


def read_experiment(
    here: Cursor, command: commands.ConcludeExperiment, progress: Progress
) -> Experiment:
    session = here.debug_session
    experiment = Experiment(
        Experiment.ID,
        command.good,
        command.commit,
        command.commit_subject,
        command.vertices,
        command.runs,
        command.is_minimal,
        command.remark,
        is_test=session is None or session.tree.run.failed_test is not None,
    )
    if not experiment.has_result:
        return experiment
    rdfs = here.rdfs(progress)
    code = {it.id: it for id_ in command.vertices if (it := _code_today(rdfs, id_))}
    if not code:
        return experiment
    tested = tuple(code.values())
    divergence, calls = Divergence(), dict[int, int | None]()
    if command.failing and command.passing:
        progress("Comparing the runs", None)
        try:
            failing, folders, divergence = _compare(command.failing, command.passing, rdfs, tested)
            if session:
                alignment = align_runs(failing, session.tree.run, folders)
                calls = {it.call: repeated_call(alignment, it.call) for it in divergence.effects}
        except UserError as error:  # the result stands without the chain
            experiment = replace(experiment, remark=f"{experiment.remark} {error}".strip())
    chain = _chain(tested, f"{experiment.what}.", divergence, calls)
    if session:
        chain = tuple(replace(it, run=session.given.digest) for it in chain)
    return replace(experiment, chain=chain, effects=divergence.sentence)


def _compare(
    failing: bytes, passing: bytes, rdfs: Rdfs, tested: Sequence[Vertex]
) -> tuple[Run, list[str], Divergence]:
    """Gives the failing run too, and the folders that the two were made in."""
    named = {"the failing recording": failing, "the passing recording": passing}
    own, other = (
        read_run(content, name, rdfs, decode_text, lambda _: 0, is_passing=False)
        for name, content in named.items()
    )
    roots = [read_recording(content, name).root for name, content in named.items()]
    folders = _differing_folders(roots)
    return own, folders, find_divergence(align_runs(own, other, folders), tested)


def _differing_folders(roots: Sequence[str]) -> list[str]:
    """The checkout and its copy, where the command ran in the same subfolder of each."""
    own, other = map(PurePosixPath, roots)
    while own.name and own.name == other.name:
        own, other = own.parent, other.parent
    return [*roots, *(str(it) for it in (own, other) if it.name)]


def _chain(
    tested: tuple[Vertex, ...], text: str, divergence: Divergence, calls: Mapping[int, int | None]
) -> tuple[Link, ...]:
    """A first effect in the changed code itself is told in that code's sub-issue.

    `calls` has each effect's call in the run that the questions are about.
    """
    links, effects = [Link(tested, text)], divergence.effects
    for effect in effects:
        call = calls.get(effect.call)
        if effect is effects[0] and effect.vertex in tested:
            links = [Link(tested, f"{text} Now {effect.clause}.", effect.value, call=call)]
        else:
            value = links[-1].value or effect.given
            links[-1] = replace(links[-1], value=value, is_observed=effect.is_observed)
            links.append(Link((effect.vertex,), f"{effect.clause}.", effect.value, call=call))
    return (*links[:-1], replace(links[-1], is_observed=divergence.reaches_failure))


def _code_today(rdfs: Rdfs, id_: str) -> Vertex | None:
    """The definition or, if the change removed it, what it was in."""
    path = id_.partition("::")[0]
    holders = (id_.rsplit(".", up)[0] for up in range(id_.removeprefix(path).count(".") + 1))
    return next((rdfs[it] for it in (*holders, path) if it in rdfs), None)
