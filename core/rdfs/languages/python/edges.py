"""Turns what the chains lead to into the edges of the RDFS."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from core.rdfs.cells import NOTEBOOK
from core.rdfs.facts import FileFacts, Project, Resolution
from core.rdfs.languages.python.chains import Chain
from core.rdfs.languages.python.inference import Inference
from core.rdfs.languages.python.names import NameResolver
from core.rdfs.languages.python.values import Module, PythonFile, Symbol
from core.rdfs.model import FUNCTIONS, ROOT_DIR, Edge, EdgeType, VertexType

# An attribute of an unknown receiver is guessed only if at most this many members have its name.
MAX_GUESSES = 3

_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"})


def resolve(facts: Mapping[str, FileFacts], project: Project) -> Resolution:
    inference = Inference(facts, project)
    names = inference.names
    classes = [it for file in names.files.values() for it in file.symbols if it.is_class]
    types = {class_.id: _class_type(class_, inference) for class_ in classes}
    edges = [edge for class_ in classes for edge in _inheritance(class_, types, inference)]
    guesser = _Guesser(classes, inference, set(project.test_paths))
    for file in names.files.values():
        imports = _imports(file, names)
        visible_files = {file.path, *(edge.source.partition("::")[0] for edge in imports)}
        edges += imports + _uses(file, partial(guesser.candidates, file, visible_files), inference)
    names.release()
    return Resolution(edges, types, {package or ROOT_DIR for package in names.modules.packages})


def _class_type(class_: Symbol, inference: Inference) -> VertexType:
    ancestry = inference.ancestry(class_)
    if ancestry.foreign & _ENUMS:
        return VertexType.ENUM
    if "Protocol" in ancestry.own_foreign:
        return VertexType.INTERFACE
    methods = {it.position for it in class_.members.values() if it.type in FUNCTIONS}
    is_abstract = methods and methods.issubset(class_.file.references.abstract)
    return VertexType.INTERFACE if is_abstract else VertexType.CLASS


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
            for overridden in dict.fromkeys(inference.member(base, name) for base in bases):
                if overridden and overridden.type in FUNCTIONS and overridden is not method:
                    yield Edge(overridden.id, EdgeType.IMPLEMENTED_BY, method.id)


def _imports(file: PythonFile, names: NameResolver) -> list[Edge]:
    def targets(chain: Chain) -> list[str]:
        found = [
            value.id if isinstance(value, Symbol) else names.modules.files.get(value.path)
            for value in names.bound(chain, file)
            if isinstance(value, (Symbol, Module))
        ]
        return [id_ for id_ in found if id_]

    # If the module does not visibly define the name, the edge comes from the module itself.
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
        result = inference.follow(chain, file)
        for symbol in result.used:
            for user in users:
                certain[symbol, user] = True
        for name in result.guesses:
            for symbol in guess(name):
                for user in users:
                    certain.setdefault((symbol, user), False)
    symbols, used_by = file.symbols, EdgeType.USED_BY
    return [
        Edge(symbol.id, used_by, symbols[user].id, is_certain)
        for (symbol, user), is_certain in certain.items()
        if symbol is not symbols[user]
    ]


class _Guesser:
    """Guesses the member of an unknown receiver, if few members have that name."""

    def __init__(self, classes: list[Symbol], inference: Inference, tests: set[str]) -> None:
        self._shared = defaultdict(list)
        # The classes of a test or a notebook are candidates in its own file only.
        self._private = defaultdict(list)
        for class_ in classes:
            is_private = class_.file.path in tests or class_.file.path.endswith(NOTEBOOK)
            for name, member in class_.members.items():
                if inference.member(class_, name, skip=1):
                    continue  # an override is reached through what it overrides
                if is_private:
                    self._private[class_.file, name].append(member)
                else:
                    self._shared[name].append(member)

    def candidates(self, file: PythonFile, visible_files: set[str], name: str) -> list[Symbol]:
        """Prefers members in the file or its imports. Elsewhere, only methods are guessed."""
        shared, private = self._shared.get(name, ()), self._private.get((file, name), ())
        if not 0 < len(shared) + len(private) <= MAX_GUESSES:
            return []
        found = [*shared, *private]
        near = [member for member in found if member.file.path in visible_files]
        return near or [member for member in found if member.type in FUNCTIONS]
