import os
import subprocess
import sys
from contextlib import ExitStack

import distributed
import pytest

from graphlocator.dask_worker import attempt_encoded
from service.evaluation.datasets import read_dataset
from service.evaluation.runs import EvaluationRun
from service.evaluation.store import Evaluations
from service.evaluation.worker_pools import DaskPool
from service.exploring.explorer import resume
from service.reasoner_choice import Choice
from service.workspace import Workspace
from tests.evaluation.support import TOTAL, jsonl, project, row
from tests.support import ROOT


@pytest.mark.slow
def test_a_run_outlives_one_of_two_workers(tmp_path, workspace):
    shops = [project(tmp_path / name, name) for name in ("x", "y")]
    rows = [row(f"{shop.name}{n}", shop) for shop in shops for n in range(4)]
    run = EvaluationRun(workspace, read_dataset(jsonl(rows).encode(), "issues"), Choice())
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **local) as cluster, ExitStack() as stack:
        workers = {}
        for name in ("one", "two"):
            line = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
            line += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
            line += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path / name}"]
            environment = os.environ | {"GRAPHLOCATOR_HOME": str(tmp_path / name)}
            workers[name] = stack.enter_context(subprocess.Popen(line, cwd=ROOT, env=environment))
            stack.callback(workers[name].kill)
        cluster.wait_for_workers(2, timeout=60)
        begun = set()

        def kill_one_midway(done, outcome):
            """The slower of the two, as it finishes its first row."""
            if len(begun) == 1 and outcome.source not in begun:
                for name, worker in workers.items():
                    if Workspace(tmp_path / name).repositories.cache.graph(outcome.snapshot):
                        worker.kill()
            begun.add(outcome.source)

        pool = DaskPool(cluster.scheduler_address, attempt_encoded)
        results = run.finish(pool, on_outcome=kill_one_midway)
        assert sorted(worker.poll() is None for worker in workers.values()) == [False, True]

    assert [it.ranking["functions"][0] for it in results.rows] == [TOTAL] * 8
    assert not (workspace.home / "cache").exists()
    opened = resume(workspace, Evaluations(workspace).open_exploration(results.rows[-1]))
    assert opened.step.ranking.functions[0].id == TOTAL
