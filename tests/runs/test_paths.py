import pytest

from core.recording.match_paths import match_paths

SITE = "/opt/venv/lib/python3.12/site-packages"
SHOP = ["src/shop/__init__.py", "src/shop/cart.py", "src/shop/models.py", "tests/test_cart.py"]
FLAT = ["main.py", "models.py", "utils.py", "types.py", "repro.py"]


def under(prefix, files, dropped=""):
    return {f"{prefix}/{file.removeprefix(dropped)}": file for file in files}


def none(*paths):
    return dict.fromkeys(paths)


# The repository's files, and what each foreign path must give.
CASES = {
    "ci": (SHOP, under("/home/runner/work/shop/shop", SHOP)),
    "relative": (SHOP, under(".", SHOP)),
    "one file": (SHOP, under("/ci", SHOP[1:2])),
    "one name": (FLAT, under("/ci", FLAT[:1])),
    "windows": (
        SHOP,
        {r"C:\work\src\shop\cart.py": SHOP[1], r"c:\work\tests\test_cart.py": SHOP[3]},
    ),
    "url": (["my lib/a.js"], {"file:///C:/x/my%20lib/a.js?v=1": "my lib/a.js"}),
    "two machines": (SHOP, under("/ci", SHOP) | under("D:/a/shop", SHOP)),
    "container": (
        ["backend/main.py", "backend/db.py", "worker/main.py"],
        under("/app", ["backend/main.py", "backend/db.py"], "backend/"),
    ),
    "installed, with its tests": (
        SHOP,
        under(SITE, SHOP[:3], "src/") | under("/ci", SHOP[3:]) | none(f"{SITE}/requests/models.py"),
    ),
    "installed among many libraries": (
        SHOP,
        under(SITE, SHOP[1:2], "src/") | none(*(f"{SITE}/numpy/m{n}.py" for n in range(30))),
    ),
    "installed inside the checkout": (
        SHOP,
        under("/ci/.tox/py/lib/python3.9/site-packages", SHOP[:3], "src/") | under("/ci", SHOP[3:]),
    ),
    "the root is the package": (
        ["__init__.py", "cart.py", "models.py"],
        under(f"{SITE}/shop", ["__init__.py", "cart.py", "models.py"])
        | none(f"{SITE}/requests/models.py", f"{SITE}/requests/__init__.py"),
    ),
    "only libraries": (
        FLAT + SHOP,
        none(
            f"{SITE}/requests/models.py",
            f"{SITE}/requests/utils.py",
            "/usr/lib/python3.11/types.py",
            r"C:\Python312\Lib\types.py",
            "<frozen types>",
        ),
    ),
    "a vendored library": (
        ["shop/__init__.py", "shop/vendor/six/moves.py", "tests/data/requests/models.py"],
        none(f"{SITE}/six/moves.py", f"{SITE}/requests/models.py"),
    ),
    "a library in another checkout": (
        ["shop/__init__.py", "shop/models.py", "shop/utils.py"],
        none("/home/me/requests/models.py", "/home/me/requests/utils.py"),
    ),
    "node_modules": (
        ["index.js", "lib/a.js"],
        under("/ci", ["index.js"])
        | none("/ci/node_modules/x/index.js", "/ci/node_modules/x/lib/a.js", "node:lib/a.js"),
    ),
    "scripts outside": (
        FLAT,
        under("/ci", FLAT[:2]) | none("/tmp/x/utils.py", "/tmp/repro.py", "/ci/new/utils.py"),
    ),
    "a script beside an installed project": (
        [*SHOP, "utils.py", "examples/repro.py"],
        under(SITE, SHOP[:3], "src/") | none("/tmp/x/utils.py", "repro.py"),
    ),
    "a script alone": (["examples/repro.py", "a/utils.py"], none("repro.py", "/tmp/x/utils.py")),
    "the others settle an end": (
        ["models.py", "views.py", "app/models.py"],
        under("/app", ["models.py", "views.py"]),
    ),
    "nothing settles it": (["a/x/util.js", "b/x/util.js"], none("x/util.js")),
    "go": (
        ["main.go", "errors/errors.go", "cart/cart.go"],
        under("example.com/acme/shop/v2", ["main.go", "cart/cart.go"])
        | none("github.com/x/y/errors/errors.go", "errors/errors.go", "fmt/print.go"),
    ),
    "a go module in a folder": (
        ["server/main.go", "server/cart/cart.go", "tool/main.go"],
        under("example.com/shop", ["server/main.go", "server/cart/cart.go"], "server/"),
    ),
    "java modules": (
        ["a/src/main/java/com/x/A.java", "b/src/main/java/com/x/util/B.java"],
        {
            "com/x/A.java": "a/src/main/java/com/x/A.java",
            "com/x/util/B.java": "b/src/main/java/com/x/util/B.java",
            "org/lib/util/B.java": None,
        },
    ),
    "java's default package": (["src/main/java/A.java"], {"A.java": "src/main/java/A.java"}),
}


@pytest.mark.parametrize("case", CASES)
def test_paths(graph_of, case):
    files, expected = CASES[case]
    matches = match_paths(expected, graph_of(dict.fromkeys(files, "")))
    assert {path: matches.get(path) for path in expected} == expected
