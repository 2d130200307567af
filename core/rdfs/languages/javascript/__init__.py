"""JavaScript and TypeScript, which import each other: their files and their stack traces."""

from dataclasses import replace

from core.rdfs.facts import Reading
from core.rdfs.languages.frames import frames_like
from core.rdfs.languages.javascript.components import scripts_of
from core.rdfs.languages.javascript.settings import MANIFEST, PNPM, TSCONFIG
from core.rdfs.languages.language import Language, queried_reader, queried_resolver

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs")
TYPED = (".ts", ".tsx", ".mts", ".cts")
COMPONENTS = (".vue", ".svelte")

_PLACE = (
    r"(?P<path>(?:[^()]|\([^()]*\))+?\.(?:[cm]?[jt]sx?|vue|svelte))"
    r"(?:\?[^:\s]*)?:(?P<line>\d+)(?::\d+)?"
)


def _minified(path: str, text: str) -> str | None:
    """Many statements to a line. One long literal or expression does not make a file so."""
    if not path.endswith(SCRIPTS):
        return None
    lines = text.count("\n") + 1
    statements = text.count(";") + text.count("function") + text.count("=>")
    is_dense = len(text) > 200 * lines and statements > max(100, 3 * lines)
    return "minified" if is_dense or path.rpartition(".")[0].endswith(".min") else None


JAVASCRIPT = Language(
    "JavaScript/TypeScript",
    (*TYPED, *SCRIPTS),
    queried_reader(__name__),
    queried_resolver(__name__),
    flaw=_minified,
    settings=(MANIFEST, PNPM, TSCONFIG),
    certain_tests=r"\.(test|spec)\.\w+$|(^|/)__(tests|mocks)__/",
    likely_tests=r"(^|/)(test|spec)/",
    asides=r"(^|/)(bench(es)?|playgrounds?|sandbox(es)?|stories|fixtures)/"
    r"|\.(conf|config|stories|bench)\.\w+$|(^|/)(\.[^/]+|[Gg](ulp|runt)file\.\w+)$",
    folder_file="index",
    is_transpiled=True,
    constructors=("constructor",),
    special_ending=".constructor",
    frame_in=frames_like(
        rf"\bat (?:async )?(?:new )?(?P<name>[^\s()]+)(?: \[as \S+\])? \({_PLACE}\)",  # V8
        rf"^at (?:async )?(?P<name>){_PLACE}$",  # V8, in a function without a name
        rf"^(?P<name>[\w$./<]*)@{_PLACE}$",  # Firefox and Safari
    ),
)


def _read_component(text: str) -> Reading:
    return JAVASCRIPT.read(scripts_of(text))


COMPONENT = replace(
    JAVASCRIPT,
    suffixes=COMPONENTS,
    read=_read_component,
    lexer="typescript",  # a definition is shown without the `<script>` around it
    is_transpiled=False,
)
LANGUAGES = (JAVASCRIPT, COMPONENT)
