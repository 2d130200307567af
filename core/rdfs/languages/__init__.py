"""The languages that can be indexed."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module

from core.rdfs.facts import FileFacts, Reading, Resolution
from core.rdfs.languages.python import edges, parsing, reader


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    decode: Callable[[bytes], str]  # to text whose lines end in \n
    read: Callable[[str], Reading]
    resolve: Callable[[Mapping[str, FileFacts], str], Resolution]  # given the root's package name


def _queried(name: str, module: str, *suffixes: str) -> Language:
    """A language that is a module and its queries. None of it is loaded before it is needed."""

    def read(text: str) -> Reading:
        from core.rdfs.languages.queried.reader import read

        return read(text, import_module(f"{__name__}.{module}").SYNTAX)

    def resolve(facts: Mapping[str, FileFacts], root_package: str) -> Resolution:
        from core.rdfs.languages.queried.edges import resolve

        return resolve(facts, import_module(f"{__name__}.{module}").RULES)

    return Language(name, suffixes, _utf8, read, resolve)


def _utf8(content: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()


LANGUAGES = (
    Language("Python", (".py",), parsing.decode, reader.read, edges.resolve),
    _queried("Java", "java", ".java"),
    _queried("Go", "go", ".go"),
    _queried(
        "JavaScript/TypeScript",
        "javascript",
        *(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    ),
)


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.suffixes)), None)
