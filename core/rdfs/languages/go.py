"""Go: packages over several files, import paths, and interfaces that nobody declares to satisfy."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from core.rdfs.facts import FileFacts
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.inference import Inference
from core.rdfs.languages.queried.symbols import FOREIGN, File, Symbol, Value, nearest, package
from core.rdfs.languages.queried.syntax import Captures, Grammar, Syntax, operands, text_of, words
from core.rdfs.model import ROOT_DIR, Edge, EdgeType

_STANDARD = words(
    """archive bufio bytes cmp compress container context crypto database debug embed encoding
    errors expvar flag fmt go hash html image index io iter log maps math mime net os path plugin
    reflect regexp runtime slices sort strconv strings structs sync syscall testing text time
    unicode unique unsafe weak C"""
)
_VERSION = re.compile(r"[/.]v\d+$")
_QUALIFIER_OR_SPACE = re.compile(r"\w+\.(?!\.)|\s")
_RESULT = "->"


def _signature(captures: Captures) -> list[tuple[str, Node]]:
    """Parameters and results, spelled so that two packages' spellings can be compared."""
    signature = []
    for mark, part in (("", "parameters"), (_RESULT, "type")):
        for node in captures.get(part, ()):
            for item in operands(node) if node.type == "parameter_list" else [node]:
                is_declared = item is not node
                type_ = (is_declared and item.child_by_field_name("type")) or item
                spelled = _QUALIFIER_OR_SPACE.sub("", text_of(type_)).replace("interface{}", "any")
                dots = "..." * item.type.startswith("variadic")
                count = len(item.children_by_field_name("name")) if is_declared else 1
                signature += [(mark + dots + spelled, type_)] * max(1, count)
    return signature


SYNTAX = Syntax(
    grammars=(Grammar("tree_sitter_go", "language", ("go.scm",)),),
    literals=dict.fromkeys(("interpreted_string_literal", "raw_string_literal"), "string"),
    vague_types=words("any"),
    signature=_signature,
)


