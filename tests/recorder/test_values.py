import re
from textwrap import dedent

import msgspec
import pytest

from core.redaction import Redactor, secrecy_of

SETUP = """
import collections, dataclasses, datetime, decimal, enum, fractions, io, pathlib, re
import xml.etree.ElementTree as xml
@dataclasses.dataclass
class Cart:
    items: list
    total: int
class Slots:
    __slots__ = ("b", "a", "unset")
    def __init__(self): self.b, self.a = 1, 2
class Colour(enum.IntEnum):
    RED = 1
class Word(str): pass
Point = collections.namedtuple("Point", "x y")
loop = Cart([], 0)
loop.total = loop
"""
SHOWN = {
    "[1, True, 1.0, None, b'a', (1,)]": "[1, True, 1.0, None, b'a', (1,)]",
    "{'b', 'a'}": "{'a', 'b'}",
    "10 ** 5000": "<int of 16610 bits>",
    "{'a': [{'b': [{'c': 1}]}]}": "{'a': [{'b': [{'c': 1}]}]}",
    "Cart([Point(1, 2)], 3)": "Cart(items=[Point(x=1, y=2)], total=3)",
    "loop": "Cart(items=[], total=Cart(…))",
    "Slots()": "Slots(b=1, a=2)",
    "Colour.RED": "Colour.RED",
    "Word('hi')": "Word('hi')",
    "datetime.datetime(2024, 2, 3, 4, 5, tzinfo=datetime.timezone.utc)": (
        "datetime(Sat 2024-02-03 04:05:00 UTC)"
    ),
    "datetime.date(2024, 2, 3)": "date(Sat 2024-02-03)",
    "datetime.timedelta(hours=1)": "timedelta(1:00:00)",
    "decimal.Decimal('0.29')": "Decimal('0.29')",
    "fractions.Fraction(1, 3)": "Fraction(1, 3)",
    "pathlib.PurePosixPath('/a') / 'b'": "PurePosixPath('/a/b')",
    "re.compile('a+')": "Pattern('a+')",
    "re.match('(a)b', 'abc')": "Match('ab', span=(0, 2), groups=('a',))",
    "collections.deque([1])": "deque([1])",
    "collections.OrderedDict(a=1)": "OrderedDict({'a': 1})",
    "collections.defaultdict(list, a=[])": "defaultdict({'a': []}, default_factory=<class list>)",
    "io.StringIO('ab')": "StringIO('ab', position=0)",
    "xml.fromstring('<p>a<b/>c</p>')": "Element('p', text='a', children=[Element('b', tail='c')])",
    "(Cart, len, object())": "(<class Cart>, <function len>, <object>)",
    "ValueError('bad', 2)": "ValueError('bad', 2)",
}


def shown(project, setup, expressions):
    calls = "".join(f"show({it})\n" for it in expressions)
    run = project.trace_and_compare(f"{dedent(setup)}\ndef show(value): pass\n{calls}")
    assert run.done.returncode == 0
    return [it.arguments["value"] for it in run.calls("show")]


def test_values_read_as_a_person_would_write_them(project):
    assert shown(project, SETUP, SHOWN) == list(SHOWN.values())


def test_long_values_keep_both_ends(project):
    text, numbers, nested = shown(
        project, "", ["'<' + 'x' * 9998 + '>'", "list(range(1000))", "[{'a': 'b' * 99}] * 99"]
    )
    assert text.startswith("'<xx")
    assert text.endswith("xx>' (10,000 characters)")
    assert numbers.startswith("[0, 1, 2")
    assert numbers.endswith("998, 999]")
    assert max(map(len, [text, numbers, nested])) <= 320


def test_numpy(project):
    project.needs("import numpy")
    values = ["numpy.eye(2)", "numpy.float32(0.5)", "numpy.arange(3, dtype='u1')"]
    assert shown(project, "import numpy", values) == [
        "array([[1.0, 0.0], [0.0, 1.0]])",
        "float32(0.5)",
        "array([0, 1, 2], dtype=uint8)",
    ]


def test_none_of_the_programs_code_runs(project):
    setup = """
        import collections, datetime, decimal
        def loud(*_):
            print("ran")
            return 0
        HOOKS = "repr str getattr getattribute iter len eq hash bool getitem reversed format"
        hooks = {f"__{it}__": loud for it in HOOKS.split()}
        Meta = type("Meta", (type,), {**hooks, "__name__": property(loud)})
        def make(base, *arguments):
            more = {"__class__": property(loud), "__dict__": property(loud), "items": loud}
            return Meta("Sly", (base,), {**hooks, **more})(*arguments)
        """
    values = [
        "make(object)",
        "make(list, [1] * 99)",
        "make(tuple, [1] * 99)",
        "make(dict, {1: 2})",
        "make(str, 'a')",
        "make(bytes, b'a')",
        "make(int, 3)",
        "make(set, [1])",
        "make(ValueError, 'a')",
        "make(collections.OrderedDict)",
        "make(datetime.date, 2020, 1, 2)",
        "make(decimal.Decimal, 1)",
        "{make(object): 1}",
        "type(make(object))",
    ]
    assert shown(project, setup, values)[3:7] == ["Sly({1: 2})", "Sly('a')", "Sly(b'a')", "Sly(3)"]


