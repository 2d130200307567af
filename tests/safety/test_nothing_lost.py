import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from core.errors import UserError
from core.exploration import commands
from graphlocator.cli.main import run
from service import exports
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from storage.database import Database
from tests.safety.support import capped, refusal, sql
from tests.sources.support import commit, git_server
from tests.support import ISSUE, ISSUE_FILE, ROOT, SHOP, command, serving, write


def at_once(*actions):
    together = Barrier(len(actions))
    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(lambda action: (together.wait(), action())[1], actions))


def test_a_few_kills_at_random_moments():
    line = [sys.executable, "-m", "benchmarks.reliability.kills", "--kills", "7"]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    killed_once_unharmed = re.findall(r"\| 1 \| [01] \| 0 \|$", done.stdout, re.MULTILINE)
    assert len(killed_once_unharmed) == 7


@pytest.mark.slow
def test_eight_commands_at_once_on_a_new_data_folder(workspace):
    locate = ["locate", SHOP, "--issue", ISSUE_FILE, "--steps", 1, "--json"]
    lines = [locate] * 4 + [["index", SHOP]] * 2 + [["list"], ["cache"]]
    done = at_once(*(lambda line=line: command(*line) for line in lines))
    assert [(it.returncode, it.stderr) for it in done] == [(0, "")] * 8
    ids = {json.loads(it.stdout)["exploration"] for it in done[:4]}
    assert [resume(workspace, id_).iterations for id_ in ids] == [1] * 4


def test_eight_make_the_database_in_the_same_instant(home):
    at_once(*[lambda: Database(home / "new.sqlite")] * 8)
    assert len(sql(home / "new.sqlite", "SELECT * FROM alembic_version")) == 1


def test_two_pointers_make_two_branches_and_a_repeated_token_one_step(searched):
    # Each has a workspace of its own, as two processes would.
    pointers = [resume(Workspace(), searched.exploration.id) for _ in range(4)]
    acts = zip(pointers, ["left", "left", "right", "right"], strict=True)
    steps = at_once(
        *(
            lambda it=it, token=token: it.apply(commands.Expand(), token=token).step
            for it, token in acts
        )
    )
    assert steps[0] == steps[1] != steps[2] == steps[3]
    assert {(step.number, step.parent) for step in steps} == {(1, 0), (2, 0)}
    assert steps[0].change.added
    assert not set(steps[0].change.added) & set(steps[2].change.added)
    at_once(*(lambda it=it: it.apply(commands.Prune("S1"), token="prune") for it in pointers))
    assert len(searched.workspace.explorations.markers(searched.exploration.id)) == 4


def test_a_full_disk_is_explained_and_loses_nothing(searched, home, tmp_path):
    id_, file = searched.exploration.id, home / "explorations.sqlite"
    before = searched.workspace.explorations.archive(id_)
    export = write(tmp_path, {"a.json": exports.export(searched, exports.Format.JSON)}) / "a.json"
    full = capped(FSIZE=file.stat().st_size)
    assert "There is no room to write in" in refusal(command("import", export, preexec_fn=full))
    assert len(Workspace().explorations.overviews()) == 1
    assert Workspace().explorations.archive(id_) == before
    cleared = command("cache", "--clear", "--json", preexec_fn=capped(FSIZE=0))  # as it advises
    assert json.loads(cleared.stdout)["bytes"]["index"] == 0
    assert searched.apply(commands.Expand()).number == 1


def test_a_read_only_data_folder_is_explained_and_can_be_read(searched, home):
    def obey_permissions():
        if os.geteuid() == 0:  # root does once it gives up CAP_DAC_OVERRIDE
            assert ctypes.CDLL(None).prctl(24, 1) == 0

    for path in [home, *home.rglob("*")]:
        path.chmod(0o555)
    id_ = searched.exploration.id
    assert "Make it writable" in refusal(command("step", id_, preexec_fn=obey_permissions))
    assert "S1" in command("show", id_, preexec_fn=obey_permissions).stdout


def test_a_damaged_database_is_explained_and_left_as_it_is(workspace, home):
    write(home, {"explorations.sqlite": "not a database " * 100})
    with pytest.raises(UserError, match="is damaged"), explain_disk_errors(home):
        workspace.explorations.overviews()
    assert (home / "explorations.sqlite").read_text() == "not a database " * 100


def test_clearing_the_cache_harms_no_exploration(workspace, shop, home, capsysbinary):
    def cache(*flags):
        with pytest.raises(SystemExit):
            run(["cache", *flags, "--json"])
        return json.loads(capsysbinary.readouterr().out)

    def exported(explorer):
        here = resume(Workspace(), explorer.exploration.id)
        return [exports.export(here, format_) for format_ in exports.Format]

    commit(shop, {})
    write(home, {"releases/tiny-1.0/a.py": "x = 1", "releases/cut-1.0.unfinished/a.py": "x = 1"})
    with serving(git_server(shop.parent)) as address:
        searched = start(workspace, f"{address}/shop", ISSUE).apply(commands.Search())
        uncleared = (
            start(workspace, str(shop), ISSUE).apply(commands.Search()).apply(commands.Expand())
        )
        before, full = exported(searched), cache()["bytes"]
        cleared = cache("--clear")
        assert full["releases"] == 10
        assert full["clones"] > 0 == cleared["bytes"]["clones"] == cleared["bytes"]["releases"]
        assert cleared["freed"] == sum(full.values()) - cleared["bytes"]["index"]
        assert Workspace().repositories.cache.graph(searched.snapshot.id) is None
        assert exported(searched) == before
        assert searched.apply(commands.Expand()).cig == uncleared.cig  # in an app that stayed open
    cache("--clear")
    shutil.rmtree(shop)
    assert searched.apply(commands.Prune("S1")).number == 2


def test_clearing_follows_no_link(home, tmp_path):
    own = write(tmp_path / "own", {"tiny-1.0/a.py": ""})
    (write(home / "clones", {}) / "linked").symlink_to(own)
    (home / "releases").symlink_to(own)
    with pytest.raises(SystemExit):
        run(["cache", "--clear"])
    assert (own / "tiny-1.0/a.py").exists()
    assert (home / "clones/linked").is_symlink()
