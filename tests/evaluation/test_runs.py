import csv
import json
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import psutil
import pytest

from core.errors import UserError
from core.reasoners.agents.reasoner import Agents
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Limits
from core.worker_process import WorkerLostError
from service.evaluation import trials
from service.evaluation.datasets import Dataset, Row, demo_dataset, read_dataset
from service.evaluation.results import Outcome, Results, as_csv, as_json, from_json
from service.evaluation.runs import EvaluationRun, run_id
from service.evaluation.store import Evaluations
from service.evaluation.worker_pools import ProcessPool
from service.exploring.explorer import resume, start
from service.exploring.stored_code import code_of
from service.reasoner_choice import Choice, ReasonerKind
from service.repositories.demos import demos
from service.workspace import Workspace
from tests.evaluation.support import RATE, RATE_FIX, TOTAL, TOTAL_FIX, jsonl, project, row
from tests.models.replies import NOTHING, Scripted, calls, sub_issue
from tests.support import ISSUE, ISSUE_FILE, ROOT, SHOP, command, finished, git


class Here:
    """A pool whose workers are this process. One dies at each of `fatal`."""

    activity = ""

    def __init__(self, shares_cache=True, fatal=()):
        self.shares_cache, self.fatal = shares_cache, list(fatal)
        self.trials, self.started = {}, []

    def workers(self):
        return ["a", "b"]

    def start(self, worker, trial):
        self.trials[worker] = trial
        self.started.append((worker, trial.row.id))

    def report(self, worker):
        if (trial := self.trials[worker]).row.id in self.fatal:
            self.fatal.remove(trial.row.id)
            raise WorkerLostError
        return trials.run_trial(trial)

    def close(self):
        pass


def run_of(workspace, rows, choice=None):
    return EvaluationRun(
        workspace, read_dataset(jsonl(rows).encode(), "issues"), choice or Choice()
    )


def test_the_command_scores_rows_and_names_the_failures(tmp_path, workspace):
    clone = project(tmp_path / "clones/acme__shop")
    git(clone, "init", "-q")
    git(clone, "add", "-A")
    git(clone, "commit", "-qm", "Start")
    base = {"repo": "acme/shop", "base_commit": git(clone, "rev-parse", "HEAD"), "source": ""}
    (clone / "shop/cart.py").write_text("changed = True\n")
    rows = [
        row("found", "") | base,
        row("unfit", "", patch=TOTAL_FIX.replace("return 1", "return 9")) | base,
        row("uncloned", "") | base | {"repo": "acme/other"},
        row("rate", project(tmp_path / "shop").name, "tax_rate() is wrong", RATE_FIX),
    ]
    (dataset := tmp_path / "issues.jsonl").write_text(jsonl(rows))
    outputs = ["--output", tmp_path / "out.json", "--output", tmp_path / "out.csv"]
    done = command("eval", dataset, "--clones", clone.parent, "--json", *outputs)

    printed = json.loads(done.stdout)
    assert "4/4" in done.stderr
    assert printed["failed"] == ["unfit", "uncloned"]
    assert "does not fit shop/cart.py" in printed["rows"][1]["error"]
    assert "no clone of acme/other" in printed["rows"][2]["error"]
    assert [printed["rows"][at]["truth"]["functions"] for at in (0, 3)] == [[TOTAL], [RATE]]
    assert [level["issues"] for level in printed["levels"].values()] == [4, 3, 4]
    assert printed["levels"]["functions"]["metrics"]["acc@1"]["mean"] == 0.5
    table = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [line["functions_mrr"] for line in table] == ["1.0", "0.0", "0.0", "1.0"]
    assert workspace.explorations.overviews() == []

    elsewhere = Workspace(tmp_path / "elsewhere")
    store = Evaluations(elsewhere)
    loaded = store.results(store.load((tmp_path / "out.json").read_bytes(), "out.json"))
    assert json.loads(as_json(loaded)) == printed
    opened = resume(elsewhere, store.open_exploration(loaded.rows[0]))
    assert store.open_exploration(loaded.rows[0]) == opened.exploration.id
    assert len(elsewhere.explorations.overviews()) == 1
    assert opened.exploration.true_locations["functions"] == (TOTAL,)
    vertex = opened.step.ranking.functions[0].vertex
    assert code_of(opened, vertex)[-1] == (3, "        return 1")


def test_a_saved_plan_holds_no_login_and_names_the_same_run(home, workspace):
    dataset = Dataset("rows", [Row("a", "https://ann:madeup31otter@h.invalid/a", flaw="No fix.")])
    run = EvaluationRun(workspace, dataset, Choice())
    run.finish(Here())
    plan = Evaluations(workspace).plan(run.id)
    assert run_id(plan.dataset, plan.choice) == run.id
    assert not any(b"madeup" in it.read_bytes() for it in home.rglob("*") if it.is_file())


