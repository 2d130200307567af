"""Whatever one column holds, the exploration lists, opens, exports, goes on and can be deleted."""

import shutil
from contextlib import closing
from sqlite3 import connect

import pytest
from sqlmodel import SQLModel

import storage.tables  # noqa: F401
from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.steps import StepKind
from core.reasoners.spending import ModelCall, Usage
from service.exploring import history
from service.exploring.explorer import resume, start
from service.exports import Format, export
from service.exports.archive import import_json
from service.rendering.templates import render
from service.workspace import Workspace
from tests.runs.shop import run_of
from tests.safety.support import sql
from tests.support import ISSUE, ROOT, SHOP

DATABASE = "explorations.sqlite"
COLUMNS = [str(it) for table in SQLModel.metadata.tables.values() for it in table.columns]
GARBAGE = ["'not json'", "CAST(x'ff80' AS TEXT)", "x'00ff'", "'[{}]'", "-7", "NULL"]
AT_STEP = {"step": "number", "sub_issue": "step", "causal_edge": "step", "mapping": "step"}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A folder, and in it a search, a hint, a run, an answer, a proposal and a model's call."""
    home = tmp_path_factory.mktemp("sound")
    here = start(Workspace(home), str(SHOP), ISSUE)
    for command in (
        commands.Search(),
        commands.GiveHint("not postage"),
        run_of(),
        commands.AnswerQuestion(Judgement.WRONG),
        commands.Search(review=True),
    ):
        here = here.apply(command)
    here.workspace.ledger.enter(here.exploration.id, ModelCall("m", "A turn", Usage(9, 1, 0.5)))
    return home, here.exploration.id


@pytest.fixture
def spoilt(sound, home):
    """Gives the id, and a workspace whose copy of the database has had that statement."""
    shutil.copytree(sound[0], home)

    first = Workspace()

    def spoil(statement):
        with closing(connect(sound[0] / DATABASE)) as old, closing(connect(home / DATABASE)) as new:
            old.backup(new)
        sql(home / DATABASE, statement)
        return sound[1], reopen(first)

    return spoil


def reopen(workspace):
    """A workspace with nothing cached. It shares the engine, as compiling queries is slow."""
    fresh = Workspace()
    fresh.explorations, fresh.ledger = workspace.explorations.of_visitor(""), workspace.ledger
    return fresh


def changes_a_row(home, statement):
    with closing(connect(home / DATABASE)) as database:  # closing it rolls the change back
        return database.execute(statement).rowcount > 0


def spoiling(column, value, step):
    table, name = column.split(".")
    rows = f"{AT_STEP[table]} = {step}" if table in AT_STEP else "true"
    return f'UPDATE OR IGNORE {table} SET "{name}" = {value} WHERE {rows}'


def opened(workspace):
    """Every step of the one exploration."""
    page = history.page(workspace, "", 1)
    assert "Delete" in render("history", page=page, query="", label=str)
    assert len(history.recent_sources(workspace)) == 1
    assert history.page(workspace, "no-such-word", 1).found == 0
    newest = resume(workspace, page.overviews[0].exploration.id)
    return newest, [newest.at(it.number) for it in newest.markers]


def test_any_column_may_be_damaged(spoilt):
    for at, column in enumerate(it for it in COLUMNS if it != "draft.id"):
        _, workspace = spoilt(spoiling(column, GARBAGE[at % 2 * (column != "exploration.id")], 1))
        newest, steps = opened(workspace)
        assert len(steps) == (0 if column == "exploration.id" else 4), column
        assert newest.draft is None or newest.draft.proposal, column
        assert newest.spent.tokens <= 10, column
        history.delete(workspace, newest.exploration.id)
        assert history.count(workspace) == 0, column


