"""Go's rules: its syntax, packages, import paths and implicit interface implementations."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping

from tree_sitter import Node

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.inference import Inference
from core.rdfs.languages.query_based.symbols import FOREIGN, File, Symbol, Value, nearest, package
from core.rdfs.languages.query_based.syntax import (
    Captures,
    Grammar,
    Syntax,
    Wrapped,
    operands,
    text_of,
    word_set,
)
from core.rdfs.model import ROOT_DIR, Edge, EdgeType

_STANDARD = word_set(
    """archive bufio bytes cmp compress container context crypto database debug embed encoding
    errors expvar flag fmt go hash html image index io iter log maps math mime net os path plugin
    reflect regexp runtime slices sort strconv strings structs sync syscall testing text time
    unicode unique unsafe weak C"""
)
_VERSION = re.compile(r"[/.]v\d+$")
_QUALIFIER_OR_SPACE = re.compile(r"\w+\.(?!\.)|\s")
_RESULT = "->"


def implemented_interfaces(inference: Inference) -> Iterator[Edge]:
    """Go declares no implementations: a type implements each interface whose methods it has."""
    types = {
        symbol: _methods(inference, symbol)
        for file in inference.files.values()
        for symbol in file.symbols
        if symbol.kind in r.TYPES and symbol.declared.is_vertex
    }
    types_by_method = defaultdict(list)
    for type_, methods in types.items():
        for name in methods if type_.kind == r.CLASS else ():
            types_by_method[name].append(type_)
    for interface, wanted in types.items():
        if interface.kind != r.INTERFACE or not wanted:
            continue
        # A foreign part, or a type parameter, leaves some of the signatures unchecked.
        is_generic = bool(interface.type_parameters)
        is_complete = inference.foreign_base(Value(interface)) is FOREIGN and not is_generic
        for type_ in min((types_by_method[name] for name in wanted), key=len):
            methods = types[type_]
            if all(_implements(methods.get(name), it, is_generic) for name, it in wanted.items()):
                yield Edge(interface.id, EdgeType.IMPLEMENTED_BY, type_.id, is_complete)
                for name, want in wanted.items():
                    is_exact = methods[name].declared.signature == want.declared.signature
                    is_certain = is_complete and is_exact
                    if (owner := methods[name].container) and owner.kind != r.INTERFACE:
                        for variant in owner.members[name]:
                            yield Edge(want.id, EdgeType.IMPLEMENTED_BY, variant.id, is_certain)


def _methods(inference: Inference, type_: Symbol) -> dict[str, Symbol]:
    """A type's own methods and those of the types that it embeds. `type A B` does not get B's."""
    is_renamed = type_.declared.value != r.UNKNOWN
    methods: dict[str, Symbol] = {}
    for above in [type_] if is_renamed else inference.ancestors(type_):
        for name, members in above.members.items():
            methods.setdefault(name, nearest(members, type_.file)[0])
    return {name: method for name, method in methods.items() if method.kind == r.FUNCTION}


def _implements(method: Symbol | None, wanted: Symbol, is_generic: bool) -> bool:
    is_exported = wanted.name[0].isupper()
    if method is None or not (is_exported or method.file.package_key == wanted.file.package_key):
        return False
    mine, theirs = method.declared.signature, wanted.declared.signature
    return len(mine) == len(theirs) if is_generic else mine == theirs


def _signature(captures: Captures) -> list[tuple[str, Node]]:
    """Parameters and results, spelled so that two packages' spellings can be compared."""
    signature = []
    for mark, part in (("", "parameters"), (_RESULT, "type")):
        for node in captures.get(part, ()):
            for item in operands(node) if node.type == "parameter_list" else [node]:
                is_declared = item is not node
                type_ = (is_declared and item.child_by_field_name("type")) or item
                spelled = _QUALIFIER_OR_SPACE.sub("", text_of(type_)).replace("interface{}", "any")
                dots = "..." if item.type.startswith("variadic") else ""
                count = len(item.children_by_field_name("name")) if is_declared else 1
                signature += [(mark + dots + spelled, type_)] * max(1, count)
    return signature


def _wrapped(value: Node) -> Wrapped:
    """`func() {}`, also inside calls such as `http.HandlerFunc(…)`."""
    passed = [value]
    for node in passed:
        if arguments := node.child_by_field_name("arguments"):
            passed += operands(arguments)
    return Wrapped([node for node in passed if node.type == "func_literal"])


SYNTAX = Syntax(
    grammars=(Grammar("tree_sitter_go", "language", ("go/go.scm",)),),
    literals=dict.fromkeys(("interpreted_string_literal", "raw_string_literal"), "string"),
    vague_types=word_set("any"),
    signature=_signature,
    wrapped=_wrapped,
)


