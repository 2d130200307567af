"""SQL that Django and SQLAlchemy send, as leaf calls, and the way from a bad row to its cause."""

import numpy as np
import pytest

from core.debugging.answers import Statement, new_answer
from core.debugging.origins import origin_of
from core.debugging.progress import describe_lead, describe_progress, describe_question
from core.debugging.session import DebugSession
from core.evidence.answers import Judgement
from core.evidence.run_files import read_run
from core.evidence.runs import RunEvidence
from core.recording.call_text import call_name
from core.recording.call_tree import tree_of
from core.recording.call_view import input_rows, output_rows
from core.recording.sql_clauses import clauses_of
from graphlocator.trace.python.sql_text import Statement as Sql
from service.rendering.value_tree import ValueTree

DJANGO = {
    "shop.py": """
        import django
        from django.conf import settings
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
        settings.configure(DEBUG=True, INSTALLED_APPS=["shop"], DATABASES={"default": database})
        django.setup()
        from django.db import IntegrityError, connection, models

        class Orders(models.QuerySet):
            def shipped(self):
                return self.filter(parcel__depot="Oban")

            def with_totals(self):
                return self.annotate(total=models.Sum("line__price"))

        class Order(models.Model):
            password = models.TextField()
            objects = Orders.as_manager()
            class Meta: app_label = "shop"

        class Line(models.Model):
            order = models.ForeignKey(Order, models.CASCADE)
            price = models.DecimalField(max_digits=8, decimal_places=2)
            class Meta: app_label = "shop"

        class Parcel(models.Model):
            price = models.DecimalField(max_digits=8, decimal_places=2, default="12.50")
            order = models.ForeignKey(Order, models.CASCADE)
            depot = models.TextField()
            class Meta: app_label = "shop"

        models.TextField.register_lookup(models.functions.Lower)

        def with_tax(price):
            return price * 2

        def add(order, price):
            Line.objects.create(order=order, price=with_tax(price))

        def total():
            return Order.objects.shipped().with_totals().get().total

        def first_price():
            return Line.objects.order_by("id").first().price

        def lines():
            return list(Line.objects.all())

        def by_hand():
            with connection.cursor() as cursor:
                cursor.execute("select id from shop_order where password = %s", ["madeup31otter"])
                cursor.execute("select id, id from shop_line where id > %s", [0])
                return [row for row in cursor]

        def seed():
            Parcel.objects.create(order_id=1, depot="Wick")
            connection.cursor().execute(
                "insert into shop_order (id, password) values (2, 'made" + "up52badger')"
            )
            return Order.objects.filter(password__lower="made" + "up63stoat")

        def first_order():
            order = Order.objects.get(id=1)
            Parcel.objects.get(id=1)
            return order

        def cheap():
            found = [it for it in Line.objects.all() if it.price < 0]
            Parcel.objects.filter(depot="Ayr").first()
            return found

        def clash():
            try:
                Order(id=1).save(force_insert=True)
            except IntegrityError:
                return "taken"
    """,
    "main.py": """
        from decimal import Decimal
        from shop import *
        with connection.schema_editor() as editor:
            for model in (Order, Line, Parcel):
                editor.create_model(model)
        order = Order.objects.create(password="madeup77heron")
        Parcel.objects.bulk_create([Parcel(order=order, depot="Oban") for _ in range(2)])
        add(order, Decimal("6.25"))
        Line.objects.bulk_create([Line(order=order, price=0) for _ in range(40)])
        seed(), first_order(), cheap()
        print(total(), first_price(), len(lines()), len(by_hand()), clash())
        print(len(connection.queries))
    """,
}

SQLALCHEMY = {
    "shop.py": """
        from sqlalchemy import ForeignKey, create_engine, event, func, select, text
        from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

        class Base(DeclarativeBase): pass

        class Order(Base):
            __tablename__ = "orders"
            id: Mapped[int] = mapped_column(primary_key=True)
            price: Mapped[int]
            password: Mapped[str]

        class Parcel(Base):
            __tablename__ = "parcels"
            id: Mapped[int] = mapped_column(primary_key=True)
            order_id: Mapped[int] = mapped_column(ForeignKey("orders.id"))

        def takings():
            return select(func.sum(Order.price).label("total")).where(Order.price > 5)

        def shipped(statement):
            return statement.join(Parcel, Parcel.order_id == Order.id)

        def total(session):
            return session.scalar(shipped(takings()))

        def add(session, price):
            session.add(Order(id=1, price=price * 10, password="made" + "up77heron"))
            session.flush()

        def log_in(session):
            session.execute(text("update orders set password=:p where 0"), {"p": "made" + "up9x"})
            return session.query(Order).filter(Order.password == "madeup77heron").one()
    """,
    "main.py": """
        from shop import *
        engine, sent = create_engine("sqlite://"), []
        event.listen(engine, "before_cursor_execute", lambda *it: sent.append(it[2]))
        Base.metadata.create_all(engine)
        with Session(engine) as session:
            add(session, 125)
            session.add_all([Parcel(order_id=1), Parcel(order_id=1)])
            print(total(session), log_in(session).price, len(sent))
    """,
}