@pytest.mark.slow
@pytest.mark.parametrize(("value", "step"), list(zip(GARBAGE, [0, 3] * 3, strict=True)))
def test_any_damage_can_be_exported_and_gone_on_from(sound, spoilt, value, step):
    columns = [it for it in COLUMNS if it not in ("draft.id", "exploration.id")]
    # Most columns refuse NULL, which leaves no damage to test.
    damaged = [it for it in columns if changes_a_row(sound[0], spoiling(it, value, step))]
    assert damaged
    # The kinds of garbage take turns at the columns, as all on all would take minutes.
    for column in damaged if value == "NULL" else damaged[GARBAGE.index(value) % 3 :: 3]:
        print(column)  # shown if it fails
        _, workspace = spoilt(spoiling(column, value, step))
        newest, steps = opened(workspace)
        exported = {format_: export(newest, format_) for format_ in Format}
        assert all(exported.values())
        copy = import_json(workspace, exported[Format.JSON].encode(), "x.json")
        assert [copy.at(it.number).step for it in steps] == [it.step for it in steps]
        hinted = newest.apply(commands.GiveHint("round"))
        assert resume(reopen(workspace), newest.exploration.id).step == hinted.step


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE step SET ranking = 'not json' WHERE number = 3",
        "UPDATE step SET kind = 'what' WHERE number = 3",
        "UPDATE mapping SET score = 'high' WHERE step = 3",
        "UPDATE step SET leads = 'gone' WHERE number = 3",
    ],
)
def test_a_damaged_step_is_marked_and_shows_the_one_before(spoilt, call, statement):
    id_, workspace = spoilt(statement)
    assert f"{id_}  [damaged] Invoice total" in call("list")[1]
    assert "Damaged." in render("history", page=history.page(workspace, "", 1), query="", label=str)
    status, out, _ = call("show", id_)
    assert (status, "Step 3 is damaged" in out, "how step 2 left things" in out) == (0, True, True)
    assert "is damaged" in call("export", id_, "--format", "note")[2]
    newest = resume(workspace, id_)
    assert newest.step.ranking == newest.at(2).step.ranking
    assert newest.apply(commands.AnswerQuestion(Judgement.WRONG)).cig.evidence.answers[0].id == "A1"


@pytest.mark.parametrize("change", ["cost = 'dear'", "ending = 'what'", "made_at = 'then'"])
def test_a_damaged_call_is_marked_as_it_no_longer_counts(spoilt, change):
    id_, workspace = spoilt(f"UPDATE model_call SET {change}")
    assert history.page(workspace, "", 1).damaged == {id_}
    assert resume(workspace, id_).model_calls == []


def test_a_spoilt_byte_costs_only_its_character(spoilt):
    id_, workspace = spoilt("UPDATE model_call SET title = CAST(x'41ff' AS TEXT)")
    [call] = resume(workspace, id_).model_calls
    assert (call.title, call.usage.cost) == ("A\ufffd", 0.5)


def test_a_sound_exploration_is_not_marked(spoilt):
    _, workspace = spoilt("SELECT 1")
    assert history.page(workspace, "", 1).damaged == set()


def test_the_steps_past_a_lost_one_are_kept_and_export(spoilt):
    id_, workspace = spoilt("DELETE FROM step WHERE number = 2")
    assert history.page(workspace, "", 1).damaged == {id_}
    copy = import_json(workspace, export(resume(workspace, id_), Format.JSON).encode(), "x.json")
    assert [it.kind for it in copy.line] == [
        StepKind.SEARCH,
        StepKind.HINT,
        StepKind.DAMAGED,
        StepKind.ANSWER,
    ]


def test_a_damaged_run_is_mended_by_giving_it_again(spoilt):
    digest = "SELECT json_extract(evidence, '$.runs[0].digest') FROM step WHERE number = 2"
    id_, workspace = spoilt(f"UPDATE content SET compressed = x'00' WHERE digest = ({digest})")
    newest = resume(workspace, id_)
    assert "how step 1 left things" in newest.step.change.summary
    newest.apply(run_of())
    assert newest.at(3).step.change.kind is StepKind.ANSWER


def test_a_damaged_flag_shares_nothing(spoilt):
    id_, workspace = spoilt("UPDATE exploration SET shared = 'not json', owner = 'one'")
    with pytest.raises(UserError, match="There is no exploration"):
        workspace.explorations.of_visitor("other").get(id_)


def test_a_damaged_step_does_not_stop_a_migration(home):
    shutil.copytree(ROOT / "tests/formats/1", home)
    sql(home / DATABASE, "UPDATE step SET hints = 'not json' WHERE number = 1")
    _, steps = opened(Workspace())
    assert [it.number for it in steps if it.step.change.kind is StepKind.DAMAGED] == [1]
