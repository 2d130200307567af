"""`Language`, which holds all of a language's rules. Readers and resolvers are imported late."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from core.rdfs.facts import Edit, FileFacts, ParsedFile, Project, Resolution

# The path of a frame in a notebook that the trace does not name.
ANY_CELL = "<cell>"


@dataclass(frozen=True)
class Frame:
    path: str  # as the reporter's machine has it, with forward slashes
    line: int | None
    function: str | None


# Takes a line of a report and the line before it.
FrameParser = Callable[[str, str], Frame | None]


def frame_of(path: str, line: str | None, name: str | None) -> Frame:
    function = re.search(r"^[\w$]+", (name or "").rpartition(".")[2])
    return Frame(
        path.replace("\\", "/"), int(line[:9]) if line else None, function[0] if function else None
    )


def frame_parser(*patterns: str) -> FrameParser:
    """Each form is a pattern with the groups `path`, `line` and `name`."""

    def frame_in(line: str, before: str) -> Frame | None:
        match = next(filter(None, (re.search(pattern, line) for pattern in patterns)), None)
        return match and frame_of(match["path"], match["line"], match["name"])

    return frame_in


NEVER_MATCHES = r"\A(?!)"  # anchored, so that a search gives up at once


def decode_utf8(content: bytes) -> str:
    text = content.decode(errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _no_flaw(path: str, text: str) -> None:
    return None


@dataclass(frozen=True)
class Settings:
    """A kind of configuration file that tells the resolver where imports lead."""

    name: str
    path: str  # a pattern
    # Keeps only what the resolver needs, so that other edits do not change the index.
    decode: Callable[[bytes], str]
    flaw: Callable[[str, str], str | None] = _no_flaw
    largest: int | None = None
    # One of these ends the path. They spare every other file the slower pattern.
    suffixes: tuple[str, ...] = ("",)


@dataclass(frozen=True, eq=False)
class Language:
    """Languages that share a name, such as scripts and Vue components, are resolved together."""

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[str], ParsedFile]
    resolve: Callable[[Mapping[str, FileFacts], Project], Resolution]
    decode: Callable[[bytes], str] = decode_utf8  # to text whose lines end in \n
    flaw: Callable[[str, str], str | None] = _no_flaw  # why a file is skipped, by path and text
    largest: int | None = None  # in bytes, if `decode` leaves out most of a file
    settings: tuple[Settings, ...] = ()
    lexer: str | None = None  # in Pygments, if the suffix does not tell it
    # Resolves only the files that an edit can reach. Without it, all are resolved again.
    resolve_edit: Callable[[Mapping[str, FileFacts], Project, Edit], Resolution] | None = None

    # Patterns of paths.
    certain_tests: str = NEVER_MATCHES  # the test runner selects these by path alone
    likely_tests: str = NEVER_MATCHES  # tests, unless the product uses the file
    never_tests: str = NEVER_MATCHES
    asides: str = NEVER_MATCHES  # neither the product nor its tests
    copies: str = NEVER_MATCHES  # an editor's backups, which are not read
    tests_need_test_names: bool = False  # a test file must define something named like a test

    # How people and programs name its code.
    index_file_stem: str | None = None  # the stem of the file that stands for its folder
    is_named_by_folder: bool = False  # a qualified name has the folder, and not the file
    is_transpiled: bool = False  # a frame may name a built file, with a different suffix
    constructors: tuple[str, ...] = ()  # empty if constructors are named after their class
    implicit_method_suffix: str | None = (
        None  # ends the names of methods that are called implicitly
    )
    # The methods behind an operator or a built-in, by a pattern that finds it in a report.
    implied_methods: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    # Stack traces.
    frame_in: FrameParser | None = None
    frame_markers: tuple[str, ...] = ()  # a frame's line holds one of these, or a suffix
    is_innermost_first: bool = True
    trace_start: str = NEVER_MATCHES  # a pattern of the line before the frames


def query_based_reader(package: str) -> Callable[[str], ParsedFile]:
    """For a package with a query and a module `rules`, which are loaded on first use."""

    def read(text: str) -> ParsedFile:
        from core.rdfs.languages.query_based.reader import read

        return read(text, import_module(f"{package}.rules").SYNTAX)

    return read


def query_based_resolver(package: str) -> Callable[[Mapping[str, FileFacts], Project], Resolution]:
    def resolve(facts: Mapping[str, FileFacts], project: Project) -> Resolution:
        from core.rdfs.languages.query_based.resolver import resolve

        return resolve(facts, project, import_module(f"{package}.rules").RULES)

    return resolve