class Rules(Inference):
    syntax = SYNTAX
    library_names = words(
        """String Error Unwrap Read Write WriteString Close Flush Len Bytes Reset Get Set Add Del
        Delete Load Store Lock Unlock Wait Done Err Value Next Run Start Stop Name Type Kind Header
        Body Context Path Host URL Method Status Equal Do Open Printf Errorf"""
    )

    def __init__(self, facts: Mapping[str, FileFacts]) -> None:
        super().__init__(facts)
        self._packages: dict[tuple[str, str], Symbol] = {}
        self._files: defaultdict[Symbol, list[File]] = defaultdict(list)
        for file in self.files.values():
            home = self._packages.setdefault(_key(file), package(file.package))
            self._files[home].append(file)
            for members in file.symbols[0].members.values():
                for member in members:
                    if member.kind != r.ALIAS:
                        home.add(member)
        self._joined = [edge for file in self.files.values() for edge in self._join_methods(file)]
        self._by_path = self._match_import_paths()
        for file in self.files.values():
            for alias, path in _imports(file):
                if not alias.name:
                    found = self._by_path.get(path)
                    file.symbols[0].add(alias, found.name if found else _usual_name(path))

    def package_folders(self) -> set[str]:
        return {folder or ROOT_DIR for folder, _ in self._packages}

    def around(self, file: File, wildcards: list[Symbol]) -> list[Symbol]:
        return [self._packages[_key(file)], *wildcards]

    def imported(self, source: str, file: File) -> list[Symbol]:
        return [self._by_path[source]] if source in self._by_path else []

    def overrides(self, method: Symbol, above: Symbol, ancestor: Value) -> bool:
        return method.declared.signature == above.declared.signature

    def has_plain_labels(self, holder: Value) -> bool:
        return self.outside(holder).what == r.ARRAY

    def implicit_edges(self) -> Iterator[Edge]:
        yield from self._joined
        yield from self._satisfied()
        for file in self.files.values():
            for alias, path in _imports(file):
                if alias.name == "_" and path in self._by_path:  # imported to run its `init`
                    run = (one for one in self._files[self._by_path[path]] if not one.is_test)
                    yield from (Edge(one.path, EdgeType.IMPORTED_BY, file.path) for one in run)

    def _join_methods(self, file: File) -> Iterator[Edge]:
        """Gives each type the methods that other files define for it."""
        known = self._packages[_key(file)].members
        for position, symbol in enumerate(file.symbols):
            if symbol.declared.owner:
                owners = (
                    one for one in known.get(symbol.declared.owner, ()) if one.kind in r.TYPES
                )
                for owner in owners:
                    owner.add(symbol)
                    symbol.container = owner
                    if symbol.declared.is_vertex:
                        yield Edge(owner.id, EdgeType.HAS_MEMBER, symbol.id)
            # The T of `func (s Stack[T])` is the type's own parameter, named anew.
            method = symbol.container
            if symbol.kind == r.PARAMETER and method and method.container:
                pairs = zip(method.type_parameters, method.container.type_parameters, strict=False)
                if method.kind == r.FUNCTION:
                    file.symbols[position] = dict(pairs).get(symbol, symbol)

    def _match_import_paths(self) -> dict[str, Symbol]:
        """go.mod is no source file, so a path is matched to the folder that ends as it does.

        The folder must define what is used of the path. Where two paths fit one folder, the
        project's own is the one whose prefix more of its paths share.
        """
        by_last: defaultdict[str, list[tuple[list[str], Symbol]]] = defaultdict(list)
        for (place, name), home in self._packages.items():
            if name != "main" and not name.endswith("_test"):
                for last in {posixpath.basename(place), name}:
                    by_last[last].append((place.split("/"), home))
        importers: defaultdict[str, list[File]] = defaultdict(list)
        for file in self.files.values():
            for path in {name for operation, _, name, _, _ in file.terms if operation == r.IMPORT}:
                if path.partition("/")[0] not in _STANDARD:
                    importers[path].append(file)

        fits = []
        for path, files in sorted(importers.items()):
            parts = path.split("/")
            inside = {self._packages[_key(file)] for file in files}  # none imports itself
            for folder, home in by_last[parts[-1]] + by_last[_usual_name(path)]:
                shared = len(posixpath.commonprefix([parts[::-1], folder[::-1]]))
                if home not in inside and _defines(home, path, files):
                    prefix = "/".join(parts[: len(parts) - shared])
                    fits.append(
                        (path, home, shared, prefix, "/".join(folder[: len(folder) - shared]))
                    )
        votes = Counter(fit[3:] for fit in set(fits))
        matched: dict[str, Symbol] = {}
        taken = set()
        for path, home, *_ in sorted(fits, key=lambda fit: (-votes[fit[3:]], -fit[2])):
            if path not in matched and home not in taken:
                matched[path] = home
                taken.add(home)
        return matched

    def _satisfied(self) -> Iterator[Edge]:
        """A type implements each interface whose methods it has, with the same signatures."""
        types = {
            symbol: self._methods(symbol)
            for file in self.files.values()
            for symbol in file.symbols
            if symbol.kind in r.TYPES and symbol.declared.is_vertex
        }
        having = defaultdict(list)
        for type_, methods in types.items():
            for name in methods if type_.kind == r.CLASS else ():
                having[name].append(type_)
        for interface, wanted in types.items():
            if interface.kind != r.INTERFACE or not wanted:
                continue
            # A foreign part, or a type parameter, leaves some of the signatures unchecked.
            is_generic = bool(interface.type_parameters)
            is_whole = self.outside(Value(interface)) is FOREIGN and not is_generic
            for type_ in min((having[name] for name in wanted), key=len):
                methods = types[type_]
                if all(_fits(methods.get(name), want, is_generic) for name, want in wanted.items()):
                    yield Edge(interface.id, EdgeType.IMPLEMENTED_BY, type_.id, is_whole)
                    for name, want in wanted.items():
                        is_exact = methods[name].declared.signature == want.declared.signature
                        if (holder := methods[name].container) and holder.kind != r.INTERFACE:
                            for twin in holder.members[name]:
                                yield Edge(
                                    want.id, EdgeType.IMPLEMENTED_BY, twin.id, is_whole and is_exact
                                )

    def _methods(self, type_: Symbol) -> dict[str, Symbol]:
        """Its own, and those of what it embeds. `type A B` does not get B's."""
        is_renamed = type_.declared.value != r.UNKNOWN
        methods: dict[str, Symbol] = {}
        for above in [type_] if is_renamed else self.ancestors(type_):
            for name, members in above.members.items():
                methods.setdefault(name, nearest(members, type_.file)[0])
        return {name: method for name, method in methods.items() if method.kind == r.FUNCTION}


def _key(file: File) -> tuple[str, str]:
    return posixpath.dirname(file.path), file.package


def _imports(file: File) -> Iterator[tuple[Symbol, str]]:
    for symbol in file.symbols:
        if symbol.kind == r.ALIAS and symbol.declared.container == 0:
            yield symbol, file.terms[symbol.declared.value][2]


def _usual_name(path: str) -> str:
    """`github.com/a/go-yaml/v2` is usually the package `yaml`."""
    last = _VERSION.sub("", path).rpartition("/")[2]
    return re.sub(r"^go-|[-.]go$|-", "", last)


def _defines(home: Symbol, path: str, importers: list[File]) -> bool:
    """Whether the package has nearly all that is used of `path`. The rest may be generated."""
    used = set()
    for file in importers:
        names = {alias.name or home.name for alias, its in _imports(file) if its == path}
        for operation, _, name, of, _ in file.terms:
            if operation == r.MEMBER and file.terms[of][0] == r.NAME and file.terms[of][2] in names:
                used.add(name)
    return 4 * len(used & home.members.keys()) >= 3 * len(used)


def _fits(method: Symbol | None, wanted: Symbol, is_generic: bool) -> bool:
    if method is None or not (wanted.name[0].isupper() or _key(method.file) == _key(wanted.file)):
        return False
    mine, theirs = method.declared.signature, wanted.declared.signature
    return len(mine) == len(theirs) if is_generic else mine == theirs
