"""The values of libraries' classes. Of the usual Pythons, only 3.13 has these libraries."""

from textwrap import dedent

import pytest

from core.recording.previews import preview
from core.recording.values import ValueTable
from tests.recorder.conftest import VERSIONS

with_libraries = pytest.mark.parametrize(
    "project", [it for it in VERSIONS if it not in ("3.8", "3.11")], indirect=True
)


class Shown:
    """Records `show(name, value)` for each expression, and reads the values by their paths."""

    def __init__(self, project, setup, after="", **expressions):
        calls = "".join(f"show({name!r}, {it})\n" for name, it in expressions.items())
        program = f"{dedent(setup)}\ndef show(name, value): pass\n{calls}{dedent(after)}"
        self.run = project.trace_and_compare(program)
        assert self.run.done.returncode == 0, self.run.done.stderr
        self.table = ValueTable(self.run.recording.values)
        self.roots = {
            self.table[it.inputs["name"]].text: it.inputs["value"] for it in self.run.calls("show")
        }

    def place(self, path):
        root = path.partition(".")[0].partition("[")[0]
        return self.table.follow(self.roots[root], root, path)[0]

    def check(self, expected):
        assert {it: preview(self.table, self.place(it), 400) for it in expected} == expected

    def not_whole(self):
        return {name for name, it in self.roots.items() if not self.table.is_whole(it)}


PANDAS = """
import pandas as pd
rain = pd.DataFrame({"town": ["Oban", "Ayr", "Wick"], "millimetres": [41773, 12, 23391]})
days = pd.to_datetime(["2024-02-03 04:05", None]).as_unit("ns")
kinds = pd.DataFrame({
    "text": pd.array(["a", None], dtype="string"),
    "size": pd.Categorical(["big", None], ["small", "big"], ordered=True),
    "count": pd.array([1, None], dtype="Int64"),
    "flag": pd.array([True, None], dtype="boolean"),
    "day": days,
    "local": days.tz_localize("UTC").tz_convert("Europe/Paris"),
    "wait": pd.to_timedelta(["-90s", None]),
    "month": pd.PeriodIndex(["2024-02", None], freq="M"),
    "band": pd.interval_range(0, 2),
    "any": [[1], {"a": 2}],
})
"""


@with_libraries
def test_pandas_reads_by_column_and_label(project):
    project.needs("import pandas")
    shown = Shown(
        project,
        PANDAS,
        frame="rain",
        wet="rain[rain.millimetres > 200]",
        twice="pd.concat([rain, rain])",
        same="pd.concat([rain, rain], axis=1)",
        kinds="kinds",
        by_town="rain.set_index('town').millimetres",
        by_day="pd.Series([0.5, 1.5], pd.date_range('2024-02-03', periods=2))",
        by_both="rain.groupby(['town', rain.millimetres > 200]).size()",
        index="pd.Index([3, 4], name='id')",
        unique="kinds['count'].unique()",
        dtype="rain.millimetres.dtype",
        empty="pd.DataFrame(index=[7])",
        long="pd.DataFrame({'n': range(10**6)})",
        sparse="pd.DataFrame({'n': pd.arrays.SparseArray([0, 1])})",
        scalars="[pd.NA, pd.NaT, pd.Timestamp('2024-02-03 04:05:06.000000007'), pd.Timedelta(1)]",
        logins="pd.DataFrame({'password': ['hunter2-of-ann']})",
    )
    shown.check(
        {
            "frame['town'][2]": "'Wick'",
            "frame['millimetres']": "[41773, 12, 23391]",
            "frame.dtypes['millimetres']": "int64",
            "wet['town']": "{0: 'Oban', 2: 'Wick'}",
            "twice['town'].iloc[4]": "'Ayr'",
            "twice.index": "Index([0, 1, 2, 0, 1, 2], dtype=int64)",
            "same.iloc[:, 3]": "[41773, 12, 23391]",
            "kinds['text']": "['a', NA]",
            "kinds['size']": "['big', nan]",
            "kinds.dtypes['size']": "category(categories=['small', 'big'], ordered=True)",
            "kinds['count']": "[1, NA]",
            "kinds.dtypes['count']": "Int64",
            "kinds['flag']": "[True, NA]",
            "kinds['day']": "[2024-02-03 04:05:00, NaT]",
            "kinds['local']": "[2024-02-03 05:05:00+01:00, NaT]",
            "kinds.dtypes['local']": "datetime64[ns, Europe/Paris]",
            "kinds['wait']": "[-1 days +23:58:30, NaT]",
            "kinds['month']": "[2024-02, NaT]",
            "kinds['band'][1]": "Interval(left=1, right=2, closed='right')",
            "kinds['any'][1]['a']": "2",
            "by_town['Ayr']": "12",
            "by_town.name": "'millimetres'",
            "by_town.index.name": "'town'",
            "by_day['2024-02-04']": "1.5",
            "by_both['Ayr', False]": "1",
            "index": "Index([3, 4], dtype=int64, name='id')",
            "unique": "IntegerArray([1, NA], dtype=Int64)",
            "dtype": "dtype('int64')",
            "empty.index[0]": "7",
            "long['n'][999999]": "999999",
            "long.shape": "(1000000, 1)",
            "scalars": "[NA, NaT, Timestamp('2024-02-03 04:05:06.000000007'), "
            "Timedelta('0 days 00:00:00.000000001')]",
            "logins['password'][0]": "<masked>",
        }
    )
    assert shown.not_whole() == {"long", "sparse", "logins"}
    frame = shown.run.calls("show")[0].arguments["value"]
    assert frame.startswith("DataFrame({'town': ['Oban', 'Ayr', 'Wick'], 'millimetres': [41773, ")


