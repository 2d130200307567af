"""The database, or the whole data folder, changes under a process that goes on running."""

import shutil
import time

import pytest

from core.errors import UserError
from core.exploration import commands
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import resume, start
from service.process_locks import Activity
from service.workspace import Workspace
from storage.database import Database
from tests.mcp_server.conftest import serving
from tests.support import ISSUE, ROOT, SHOP

DATABASE = "explorations.sqlite"
LOSSES = {
    "database": lambda home: (home / DATABASE).unlink(),
    "its content": lambda home: (home / DATABASE).write_bytes(b""),
    "folder": shutil.rmtree,
}


def test_the_mcp_server_starts_afresh_after_each_loss(tmp_path, home):
    with serving(tmp_path.resolve(), home) as served:
        agent = served.start()
        for lose in LOSSES.values():
            lose(home)
            assert "There is no exploration" in agent.refusal("next_sub_issue")
            agent = served.start()
            assert [it.exploration.id for it in Workspace().explorations.overviews()] == [agent.id]


@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile])
def test_a_copy_that_is_put_in_its_place_is_read_and_written(put, searched, home, tmp_path):
    other = start(Workspace(tmp_path / "other"), str(SHOP), ISSUE)
    put(tmp_path / "other" / DATABASE, home / DATABASE)
    resume(searched.workspace, other.exploration.id).apply(commands.Search())
    assert resume(Workspace(), other.exploration.id).number == 0
    assert searched.workspace.explorations.count() == 1


def test_a_copy_in_an_older_format_is_migrated(searched, home):
    shutil.copyfile(next((ROOT / "tests/formats/1").rglob(DATABASE)), home / DATABASE)
    found = searched.workspace.explorations.overviews()
    assert found
    assert all(resume(searched.workspace, it.exploration.id).step for it in found)


def test_a_loss_in_the_middle_of_a_write_is_called_that(home):
    def write():
        with explain_disk_errors(home), Database(home / DATABASE).writing() as connection:
            (home / DATABASE).unlink()
            connection.execute("CREATE TABLE late (id)")

    with pytest.raises(UserError, match="deleted or replaced"):
        write()


def test_the_app_is_found_again_in_a_new_data_folder(home):
    activity = Activity(home)
    with activity.serving(8502):
        shutil.rmtree(home)
        home.mkdir()
        for _ in range(600):
            if activity.port_served():
                break
            time.sleep(0.05)
        assert activity.port_served() == 8502
    assert activity.port_served() is None


def test_a_step_made_after_a_backup_is_restored_is_not_taken_for_the_lost_one(searched, home):
    backup = (home / DATABASE).read_bytes()
    lost = searched.apply(commands.Prune("S1")).at(1)
    (home / DATABASE).write_bytes(backup)
    made = searched.apply(commands.Confirm("started_kilos"))
    assert searched.at(1).step.change.kind == made.step.change.kind != lost.step.change.kind