class GoRules(Inference):
    syntax = SYNTAX
    library_names = word_set(
        """String Error Unwrap Read Write WriteString Close Flush Len Bytes Reset Get Set Add Del
        Delete Load Store Lock Unlock Wait Done Err Value Next Run Start Stop Name Type Kind Header
        Body Context Path Host URL Method Status Equal Do Open Printf Errorf"""
    )

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        super().__init__(facts, project)
        self._packages: dict[tuple[str, str], Symbol] = {}
        self._files: defaultdict[Symbol, list[File]] = defaultdict(list)
        for file in self.files.values():
            package_ = self._packages.setdefault(file.package_key, package(file.package))
            self._files[package_].append(file)
            for members in file.symbols[0].members.values():
                for member in members:
                    if member.kind != r.ALIAS:
                        package_.add(member)
        self._method_edges = [it for file in self.files.values() for it in self._add_methods(file)]
        self._by_path = self._match_import_paths()
        for file in self.files.values():
            for alias, path in _imports(file):
                if not alias.name:
                    found = self._by_path.get(path)
                    file.symbols[0].add(alias, found.name if found else _default_package_name(path))

    def package_folders(self) -> set[str]:
        return {folder or ROOT_DIR for folder, _ in self._packages}

    def outer_scopes(self, file: File, wildcards: list[Symbol]) -> list[Symbol]:
        return [self._packages[file.package_key], *wildcards]

    def imported(self, source: str, file: File) -> list[Symbol]:
        return [self._by_path[source]] if source in self._by_path else []

    def signatures(self, method: Symbol, ancestor: Value) -> Iterable[Hashable]:
        return [method.declared.signature]

    def has_plain_labels(self, owner: Value) -> bool:
        return self.foreign_base(owner).referent == r.ARRAY

    def implicit_edges(self) -> Iterator[Edge]:
        yield from self._method_edges
        yield from implemented_interfaces(self)
        for file in self.files.values():
            for alias, path in _imports(file):
                if alias.name == "_" and path in self._by_path:  # imported to run its `init`
                    run = (one for one in self._files[self._by_path[path]] if not one.is_test)
                    yield from (Edge(one.path, EdgeType.IMPORTED_BY, file.path) for one in run)

    def _add_methods(self, file: File) -> Iterator[Edge]:
        """Gives each type the methods that other files define for it."""
        known = self._packages[file.package_key].members
        for position, symbol in enumerate(file.symbols):
            if symbol.declared.owner:
                owners = (it for it in known.get(symbol.declared.owner, ()) if it.kind in r.TYPES)
                for owner in owners:
                    owner.add(symbol)
                    symbol.container = owner
                    if symbol.declared.is_vertex:
                        yield Edge(owner.id, EdgeType.HAS_MEMBER, symbol.id)
            # In `func (s Stack[T])`, T is a new name for the type's own type parameter.
            method = symbol.container
            if symbol.kind == r.PARAMETER and method and method.container:
                pairs = zip(method.type_parameters, method.container.type_parameters, strict=False)
                if method.kind == r.FUNCTION:
                    file.symbols[position] = dict(pairs).get(symbol, symbol)

    def _match_import_paths(self) -> dict[str, Symbol]:
        """Matches each import path to a folder with the same ending, since go.mod is not read.

        The folder must define the names that are used from the path. If two paths fit one folder,
        the one whose prefix is shared by more import paths is taken to be the project's own.
        """
        by_last: defaultdict[str, list[tuple[list[str], Symbol]]] = defaultdict(list)
        for (place, name), package_ in self._packages.items():
            if name != "main" and not name.endswith("_test"):
                for last in {posixpath.basename(place), name}:
                    by_last[last].append((place.split("/"), package_))
        importers: defaultdict[str, list[File]] = defaultdict(list)
        for file in self.files.values():
            for path in {it.name for it in file.formulas if it.operation == r.IMPORT}:
                if path.partition("/")[0] not in _STANDARD:
                    importers[path].append(file)

        fits = []
        for path, files in sorted(importers.items()):
            parts = path.split("/")
            inside = {self._packages[it.package_key] for it in files}  # no package imports itself
            for folder, package_ in by_last[parts[-1]] + by_last[_default_package_name(path)]:
                shared = len(posixpath.commonprefix([parts[::-1], folder[::-1]]))
                if package_ not in inside and _defines(package_, path, files):
                    prefix = "/".join(parts[: len(parts) - shared])
                    root = "/".join(folder[: len(folder) - shared])
                    fits.append((path, package_, shared, prefix, root))
        votes = Counter(fit[3:] for fit in set(fits))
        matched: dict[str, Symbol] = {}
        taken = set()
        for path, package_, *_ in sorted(fits, key=lambda fit: (-votes[fit[3:]], -fit[2])):
            if path not in matched and package_ not in taken:
                matched[path] = package_
                taken.add(package_)
        return matched


def _imports(file: File) -> Iterator[tuple[Symbol, str]]:
    for symbol in file.symbols:
        if symbol.kind == r.ALIAS and symbol.declared.container == 0:
            yield symbol, file.formulas[symbol.declared.value].name


def _default_package_name(path: str) -> str:
    """`github.com/a/go-yaml/v2` is usually the package `yaml`."""
    last = _VERSION.sub("", path).rpartition("/")[2]
    return re.sub(r"^go-|[-.]go$|-", "", last)


def _defines(package_: Symbol, path: str, importers: list[File]) -> bool:
    """Whether the package has nearly all that is used of `path`. The rest may be generated."""
    used = set()
    for file in importers:
        names = {alias.name or package_.name for alias, its in _imports(file) if its == path}
        for formula in file.formulas:
            if formula.operation == r.MEMBER:
                subject = file.formulas[formula.of]
                if subject.operation == r.NAME and subject.name in names:
                    used.add(formula.name)
    return 4 * len(used & package_.members.keys()) >= 3 * len(used)


RULES = GoRules
