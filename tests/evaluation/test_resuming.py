"""No finished row and no paid call is lost, until the run is deleted."""

import shutil
from contextlib import suppress

import pytest

from core.errors import UserError
from core.reasoners.agents.reasoner import Agents
from core.reasoners.llm.settings import ModelSettings
from service.evaluation import trials
from service.evaluation.results import as_json, from_json
from service.evaluation.store import Evaluations
from service.reasoner_choice import Choice, ReasonerKind
from tests.evaluation.support import TOTAL, project, row
from tests.evaluation.test_runs import Here, run_of
from tests.models.replies import NOTHING, Scripted, calls, sub_issue

FINISH = calls(finish={"sub_issues": [sub_issue(TOTAL, "I")]})


class StoppedError(Exception):
    pass


class Idle(Here):
    def report(self, worker):
        return None


def stop(activity, share):
    raise StoppedError


def stopped(run, pool):
    with suppress(StoppedError):
        run.finish(pool, progress=stop)


@pytest.fixture
def store(workspace):
    return Evaluations(workspace)


@pytest.fixture
def run(tmp_path, workspace):
    return run_of(workspace, [row(name, project(tmp_path / name, name)) for name in "abc"])


@pytest.fixture
def paid(tmp_path, workspace, monkeypatch):
    def paid(*replies):
        monkeypatch.setattr(Choice, "reasoner", lambda _: Agents(Scripted(*replies)))
        choice = Choice(ReasonerKind.LLM, ModelSettings("some/model"))
        return run_of(workspace, [row("one", project(tmp_path / "shop"))], choice)

    return paid


def test_stopping_again_at_once_keeps_the_finished_rows(run, store):
    stopped(run, Here())
    finished = store.results(run.id).rows
    assert [it.id for it in finished] == ["a", "b"]
    stopped(run, Idle())
    assert store.results(run.id).rows == finished
    assert run.finish(Here()).rows[:2] == finished


def test_a_finished_row_outlives_its_folder_and_the_workers(run, tmp_path):
    finished = run.finish(Here()).rows
    shutil.rmtree(tmp_path / "a")
    assert run.finish(Here(fatal="bb")).rows == finished


@pytest.mark.parametrize("is_fresh", [True, False])
def test_rows_that_are_run_again_stay_as_a_run_of_their_own(run, store, tmp_path, is_fresh):
    finished = run.finish(Here()).rows
    if is_fresh:
        run.start_over()
    project(tmp_path / "a", "changed")
    assert run.finish(Here()).rows[0] != finished[0]
    (copy,) = store.latest(9).keys() - {run.id}
    assert store.results(copy).rows == finished


def test_a_failed_row_shows_what_it_cost_and_a_retry_adds_to_that(paid):
    (failed,) = paid("no", "no", "no").finish(Here(shares_cache=False)).rows
    assert (bool(failed.error), failed.usage.cost) == (True, 0.75)
    (retried,) = paid(FINISH, NOTHING).finish(Here()).rows
    assert (retried.error, retried.usage.cost) == (None, 1.25)


def test_the_calls_of_a_stopped_row_count(paid, store):
    class Killed(Here):
        def report(self, worker):
            trials.run_trial(self.trials[worker])  # whose report never comes

    stopped(run := paid(FINISH, NOTHING), Killed())
    results = store.results(run.id)
    assert (results.rows, results.usage.cost) == ([], 0.5)
    assert from_json(as_json(results), "x")[0].usage == results.usage
    assert run.finish(Here()).usage.cost == 1.0


def test_deleting_leaves_nothing_but_what_another_run_has(run, store, paid, tmp_path, home):
    finished = run.finish(Here()).rows
    other = run_of(store._workspace, [row("a", tmp_path / "a")])
    other.finish(Here())
    (third := paid("no", "no", "no")).finish(Here())
    with store.running(run.id), pytest.raises(UserError, match="Stop it"):
        store.delete(run.id)
    store.delete(run.id)
    assert (store.results(run.id), run.earlier()) == (None, {"a": finished[0]})
    assert store.open_exploration(finished[0])
    for id_ in (other.id, third.id, "../../explorations.sqlite"):
        store.delete(id_)
    assert [it for it in (home / "evaluations").rglob("*") if it.is_file()] == []
