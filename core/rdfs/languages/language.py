"""All that the product knows of a language. Only its reader and resolver are slow to import."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from core.rdfs.facts import FileFacts, Project, Reading, Resolution
from core.rdfs.languages.frames import FrameReader

NOTHING = "(?!)"  # a pattern that never matches


def utf8(content: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()


def _no_flaw(path: str, text: str) -> None:
    return None


@dataclass(frozen=True)
class Settings:
    """A kind of file that is no code, but tells the resolver where code is found."""

    name: str
    path: str  # a pattern
    # To only what the resolver goes by, so that no other edit changes the index.
    decode: Callable[[bytes], str]
    flaw: Callable[[str, str], str | None] = _no_flaw
    largest: int | None = None


@dataclass(frozen=True, eq=False)
class Language:
    """Those that share a name, such as a script and a component, are resolved together."""

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[str], Reading]
    resolve: Callable[[Mapping[str, FileFacts], Project], Resolution]
    decode: Callable[[bytes], str] = utf8  # to text whose lines end in \n
    flaw: Callable[[str, str], str | None] = _no_flaw  # why a path with that text is skipped
    largest: int | None = None  # in bytes, if `decode` leaves out most of a file
    settings: tuple[Settings, ...] = ()
    lexer: str | None = None  # in Pygments, if the suffix does not tell it

    # Patterns of paths.
    certain_tests: str = NOTHING  # its test runner goes by the path alone
    likely_tests: str = NOTHING  # unless the product uses the file
    never_tests: str = NOTHING
    asides: str = NOTHING  # neither the product nor its tests
    copies: str = NOTHING  # that an editor keeps, which are not read
    tests_are_named: bool = False  # a file is no test unless it defines something called so

    # How people and programs name its code.
    folder_file: str | None = None  # the stem of the file that stands for its folder
    is_named_by_folder: bool = False  # a qualified name has the folder, and not the file
    is_transpiled: bool = False  # a frame may give a built file, with another of the suffixes
    constructors: tuple[str, ...] = ()  # none, if they have their class's name
    special_ending: str | None = None  # of a method that is called without being named
    # By a pattern of prose: the methods behind an operator or a built-in.
    implied_methods: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    # Stack traces.
    frame_in: FrameReader | None = None
    frame_marks: tuple[str, ...] = ()  # a frame's line holds one of these, or a suffix
    is_innermost_first: bool = True
    trace_start: str = NOTHING  # a pattern of the line before the frames


def queried_reader(package: str) -> Callable[[str], Reading]:
    """For a package with a query and a module `rules`, which are loaded on first use."""

    def read(text: str) -> Reading:
        from core.rdfs.languages.queried.reader import read

        return read(text, import_module(f"{package}.rules").SYNTAX)

    return read


def queried_resolver(package: str) -> Callable[[Mapping[str, FileFacts], Project], Resolution]:
    def resolve(facts: Mapping[str, FileFacts], project: Project) -> Resolution:
        from core.rdfs.languages.queried.edges import resolve

        return resolve(facts, project, import_module(f"{package}.rules").RULES)

    return resolve
