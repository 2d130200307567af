"""The features of each vertex that do not depend on the report, computed once for a graph.

They include whether it is a test, build output or only a type, and its prior chance of a fault.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import takewhile
from weakref import WeakKeyDictionary

import numpy as np

from core.rdfs.graph import EDGE_TYPES, Rdfs
from core.rdfs.languages import LANGUAGES, language_of, module_path
from core.rdfs.model import FUNCTIONS, MODULES, VARIABLES, EdgeType, VertexType, bare_name
from core.rdfs.text_index import Flags, Floats, Ints

BUILD_FOLDERS = frozenset({"dist", "build", "out", "esm", "cjs", "es", "umd", ".next"})

_DECLARATIONS = re.compile(r"\.d\.\w+$")
# Files share these names without being copies.
_GENERIC_NAMES = frozenset({"default", "constructor"})

Signals = dict[str, Floats]

_AUXILIARY_FOLDER = re.compile(
    r"""(^|/)(examples? | demos? | samples? | docs?(_src)? | tutorials? | cookbooks? | notebooks?
        | benchmarks? | scripts | _?vendor | externals? | third_party | e2e | \w+_tests | \.\w+)/
    | ^(tools|ci|dev)/""",
    re.VERBOSE,
)
_SPECIAL_METHOD_SUFFIXES = tuple(
    filter(None, (language.implicit_method_suffix for language in LANGUAGES))
)
_GENERIC_FOLDER = re.compile(
    r"src|libs?|packages|pkg|internal|app|core|sdk|main|python|java|org|com|io"
)


@dataclass(frozen=True)
class EdgeArrays:
    """The edges of one type, outside the tests, sorted by source."""

    sources: Ints
    targets: Ints
    certain: Flags


@dataclass(frozen=True)
class GraphFeatures:
    """Each array has one entry for each vertex, by position."""

    is_function: Flags
    has_own_name: Flags  # a function, but not a Java constructor, which has its class's name
    is_member: Flags
    is_variable: Flags
    is_declaration: Flags  # a method of an interface
    is_product: Flags  # neither a test, nor built from other code
    is_erased: Flags  # a type or a declaration, in a language whose compiler drops them
    classes: Ints  # the position of a member's class, or else the vertex's own
    used_by: EdgeArrays
    implemented_by: EdgeArrays
    users: Ints  # how many vertices use it
    uses: Ints  # how many vertices it uses
    priors: Signals
    non_ascii_names: tuple[str, ...]
    packages: list[set[str]]  # the words of each name that the project may go by

    def of_class(self, values: Floats) -> Floats:
        """For each member, its class's value. For any other vertex, 0."""
        return values[self.classes] * self.is_member


_cache: WeakKeyDictionary[Rdfs, GraphFeatures] = WeakKeyDictionary()


def graph_features_of(rdfs: Rdfs) -> GraphFeatures:
    if rdfs not in _cache:
        _cache[rdfs] = _compute_features(rdfs)
    return _cache[rdfs]


def file_name(path: str) -> str:
    """`cart`, for `shop/cart.py` and for `shop/cart/index.js`."""
    return module_path(path).rpartition("/")[2]


def max_in_group(groups: Ints, values: Floats) -> Floats:
    """For each vertex, the highest value in its group."""
    best = np.zeros(len(values))
    np.maximum.at(best, groups, values)
    return best[groups]


def _transpiled_files(rdfs: Rdfs) -> dict[int, str]:
    """The paths of the files in transpiled languages, by position."""
    languages = ((path, language_of(path)) for path in rdfs.catalogue.digests)
    return {rdfs.positions[path]: path for path, it in languages if it and it.is_transpiled}


def _type_declarations(rdfs: Rdfs, paths: dict[int, str]) -> Flags:
    """Flags what the compiler erases, which has the real code's names but no behaviour."""
    table = rdfs.vertex_table
    is_type = rdfs.of_type({VertexType.INTERFACE}) & np.isin(table.files, list(paths))
    apart = [at for at, path in paths.items() if _DECLARATIONS.search(path)]
    return is_type | is_type[table.containers] | np.isin(table.files, apart)


def _build_output(rdfs: Rdfs, paths: dict[int, str], may_be_source: Flags) -> Flags:
    """Flags the files in a build folder whose functions are mostly defined outside it too."""
    files = rdfs.vertex_table.files
    outputs = [at for at, path in paths.items() if _is_in_output(path)]
    in_output = np.isin(files, outputs)
    if not outputs:
        return in_output
    is_function = rdfs.of_type(FUNCTIONS)
    sources = np.flatnonzero(is_function & may_be_source & ~in_output).tolist()
    originals = {bare_name(rdfs.ids[at]) for at in sources}
    names = defaultdict(set)
    for at in np.flatnonzero(is_function & in_output).tolist():
        if (name := bare_name(rdfs.ids[at])) not in _GENERIC_NAMES:
            names[files[at]].add(name)
    return np.isin(files, [at for at, own in names.items() if 2 * len(own & originals) > len(own)])


