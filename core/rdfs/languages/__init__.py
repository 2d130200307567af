"""The languages that can be indexed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from core.rdfs.facts import FileFacts, Reading, Resolution
from core.rdfs.languages.python import edges, parsing, reader


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    decode: Callable[[bytes], str]  # to text whose lines end in \n
    read: Callable[[str], Reading]
    resolve: Callable[[Mapping[str, FileFacts], str], Resolution]  # given the root's package name


LANGUAGES = (Language("Python", (".py",), parsing.decode, reader.read, edges.resolve),)


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.suffixes)), None)