def test_changed_shows_the_part_that_changed(project):
    run = project.trace("""
        class Wide:
            def __init__(self):
                vars(self).update({f"field_{it}": "x" * 30 for it in range(30)}, log=[0] * 500)
            def change(self, same, table):
                self.field_29 = "new"
                self.log.append(7)
                table["b"] = 2
        Wide().change([1], {"a": 1})
        """)
    assert run.call("change").changed == {
        "self": "Wide(field_29='new', log=[… 500 more, 7], …)",
        "table": "{'a': 1, 'b': 2}",
    }


def test_a_wide_object_shows_the_fields_that_the_function_names(project):
    run = project.trace("""
        import xml.etree.ElementTree as xml
        class Leaf:
            def __init__(self, name):
                self.owner, self.name, self.line = None, name, 1
        class Wide:
            def __init__(self):
                vars(self).update({f"field_{it}": "x" * 30 for it in range(30)})
                self.__limit = 0
            def is_full(self):
                return self.__limit
        def fill(element, rows):
            element.text = "new"
        Wide().is_full()
        fill(xml.Element("p"), [[[Leaf("a"), Leaf("b")]]])
        """)
    assert run.call("is_full").arguments["self"].endswith(", __limit=0, …)")
    assert run.call("fill").changed == {"element": "Element('p', text='new')"}
    assert "Leaf(owner=None, name='b', line=1)]]]" in run.call("fill").arguments["rows"]


def test_a_secret_is_masked_under_harmless_names_too(project):
    script = """
        import os
        def digest(text):
            return "<" + text + ">"
        def log_in(user, password):
            return digest(password)
        digest("swordfish")
        digest(os.environ["SHOP_API_KEY"])
        log_in("ann", "swordfish")
        """
    run = project.trace(script, SHOP_API_KEY="marzipan")
    assert not re.search(b"swordfish|marzipan", msgspec.json.encode(run.recording))
    assert {it.returned for it in run.calls("digest")} == {"'<<masked>>'"}
    assert run.call("log_in").arguments == {"user": "'ann'", "password": "<masked>"}


@pytest.mark.parametrize(
    ("name", "shown", "masked"),
    [
        (
            "key",
            ["customer_id", "user:42", "2024-02-03", "a"],
            ["k3y9x7q2", "key-123", "my-secret"],
        ),
        (
            "token",
            ["SELECT", "(", "a b", "https://example.com"],
            ["tok-123", "p@ss!w0rd", "correcthorse"],
        ),
        ("apiKey", [""], ["a", "two words"]),
        ("password_file", ["k3y9x7q2"], []),
    ],
)
def test_how_much_a_name_hides(name, shown, masked):
    assert [
        it for it in shown + masked if Redactor().note_if_secret(it, secrecy_of(name))
    ] == masked


SECRETS = """
    import os
    S = "hun" + "ter2"
    class Account:
        def __init__(self):
            self.user, self.api_key = "ann", S
    def get_password():
        return S
    def setting(name, value):
        return value
    def log_in(password, token, key, account, headers, url, environment):
        headers["X-Auth-Token"] = S + S
        raise ValueError(f"no entry to {url}")
    def lex(token, key, password_length):
        pass
    secret = "hunter2"
    get_password()
    setting("DB_PASSWORD", S)
    lex("SELECT", "customer_id", 8)
    url = f"pg://ann:{S}@db/x?token={S}"
    log_in(S, S, S, Account(), {"Authorization": S}, url, os.environ)
    """


def test_secrets_are_masked_and_a_lexers_tokens_are_not(project):
    run = project.trace(SECRETS, "main.py", "--password", "hunter2", "--token=hunter2", A="hunter2")
    assert b"ter2" not in msgspec.json.encode(run.recording).replace(b'\\"ter2', b"")
    assert run.call("log_in").arguments["account"] == "Account(user='ann', api_key=<masked>)"
    assert list(run.call("lex").arguments.values()) == ["'SELECT'", "'customer_id'", "8"]


def test_no_values_leaves_only_the_names_of_exceptions(project):
    run = project.trace(SECRETS, flags=["--no-values"])
    assert not run.recording.has_values
    assert not any(it.arguments or it.returned or it.changed for it in run.recording.calls)
    assert run.call("log_in").raised == "ValueError"


def test_a_tests_message_is_masked_and_a_changed_password_is_seen(project):
    project.needs("import pytest")
    test = """
        def rotate(settings):
            settings["password"] = "plai" + "ce77"
        def test_it():
            settings = {"password": "sword" + "fish"}
            rotate(settings)
            raise ValueError("no entry with " + settings["password"])
        """
    run = project.trace({"test_it.py": test}, "-m", "pytest")
    assert run.recording.tests[0].message == "ValueError: no entry with <masked>"
    assert [it.path for it in run.call("rotate").changes] == ["settings['password']"]
    assert not re.search(b"swordfish|plaice77", msgspec.json.encode(run.recording))