@with_libraries
def test_reading_a_frame_changes_and_runs_nothing(project):
    project.needs("import pandas")
    program = """
        import sys
        class Loud(pd.DataFrame):
            def __getattribute__(self, name):
                reads.append(name)
                return super().__getattribute__(name)
        def state():
            blocks = [len(it.mgr_locs) for it in pieces._mgr.blocks]
            caches = [list(it._cache) for it in (*pieces._mgr.axes, *kinds._mgr.axes)]
            return blocks, caches, list(vars(pieces)), len(reads), len(sys.modules)
        def wet(frame):
            frame.loc[1, "millimetres"] = 13
        reads, pieces, broken = [], rain.copy(), rain.copy()
        pieces["more"] = 1
        loud = Loud(rain)
        vars(broken)["_mgr"] = pd.DataFrame()  # so that the error comes from pandas's own code
        before = state()
    """
    shown = Shown(
        project,
        PANDAS + dedent(program),
        "assert state() == before\nwet(rain)",
        pieces="pieces",
        kinds="kinds",
        loud="loud",
        broken="broken",
    )
    shown.check({"pieces['more'][0]": "1", "loud['town'][0]": "'Oban'", "broken._attrs": "{}"})
    assert [it.path for it in shown.run.call("wet").changes] == ["frame['millimetres'][1]"]


def test_sqlite_rows(project):
    setup = """
        import sqlite3
        db = sqlite3.connect(":memory:")
        db.row_factory = sqlite3.Row
    """
    shown = Shown(
        project,
        setup,
        row="db.execute(\"select 'Puffin' as boat, 71933 as metres\").fetchone()",
        joined="db.execute('select 1 as id, 2 as id').fetchone()",
    )
    shown.check(
        {
            "row": "Row({'boat': 'Puffin', 'metres': 71933})",
            "row['metres']": "71933",
            "joined['id']": "1",
            "joined[1]": "2",
        }
    )
    assert shown.not_whole() == {"joined"}


@with_libraries
def test_sqlalchemy_sends_no_query(project):
    project.needs("import sqlalchemy")
    setup = """
        import sqlalchemy as sa
        from sqlalchemy import orm
        Base = orm.declarative_base()
        class Owner(Base):
            __tablename__ = "owner"
            id = sa.Column(sa.Integer, primary_key=True)
            name = sa.Column(sa.String)
            boats = orm.relationship("Boat")
        class Boat(Base):
            __tablename__ = "boat"
            id = sa.Column(sa.Integer, primary_key=True)
            owner_id = sa.Column(sa.ForeignKey("owner.id"))
        engine = sa.create_engine("sqlite://")
        Base.metadata.create_all(engine)
        session, expired = orm.Session(engine), Owner(name="Ann", boats=[Boat()])
        session.add(expired)
        session.commit()
        loaded = orm.Session(engine).query(Owner).one()
        loaded.boats
        row = session.execute(sa.text("select name, count(*) from owner")).one()
        sa.event.listen(engine, "before_cursor_execute", lambda *it: print(it[2]))
    """
    shown = Shown(
        project,
        setup,
        new="Owner(name='Bo')",
        expired="expired",
        loaded="loaded",
        row="row",
        mapping="row._mapping",
    )
    shown.check(
        {
            "new": "Owner(name='Bo')",
            "expired": "Owner(id=1, name=<not loaded>, boats=<not loaded>)",
            "loaded": "Owner(id=1, name='Ann', boats=[Boat(id=1, owner_id=1)])",
            "row.name": "'Ann'",
            "row._mapping['count(*)']": "1",
            "mapping['name']": "'Ann'",
        }
    )
    assert shown.not_whole() == {"new", "expired", "loaded"}


@with_libraries
def test_django_sends_no_query(project):
    project.needs("import django")
    setup = """
        import django
        from django.conf import settings
        from django.db import connection, models
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
        settings.configure(DEBUG=True, DATABASES={"default": database})
        django.setup()
        class Owner(models.Model):
            name = models.TextField()
            class Meta: app_label = "harbour"
        class Boat(models.Model):
            owner = models.ForeignKey(Owner, models.CASCADE)
            class Meta: app_label = "harbour"
        with connection.schema_editor() as editor:
            editor.create_model(Owner), editor.create_model(Boat)
        Boat.objects.create(owner=Owner.objects.create(name="Ann"))
        fetched = Owner.objects.all()
        len(fetched)
    """
    shown = Shown(
        project,
        setup,
        "print(len(connection.queries))",
        boat="Boat.objects.get()",
        joined="Boat.objects.select_related().get()",
        deferred="Owner.objects.only('id').get()",
        lazy="Owner.objects.all()",
        fetched="fetched",
    )
    shown.check(
        {
            "boat": "Boat(id=1, owner_id=1)",
            "joined.owner.name": "'Ann'",
            "deferred": "Owner(id=1, name=<not loaded>)",
            "lazy": "QuerySet(<not loaded>, model=<class Owner>)",
            "fetched": "QuerySet([Owner(id=1, name='Ann')])",
        }
    )
    assert shown.not_whole() == set(shown.roots)


