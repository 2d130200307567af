"""JavaScript and TypeScript, which import each other: their files and their stack traces."""

from dataclasses import replace

from core.rdfs.facts import ParsedFile
from core.rdfs.languages.javascript.file_formats import (
    COMPONENT_SUFFIXES,
    JS_SUFFIXES,
    MANIFEST,
    PNPM,
    TS_SUFFIXES,
    TSCONFIG,
    scripts_of,
)
from core.rdfs.languages.language import (
    Language,
    frame_parser,
    query_based_reader,
    query_based_resolver,
)

_LOCATION = (
    r"(?P<path>(?:[^()]|\([^()]*\))+?\.(?:[cm]?[jt]sx?|vue|svelte))"
    r"(?:\?[^:\s]*)?:(?P<line>\d+)(?::\d+)?"
)


def _minified(path: str, text: str) -> str | None:
    """A minified file has many statements on each line. One long literal does not count."""
    if not path.endswith(JS_SUFFIXES):
        return None
    lines = text.count("\n") + 1
    statements = text.count(";") + text.count("function") + text.count("=>")
    is_dense = len(text) > 200 * lines and statements > max(100, 3 * lines)
    return "minified" if is_dense or path.rpartition(".")[0].endswith(".min") else None


JAVASCRIPT = Language(
    "JavaScript/TypeScript",
    (*TS_SUFFIXES, *JS_SUFFIXES),
    query_based_reader(__name__),
    query_based_resolver(__name__),
    flaw=_minified,
    settings=(MANIFEST, PNPM, TSCONFIG),
    certain_tests=r"\.(test|spec)\.\w+$|(^|/)__(tests|mocks)__/",
    likely_tests=r"(^|/)(test|spec)/",
    asides=r"(^|/)(bench(es)?|playgrounds?|sandbox(es)?|stories|fixtures)/"
    r"|\.(conf|config|stories|bench)\.\w+$|(^|/)(\.[^/]+|[Gg](ulp|runt)file\.\w+)$",
    index_file_stem="index",
    is_transpiled=True,
    constructors=("constructor",),
    implicit_method_suffix=".constructor",
    frame_in=frame_parser(
        rf"\bat (?:async )?(?:new )?(?P<name>[^\s()]+)(?: \[as \S+\])? \({_LOCATION}\)",  # V8
        rf"^at (?:async )?(?P<name>){_LOCATION}$",  # V8, in a function without a name
        rf"^(?P<name>[\w$./<]*)@{_LOCATION}$",  # Firefox and Safari
        rf"^\u276f (?:(?:async |new )?(?P<name>[^\s()/]+) )?{_LOCATION}$",  # Vitest
    ),
)


def _read_component(text: str) -> ParsedFile:
    return JAVASCRIPT.read(scripts_of(text))


COMPONENT = replace(
    JAVASCRIPT,
    suffixes=COMPONENT_SUFFIXES,
    read=_read_component,
    lexer="typescript",  # a definition is shown without the `<script>` around it
    is_transpiled=False,
)
LANGUAGES = (JAVASCRIPT, COMPONENT)
