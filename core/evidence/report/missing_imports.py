"""Finds the names that a script leaves undefined, and how a user of the project imports them."""

import ast
import builtins
import symtable
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from core.evidence.report.graph_features import is_auxiliary
from core.rdfs.facts import FileFacts, Project
from core.rdfs.graph import Rdfs
from core.rdfs.indexing import facts_key
from core.rdfs.languages import is_test_path
from core.rdfs.languages.python.expression_chains import MODULE
from core.rdfs.languages.python.symbols import Foreign, Module, NameResolver, Symbol, Value
from core.rdfs.model import VertexType

# The script is taken to lie at the project's root.
_SCRIPT = "reproduce.py"
# A script that was saved in the project is known by its first line, and is no part of it.
HEADING = "# The code of a bug report."
_USUAL_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
_PREDEFINED = {*dir(builtins), "__file__", "__builtins__", "exit", "quit", "help"} - {"_"}
# One meaning of a name is chosen if the project imports it this many times as often as the next.
CLEAR_LEAD = 3


@dataclass(frozen=True, order=True)
class Import:
    module: str
    member: str = ""
    alias: str = ""

    def __str__(self) -> str:
        plain = (
            f"from {self.module} import {self.member}" if self.member else f"import {self.module}"
        )
        return f"{plain} as {self.alias}" if self.alias else plain


@dataclass(frozen=True)
class Meanings:
    """What a name may be. With no choice and no others, it is unknown."""

    choice: Import | None = None
    others: tuple[Import, ...] = ()
    is_guess: bool = False


def names_of(statement: ast.stmt) -> tuple[list[str], list[str], set[str]]:
    """The globals that it reads at once, those that its functions read, and those that it binds."""
    with warnings.catch_warnings(action="ignore"):
        table = symtable.symtable(ast.unparse(statement), _SCRIPT, "exec")
    symbols = table.get_symbols()
    bound = {it.get_name() for it in symbols if it.is_assigned() or it.is_imported()}
    # In `x = f(x)` the read comes first. In a loop or an `if`, it may come after the binding.
    is_ordered = isinstance(statement, ast.Assign | ast.AnnAssign)
    read = [it.get_name() for it in symbols if it.is_referenced()]
    now = [name for name in read if is_ordered or name not in bound]
    later, inner = [], table.get_children()
    for scope in inner:
        inner += scope.get_children()
        for it in scope.get_symbols():
            later += [it.get_name()] if it.is_global() and it.is_referenced() else []
            bound |= {it.get_name()} if it.is_declared_global() and it.is_assigned() else set()
    return now, later, bound


def undefined_names(statements: Sequence[ast.stmt]) -> list[str]:
    """In order of appearance. Names that `import *` may bring are among them."""
    missing, read_later = [], []
    bound = set(_PREDEFINED)
    for statement in statements:
        now, later, new = names_of(statement)
        missing += [name for name in now if name not in bound]
        read_later += later
        bound |= new
    return [*dict.fromkeys(missing + [name for name in read_later if name not in bound])]


class _Bindings(msgspec.Struct, array_like=True, gc=False):
    """The first fields of `References`. The rest are far larger, and are not needed."""

    names: msgspec.Raw
    star_imports: msgspec.Raw
    exported: msgspec.Raw


def _bindings_in(stored: bytes) -> FileFacts:
    facts = msgspec.msgpack.decode(stored, type=FileFacts)
    bindings = msgspec.msgpack.decode(facts.references, type=_Bindings)
    return FileFacts(facts.definitions, msgspec.msgpack.encode(bindings), b"", None)


