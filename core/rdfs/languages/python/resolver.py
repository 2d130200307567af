"""Resolves Python's references to edges: those of all files, or of those that an edit reaches.

Each edge belongs to the file of its target.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import msgspec

from core.rdfs.facts import Edit, FileFacts, Project, Resolution
from core.rdfs.languages.python.edits import (
    FileNotes,
    Member,
    Notes,
    reached_by_guesses,
    reached_by_lookups,
)
from core.rdfs.languages.python.expression_chains import Chain
from core.rdfs.languages.python.inference import Inference
from core.rdfs.languages.python.lookups import GUESS
from core.rdfs.languages.python.symbols import Evaluation, Module, NameResolver, PythonFile, Symbol
from core.rdfs.model import FUNCTIONS, ROOT_DIR, Edge, EdgeType, VertexType
from core.rdfs.notebook_cells import NOTEBOOK

# An attribute of an unknown receiver is guessed only if at most this many members have its name.
MAX_GUESSES = 3
_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"})

_MembersByName = Mapping[str, list[Member]]


def resolve(facts: Mapping[str, FileFacts], project: Project, edit: Edit | None) -> Resolution:
    names = NameResolver(facts, project)
    layout = names.layout()
    resolver = _Resolver(Inference(names), set(project.test_paths))
    earlier = msgspec.msgpack.decode(edit.notes, type=Notes) if edit else Notes(None, {})
    removed = {path: FileNotes() for path in earlier.files.keys() - facts.keys()}
    if edit and earlier.layout == layout:
        resolver.add_classes(reached_by_lookups(earlier, edit, names.files))
        resolver.add_classes(reached_by_guesses(earlier, resolver.notes | removed))
    else:
        resolver.add_classes(set(facts))
    notes = {path: resolver.notes.get(path) or earlier.files[path] for path in facts}
    resolver.add_uses(_by_name(it for own in notes.values() for it in own.shared_members))
    names.release()
    # A file's edges depend on the files before it where lookups nest too deeply or form a cycle.
    is_separable = not names.lookups.may_be_cut_short
    has_same_cycles = _cycles(notes) == _cycles(earlier.files)
    unaffected = facts.keys() - resolver.notes.keys()
    if unaffected and not (is_separable and has_same_cycles):
        return resolve(facts, project, None)
    return Resolution(
        resolver.edges,
        resolver.types,
        {package or ROOT_DIR for package in names.modules.packages},
        msgspec.msgpack.encode(Notes(layout if is_separable else None, notes)),
        unaffected,
    )


def _cycles(notes: Mapping[str, FileNotes]) -> dict[str, object]:
    return {path: it.cycles for path, it in notes.items() if any(it.cycles)}


class _Resolver:
    """Resolves files in the repository's order, and notes what each one depends on.

    All their classes come first, because a guess needs the members of every class.
    """

    def __init__(self, inference: Inference, tests: set[str]) -> None:
        self.edges: list[Edge] = []
        self.types: dict[str, VertexType] = {}
        self.notes: dict[str, FileNotes] = {}
        self._inference = inference
        self._names = inference.names
        self._lookups = inference.names.lookups
        self._tests = tests
        self._private_members: dict[str, list[Member]] = {}

    def add_classes(self, paths: set[str]) -> None:
        for path in [it for it in self._names.files if it in paths and it not in self.notes]:
            notes = self.notes[path] = FileNotes()
            self._lookups.note_in(notes.dependencies, notes.class_cycles)
            members: list[Member] = []
            for class_ in [it for it in self._names.files[path].symbols if it.is_class]:
                if (type_ := _class_type(class_, self._inference)) is not VertexType.CLASS:
                    self.types[class_.id] = type_
                overrides = self._inference.overriding_members(class_)
                self.edges += _inheritance(class_, type_, overrides, self._inference)
                # An override is not guessed, since it is reached through what it overrides.
                members += [
                    Member(name, it.id, it.type in FUNCTIONS)
                    for name, it in class_.members.items()
                    if name not in overrides
                ]
            # The classes of a test or a notebook are candidates in its own file only.
            if path in self._tests or path.endswith(NOTEBOOK):
                self._private_members[path] = members
            else:
                notes.shared_members = members

    def add_uses(self, shared: _MembersByName) -> None:
        for path in [it for it in self._names.files if it in self.notes]:
            self._lookups.note_in(self.notes[path].dependencies, self.notes[path].use_cycles)
            file = self._names.files[path]
            imports = _imports(file, self._names)
            visible_files = {path, *(edge.source.partition("::")[0] for edge in imports)}
            private = _by_name(self._private_members.get(path, ()))
            guess = partial(self._candidates, shared, private, visible_files)
            self.edges += imports + _uses(file, guess, self._inference)

    def _candidates(
        self, shared: _MembersByName, private: _MembersByName, visible_files: set[str], name: str
    ) -> list[str]:
        """Guesses the member of an unknown receiver, if few members have that name.

        It prefers members in the file or its imports. Elsewhere, only methods are guessed.
        """
        self._lookups.dependencies.add(GUESS + name)
        anywhere, here = shared.get(name, ()), private.get(name, ())
        if not 0 < len(anywhere) + len(here) <= MAX_GUESSES:
            return []
        found = [*anywhere, *here]
        near = [member.id for member in found if member.id.partition("::")[0] in visible_files]
        return near or [member.id for member in found if member.is_function]


def _class_type(class_: Symbol, inference: Inference) -> VertexType:
    ancestry = inference.ancestry(class_)
    if ancestry.foreign & _ENUMS:
        return VertexType.ENUM
    is_interface = "Protocol" in ancestry.own_foreign or class_.has_only_abstract_methods
    return VertexType.INTERFACE if is_interface else VertexType.CLASS


def _by_name(members: Iterable[Member]) -> _MembersByName:
    found = defaultdict(list)
    for member in members:
        found[member.name].append(member)
    return found


def _inheritance(
    class_: Symbol, class_type: VertexType, overrides: set[str], inference: Inference
) -> Iterator[Edge]:
    bases = inference.ancestry(class_).bases
    for base in bases:
        implements = _class_type(base, inference) is VertexType.INTERFACE is not class_type
        type_ = EdgeType.IMPLEMENTED_BY if implements else EdgeType.EXTENDED_BY
        yield Edge(base.id, type_, class_.id)
    for name, method in class_.members.items():
        if name in overrides and method.type in FUNCTIONS:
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


def _uses(file: PythonFile, guess: Callable[[str], list[str]], inference: Inference) -> list[Edge]:
    certain: dict[tuple[str, int], bool] = {}
    roots: dict[str, Evaluation] = {}
    for chain, users in file.references.uses():
        if (start := roots.get(chain[0])) is None:
            start = roots[chain[0]] = inference.names.root(chain[0], file)
        result = inference.follow(chain, file, start) if len(chain) > 1 else start
        for symbol in result.used:
            for user in users:
                certain[symbol.id, user] = True
        for name in result.guesses:
            for id_ in guess(name):
                for user in users:
                    certain.setdefault((id_, user), False)
    symbols, used_by = file.symbols, EdgeType.USED_BY
    return [
        Edge(id_, used_by, symbols[user].id, is_certain)
        for (id_, user), is_certain in certain.items()
        if id_ != symbols[user].id
    ]
