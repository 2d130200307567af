"""Turns what the chains lead to into the edges of the RDFS."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from core.rdfs.cells import NOTEBOOK
from core.rdfs.facts import FileFacts, Project, Resolution
from core.rdfs.languages import is_test_path
from core.rdfs.languages.python.chains import Chain
from core.rdfs.languages.python.inference import Inference
from core.rdfs.languages.python.names import Names
from core.rdfs.languages.python.values import Module, PythonFile, Symbol
from core.rdfs.model import FUNCTIONS, ROOT_DIR, Edge, EdgeType, VertexType

# An attribute of an unknown receiver is guessed only among this few members of that name.
MOST_GUESSES = 3

_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"})


def resolve(facts: Mapping[str, FileFacts], project: Project) -> Resolution:
    inference = Inference(facts, project)
    names = inference.names
    classes = [it for file in names.files.values() for it in file.symbols if it.is_class]
    types = {class_.id: _type_of(class_, inference) for class_ in classes}
    edges = [edge for class_ in classes for edge in _inheritance(class_, types, inference)]
    guesser = _Guesser(classes, inference)
    for file in names.files.values():
        imports = _imports(file, names)
        in_sight = {file.path, *(edge.source.partition("::")[0] for edge in imports)}
        edges += imports + _uses(file, partial(guesser.candidates, file, in_sight), inference)
    names.release()
    return Resolution(edges, types, {package or ROOT_DIR for package in names.modules.packages})


def _type_of(class_: Symbol, inference: Inference) -> VertexType:
    ancestry = inference.ancestry(class_)
    if ancestry.foreign & _ENUMS:
        return VertexType.ENUM
    if "Protocol" in ancestry.own_foreign:
        return VertexType.INTERFACE
    methods = {it.position for it in class_.members.values() if it.type in FUNCTIONS}
    only_declares = methods and methods.issubset(class_.file.references.abstract)
    return VertexType.INTERFACE if only_declares else VertexType.CLASS


def _inheritance(
    class_: Symbol, types: Mapping[str, VertexType], inference: Inference
) -> Iterator[Edge]:
    bases = inference.ancestry(class_).bases
    for base in bases:
        implements = types[base.id] is VertexType.INTERFACE is not types[class_.id]
        type_ = EdgeType.IMPLEMENTED_BY if implements else EdgeType.EXTENDED_BY
        yield Edge(base.id, type_, class_.id)
    for name, method in class_.members.items():
        if method.type in FUNCTIONS and inference.member(class_, name, skip=1):
            for above in dict.fromkeys(inference.member(base, name) for base in bases):
                if above and above.type in FUNCTIONS and above is not method:
                    yield Edge(above.id, EdgeType.IMPLEMENTED_BY, method.id)


def _imports(file: PythonFile, names: Names) -> list[Edge]:
    def targets(chain: Chain) -> list[str]:
        found = [
            value.id if isinstance(value, Symbol) else names.modules.files.get(value.path)
            for value in names.bound(chain, file)
            if isinstance(value, (Symbol, Module))
        ]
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


def _uses(
    file: PythonFile, guess: Callable[[str], list[Symbol]], inference: Inference
) -> list[Edge]:
    certain: dict[tuple[Symbol, int], bool] = {}
    for chain, users in file.references.uses:
        trail = inference.follow(chain, file)
        for symbol in trail.used:
            for user in users:
                certain[symbol, user] = True
        for name in trail.guesses:
            for symbol in guess(name):
                for user in users:
                    certain.setdefault((symbol, user), False)
    symbols, used_by = file.symbols, EdgeType.USED_BY
    return [
        Edge(symbol.id, used_by, symbols[user].id, sure)
        for (symbol, user), sure in certain.items()
        if symbol is not symbols[user]
    ]


class _Guesser:
    """Knows which members have a name so rare that the name alone points to them."""

    def __init__(self, classes: list[Symbol], inference: Inference) -> None:
        self._shared = defaultdict(list)
        # The classes of a test or a notebook are candidates in its own file only.
        self._private = defaultdict(list)
        for class_ in classes:
            is_private = is_test_path(class_.file.path) or class_.file.path.endswith(NOTEBOOK)
            for name, member in class_.members.items():
                if inference.member(class_, name, skip=1):
                    continue  # an override is reached through what it overrides
                if is_private:
                    self._private[class_.file, name].append(member)
                else:
                    self._shared[name].append(member)

    def candidates(self, file: PythonFile, in_sight: set[str], name: str) -> list[Symbol]:
        """Those in the file or its imports, if any are. From afar only a method is guessed."""
        shared, private = self._shared.get(name, ()), self._private.get((file, name), ())
        if not 0 < len(shared) + len(private) <= MOST_GUESSES:
            return []
        found = [*shared, *private]
        near = [member for member in found if member.file.path in in_sight]
        return near or [member for member in found if member.type in FUNCTIONS]
