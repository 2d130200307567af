"""What readers and resolvers return.

A file's facts depend only on its text and language, so those are their cache key.
"""

from dataclasses import dataclass, field

import msgspec

from core.rdfs.model import Edge, Span, VertexType


class Definition(msgspec.Struct, array_like=True, gc=False):
    name: str  # qualified; the file itself is ""
    type: VertexType
    container: int  # position among the file's definitions; -1 for the file
    spans: list[Span]
    branches: int = 0


class ParsedFile(msgspec.Struct):
    """What a reader returns. The file is definition 0, and a container precedes its members."""

    definitions: list[Definition]
    literals: list[tuple[int, str]]  # each string literal, with its definition's position
    references: bytes  # in the language's own encoding, for its resolver
    problem: str | None


class FileFacts(msgspec.Struct, array_like=True, gc=False):
    definitions: list[Definition]
    references: bytes
    terms: bytes  # uint32 triples: definition, term, count
    problem: str | None


class Project(msgspec.Struct, frozen=True):
    """What a resolver needs to know besides the files' facts."""

    package: str  # the root's name, if the root is itself a package
    settings: dict[str, str]  # the language's decoded settings files, by path
    test_paths: list[str]  # the files whose paths look like tests


@dataclass
class Resolution:
    """What a language learns from seeing all of its files together.

    It is cached, and must follow from the project, the paths, the references, and the definitions'
    names, types and containers alone.
    """

    edges: list[Edge] = field(default_factory=list)
    types: dict[str, VertexType] = field(default_factory=dict)  # where the reader's type was wrong
    packages: set[str] = field(default_factory=set)
    # For a language that can resolve an edit alone.
    notes: bytes = b""  # what it needs to know at the next edit, in its own encoding
    unaffected: set[str] = field(default_factory=set)  # files that keep their edges and types


@dataclass(frozen=True)
class Edit:
    """What changed since a language was last resolved with the same folders and settings."""

    before: dict[str, FileFacts]  # the earlier facts of the files that changed
    added_or_removed: set[str]
    notes: bytes  # of that resolution
