"""Resolves a query-based language's references to edges."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache

from core.rdfs.facts import FileFacts, Project, Resolution
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.inference import Inference
from core.rdfs.languages.query_based.references import Formula
from core.rdfs.languages.query_based.symbols import UNKNOWN, File, Symbol, Value, substitute
from core.rdfs.model import Edge, EdgeType

# A member of an unknown receiver, or an overload, is guessed only among this many candidates.
MAX_GUESSES = 3


def resolve(facts: Mapping[str, FileFacts], project: Project, rules: type[Inference]) -> Resolution:
    if not facts:
        return Resolution()
    inference = rules(facts, project)
    files = inference.files.values()
    subtypes = [it for file in files for it in file.symbols[r.EXPORTS + 1 :] if it.declared.bases]
    for subtype in subtypes:
        inference.hierarchy(subtype)
    structure = [edge for subtype in subtypes for edge in _inheritance(subtype, inference)]
    structure += inference.implicit_edges()
    edges = list({(edge.source, edge.type, edge.target): edge for edge in structure}.values())
    # Naming a base class does not count as using it.
    subtype_ids = {subtype.id for subtype in subtypes if subtype.declared.is_vertex}
    inherited = {(edge.source, edge.target) for edge in edges if edge.target in subtype_ids}
    guesser = _Guesser(inference, {e.target for e in edges if e.type is EdgeType.IMPLEMENTED_BY})
    for file in files:
        edges += _file_edges(file, inference, guesser, inherited)
    return Resolution(edges, packages=inference.package_folders())


def _inheritance(subtype: Symbol, inference: Inference) -> Iterator[Edge]:
    for base in inference.bases(subtype)[: len(subtype.declared.bases)]:
        parent = base.referent
        if isinstance(parent, str) or parent is subtype:
            continue
        is_type = parent.kind in r.TYPES or parent.kind == r.FUNCTION
        are_vertices = subtype.declared.is_vertex and parent.declared.is_vertex
        if is_type and are_vertices and parent.id != subtype.id:
            implements = parent.kind == r.INTERFACE != subtype.kind
            type_ = EdgeType.IMPLEMENTED_BY if implements else EdgeType.EXTENDED_BY
            yield Edge(parent.id, type_, subtype.id)
        ancestors = [base, *(substitute(it, base) for it in inference.hierarchy(parent)[1:])]
        for name, methods in subtype.members.items():
            candidates = [
                (candidate, ancestor)
                for ancestor in ancestors
                if isinstance(ancestor.referent, Symbol)
                for candidate in ancestor.referent.members.get(name, ())
                if _is_virtual(candidate) and candidate.declared.is_vertex
            ]
            if candidates:
                yield from _overriding(methods, candidates, inference)


def _overriding(
    methods: list[Symbol], candidates: list[tuple[Symbol, Value]], inference: Inference
) -> Iterator[Edge]:
    """Each method overrides the first of the candidates that it can."""
    first_positions: dict[Hashable, int] = {}
    for position, (candidate, ancestor) in enumerate(candidates):
        for signature in inference.signatures(candidate, ancestor):
            first_positions.setdefault(signature, position)
    for method in filter(_is_virtual, methods):
        signatures = inference.signatures(method, UNKNOWN)
        if fits := [first_positions[it] for it in signatures if it in first_positions]:
            candidate = candidates[min(fits)][0]
            if candidate.id != method.id and method.declared.vertex:
                yield Edge(candidate.id, EdgeType.IMPLEMENTED_BY, method.id)


def _is_virtual(symbol: Symbol) -> bool:
    return symbol.kind in (r.FUNCTION, r.GETTER, r.COMPONENT) and not symbol.declared.is_sealed


def _file_edges(
    file: File, inference: Inference, guesser: "_Guesser", inherited: set[tuple[str, str]]
) -> list[Edge]:
    certain: dict[tuple[str, int], bool] = {}
    used: dict[Symbol, None] = {}
    guessable_uses = []
    for term, user in file.uses:
        found = file.resolved[term] or inference.evaluate(file, term)
        if found.may_guess:
            guessable_uses.append((term, user))
        elif found.symbols and (user or file.formulas[term].operation != r.IMPORT):
            if not found.certain and len(found.symbols) > MAX_GUESSES:
                continue
            for named in found.symbols:
                for symbol in inference.aliased(named) if named.kind == r.MODULE else (named,):
                    if symbol.declared.is_vertex:
                        used[symbol] = None
                        key = symbol.file.ids[symbol.declared.vertex], user
                        certain[key] = found.certain or certain.get(key, False)

    imports = _imports(file, list(used), inference)
    visible_files = {file, *(symbol.file for symbol in (*used, *imports))}
    for term, user in guessable_uses:
        for symbol in guesser.candidates(file.formulas[term], file, visible_files):
            certain.setdefault((symbol.id, user), False)
    ids = file.ids
    imported = dict.fromkeys(symbol.id for symbol in imports if symbol.file is not file)
    return [Edge(id_, EdgeType.IMPORTED_BY, file.path) for id_ in imported] + [
        Edge(source, EdgeType.USED_BY, ids[user], is_certain)
        for (source, user), is_certain in certain.items()
        if source != ids[user] and (source, ids[user]) not in inherited
    ]


def _imports(file: File, used: list[Symbol], inference: Inference) -> list[Symbol]:
    """The imported symbols: those used from a package, those named from a module, or the module."""
    named: dict[int, list[Symbol]] = {}
    for position, formula in enumerate(file.formulas):
        if formula.operation == r.IMPORT:
            named[position] = []
        elif formula.operation == r.MEMBER and formula.name_kind == r.ANY and formula.of in named:
            named[formula.of] += inference.evaluate(file, position).symbols
    imports = []
    for position, members in named.items():
        for symbol in members or inference.evaluate(file, position).symbols:
            if symbol.kind != r.PACKAGE:
                imports.append(symbol)
                continue
            imports += [one for one in used if one in symbol.members.get(one.name, ())]
    return imports


class _Guesser:
    """Guesses the member of an unknown receiver, if few members have that name."""

    def __init__(self, inference: Inference, overriding: set[str]) -> None:
        self._inference = inference
        self._fitting = cache(self._find_fitting)
        # A test's members are candidates in its own file only.
        self._members: defaultdict[tuple[str, File | None], list[Symbol]] = defaultdict(list)
        for file in inference.files.values():
            for symbol in file.symbols[r.EXPORTS + 1 :]:
                declared = symbol.declared
                is_member = declared.owner or declared.container > r.EXPORTS
                is_guessable = is_member and declared.is_vertex and symbol.kind >= r.FUNCTION
                if is_guessable and symbol.id not in overriding:
                    self._members[symbol.name, file if file.is_test else None].append(symbol)

    def candidates(self, formula: Formula, file: File, visible_files: set[File]) -> list[Symbol]:
        """Prefers members in files that this one uses. Elsewhere, only methods are guessed."""
        name, arguments = formula.name, formula.arguments
        if name in self._inference.library_names or name == r.CONSTRUCTORS:
            return []
        count = len(arguments) if formula.operation == r.INVOKE else None
        found = self._fitting(name, formula.name_kind, count, file if file.is_test else None)
        near = [member for member in found if member.file in visible_files]
        return near or [member for member in found if member.kind == r.FUNCTION]

    def _find_fitting(
        self, name: str, name_kind: int, count: int | None, test: File | None
    ) -> list[Symbol]:
        """The members that fit, or an empty list if there are too many."""
        found = [
            member
            for place in dict.fromkeys((None, test))
            for member in self._members.get((name, place), ())
            if member.name_kind & name_kind
            and (count is None or self._inference.accepts_count(member, count))
        ]
        return found if len({member.id for member in found}) <= MAX_GUESSES else []