@with_libraries
def test_pydantic(project):
    project.needs("import pydantic")
    setup = """
        import pydantic
        class Loud(ValueError):
            def __str__(self):
                print("str was called")
                return "loud"
        validator = getattr(pydantic, "field_validator", pydantic.validator)
        class Ticket(pydantic.BaseModel):
            seat_number: int
            password: int = 0
            @validator("seat_number")
            def check(cls, seat):
                if seat < 1:
                    raise Loud() if seat else ValueError("no such seat")
                return seat
        def book(**given):
            return Ticket(**given)
        def error_of(**given):
            try:
                book(**given)
            except ValueError as error:
                return error
    """
    shown = Shown(
        project,
        setup,
        given="Ticket(seat_number=4, password=0)",
        default="Ticket(seat_number=4)",
        error="error_of(seat_number='row 4', password='hunter2-of-ann')",
        own="error_of(seat_number=0)",
        loud="error_of(seat_number=-1)",
    )
    shown.check(
        {
            "given": "Ticket(seat_number=4, password=0)",
            "default": "Ticket(seat_number=4, password=0)",
            "error.errors()[0]['loc']": "('seat_number',)",
        }
    )
    assert shown.not_whole() == {"default", "error", "own", "loud"}
    wrong, own, loud = (it.raised for it in shown.run.calls("book"))
    assert wrong.startswith("ValidationError: 2 validation errors for Ticket: seat_number: ")
    assert "valid integer" in wrong
    assert own.endswith("no such seat")
    assert loud.endswith("Loud")
    assert "hunter2" not in repr(shown.run.recording.values)


def test_arrays_are_whole_or_say_that_they_are_not(project):
    project.needs("import numpy")
    shown = Shown(
        project,
        "import numpy as np",
        small="np.arange(60).reshape(3, 4, 5)",
        long="np.arange(10**6).reshape(-1, 2)",
        days="np.array(['2024-02-03'], 'M8[ns]')",
        words="np.array(['ab'], 'U5')",
        masked="np.ma.array([1, 2], mask=[0, 1])",
        records="np.zeros(1, [('a', 'i4')])",
        scalars="[np.longdouble(1.5), np.datetime64('2024-02-03'), np.str_('a')]",
    )
    shown.check(
        {
            "small[1][2][3]": "33",
            "long[499999][1]": "999999",
            "days": "array([2024-02-03T00:00:00.000000000], dtype=datetime64[ns])",
            "words": "array(['ab'], dtype=U5)",
            "masked.mask[1]": "True",
            "records.dtype": "('a',)",
            "scalars[0][0]": "1.5",
            "scalars[1]": "datetime64(2024-02-03)",
            "scalars[2]": "str_('a')",
        }
    )
    assert shown.not_whole() == {"long", "masked", "records"}


def test_values_that_differ_only_in_hidden_state_are_never_equal(project):
    setup = """
        import collections, datetime as dt, decimal, re
        class Money(decimal.Decimal): pass
        class Zone(dt.tzinfo): pass
        class Point(collections.namedtuple("Point", "x")): pass
        def given(value, **fields):
            vars(value).update(fields)
            return value
        def moved(key):
            ordered = collections.OrderedDict.fromkeys([decimal.Decimal(1), decimal.Decimal(2)])
            ordered.move_to_end(key)
            return ordered
    """
    shapes = [
        "given(Money(1), currency={})",
        "given(Point(1), unit={})",
        "decimal.Decimal('1' * 300 + '{}')",
        "dt.datetime(2024, 2, 3, fold={} - 1)",
        "dt.datetime(2024, 2, 3, tzinfo=given(Zone(), hours={}))",
        "dt.timezone(dt.timedelta(hours={}), 'local')",
        "collections.deque([1], maxlen={})",
        "collections.defaultdict([int, list, set][{}])",
        "moved({})",
        "re.match('a', 'a{}')",
        "[{}].append",
        "OSError(1, 'no', 'from', None, 'to{}')",
    ]
    pairs = {f"v{at}_{n}": it.format(n) for at, it in enumerate(shapes) for n in (1, 2)}
    shown = Shown(project, setup, **pairs)
    table = shown.table
    keys = {
        name: table.content_key(it) if table.is_whole(it) else None
        for name, it in shown.roots.items()
    }
    equal = [it for at, it in enumerate(shapes) if keys[f"v{at}_1"] == keys[f"v{at}_2"] is not None]
    assert equal == []
    shown.check({"v0_1.currency": "1", "v6_2": "deque([1], maxlen=2)"})
