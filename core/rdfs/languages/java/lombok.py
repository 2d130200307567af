"""The methods that Lombok generates. They have no source lines, so each resolves to its field."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.references import Formula
from core.rdfs.languages.query_based.symbols import File, Lookup, Symbol

_ANNOTATION = re.compile(r"@(?P<package>[\w.]+\.)?(?P<name>\w+)(?P<arguments>.*)")
_TEXT = re.compile(r'"([^"]*)"')
# The commonest of the plurals that `@Singular` undoes.
_SINGULARS = (("children$", "child"), ("ies$", "y"), ("(ss|x|sh|ch|tus)es$", r"\1"), ("s$", ""))


def generate(lookup: Lookup) -> None:
    for file in lookup.files.values():
        for symbol in file.symbols[:]:
            if symbol.kind in (r.CLASS, r.ENUM) and symbol.members:
                _Generator(symbol, lookup).add_all()


def _annotations(symbol: Symbol) -> dict[str, str]:
    """The arguments of each Lombok annotation on `symbol`, by the annotation's name."""
    return {
        match["name"]: match["arguments"]
        for match in filter(None, map(_ANNOTATION.match, symbol.declared.modifiers))
        if (match["package"] or _imported(symbol.file, match["name"])).startswith("lombok")
    }


def _imported(file: File, name: str) -> str:
    """The Lombok import that gives `name`, if any. Spring and Immutables have a `Value` too."""
    top = file.symbols[0]
    terms = [it.declared.value for it in top.members.get(name, ())] or top.declared.bases
    sources = [file.formulas[term].name for term in terms]
    return next((source for source in sources if source.startswith("lombok")), "")


def _setting(arguments: str, name: str) -> str:
    match = re.search(rf'\b{name}=("[^"]*"|\{{[^}}]*\}}|\w+)', arguments)
    return match[1] if match else ""


def _text(arguments: str, name: str, default: str = "") -> str:
    return _setting(arguments, name).strip('"') or default


def _prefixed(prefix: str, name: str) -> str:
    return prefix + name[:1].upper() + name[1:] if prefix else name


def _fields(type_: Symbol) -> Iterator[Symbol]:
    members = (member for named in type_.members.values() for member in named)
    return (member for member in members if member.kind in (r.VARIABLE, r.COMPONENT))


