"""Turns what the chains lead to into the edges of the RDFS."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from core.rdfs.facts import FileFacts, Resolution
from core.rdfs.languages.python.inference import File, Inference, Is, Symbol
from core.rdfs.model import ROOT_DIR, Edge, EdgeType, VertexType, is_test_path

# An attribute of an unknown receiver is guessed only among this few members of that name.
MOST_GUESSES = 3

_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"})


def resolve(facts: Mapping[str, FileFacts], root_package: str) -> Resolution:
    inference = Inference(facts, root_package)
    classes = [
        symbol
        for file in inference.files.values()
        for symbol in file.symbols
        if symbol.type is VertexType.CLASS
    ]
    types = {class_.id: _type_of(class_, inference) for class_ in classes}
    edges = [edge for class_ in classes for edge in _inheritance(class_, types, inference)]
    guesser = _Guesser(classes, inference)
    for file in inference.files.values():
        imports = _imports(file, inference)
        in_sight = {file.path, *(edge.source.partition("::")[0] for edge in imports)}
        edges += imports + _uses(
            file, cache(partial(guesser.candidates, file, in_sight)), inference
        )
    packages = {package or ROOT_DIR for package in inference.modules.packages}
    return Resolution(edges, types, packages)


def _type_of(class_: Symbol, inference: Inference) -> VertexType:
    if inference.inherits(class_, _ENUMS.__contains__):
        return VertexType.ENUM
    outside = {base.name for base in inference.bases(class_) if base.kind is Is.FOREIGN}
    methods = {m.position for m in class_.members.values() if m.type is VertexType.METHOD}
    only_declares = methods and methods <= set(class_.file.references.abstract)
    return VertexType.INTERFACE if "Protocol" in outside or only_declares else VertexType.CLASS


def _inheritance(
    class_: Symbol, types: Mapping[str, VertexType], inference: Inference
) -> Iterator[Edge]:
    bases = list(dict.fromkeys(inference.base_classes(class_)))
    for base in bases:
        implements = types[base.id] is VertexType.INTERFACE is not types[class_.id]
        type_ = EdgeType.IMPLEMENTED_BY if implements else EdgeType.EXTENDED_BY
        yield Edge(base.id, type_, class_.id)
    for name, method in class_.members.items():
        if method.type is VertexType.METHOD:
            for above in dict.fromkeys(inference.member(base, name) for base in bases):
                if above and above.type is VertexType.METHOD and above is not method:
                    yield Edge(above.id, EdgeType.IMPLEMENTED_BY, method.id)


def _imports(file: File, inference: Inference) -> list[Edge]:
    def targets(chain: tuple[str, ...]) -> list[str]:
        found = (
            value.symbol.id if value.symbol else inference.modules.files.get(value.name)
            for value in inference.follow(chain, file).values
            if value.kind in (Is.DEFINITION, Is.MODULE)
        )
        return [id_ for id_ in found if id_]

    # A name that its module does not visibly define still ties the two files together.
    imported = (
        id_ for chain in file.references.imports for id_ in targets(chain) or targets(chain[:1])
    )
    return [
        Edge(id_, EdgeType.IMPORTED_BY, file.path)
        for id_ in dict.fromkeys(imported)
        if id_.partition("::")[0] != file.path
    ]


def _uses(file: File, guess: Callable[[str], list[Symbol]], inference: Inference) -> list[Edge]:
    certain: dict[tuple[Symbol, int], bool] = {}
    for chain, users in file.references.uses:
        trail = inference.follow(chain, file)
        for user in users:
            for symbol in trail.used:
                certain[symbol, user] = True
            for name in trail.guesses:
                for symbol in guess(name):
                    certain.setdefault((symbol, user), False)
    return [
        Edge(symbol.id, EdgeType.USED_BY, file.symbols[user].id, sure)
        for (symbol, user), sure in certain.items()
        if symbol is not file.symbols[user]
    ]


class _Guesser:
    """Knows which members have a name so rare that the name alone points to them."""

    def __init__(self, classes: list[Symbol], inference: Inference) -> None:
        self._shared = defaultdict(list)
        self._private = defaultdict(list)  # a test's classes are candidates in its own file only
        for class_ in classes:
            in_test = is_test_path(class_.file.path)
            for name, member in class_.members.items():
                if inference.member(class_, name, skip=1):
                    continue  # an override is reached through what it overrides
                if in_test:
                    self._private[class_.file, name].append(member)
                else:
                    self._shared[name].append(member)

    def candidates(self, file: File, in_sight: set[str], name: str) -> list[Symbol]:
        """Those in the file or its imports, if any are. From afar only a method is guessed."""
        found = self._shared.get(name, []) + self._private.get((file, name), [])
        if len(found) > MOST_GUESSES:
            return []
        near = [member for member in found if member.file.path in in_sight]
        return near or [member for member in found if member.type is VertexType.METHOD]
