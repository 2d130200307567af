"""Turns what the terms lead to into the edges of the RDFS."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache

from core.rdfs.facts import FileFacts, Project, Resolution
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.inference import Inference
from core.rdfs.languages.queried.references import Formula
from core.rdfs.languages.queried.symbols import UNKNOWN, File, Symbol, Value, bound
from core.rdfs.model import Edge, EdgeType

# A member of an unknown receiver, or an overload, is guessed only among this few candidates.
MOST_GUESSES = 3


def resolve(facts: Mapping[str, FileFacts], project: Project, rules: type[Inference]) -> Resolution:
    if not facts:
        return Resolution()
    inference = rules(facts, project)
    files = inference.files.values()
    heirs = [
        symbol
        for file in files
        for symbol in file.symbols[r.EXPORTS + 1 :]
        if symbol.declared.bases
    ]
    for heir in heirs:
        inference.lineage(heir)
    structure = [edge for heir in heirs for edge in _inheritance(heir, inference)]
    structure += inference.implicit_edges()
    edges = list({(edge.source, edge.type, edge.target): edge for edge in structure}.values())
    # Naming a base is no use of it.
    heir_ids = {heir.id for heir in heirs if heir.declared.is_vertex}
    inherited = {(edge.source, edge.target) for edge in edges if edge.target in heir_ids}
    guesser = _Guesser(inference, {e.target for e in edges if e.type is EdgeType.IMPLEMENTED_BY})
    for file in files:
        edges += _file_edges(file, inference, guesser, inherited)
    return Resolution(edges, packages=inference.package_folders())


def _inheritance(heir: Symbol, inference: Inference) -> Iterator[Edge]:
    for base in inference.bases(heir)[: len(heir.declared.bases)]:
        above = base.what
        if isinstance(above, str) or above is heir:
            continue
        is_type = above.kind in r.TYPES or above.kind == r.FUNCTION
        if is_type and heir.declared.is_vertex and above.declared.is_vertex and above.id != heir.id:
            implements = above.kind == r.INTERFACE != heir.kind
            type_ = EdgeType.IMPLEMENTED_BY if implements else EdgeType.EXTENDED_BY
            yield Edge(above.id, type_, heir.id)
        ancestors = [base, *(bound(further, base) for further in inference.lineage(above)[1:])]
        for name, methods in heir.members.items():
            candidates = [
                (candidate, ancestor)
                for ancestor in ancestors
                if isinstance(ancestor.what, Symbol)
                for candidate in ancestor.what.members.get(name, ())
                if _is_virtual(candidate) and candidate.declared.is_vertex
            ]
            if candidates:
                yield from _overriding(methods, candidates, inference)


def _overriding(
    methods: list[Symbol], candidates: list[tuple[Symbol, Value]], inference: Inference
) -> Iterator[Edge]:
    """Each method overrides the first of the candidates that it can."""
    firsts: dict[Hashable, int] = {}
    for position, (candidate, ancestor) in enumerate(candidates):
        for signature in inference.signatures(candidate, ancestor):
            firsts.setdefault(signature, position)
    for method in filter(_is_virtual, methods):
        if fits := [firsts[it] for it in inference.signatures(method, UNKNOWN) if it in firsts]:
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
    open_uses = []
    for term, user in file.uses:
        found = file.found[term] or inference.found(file, term)
        if found.is_open:
            open_uses.append((term, user))
        elif found.symbols and (user or file.formulas[term].operation != r.IMPORT):
            if not found.certain and len(found.symbols) > MOST_GUESSES:
                continue
            for named in found.symbols:
                for symbol in inference.meant(named) if named.kind == r.MODULE else (named,):
                    if symbol.declared.is_vertex:
                        used[symbol] = None
                        key = symbol.file.ids[symbol.declared.vertex], user
                        certain[key] = found.certain or certain.get(key, False)

    imports = _imports(file, list(used), inference)
    in_sight = {file, *(symbol.file for symbol in (*used, *imports))}
    for term, user in open_uses:
        for symbol in guesser.candidates(file.formulas[term], file, in_sight):
            certain.setdefault((symbol.id, user), False)
    ids = file.ids
    imported = dict.fromkeys(symbol.id for symbol in imports if symbol.file is not file)
    return [Edge(id_, EdgeType.IMPORTED_BY, file.path) for id_ in imported] + [
        Edge(source, EdgeType.USED_BY, ids[user], sure)
        for (source, user), sure in certain.items()
        if source != ids[user] and (source, ids[user]) not in inherited
    ]


def _imports(file: File, used: list[Symbol], inference: Inference) -> list[Symbol]:
    """Of a package, what the file uses. Of a module, what it names, or else the module."""
    named: dict[int, list[Symbol]] = {}
    for position, formula in enumerate(file.formulas):
        if formula.operation == r.IMPORT:
            named[position] = []
        elif formula.operation == r.MEMBER and formula.sort == r.ANY and formula.of in named:
            named[formula.of] += inference.found(file, position).symbols
    imports = []
    for position, members in named.items():
        for symbol in members or inference.found(file, position).symbols:
            if symbol.kind != r.PACKAGE:
                imports.append(symbol)
                continue
            imports += [one for one in used if one in symbol.members.get(one.name, ())]
    return imports


class _Guesser:
    """Knows which members have a name so rare that the name alone points to them."""

    def __init__(self, inference: Inference, overriding: set[str]) -> None:
        self._inference = inference
        self._fitting = cache(self._find_fitting)
        # A test's members are candidates in its own file only.
        self._members: defaultdict[tuple[str, File | None], list[Symbol]] = defaultdict(list)
        for file in inference.files.values():
            for symbol in file.symbols[r.EXPORTS + 1 :]:
                declared = symbol.declared
                is_member = declared.owner or declared.container > r.EXPORTS
                is_fit = is_member and declared.is_vertex and symbol.kind >= r.FUNCTION
                if is_fit and symbol.id not in overriding:
                    self._members[symbol.name, file if file.is_test else None].append(symbol)

    def candidates(self, formula: Formula, file: File, in_sight: set[File]) -> list[Symbol]:
        """Those in files that this one uses, if any are. From afar only a method is guessed."""
        name, arguments = formula.name, formula.arguments
        if name in self._inference.library_names or name == r.CONSTRUCTORS:
            return []
        count = len(arguments) if formula.operation == r.INVOKE else None
        found = self._fitting(name, formula.sort, count, file if file.is_test else None)
        near = [member for member in found if member.file in in_sight]
        return near or [member for member in found if member.kind == r.FUNCTION]

    def _find_fitting(
        self, name: str, sort: int, count: int | None, test: File | None
    ) -> list[Symbol]:
        """None, if there are too many."""
        found = [
            member
            for place in dict.fromkeys((None, test))
            for member in self._members.get((name, place), ())
            if member.sort & sort and (count is None or self._inference.takes(member, count))
        ]
        return found if len({member.id for member in found}) <= MOST_GUESSES else []