def _is_in_output(path: str) -> bool:
    """Folders below `src` do not count: `src/build` is source, and `src/locales/es` is Spanish."""
    return not BUILD_FOLDERS.isdisjoint(
        takewhile(lambda folder: folder != "src", path.split("/")[:-1])
    )


def _compute_features(rdfs: Rdfs) -> GraphFeatures:
    table, edges, size = rdfs.vertex_table, rdfs.edge_table, len(rdfs)
    outside_tests = ~rdfs.in_tests[edges.sources] & ~rdfs.in_tests[edges.targets]

    def edges_of(type_: EdgeType) -> EdgeArrays:
        rows = outside_tests & (edges.types == EDGE_TYPES.index(type_))
        return EdgeArrays(edges.sources[rows], edges.targets[rows], edges.certain[rows])

    def count(positions: Ints) -> Ints:
        return np.bincount(positions, minlength=size)

    is_function = rdfs.of_type(FUNCTIONS)
    is_member = rdfs.of_type({VertexType.METHOD, VertexType.FIELD})
    is_variable = rdfs.of_type(VARIABLES)
    is_file = rdfs.of_type({VertexType.FILE})
    auxiliary = [at for at in np.flatnonzero(is_file).tolist() if is_auxiliary(rdfs.ids[at])]
    used_by, implemented_by = edges_of(EdgeType.USED_BY), edges_of(EdgeType.IMPLEMENTED_BY)
    owners = np.repeat(np.arange(size), np.diff(table.span_offsets))
    lengths = table.spans[:, 1] - table.spans[:, 0] + 1
    priors = {
        # More logic has more room for faults.
        "branches": np.log1p(table.branches) / 2 * is_function,
        # But length that is not logic, such as a table or a manual, only matches more by chance.
        "lines": np.log1p(np.bincount(owners, lengths, size)) / 3 * is_function,
        # A constructor or an operator is called by code that never spells its name.
        "is_special": is_function
        & np.array([id_.endswith(_SPECIAL_METHOD_SUFFIXES) for id_ in rdfs.ids]),
        # An override handles a special case, and special cases get forgotten.
        "overrides": (count(implemented_by.targets) > 0) & is_function,
        # A file that imports much matches many reports by chance.
        "file_imports": np.log1p(count(edges_of(EdgeType.IMPORTED_BY).targets))[table.files] / 3,
        # Examples and borrowed code repeat the product's words, but are not the product.
        "is_aside": np.isin(table.files, auxiliary),
        "is_method": is_function & is_member,
        "is_class": rdfs.of_type(MODULES),
        "is_variable": is_variable,
    }
    transpiled = _transpiled_files(rdfs)
    is_erased = _type_declarations(rdfs, transpiled)
    return GraphFeatures(
        is_function=is_function,
        has_own_name=is_function & ~_constructors(rdfs, is_function),
        is_member=is_member,
        is_variable=is_variable,
        is_declaration=is_function & rdfs.of_type({VertexType.INTERFACE})[table.containers],
        is_product=~rdfs.in_tests & ~_build_output(rdfs, transpiled, ~rdfs.in_tests & ~is_erased),
        is_erased=is_erased,
        classes=np.where(is_member, table.containers, np.arange(size)),
        used_by=used_by,
        implemented_by=implemented_by,
        users=count(used_by.sources),
        uses=count(used_by.targets),
        priors={name: np.asarray(values, dtype=float) for name, values in priors.items()},
        non_ascii_names=tuple(name for name in rdfs.by_name if not name.isascii()),
        packages=_package_names([rdfs.ids[at] for at in np.flatnonzero(is_file & ~rdfs.in_tests)]),
    )


def is_auxiliary(path: str) -> bool:
    language = language_of(path)
    return bool(_AUXILIARY_FOLDER.search(path) or (language and re.search(language.asides, path)))


def _package_names(paths: list[str]) -> list[set[str]]:
    """The folders near the root that hold much of the code."""
    sizes = Counter(folder for path in paths for folder in set(path.lower().split("/")[:-1][:5]))
    least = max(sizes.values(), default=0) / 2
    large = (
        name
        for name, size in sizes.items()
        if size >= least and not _GENERIC_FOLDER.fullmatch(name)
    )
    return list(filter(None, (set(re.findall(r"[a-z0-9]+", name)) for name in sorted(large))))


def _constructors(rdfs: Rdfs, is_function: Flags) -> Flags:
    ids, table = rdfs.ids, rdfs.vertex_table
    languages = {rdfs.positions[path]: language_of(path) for path in rdfs.catalogue.digests}
    files = [at for at, language in languages.items() if language and not language.constructors]
    found = np.zeros(len(rdfs), dtype=bool)
    for at in np.flatnonzero(is_function & np.isin(table.files, files)).tolist():
        found[at] = bare_name(ids[at]) == bare_name(ids[table.containers[at]])
    return found
