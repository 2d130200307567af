"""Type inference across files. A language subclasses `Inference` with its own rules."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from typing import ClassVar

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.references import Formula
from core.rdfs.languages.query_based.symbols import (
    FOREIGN,
    UNKNOWN,
    File,
    Lookup,
    Resolved,
    Symbol,
    Value,
    common_type,
    nearest,
    substitute,
)
from core.rdfs.model import FUNCTIONS, Edge

# A longer chain of re-exports or inferred results is abandoned, well before the stack overflows.
MAX_DEPTH = 50
# A union of more types than this counts as unknown. The limit also ends recursive unions.
MAX_UNION_SIZE = 64

_UNRESOLVED = Resolved(UNKNOWN)
_GUESSABLE = Resolved(UNKNOWN, may_guess=True)
_VALUE_KINDS = frozenset({r.VARIABLE, r.COMPONENT, r.GETTER, r.ALIAS})


class Inference(Lookup):
    # Members of the language's own library. They are never guessed to be the project's.
    library_names: ClassVar[frozenset[str]]
    # Methods of foreign containers that give one element, and that give the same elements.
    element_getters: ClassVar[frozenset[str]] = frozenset()
    element_views: ClassVar[frozenset[str]] = frozenset()
    # Foreign generic types that have the members of their first argument.
    transparent_types: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        super().__init__(facts, project)
        self._depth = 0
        self._operations: dict[int, Callable[[File, Formula], Resolved]] = {
            r.FOREIGN: self._foreign,
            r.NAME: self._name,
            r.DECLARED: self._declared,
            r.IMPORT: self._import,
            r.MEMBER: self._member,
            r.INVOKE: self._member,
            r.REFERENCE: self._member,
            r.NEW: self._new,
            r.CALL: self._call,
            r.SUPER: self._super,
            r.GENERIC: self._generic,
            r.ITEM: self._item,
            r.NTH: self._nth,
            r.AWAIT: self._await,
            r.MIXED: self._mixed,
            r.LABEL: self._label,
            r.WRAP: self._wrap,
            r.LAZY: self._lazy,
            r.ARGUMENT: self._argument,
            r.NARROW: self._narrow,
            r.COMMON: self._common_type,
        }

    # What a language decides.

    @abstractmethod
    def imported(self, source: str, file: File) -> list[Symbol]:
        """What an import in `file` names; nothing if that is not the project's."""

    def package_folders(self) -> set[str]:
        return set()

    def overload(self, receiver: Value, file: File, formula: Formula) -> Resolved:
        """The method or constructor that a call means, in a language with overloads."""
        raise NotImplementedError

    def signatures(self, method: Symbol, ancestor: Value) -> Iterable[Hashable]:
        """A method overrides an ancestor's of the same name if they share one of these."""
        return [()]

    def accepts_count(self, method: Symbol, count: int) -> bool:
        """Whether the method can be called with `count` arguments."""
        return True

    def promoted_type(self, operands: list[Value]) -> Value:
        """The type of an arithmetic expression or a concatenation."""
        return FOREIGN

    def has_plain_labels(self, owner: Value) -> bool:
        """Whether a label or key that is not a member of `owner` is an ordinary expression."""
        return True

    def implicit_edges(self) -> Iterable[Edge]:
        """Edges that do not come from a reference in the code."""
        return ()

    # What all languages share.

    def evaluate(self, file: File, term: int) -> Resolved:
        found = file.resolved[term]
        if found is None:
            if self._depth > MAX_DEPTH:
                return _UNRESOLVED
            file.resolved[term] = _UNRESOLVED  # a placeholder, in case of a cycle
            formula = file.formulas[term]
            self._depth += 1
            found = file.resolved[term] = self._operations[formula.operation](file, formula)
            self._depth -= 1
        return found

    def values(self, file: File, terms: tuple[int, ...]) -> list[Value]:
        return [self.evaluate(file, term).value for term in terms]

    def result(self, symbol: Symbol, ancestor: Value, receiver: Value) -> Value:
        """What a member holds or returns, with the receiver's type arguments filled in."""
        value = self.evaluate(symbol.file, symbol.declared.value).value
        if ancestor.arguments or receiver.arguments:
            return substitute(substitute(value, ancestor), receiver)
        return value

    def foreign_base(self, receiver: Value) -> Value:
        """The foreign type that `receiver` is or descends from."""
        if isinstance(receiver.referent, str):
            return receiver
        foreign = (it for it in self.hierarchy(receiver.referent) if isinstance(it.referent, str))
        return substitute(next(foreign, FOREIGN), receiver)

    def missing_member(self, receiver: Value, name: str) -> Resolved:
        """A member that the project does not define for this receiver."""
        symbol = receiver.referent if isinstance(receiver.referent, Symbol) else None
        is_unbounded = symbol and symbol.kind == r.PARAMETER and not symbol.bases
        foreign_base = self.foreign_base(receiver)
        # An object literal is often merged into another, as the sections of a Vue component are.
        if foreign_base.referent == UNKNOWN.referent or is_unbounded or receiver.has_kind(r.OBJECT):
            return _GUESSABLE
        if receiver.has_kind(r.PACKAGE):
            return Resolved(Value(name))
        if name in self.element_getters:
            result = foreign_base.arguments[-1] if foreign_base.arguments else UNKNOWN
        elif name in self.element_views:
            result = Value("", foreign_base.arguments[-1:])
        elif foreign_base.arguments or (symbol and foreign_base is FOREIGN):
            return _UNRESOLVED
        else:
            return Resolved(FOREIGN)
        return Resolved(result if self.syntax.overloads else Value(r.CALLBACK, (result,)))

    def _named(self, symbols: list[Symbol], ancestor: Value, receiver: Value) -> Resolved:
        # The last of several is the implementation after its overloads.
        symbol = symbols[0] if symbols[0].kind == r.GETTER else symbols[-1]
        if symbol.kind in _VALUE_KINDS and not symbol.members:
            if symbol.file.formulas[symbol.declared.value].operation == r.LAZY:
                symbols = [*self.evaluate(symbol.file, symbol.declared.value).symbols, *symbols]
            return Resolved(self.result(symbol, ancestor, receiver), symbols)
        if symbol.kind == r.FUNCTION and (ancestor.arguments or receiver.arguments):
            return Resolved(Value(symbol, (ancestor, receiver)), symbols)
        return Resolved(Value(symbol), symbols)

    def _foreign(self, file: File, formula: Formula) -> Resolved:
        return Resolved(Value(formula.name, tuple(self.values(file, formula.arguments))))

    def _declared(self, file: File, formula: Formula) -> Resolved:
        return self._named([file.symbols[formula.of]], UNKNOWN, UNKNOWN)

    def _import(self, file: File, formula: Formula) -> Resolved:
        if symbols := self.imported(formula.name, file):
            return self._named(symbols, UNKNOWN, UNKNOWN)
        return Resolved(Value(formula.name.rpartition(".")[2]))

    def _name(self, file: File, formula: Formula) -> Resolved:
        name_kind, name = formula.name_kind, formula.name
        context = file.symbols[formula.of]
        owner = self.declaring_scope(context, name, name_kind)
        if name_kind == r.METHOD:
            return self.overload(Value(owner), file, formula) if owner else _UNRESOLVED
        if owner is None and name_kind == r.VALUE:
            name_kind = r.TYPE
            owner = self.declaring_scope(context, name, name_kind)
        if owner is None:
            return Resolved(Value(name))
        symbols, ancestor = self.member(owner, name, name_kind)
        return self._named(nearest(symbols, file), ancestor, UNKNOWN) if symbols else _UNRESOLVED

    def _member(self, file: File, formula: Formula) -> Resolved:
        return self._member_of(self.evaluate(file, formula.of).value, file, formula)

    def _member_of(self, receiver: Value, file: File, formula: Formula) -> Resolved:
        name_kind, name = formula.name_kind, formula.name
        referent = receiver.referent
        if referent == r.UNION:
            return self._member_of_any(self._options(receiver), file, formula)
        if isinstance(referent, str):
            is_type = name_kind == r.TYPE or (name_kind == r.ANY and referent != UNKNOWN.referent)
            return Resolved(Value(name)) if is_type else self.missing_member(receiver, name)
        if name_kind == r.METHOD:
            return self.overload(receiver, file, formula)
        symbols, ancestor = self.member(referent, name, name_kind)
        if not symbols and name_kind == r.VALUE:
            symbols, ancestor = self.member(referent, name, r.TYPE)
        if symbols:
            return self._named(nearest(symbols, file), ancestor, receiver)
        if referent.kind == r.MODULE and name == "default":
            return Resolved(receiver, [referent])
        if self.foreign_base(receiver).referent == r.UNION:
            return self._member_of_any(self._options(receiver), file, formula)
        return self.missing_member(receiver, name)

    def _options(self, value: Value) -> list[Value]:
        """The alternatives of a union or of an alias for one, and otherwise only `value`."""
        options, pending = [], [value]
        for step, option in enumerate(pending):
            if (union := self.foreign_base(option)).referent != r.UNION:
                options.append(option)
            elif step < MAX_UNION_SIZE:
                pending += union.arguments
            else:
                return [UNKNOWN]
        return options

    def _member_of_any(self, options: list[Value], file: File, formula: Formula) -> Resolved:
        """If only some alternatives have the member, the code must have ruled out the others."""
        each = [self._member_of(option, file, formula) for option in options]
        named = [found for found in each if found.symbols]
        may_guess = any(it.may_guess for it in each)
        if not named:
            return Resolved(_union_of(it.value for it in each), may_guess=may_guess)
        symbols = list(dict.fromkeys(symbol for found in named for symbol in found.symbols))
        is_certain = len(symbols) == len(named[0].symbols) and not may_guess
        return Resolved(_union_of(found.value for found in named), symbols, is_certain)

    def _first_option(self, value: Value, fits: Callable[[Value], object]) -> Value:
        """The first alternative of a union that `fits`. Any other type is returned as it is."""
        if self.foreign_base(value).referent != r.UNION:
            return value
        return next(filter(fits, self._options(value)), UNKNOWN)

    def _signature(self, value: Value) -> Value:
        """What a call of `value` invokes: a function, or a function type."""
        if isinstance(referent := value.referent, Symbol) and referent.kind != r.FUNCTION:
            signatures, ancestor = self.member(referent, r.CALLBACK, r.VALUE)
            if signatures:
                return self.result(signatures[0], ancestor, value)
        return value

    def _is_callable(self, value: Value) -> bool:
        is_function = value.has_kind(r.FUNCTION)
        return is_function or self.foreign_base(self._signature(value)).referent == r.CALLBACK

    def _callee(self, file: File, term: int) -> Value:
        callee = self.unwrapped(self.evaluate(file, term).value)
        return self._signature(self._first_option(callee, self._is_callable))

    def _argument(self, file: File, formula: Formula) -> Resolved:
        callee, position = self._callee(file, formula.of), formula.name_kind
        referent = callee.referent
        ancestor, receiver = callee.arguments if len(callee.arguments) == 2 else (UNKNOWN,) * 2
        if isinstance(referent, Symbol) and referent.kind == r.CLASS:
            constructors, ancestor = self.member(referent, r.CONSTRUCTORS, r.VALUE)
            referent, receiver = constructors[-1] if constructors else referent, callee
        if isinstance(referent, Symbol) and referent.kind in r.CALLABLES:
            for term in referent.declared.parameters[position : position + 1]:
                declared = self.evaluate(referent.file, term).value
                return Resolved(substitute(substitute(declared, ancestor), receiver))
        foreign_base = self.foreign_base(callee)
        parameters = foreign_base.arguments[1:] if foreign_base.referent == r.CALLBACK else ()
        return Resolved(parameters[position]) if position < len(parameters) else _UNRESOLVED

    def _common_type(self, file: File, formula: Formula) -> Resolved:
        return Resolved(reduce(common_type, self.values(file, formula.arguments)))

    def _narrow(self, file: File, formula: Formula) -> Resolved:
        guard = self.evaluate(file, formula.of).value
        if guard.referent == r.GUARD:
            proved = self.unwrapped(guard.arguments[0])
            if isinstance(proved.referent, Symbol) and proved.referent.kind in r.TYPES:
                return Resolved(proved)
        return Resolved(self.evaluate(file, formula.arguments[0]).value)

    def _wrap(self, file: File, formula: Formula) -> Resolved:
        value = self.evaluate(file, formula.of).value
        # `createStore(reducer)` is a store and not the reducer, if the project declares that type.
        is_object = isinstance(value.referent, Symbol) and value.referent.kind < r.PARAMETER
        is_object = is_object and not self._is_callable(value)
        for term in formula.arguments:
            passed = self.evaluate(file, term)
            is_code = any(it.kind == r.CLASS or it.type in FUNCTIONS for it in passed.symbols)
            if is_code and (file.formulas[term].operation == r.DECLARED or not is_object):
                return Resolved(value, passed.symbols)
        return Resolved(value)

    def _lazy(self, file: File, formula: Formula) -> Resolved:
        (loaded,) = formula.arguments
        return Resolved(self.evaluate(file, formula.of).value, self.evaluate(file, loaded).symbols)

    def _new(self, file: File, formula: Formula) -> Resolved:
        created = self.unwrapped(self.evaluate(file, formula.of).value)
        if isinstance(created.referent, str):
            return Resolved(created)
        if self.syntax.overloads:
            chosen = self.overload(created, file, formula)
            return Resolved(created, chosen.symbols, chosen.certain)
        return Resolved(created, self.member(created.referent, r.CONSTRUCTORS, r.VALUE)[0])

    def _call(self, file: File, formula: Formula) -> Resolved:
        callee = self._callee(file, formula.of)
        referent = callee.referent
        if isinstance(referent, Symbol) and referent.kind == r.FUNCTION:
            ancestor, receiver = callee.arguments if len(callee.arguments) == 2 else (UNKNOWN,) * 2
            return Resolved(self.result(referent, ancestor, receiver))
        named = self.evaluate(file, formula.of).symbols
        if named and named[0] is referent and named[0].kind in r.TYPES:
            return Resolved(callee)  # a conversion to that type
        foreign_base = self.foreign_base(callee)
        if foreign_base.referent == r.CALLBACK:
            return Resolved(foreign_base.arguments[0])
        is_foreign = isinstance(referent, str) and referent != UNKNOWN.referent
        return Resolved(FOREIGN) if is_foreign else _UNRESOLVED

    def _super(self, file: File, formula: Formula) -> Resolved:
        subtype = self.evaluate(file, formula.of).value.referent
        bases = self.bases(subtype) if isinstance(subtype, Symbol) else []
        return Resolved(bases[0] if bases and not bases[0].has_kind(r.INTERFACE) else FOREIGN)

    def _generic(self, file: File, formula: Formula) -> Resolved:
        referent = self.evaluate(file, formula.of).value.referent
        arguments = tuple(self.values(file, formula.arguments))
        if arguments and referent in self.transparent_types:
            return Resolved(arguments[0])
        return Resolved(Value(referent, arguments))

    def _item(self, file: File, formula: Formula) -> Resolved:
        subject = self.evaluate(file, formula.of).value
        value = self._first_option(subject, lambda it: self.foreign_base(it).arguments)
        if value.has_kind(r.FUNCTION):
            return Resolved(value)  # `Map[int]` gives a generic function its type argument
        foreign_base = self.foreign_base(value)
        holds_one = foreign_base.arguments and foreign_base.referent not in (r.TUPLE, r.CALLBACK)
        return Resolved(foreign_base.arguments[-1]) if holds_one else _UNRESOLVED

    def _nth(self, file: File, formula: Formula) -> Resolved:
        position, value = formula.name_kind, self.evaluate(file, formula.of).value
        if value.referent == r.TUPLE:
            items = value.arguments
            return Resolved(items[position]) if position < len(items) else _UNRESOLVED
        return Resolved(value) if not position or value is FOREIGN else _UNRESOLVED

    def _await(self, file: File, formula: Formula) -> Resolved:
        value = self.evaluate(file, formula.of).value
        options = self._options(value)
        if all(it.referent != "Promise" for it in options):
            return Resolved(value)
        awaited = (
            it.arguments[0] if it.referent == "Promise" and it.arguments else it for it in options
        )
        return Resolved(_union_of(awaited))

    def _mixed(self, file: File, formula: Formula) -> Resolved:
        return Resolved(self.promoted_type(self.values(file, formula.arguments)))

    def _label(self, file: File, formula: Formula) -> Resolved:
        owner = self.evaluate(file, formula.of).value
        if isinstance(owner.referent, Symbol) and (member := self._member(file, formula)).symbols:
            return member
        (plain,) = formula.arguments
        is_plain = file.formulas[plain].name == formula.name and self.has_plain_labels(owner)
        return self.evaluate(file, plain) if is_plain else _UNRESOLVED


def _union_of(values: Iterable[Value]) -> Value:
    options = tuple({value.referent: value for value in values}.values())
    return options[0] if len(options) == 1 else Value(r.UNION, options)