def test_a_killed_run_goes_on_from_its_finished_rows(tmp_path, home, workspace):
    rows = [row(f"issue-{n}", project(tmp_path / "shop")) for n in range(12)]
    (dataset := tmp_path / "issues.jsonl").write_text(jsonl(rows))
    line = [sys.executable, "-m", "graphlocator", "eval", dataset, "--workers", "1"]
    with subprocess.Popen(line, cwd=ROOT, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == b"1/12 issue-0\n"
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.stderr.read()  # ends only when the orphaned worker has ended too
    assert len(workers) == 1

    run = run_of(workspace, rows)
    kept = run.earlier()
    assert 1 <= len(kept) < 12
    results = run.finish(Here())
    assert [it.id for it in results.rows if not it.error] == [it["instance_id"] for it in rows]
    assert results.rows[0] == kept["issue-0"]


def test_a_local_worker_that_dies_is_replaced(tmp_path, workspace):
    pool, killed = ProcessPool(workspace.home, 1), []

    def kill_the_first(activity, share):
        if not killed:
            killed.append(pool._processes["0"]._process.kill())

    run = run_of(workspace, [row("one", project(tmp_path / "shop"))])
    assert run.finish(pool, progress=kill_the_first).rows[0].ranking["functions"][0] == TOTAL


def test_only_failed_rows_and_changed_code_are_run_again(tmp_path, workspace):
    rows = [row(name, tmp_path / name) for name in ("same", "changed", "absent")]
    project(tmp_path / "same")
    project(tmp_path / "changed")
    before = run_of(workspace, rows).finish(Here())
    project(tmp_path / "changed", "changed")
    project(tmp_path / "absent")
    after = run_of(workspace, rows).finish(Here())
    assert ([it.id for it in before.failed], after.failed) == (["absent"], [])
    assert [old == new for old, new in zip(before.rows, after.rows, strict=True)] == [1, 0, 0]
    other_limits = replace(Choice(), limits=replace(Choice().limits, iterations=1))
    assert run_of(workspace, rows, other_limits).earlier() == {}


@pytest.mark.parametrize(
    ("shares_cache", "expected"), [(True, "a0 b3 a1 b2"), (False, "a0 b3 a1 a2")]
)
def test_a_worker_joins_a_snapshot_only_once_it_can_load_the_index(
    tmp_path, workspace, shares_cache, expected
):
    rows = [row(str(n), project(tmp_path / name, name)) for n, name in enumerate("xxxy")]
    run_of(workspace, rows).finish(pool := Here(shares_cache))
    assert " ".join(map("".join, pool.started)) == expected


def test_a_row_that_kills_two_workers_is_a_miss(tmp_path, workspace):
    rows = [row(id_, project(tmp_path / "shop")) for id_ in ("once", "always")]
    results = run_of(workspace, rows).finish(Here(fatal=["once", *["always"] * 9]))
    assert [it.id for it in results.failed] == ["always"]
    assert results.levels["files"].metrics["recall"].mean == 0.5


def test_a_row_takes_the_steps_that_locate_takes(workspace):
    results = EvaluationRun(workspace, demo_dataset(), Choice()).finish(Here())
    assert results.failed == []
    demo = demos()[0]
    located = finished(start(workspace, demo.source, demo.issue)).step
    evaluated = resume(workspace, Evaluations(workspace).open_exploration(results.rows[0])).step
    assert (evaluated.number, evaluated.cig) == (located.number, located.cig)
    assert evaluated.ranking == located.ranking


@pytest.mark.parametrize("limit", [0, 2])
def test_eval_and_locate_stop_at_the_same_place(workspace, document, limit):
    patch = ISSUE_FILE.with_suffix(".patch").read_text()
    choice = Choice(limits=Limits(limit))
    (evaluated,) = run_of(workspace, [row("shop", SHOP, ISSUE, patch)], choice).finish(Here()).rows
    located = document("locate", SHOP, "--issue", ISSUE_FILE, "--steps", limit)
    assert (evaluated.answer, evaluated.ranking) == (located["answer"], located["ranking"])
    assert evaluated.steps == located["steps"] == limit


def test_the_reasoner_never_sees_the_fix_and_no_file_sees_the_key(
    tmp_path, home, workspace, monkeypatch
):
    channels = []

    def reasoner(choice):
        if len(channels) == 2:
            raise RuntimeError(f"bad key {choice.settings.api_key}")
        finish = calls(finish={"sub_issues": [sub_issue(TOTAL, "I")]})
        channels.append(Scripted(finish, *[NOTHING] * 5))
        return Agents(channels[-1])

    monkeypatch.setattr(Choice, "reasoner", reasoner)
    shop = project(tmp_path / "shop")
    rows = [row("one", shop) | {"hints_text": "only_in_the_fix"}, row("two", shop, patch=RATE_FIX)]
    choice = Choice(ReasonerKind.LLM, ModelSettings("some/model", api_key="sk-private"))
    results = run_of(workspace, [*rows, row("three", shop)], choice).finish(Here(False))

    one, two = ([prompt.text for prompt in channel.prompts] for channel in channels)
    assert one == two
    assert "Cart.total is wrong" in one[0]
    assert not any("only_in_the_fix" in prompt for prompt in one)
    assert results.usage.input_tokens == 2000 * len(one)
    assert "bad key [key]" in results.rows[2].error
    files = [it.read_bytes() for it in home.rglob("*") if it.is_file()]
    assert not any(b"sk-private" in it for it in [*files, as_json(results), as_csv(results)])


def results_of(*rows):
    return Results("issues", "offline", None, 20, datetime.now(UTC), len(rows), list(rows))


def test_no_cell_becomes_a_formula():
    outcome = Outcome("=1+1", "\t@SUM(A1)", "+a", "-b", error="é;=cmd\n=2")
    cells = list(csv.reader(as_csv(results_of(outcome)).decode("utf-8-sig").splitlines()))[1]
    assert cells[:5] == ["'=1+1", "'@SUM(A1)", "'+a", "'-b", "é;'=cmd =2"]


def test_only_results_of_a_known_version_load(workspace):
    content = as_json(results := results_of(Outcome("one", exploration="../../secret")))
    assert from_json(content.decode().encode("utf-16"), "out.json") == (results, {})
    spoiled = {
        "from a newer": content.replace(b'"version":1', b'"version":2'),
        "not a whole": content[:-9],
        "not a results file": b"{}",
    }
    for message, bad in spoiled.items():
        with pytest.raises(UserError, match=message):
            from_json(bad, "out.json")
    with pytest.raises(UserError, match="came without the exploration of one"):
        Evaluations(workspace).open_exploration(results.rows[0])
