"""Runs as background jobs. They are found by the run's id, from any tab and after a reload."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from service.evaluation.datasets import Dataset
from service.evaluation.processes import Processes
from service.evaluation.runs import Run
from service.exploring.explorer import new_token
from service.exploring.reasoner_choice import Choice
from service.jobs import Job
from ui.resources import jobs, workspace


@dataclass(frozen=True)
class Begun:
    job: Job
    again: Callable[[], None]  # runs the rows that are unfinished or that failed


@st.cache_resource(show_spinner=False)
def begun() -> dict[str, Begun]:
    return {}


def is_running(id_: str) -> bool:
    return id_ in begun() and not begun()[id_].job.finished.is_set()


def begin(dataset: Dataset, choice: Choice, clones: str | None = None, fresh: bool = False) -> None:
    home = workspace()
    run = Run(home, dataset, home.preferences.completed(choice))  # the key may have been mended

    def work(job: Job) -> None:
        if fresh:
            run.start_over()
        run.finish(Processes(home.home), clones, job.progress)

    if not is_running(run.id):
        job = jobs().submit(new_token(), work)
        begun()[run.id] = Begun(job, lambda: begin(dataset, choice, clones))
    st.query_params["run"] = run.id
