import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from core.exploration import commands
from core.exploration.branches import line_through
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.spending import Limits
from service.exploring.explorer import resume
from service.exploring.nearby_code import surroundings
from service.exploring.stored_code import code_of
from service.repositories.snapshots import SnapshotGoneError
from service.workspace import Workspace
from tests.support import TOTAL, finished, write


def sql(home, statement):
    with closing(sqlite3.connect(home / "explorations.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def test_the_cig_is_ordinary_rows(searched, home):
    query = """SELECT id, vertex, role, effect, psi FROM sub_issue
               JOIN mapping m ON m.sub_issue = id JOIN causal_edge ON cause = id WHERE id = 'S1'"""
    assert sql(home, query) == [("S1", TOTAL, "change", "I", searched.cig.edges[0].psi)]


def test_a_repeated_token_adds_nothing_and_a_new_one_branches(searched, workspace):
    with ThreadPoolExecutor(4) as pool:
        clicks = [pool.submit(searched.apply, commands.Expand(), token="same") for _ in range(4)]
    (first,) = {click.result().number for click in clicks}
    other = searched.apply(commands.Expand())
    markers = workspace.explorations.markers(searched.exploration.id)
    assert [(marker.number, marker.parent) for marker in markers] == [(0, None), (1, 0), (2, 0)]
    assert [marker.number for marker in line_through(markers, first)] == [0, 1]
    assert resume(workspace, searched.exploration.id).step == other.step


class Slow(OfflineReasoner):
    name = "slow"


def test_an_iteration_that_fails_half_written_leaves_only_its_draft(searched, home):
    sql(
        home,
        "CREATE TRIGGER fault BEFORE INSERT ON causal_edge BEGIN SELECT RAISE(ABORT, 'x'); END",
    )
    with pytest.raises(sqlite3.IntegrityError):
        searched.apply(commands.Expand(), Slow())
    assert sql(home, "SELECT step FROM mapping UNION SELECT number FROM step") == [(0,)]
    draft = searched.draft
    sql(home, "DROP TRIGGER fault")
    assert searched.apply(commands.Expand(), Slow()).step.change.observation == draft.observation
    assert sql(home, "SELECT * FROM draft") == []


def test_the_limit_counts_iterations_and_not_edits(searched):
    hinted = searched.apply(commands.Expand()).apply(commands.GiveHint("rounding"))
    assert [(done.number, done.iterations) for done, _ in hinted.run(Limits(3))] == [
        (3, 2),
        (4, 3),
    ]


def test_it_opens_and_can_be_edited_without_the_repository_or_the_cache(searched, shop, home):
    shutil.rmtree(shop)
    shutil.rmtree(home / "cache")
    reopened = resume(Workspace(), searched.exploration.id)
    around = surroundings(reopened, "S1", None, [])
    used = next(n.vertex for n in around.neighbours if n.vertex.name == "postage")
    lines = code_of(reopened, used)
    assert lines[0] == (9, "def postage(order: Order, goods: int) -> int:")
    assert reopened.apply(commands.Prune("S1")).cig.status("S1") == "pruned"
    with pytest.raises(SnapshotGoneError, match="cannot be opened"):
        reopened.apply(commands.Expand())


def test_a_moved_repository_is_the_same_snapshot(searched, shop, home):
    moved = shop.rename(shop.with_name("moved"))
    shutil.rmtree(home / "cache")
    followed = searched.apply(commands.ChangeSource(str(moved))).apply(commands.Expand())
    assert followed.iterations == 1
    assert [it.source for it in searched.workspace.explorations.overviews()] == [str(moved)]
    assert followed.apply(commands.ChangeSource(str(moved))) is followed


def test_going_on_with_changed_code_flags_what_vanished(searched, shop, home):
    write(shop, {"bookshop/invoices.py": "def renamed(): ..."})
    assert searched.apply(commands.Expand()).snapshot == searched.snapshot
    shutil.rmtree(home / "cache")
    with pytest.raises(SnapshotGoneError, match="has changed"):
        searched.apply(commands.Expand())
    moved = searched.apply(commands.ChangeSource(str(shop)))
    assert moved.cig["S1"].mappings[0].vanished
    assert TOTAL not in [location.id for location in moved.step.ranking.functions]
    assert finished(moved).cig.queue == []
