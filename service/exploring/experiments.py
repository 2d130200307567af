"""Reads the result of an experiment into an exploration's evidence."""

from dataclasses import replace

from core.evidence.experiments import Experiment, Link
from core.exploration import commands
from core.progress import Progress
from core.rdfs.graph import Rdfs
from core.rdfs.model import Vertex
from service.exploring.cursor import Cursor


def read_experiment(
    here: Cursor, command: commands.ConcludeExperiment, progress: Progress
) -> Experiment:
    experiment = Experiment(
        Experiment.ID,
        command.good,
        command.commit,
        command.commit_subject,
        command.vertices,
        command.runs,
        command.is_minimal,
        command.remark,
    )
    if not experiment.has_result:
        return experiment
    rdfs = here.rdfs(progress)
    code = {it.id: it for id_ in command.vertices if (it := _code_today(rdfs, id_))}
    if not code:
        return experiment
    return replace(experiment, chain=(Link(tuple(code.values()), f"{experiment.what}."),))


def _code_today(rdfs: Rdfs, id_: str) -> Vertex | None:
    """The definition or, if the change removed it, what it was in."""
    path = id_.partition("::")[0]
    holders = (id_.rsplit(".", up)[0] for up in range(id_.removeprefix(path).count(".") + 1))
    return next((rdfs[it] for it in (*holders, path) if it in rdfs), None)