class Questions:
    """Answers the questions about a recorded program, as a person would."""

    def __init__(self, project, files, graph_of):
        self.recorded = project.trace_and_compare(files)
        assert self.recorded.done.returncode == 0, self.recorded.done.stderr
        rdfs = graph_of({name: (project.folder / name).read_bytes() for name in files})
        content = (project.folder.parent / "run.glrun").read_bytes()
        self.run = read_run(content, "run", rdfs, None, lambda _: 0.1, is_passing=False)
        self.tree, self.answers = tree_of(self.run), []

    @property
    def session(self):
        given = RunEvidence("R1", name="run", digest="")
        return DebugSession(
            self.tree, tuple(self.answers), (), (), given, np.ones(len(self.tree.code))
        )

    def name(self, call):
        return call_name(self.run, call)

    def call(self, name):
        return next(at for at in range(len(self.tree)) if self.name(at) == name)

    def queries_of(self, name):
        return [it for it in self.tree.callees(self.call(name)) if self.run.is_query(it)]

    def origin(self, call, path):
        return self.name(origin_of(self.tree, call, path).call)

    def answer(self, verdict, path="", call=None):
        """Returns the name of the call that is asked about next."""
        said = Statement(self.session.question if call is None else call, verdict, path)
        self.answers.append(new_answer(self.session, f"A{len(self.answers)}", said))
        return None if self.session.question is None else self.name(self.session.question)


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_django(project_on, graph_of, version):
    asked = Questions(project_on(version), DJANGO, graph_of)
    run = asked.run
    assert "madeup" not in "".join(it.text for it in asked.recorded.recording.values)

    (query,) = asked.queries_of("total")
    assert asked.name(query) == "SELECT from shop_order"
    assert run.calls[query].arguments["depot"] == "'Oban'"
    assert run.calls[query].returned.startswith("[{'id': 1, 'password': <masked>, 'total': 25")
    assert "Orders.shipped" in output_rows(run, query)[-1].text
    assert ValueTree(run, query).roots()[1][0].label == "sql"
    assert run.calls[asked.call("Orders.shipped")].returned == (
        "Orders(<not loaded>, model=<class Order>, joins=['INNER JOIN shop_parcel'], "
        "where=[exact(depot='Oban')])"
    )
    unfetched, iterated = (run.calls[it] for it in asked.queries_of("by_hand"))
    assert unfetched.returned == "<rows not fetched>"
    assert iterated.returned.startswith("[{'id': 1, 'id_2': 1}, ")
    rows = run.table[iterated.result]
    assert (rows.length, rows.labels[19:21], rows.labels[-1]) == (41, ("[19]", "[31]"), "[40]")
    assert run.calls[asked.queries_of("clash")[0]].raised.startswith("IntegrityError")
    for path in ("returned", "returned[0]", "returned[0].price"):
        assert asked.origin(asked.call("lines"), path) == "SELECT from shop_line"
    assert asked.origin(asked.call("first_order"), "returned") == "SELECT from shop_order"
    assert origin_of(asked.tree, asked.call("cheap"), "returned").is_guess  # both are only empty

    # A total that a join doubled.
    assert asked.answer(Judgement.BAD, "returned", asked.call("total")) == "SELECT from shop_order"
    assert describe_question(asked.session) == "Is that the right query?"
    assert asked.answer(Judgement.WRONG) == "Orders.with_totals"
    assert asked.answer(Judgement.RIGHT) == "Orders.shipped"
    join = next(it for it in input_rows(run, query) if "JOIN shop_parcel" in it.text)
    assert asked.origin(query, join.part) == "Orders.shipped"
    assert not origin_of(asked.tree, query, join.part).is_guess

    # A right query that fetched what was stored wrongly. A parcel got the same price later.
    asked.answers.clear()
    assert asked.answer(Judgement.BAD, "returned", asked.call("first_price"))
    assert asked.answer(Judgement.RIGHT) == "with_tax"

    # Its rows are an input of the call that sent it, though that has no argument.
    asked.answers.clear()
    assert asked.answer(Judgement.WRONG, call=asked.call("first_price")) == "first_price"
    assert "rows count too: see SELECT from shop_line" in describe_lead(asked.session)
    assert not describe_progress(asked.session).startswith("The fault is in")