class PublicNames:
    """What can be imported from a project's Python, according to the facts of its index."""

    def __init__(
        self, rdfs: Rdfs, read_facts: Callable[[Collection[str]], dict[str, bytes]], root_name: str
    ) -> None:
        digests = rdfs.catalogue.digests
        keys = {path: facts_key(path, it) for path, it in digests.items() if path.endswith(".py")}
        for path in [it for it in keys if "/" not in it]:
            if rdfs.read(digests[path]).startswith(HEADING):
                del keys[path]
        stored = read_facts(set(keys.values()))
        facts = {path: _bindings_in(stored[key]) for path, key in keys.items() if key in stored}
        self.rdfs = rdfs
        self._root_package = root_name if "__init__.py" in facts else ""
        self._names = NameResolver(facts, Project(self._root_package, {}, []))
        self._modules = self._names.modules

    def has_module(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self._top_level

    def is_starred(self, dotted: str, name: str) -> bool:
        """Whether `from dotted import *` brings the name."""
        module = self._modules.find(dotted, _SCRIPT)
        if module not in self._modules.files or not self._bound(module, name):
            return False
        exported = self._exported(module)
        return not name.startswith("_") if exported is None else name in exported

    def meanings(self, name: str, attributes: Collection[str], used: Collection[str]) -> Meanings:
        """The script reads those `attributes` of the name, and imports the modules in `used`."""
        if name in self._top_level and attributes:
            return Meanings(Import(name))
        if attributes and name in sys.stdlib_module_names and _may_be_module(name, attributes):
            return Meanings(Import(name))
        usage = self._usage(name, may_be_module=bool(attributes))
        public = self._public_imports(name, usage)
        has_top_meaning = any(it.module in self._top_level for it in public.values())
        if any(not it.startswith("_") for it in attributes):  # which a plain function has not
            public = {it: how for it, how in public.items() if not self._is_plain_function(it)}
        foreign = {it: count for it, count in usage.items() if isinstance(it, Import)}
        if name in sys.stdlib_module_names:
            foreign.pop(Import(name), None)
        counts = Counter(foreign | {it: usage[value] for value, it in public.items()})
        ranked = sorted(counts, key=lambda it: (-counts[it], it.module.count("."), it))
        if not ranked:
            return self._alias(name, attributes)
        at_top = [it for it in public.values() if it.module in self._top_level]
        if has_top_meaning and not at_top:  # the usual meaning does not fit, so none is likely
            return Meanings(None, tuple(ranked))
        nearby = [it for it in public.values() if it.module in used]
        is_clear = len(ranked) == 1 or counts[ranked[0]] >= CLEAR_LEAD * max(counts[ranked[1]], 1)
        likeliest = (it for it in (at_top, nearby, ranked[:1] if is_clear else []) if len(it) == 1)
        choice = next(likeliest, [None])[0]
        # What the project offers at its top is what its users mean by the name.
        return Meanings(
            choice, () if choice in at_top else tuple(it for it in ranked if it != choice)
        )

    @cached_property
    def _importable(self) -> dict[str, str]:
        """The dotted name of each module that is neither a test nor an example."""
        found: dict[str, str] = {}
        for module, path in self._modules.files.items():
            if is_test_path(path) and self.rdfs.in_tests[self.rdfs.positions[path]]:
                continue
            parts = [*filter(None, [self._root_package, *module.split("/")])]
            start = len(parts) - 1
            while start > 0 and "/".join(parts[:start]) in self._modules.packages:
                start -= 1
            for at in (0,) if self._root_package else range(start, -1, -1):
                dotted = ".".join(parts[at:])
                is_valid = all(part.isidentifier() for part in parts[at:])
                if is_valid and self._modules.find(dotted, _SCRIPT) == module:
                    found |= {} if is_auxiliary(path) else {module: dotted}
                    break
        return found

    @cached_property
    def _top_level(self) -> set[str]:
        return {dotted.partition(".")[0] for dotted in self._importable.values()}

    def _is_plain_function(self, symbol: Symbol) -> bool:
        is_function = symbol.type is VertexType.FUNCTION
        return is_function and not self.rdfs.code(self.rdfs[symbol.id]).lstrip().startswith("@")

    def _exported(self, module: str) -> list[str] | None:
        return self._names.files[self._modules.files[module]].references.exported

    def _bound(self, module: str, name: str) -> list[Value]:
        values = self._names.root(name, self._names.files[self._modules.files[module]]).values
        is_named = name in self._names.files[self._modules.files[module]].references.names
        return [it for it in values if is_named or it != Foreign(name)]

    def _usage(self, name: str, *, may_be_module: bool) -> Counter[Symbol | Import]:
        """How many of the project's files, tests included, import each thing by this name."""
        usage: Counter[Symbol | Import] = Counter()
        for file in self._names.files.values():
            for chain in file.references.names.get(name, ()):
                if not chain[0].startswith(MODULE):
                    continue
                module = chain[0].removeprefix(MODULE)
                for value in self._names.bound(chain, file):
                    if isinstance(value, Symbol):
                        usage[value] += 1
                    elif not may_be_module and (isinstance(value, Module) or len(chain) == 1):
                        continue
                    elif isinstance(value, Module) and value.path in self._importable:
                        package, _, last = self._importable[value.path].rpartition(".")
                        usage[_import_as(name, package or last, last if package else "")] += 1
                    elif isinstance(value, Foreign) and self._is_foreign(module, file.path):
                        usage[_import_as(name, module, *chain[1:2])] += 1
        return usage

    def _is_foreign(self, dotted: str, importer: str) -> bool:
        return not dotted.startswith(".") and self._modules.find(dotted, importer) is None

    def _public_imports(self, name: str, usage: Counter[Symbol | Import]) -> dict[Symbol, Import]:
        """For each definition of that name, the shortest import that is meant for users."""
        routes = defaultdict(list)
        for module, dotted in self._importable.items():
            is_facade = module in self._modules.packages or "." not in dotted
            path = self._modules.files[module]
            if not is_facade and name not in self._names.files[path].by_name:
                continue
            for value in self._bound(module, name):
                if isinstance(value, Symbol) and self._offers(module, name, value, usage[value]):
                    routes[value].append(dotted)
        return {
            value: Import(min(modules, key=lambda it: ("._" in f".{it}", it.count("."), it)), name)
            for value, modules in routes.items()
        }

    def _offers(self, module: str, name: str, symbol: Symbol, importers: int) -> bool:
        """A package also imports names for its own use, and a module has variables of its own."""
        path = symbol.file.path
        if name in (self._exported(module) or ()):
            return True
        if path == self._modules.files[module]:
            return importers > 0 or not symbol.is_variable
        is_package = module in self._modules.packages
        return (is_package and path.startswith(module)) or "/_" in f"/{path}".removesuffix(
            "/__init__.py"
        )

    def _alias(self, name: str, attributes: Collection[str]) -> Meanings:
        """Such as `np`, or `sp` for the project itself if it has all the attributes."""
        if attributes and name in _USUAL_ALIASES:
            return Meanings(Import(_USUAL_ALIASES[name], alias=name))
        for module, dotted in self._importable.items() if attributes and len(name) > 1 else ():
            letters: Iterator[str] = iter(dotted)
            is_short_for = name[0] == dotted[0] and all(letter in letters for letter in name)
            if (
                "." not in dotted
                and is_short_for
                and all(self._bound(module, it) for it in attributes)
            ):
                return Meanings(Import(dotted, alias=name), is_guess=True)
        return Meanings()


def _import_as(name: str, module: str, member: str = "") -> Import:
    return Import(module, member, "" if name == (member or module) else name)


def _may_be_module(name: str, attributes: Collection[str]) -> bool:
    """`datetime.now` means the class. No module is imported just to find out."""
    return name not in sys.modules or any(hasattr(sys.modules[name], it) for it in attributes)