class _Generator:
    def __init__(self, type_: Symbol, lookup: Lookup) -> None:
        self._type, self._file, self._lookup = type_, type_.file, lookup
        self._own = _annotations(type_)

    def add_all(self) -> None:
        type_ = self._type
        for field in list(_fields(type_)):
            if self._own or _annotations(field):
                self._add_accessors(field)
        for target in [type_, *(it for named in type_.members.values() for it in named)]:
            may_build = target is type_ or target.kind in r.CALLABLES
            annotations = _annotations(target) if may_build else {}
            for name in sorted(annotations.keys() & {"Builder", "SuperBuilder"}):
                self._add_builder(target, annotations[name], inherits=name == "SuperBuilder")
        for arguments in self._own.values():
            if name := _text(arguments, "static(?:Name|Constructor)"):
                self._add(type_, name, type_, self._file.term_of(type_), (r.UNKNOWN,), "Object...")

    def _add_accessors(self, field: Symbol) -> None:
        type_, declared = self._type, field.declared
        is_static = "static" in declared.modifiers
        annotations = ({} if is_static else self._own) | _annotations(field)
        style = self._own.get("Accessors", "")
        style = _annotations(field).get("Accessors", "") + style  # the field's settings go first
        is_fluent = _setting(style, "fluent") == "true"
        chains = _setting(style, "chain") == "true" or (is_fluent and not _setting(style, "chain"))
        name = self._property(field)
        is_flag = self._file.formulas[declared.value] == Formula(r.FOREIGN, name="boolean")
        stem = name[2:] if is_flag and re.match("is[^a-z]", name) else name

        def has(*names: str) -> bool:
            arguments = next((annotations[it] for it in names if it in annotations), "NONE")
            return bool(name) and "NONE" not in arguments

        if has("Getter", "Data", "Value"):
            getter = name if is_fluent else _prefixed("is" if is_flag else "get", stem)
            self._add(type_, getter, field, declared.value)
        if has("Setter", "Data") and "final" not in declared.modifiers:
            result = self._file.term_of(type_) if chains else r.UNKNOWN
            setter = name if is_fluent else _prefixed("set", stem)
            self._add(type_, setter, field, result, (declared.value,))
        if has("With", "Wither"):
            result = self._file.term_of(type_)
            self._add(type_, _prefixed("with", stem), field, result, (declared.value,))

    def _property(self, field: Symbol) -> str:
        """The field's name without the prefix that `@Accessors` sets, or "" if it lacks that
        prefix.
        """
        styles = (_annotations(it).get("Accessors", "") for it in (field, field.container or field))
        prefixes = _TEXT.findall(_setting("".join(styles), "prefix"))
        for prefix in prefixes:
            rest = field.name.removeprefix(prefix)
            if field.name.startswith(prefix) and not (prefix[-1:].isalpha() and rest[:1].islower()):
                return rest[:1].lower() + rest[1:]
        return "" if prefixes else field.name

    def _add_builder(self, target: Symbol, arguments: str, inherits: bool) -> None:
        """`target` is the class, or the constructor or method that the builder calls."""
        type_ = self._type
        name = _text(arguments, "builderClassName", f"{type_.name}Builder")
        written = (it for it in type_.members.get(name, ()) if it.kind == r.CLASS)
        builder = next(written, None) or self._add_class(name)
        itself = self._file.term_of(builder)
        self._add(type_, _text(arguments, "builderMethodName", "builder"), type_, itself)
        if _setting(arguments, "toBuilder") == "true":
            self._add(type_, "toBuilder", type_, itself)
        built = target.declared.value if target.kind == r.FUNCTION else self._file.term_of(type_)
        self._add(builder, _text(arguments, "buildMethodName", "build"), target, built)
        prefix = _text(arguments, "setterPrefix")
        for owner in self._lookup.ancestors(type_) if inherits else [type_]:
            for field in _fields(owner):
                if "static" not in field.declared.modifiers:
                    self._add_builder_methods(builder, field, prefix, itself)

    def _add_builder_methods(
        self, builder: Symbol, field: Symbol, prefix: str, itself: int
    ) -> None:
        name = self._property(field)
        self._add(builder, _prefixed(prefix, name), field, itself, (r.UNKNOWN,))
        if (arguments := _annotations(field).get("Singular")) is not None:
            plain = (re.sub(*rule, name) for rule in _SINGULARS if re.search(rule[0], name))
            one = next(iter(_TEXT.findall(arguments)), "") or next(plain, name)
            self._add(builder, _prefixed(prefix, one), field, itself, (r.UNKNOWN,), "Object...")
            self._add(builder, _prefixed("clear", name), field, itself)

    def _add_class(self, name: str) -> Symbol:
        declared = replace(self._type.declared, is_vertex=False, bases=(), modifiers=())
        made = Symbol(name, r.CLASS, r.TYPE, self._file, declared, self._type)
        self._type.add(made)
        return made

    def _add(
        self,
        owner: Symbol,
        name: str,
        source: Symbol,
        result: int,
        parameters: tuple[int, ...] = (),
        spelled: str = "?",
    ) -> None:
        """Adds a method that resolves to `source`, unless the class already has one like it."""
        for it in owner.members.get(name, ()):
            if it.name_kind & r.METHOD and len(it.declared.signature) == len(parameters):
                return
        if source.file is not self._file:  # an inherited field
            result = source.file.term_of(owner)
        declared = replace(
            source.declared,
            is_vertex=source.declared.is_vertex and source.kind not in r.TYPES,
            value=result,
            bases=(),
            signature=(spelled,) * len(parameters),
            parameters=parameters,
            is_sealed=False,
            is_private=False,
            modifiers=(),
        )
        method = Symbol(name, r.FUNCTION, r.METHOD, source.file, declared, owner)
        owner.add(method)
        if owner is self._type:
            source.file.symbols.append(method)  # so that it can be guessed