def test_sqlalchemy(project_on, graph_of):
    asked = Questions(project_on("3.13"), SQLALCHEMY, graph_of)
    run = asked.run
    assert "madeup" not in "".join(it.text for it in asked.recorded.recording.values)
    *_, flushed, query = asked.queries_of("total")
    assert (asked.name(flushed), asked.name(query)) == ("INSERT into parcels", "SELECT from orders")
    assert run.calls[query].arguments["price_1"] == "5"
    assert run.calls[query].returned == "[{'total': 2500}]"
    assert run.calls[asked.call("shipped")].returned == (
        "Select(columns=[label(total=sum(orders.price))], "
        "joins=[join(parcels, eq(parcels.order_id, orders.id))], where=[gt(price=5)])"
    )
    assert asked.origin(asked.call("log_in"), "returned.price") == "SELECT from orders"
    assert asked.answer(Judgement.BAD, "returned", asked.call("total")) == "SELECT from orders"
    assert asked.answer(Judgement.WRONG) == "shipped"
    assert asked.answer(Judgement.RIGHT) == "takings"
    join = next(it for it in input_rows(run, query) if "JOIN" in it.text)
    assert not origin_of(asked.tree, query, join.part).is_guess

    # A right query that summed what was stored wrongly.
    del asked.answers[1:]
    assert asked.answer(Judgement.RIGHT) == "add"


def test_a_value_is_followed_through_a_file_and_a_frame_tells_its_rows(project_on, graph_of):
    shop = """
        import json
        import pandas as pd
        def cents(price): return int(float(price) * 100)
        def save(path, prices): json.dump([cents(it) for it in prices], open(path, "w"))
        def load(path): return json.load(open(path))
        def frame(rows): return pd.DataFrame({"a": range(rows), "b": 0})
    """
    main = "from shop import *; save('a', ['19.99', '5']); load('a'); frame(205)"
    asked = Questions(project_on("3.13"), {"shop.py": shop, "main.py": main}, graph_of)
    origin = origin_of(asked.tree, asked.call("load"), "returned[0]")
    assert (asked.name(origin.call), origin.is_guess) == ("cents", True)
    assert asked.call("load") in origin.others
    assert output_rows(asked.run, asked.call("frame"))[0].note == "205 rows"


def test_without_values_no_query_is_kept(project_on):
    run = project_on("3.13").trace(DJANGO, flags=["--no-values"])
    assert run.calls("total")
    assert not any(it.query for it in run.recording.functions)


@pytest.mark.parametrize(
    ("text", "name", "columns"),
    [
        ('INSERT INTO "t" ("a", "b") VALUES (?, f(?, ?)), (?, ?)', "INSERT into t", "a b b a b"),
        ("insert into s.t (a) values (?) on conflict do update set b = ?", "INSERT into t", "a b"),
        ("INSERT INTO t (a, b) SELECT * FROM UNNEST((%s)::text[], %s)", "INSERT into t", "a b"),
        ("INSERT INTO t (a, b) SELECT %s, %s UNION ALL SELECT %s, %s", "INSERT into t", "a b a b"),
        ("INSERT INTO t (a, b) SELECT ?, c FROM u WHERE d = ?", "INSERT into t", "a d"),
        ("UPDATE t SET a = %s, b = CASE WHEN (id = %s) THEN %s END", "UPDATE t", "a id b"),
        ("SELECT 'a = ?' FROM t WHERE UPPER(b) LIKE UPPER(?) LIMIT ?", "SELECT from t", "b limit"),
        ("WITH x AS (SELECT 1 FROM u) DELETE FROM t WHERE a IN ($1, $2)", "DELETE from t", "a a"),
        ("SELECT (SELECT 1 FROM u), %s FROM t WHERE a BETWEEN %s AND %s", "SELECT from t", "u a a"),
        ("SELECT 1 FROM t WHERE a = 1 AND ? = t.b OR ? = c", "SELECT from t", "b c"),
        ("SELECT 1", "SELECT", ""),
        ('SAVEPOINT "s1"', "", ""),
        ("", "", ""),
    ],
)  # fmt: skip
def test_a_statement_is_named_and_so_are_its_parameters(text, name, columns):
    statement = Sql(text)
    assert (statement.name, statement.columns) == (name, columns.split())


def test_clauses_cover_the_text_and_keep_a_subquery_whole():
    columns = ", ".join(f'"t"."{it}"' for it in "abcde")
    condition = """ "t"."a" IN (SELECT 'x FROM "y"')"""
    sql = f'SELECT {columns}, SUM("u"."n") FROM "t" LEFT JOIN "u" WHERE {condition}'
    clauses = clauses_of(sql)
    assert "".join(sql[it.start : it.stop] for it in clauses) == sql
    assert [it.text for it in clauses] == [
        "SELECT t.a, …, SUM(u.n)",
        "FROM t",
        "LEFT JOIN u",
        """WHERE t.a IN (SELECT 'x FROM "y"')""",
    ]
