"""What one file says by itself. Only its text and language matter, so those key the cache."""

from dataclasses import dataclass, field

import msgspec

from core.rdfs.model import Edge, Span, VertexType


class Definition(msgspec.Struct, array_like=True, gc=False):
    name: str  # qualified; the file itself is ""
    type: VertexType
    container: int  # position among the file's definitions; -1 for the file
    spans: list[Span]
    branches: int = 0


class Reading(msgspec.Struct):
    """A language's account of a file. The file is definition 0, and containers come first."""

    definitions: list[Definition]
    literals: list[tuple[int, str]]  # each string literal, after the definition that holds it
    references: bytes  # in the language's own encoding, for its resolver
    problem: str | None


class FileFacts(msgspec.Struct, array_like=True, gc=False):
    definitions: list[Definition]
    references: bytes
    terms: bytes  # uint32 triples: definition, term, count
    problem: str | None


class Project(msgspec.Struct, frozen=True):
    """What a resolver is told besides the files."""

    package: str  # the root's name, if the root is itself a package
    settings: dict[str, str]  # its language's, decoded, by path


@dataclass
class Resolution:
    """What a language learns from seeing all of its files together.

    It is cached, and must follow from the project, the paths, the references, and the definitions'
    names, types and containers alone.
    """

    edges: list[Edge] = field(default_factory=list)
    types: dict[str, VertexType] = field(default_factory=dict)  # those that differ from the facts
    packages: set[str] = field(default_factory=set)
