import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.evidence.report.parser import read_line_references, read_traces
from core.rdfs.languages.language import Frame

# By language: the suffix, how a frame is written, and whether the innermost is printed first.
FORMS = {
    "python": (".py", '  File "{path}", line {line}, in {name}\n    return x[1]', False),
    "pytest": (".py", "{path}:{line}: in {name}\n    return x[1]", False),
    "ipython": (".py", "File {path}:{line}, in Cart.{name}(self, x)\n--> {line} x[1]", False),
    "old ipython": (".py", "{path} in {name}(x)\n      1 x = []\n---> {line} x[1]", False),
    "node": (".js", "    at Cart.{name} ({path}:{line}:7)", True),
    "typescript": (".tsx", "    at async Object.{name} [as get] ({path}:{line}:12)", True),
    "firefox": (".mjs", "{name}@{path}:{line}:3", True),
    "go": (
        ".go",
        "example.org/shop.(*Cart).{name}(0xc0001, {{0x1, 0x2}})\n\t{path}:{line} +0x1d",
        True,
    ),
    "go closure": (".go", "example.org/shop.{name}.func1.2()\n\t{path}:{line} +0x1d", True),
}
ROOTS = [
    "",
    "/usr/lib/python3.11/site-packages/",
    "C:\\Users\\Some One\\env\\Lib\\site-packages\\",
    "C:/Program Files (x86)/app/",
    "/home/用户/node_modules/@scope/",
]
NAMES = st.from_regex(r"[a-z_][a-zA-Z0-9_]{0,8}", fullmatch=True)
FRAMES = st.lists(st.tuples(NAMES, NAMES, st.integers(1, 99999)), min_size=1, max_size=5)


@settings(max_examples=250)
@given(
    st.sampled_from(sorted(FORMS)),
    st.sampled_from(ROOTS),
    FRAMES,
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "> ", "\t"]),
)
def test_a_printed_trace_is_read_back_innermost_first(language, root, frames, line_end, margin):
    suffix, form, innermost_first = FORMS[language]
    slash = "\\" if "\\" in root else "/"
    paths = [f"{root}shop{slash}{file}{suffix}" for file, _, _ in frames]
    pairs = list(zip(paths, frames, strict=True))
    printed = [form.format(path=path, line=line, name=name) for path, (_, name, line) in pairs]
    body = "\n".join(printed if innermost_first else printed[::-1])
    text = line_end.join(margin + line for line in f"It fails:\n{body}\nAny idea?".split("\n"))
    expected = [Frame(path.replace("\\", "/"), line, name) for path, (_, name, line) in pairs]
    assert read_traces(text) == (tuple(expected),)


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*'():@" \n\\/.1', "at ", ".py", ".go", ".js", ".java", "File ", "a"]))
)
def test_any_text_gives_frames_that_it_holds(pieces):
    text = "".join(pieces)
    for frame in (*sum(read_traces(text), ()), *read_line_references(text)):
        assert frame.path.rpartition("/")[2] in text


def test_java_frames_take_their_folders_from_the_package():
    text = """java.lang.IllegalStateException: no total
        at org.shop.Cart$Line.<init>(Cart.java:12) ~[shop.jar:1.0]
        at app//org.shop.Cart.lambda$total$0(Cart.java:30)
        at java.base/java.lang.reflect.Method.invoke(Native Method)
    Caused by: java.lang.NullPointerException
        at org.shop.Price.of (Price.java:7)
        ... 3 more"""
    assert read_traces(text) == (
        (Frame("org/shop/Cart.java", 12, "Line"), Frame("org/shop/Cart.java", 30, "total")),
        (Frame("org/shop/Price.java", 7, "of"),),
    )


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("at file:///app/a.js:3:9", Frame("file:///app/a.js", 3, None)),
        ("at new Cart (webpack:///./a.ts?9f:3:9)", Frame("webpack:///./a.ts", 3, "Cart")),
        ("at Object.<anonymous> (/app/a.cjs:3:9)", Frame("/app/a.cjs", 3, None)),
        (r'{"stack": "Error: x\n    at total (/app/a.js:3:9)"}', Frame("/app/a.js", 3, "total")),
    ],
)
def test_the_other_frames_of_javascript(line, frame):
    assert read_traces(line) == ((frame,),)


def test_each_trace_has_its_own_innermost_frame():
    one = 'Traceback (most recent call last):\n  File "{0}.py", line 1, in {0}\nKeyError: 1\n'
    assert read_traces(one.format("a") + one.format("b")) == (
        (Frame("a.py", 1, "a"),),
        (Frame("b.py", 1, "b"),),
    )


def test_a_link_to_a_line_is_a_reference_and_a_frame_is_not():
    text = "See https://example.org/blob/main/b.go#L12-L14 or `c.py` line 3.\na.py:2: in load"
    assert [(f.path.rpartition("/")[2], f.line) for f in read_line_references(text)] == [
        ("b.go", 12),
        ("c.py", 3),
    ]
