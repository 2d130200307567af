"""Follows terms across files. A language subclasses `Inference` with its own rules."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from typing import ClassVar

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.lookup import Lookup
from core.rdfs.languages.queried.references import Formula
from core.rdfs.languages.queried.symbols import (
    FOREIGN,
    UNKNOWN,
    File,
    Found,
    Symbol,
    Value,
    bound,
    common,
    nearest,
)
from core.rdfs.model import FUNCTIONS, Edge

# A chain of re-exports or inferred results longer than this is given up, well before the stack.
DEEPEST = 50
# A union of more types than this says nothing, and one that holds itself has no end.
MOST_OPTIONS = 64

_NOTHING = Found(UNKNOWN)
_OPEN = Found(UNKNOWN, is_open=True)
_HOLDERS = frozenset({r.VARIABLE, r.COMPONENT, r.GETTER, r.ALIAS})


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
        self._operations: dict[int, Callable[[File, Formula], Found]] = {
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
            r.AGREE: self._agree,
        }

    # What a language decides.

    @abstractmethod
    def imported(self, source: str, file: File) -> list[Symbol]:
        """What an import in `file` names; nothing if that is not the project's."""

    def package_folders(self) -> set[str]:
        return set()

    def overload(self, receiver: Value, file: File, formula: Formula) -> Found:
        """The method or constructor that a call means, in a language with overloads."""
        raise NotImplementedError

    def signatures(self, method: Symbol, ancestor: Value) -> Iterable[Hashable]:
        """A method overrides an ancestor's of the same name if they share one of these."""
        return [()]

    def takes(self, method: Symbol, count: int) -> bool:
        return True

    def promoted(self, operands: list[Value]) -> Value:
        return FOREIGN

    def has_plain_labels(self, holder: Value) -> bool:
        """Whether a label or key that is no member of `holder` is an ordinary expression."""
        return True

    def implicit_edges(self) -> Iterable[Edge]:
        """Those that no reference in the code stands for."""
        return ()

    # What all languages share.

    def found(self, file: File, term: int) -> Found:
        found = file.found[term]
        if found is None:
            if self._depth > DEEPEST:
                return _NOTHING
            file.found[term] = _NOTHING  # what a cycle finds
            formula = file.formulas[term]
            self._depth += 1
            found = file.found[term] = self._operations[formula.operation](file, formula)
            self._depth -= 1
        return found

    def values(self, file: File, terms: tuple[int, ...]) -> list[Value]:
        return [self.found(file, term).value for term in terms]

    def result(self, symbol: Symbol, ancestor: Value, receiver: Value) -> Value:
        """What a member holds or returns, with the receiver's type arguments filled in."""
        value = self.found(symbol.file, symbol.declared.value).value
        if ancestor.arguments or receiver.arguments:
            return bound(bound(value, ancestor), receiver)
        return value

    def outside(self, receiver: Value) -> Value:
        """The foreign type that `receiver` is or descends from."""
        if isinstance(receiver.what, str):
            return receiver
        foreign = (above for above in self.lineage(receiver.what) if isinstance(above.what, str))
        return bound(next(foreign, FOREIGN), receiver)

    def missing(self, receiver: Value, name: str) -> Found:
        """A member that the project does not define for this receiver."""
        what = receiver.what
        is_unbounded = isinstance(what, Symbol) and what.kind == r.PARAMETER and not what.bases
        outside = self.outside(receiver)
        # A literal is often merged into another, as the sections of a Vue component are.
        is_literal = isinstance(what, Symbol) and what.kind == r.OBJECT
        if outside.what == UNKNOWN.what or is_unbounded or is_literal:
            return _OPEN
        if isinstance(what, Symbol) and what.kind == r.PACKAGE:
            return Found(Value(name))
        if name in self.element_getters:
            result = outside.arguments[-1] if outside.arguments else UNKNOWN
        elif name in self.element_views:
            result = Value("", outside.arguments[-1:])
        elif outside.arguments or (isinstance(what, Symbol) and outside is FOREIGN):
            return _NOTHING
        else:
            return Found(FOREIGN)
        return Found(result if self.syntax.overloads else Value(r.CALLBACK, (result,)))

    def _named(self, symbols: list[Symbol], ancestor: Value, receiver: Value) -> Found:
        # The last of several is the implementation after its overloads.
        symbol = symbols[0] if symbols[0].kind == r.GETTER else symbols[-1]
        if symbol.kind in _HOLDERS and not symbol.members:
            if symbol.file.formulas[symbol.declared.value].operation == r.LAZY:
                symbols = [*self.found(symbol.file, symbol.declared.value).symbols, *symbols]
            return Found(self.result(symbol, ancestor, receiver), symbols)
        if symbol.kind == r.FUNCTION and (ancestor.arguments or receiver.arguments):
            return Found(Value(symbol, (ancestor, receiver)), symbols)
        return Found(Value(symbol), symbols)

    def _foreign(self, file: File, formula: Formula) -> Found:
        return Found(Value(formula.name, tuple(self.values(file, formula.arguments))))

    def _declared(self, file: File, formula: Formula) -> Found:
        return self._named([file.symbols[formula.of]], UNKNOWN, UNKNOWN)

    def _import(self, file: File, formula: Formula) -> Found:
        if symbols := self.imported(formula.name, file):
            return self._named(symbols, UNKNOWN, UNKNOWN)
        return Found(Value(formula.name.rpartition(".")[2]))

    def _name(self, file: File, formula: Formula) -> Found:
        sort, name = formula.sort, formula.name
        context = file.symbols[formula.of]
        holder = self.holder(context, name, sort)
        if sort == r.METHOD:
            return self.overload(Value(holder), file, formula) if holder else _NOTHING
        if holder is None and sort == r.VALUE:
            sort = r.TYPE
            holder = self.holder(context, name, sort)
        if holder is None:
            return Found(Value(name))
        symbols, ancestor = self.member(holder, name, sort)
        return self._named(nearest(symbols, file), ancestor, UNKNOWN) if symbols else _NOTHING

    def _member(self, file: File, formula: Formula) -> Found:
        return self._member_of(self.found(file, formula.of).value, file, formula)

    def _member_of(self, receiver: Value, file: File, formula: Formula) -> Found:
        sort, name = formula.sort, formula.name
        what = receiver.what
        if what == r.UNION:
            return self._member_of_any(self._options(receiver), file, formula)
        if isinstance(what, str):
            is_type = sort == r.TYPE or (sort == r.ANY and what != UNKNOWN.what)
            return Found(Value(name)) if is_type else self.missing(receiver, name)
        if sort == r.METHOD:
            return self.overload(receiver, file, formula)
        symbols, ancestor = self.member(what, name, sort)
        if not symbols and sort == r.VALUE:
            symbols, ancestor = self.member(what, name, r.TYPE)
        if symbols:
            return self._named(nearest(symbols, file), ancestor, receiver)
        if what.kind == r.MODULE and name == "default":
            return Found(receiver, [what])
        if self.outside(receiver).what == r.UNION:
            return self._member_of_any(self._options(receiver), file, formula)
        return self.missing(receiver, name)

    def _options(self, value: Value) -> list[Value]:
        """The types that a union, or a name for one, may be. Of any other type, itself."""
        options, pending = [], [value]
        for step, option in enumerate(pending):
            if (union := self.outside(option)).what != r.UNION:
                options.append(option)
            elif step < MOST_OPTIONS:
                pending += union.arguments
            else:
                return [UNKNOWN]
        return options

    def _member_of_any(self, options: list[Value], file: File, formula: Formula) -> Found:
        """Code can use a member that one option has only once it has ruled out the others."""
        each = [self._member_of(option, file, formula) for option in options]
        named = [found for found in each if found.symbols]
        if not named:
            return Found(_any_of(it.value for it in each), is_open=any(it.is_open for it in each))
        symbols = list(dict.fromkeys(symbol for found in named for symbol in found.symbols))
        is_sure = len(symbols) == len(named[0].symbols) and not any(it.is_open for it in each)
        return Found(_any_of(found.value for found in named), symbols, is_sure)

    def _one(self, value: Value, fits: Callable[[Value], object]) -> Value:
        """Of a union, the first option that a step can be taken from."""
        if self.outside(value).what != r.UNION:
            return value
        return next(filter(fits, self._options(value)), UNKNOWN)

    def _signature(self, value: Value) -> Value:
        """What is called when `value` is: a function, or the type of one."""
        if isinstance(what := value.what, Symbol) and what.kind != r.FUNCTION:
            signatures, ancestor = self.member(what, r.CALLBACK, r.VALUE)
            if signatures:
                return self.result(signatures[0], ancestor, value)
        return value

    def _is_callable(self, value: Value) -> bool:
        is_function = isinstance(value.what, Symbol) and value.what.kind == r.FUNCTION
        return is_function or self.outside(self._signature(value)).what == r.CALLBACK

    def _called(self, file: File, term: int) -> Value:
        called = self.unwrapped(self.found(file, term).value)
        return self._signature(self._one(called, self._is_callable))

    def _argument(self, file: File, formula: Formula) -> Found:
        called, position = self._called(file, formula.of), formula.sort
        what = called.what
        ancestor, receiver = called.arguments if len(called.arguments) == 2 else (UNKNOWN,) * 2
        if isinstance(what, Symbol) and what.kind == r.CLASS:
            constructors, ancestor = self.member(what, r.CONSTRUCTORS, r.VALUE)
            what, receiver = constructors[-1] if constructors else what, called
        if isinstance(what, Symbol) and what.kind in r.CALLABLES:
            for term in what.declared.parameters[position : position + 1]:
                return Found(bound(bound(self.found(what.file, term).value, ancestor), receiver))
        outside = self.outside(called)
        taken = outside.arguments[1:] if outside.what == r.CALLBACK else ()
        return Found(taken[position]) if position < len(taken) else _NOTHING

    def _agree(self, file: File, formula: Formula) -> Found:
        return Found(reduce(common, self.values(file, formula.arguments)))

    def _narrow(self, file: File, formula: Formula) -> Found:
        guard = self.found(file, formula.of).value
        if guard.what == r.GUARD:
            proved = self.unwrapped(guard.arguments[0])
            if isinstance(proved.what, Symbol) and proved.what.kind in r.TYPES:
                return Found(proved)
        return Found(self.found(file, formula.arguments[0]).value)

    def _wrap(self, file: File, formula: Formula) -> Found:
        value = self.found(file, formula.of).value
        # `createStore(reducer)` is a store, if the project says so.
        is_object = isinstance(value.what, Symbol) and value.what.kind < r.PARAMETER
        is_object = is_object and not self._is_callable(value)
        for term in formula.arguments:
            passed = self.found(file, term)
            is_code = any(it.kind == r.CLASS or it.type in FUNCTIONS for it in passed.symbols)
            if is_code and (file.formulas[term].operation == r.DECLARED or not is_object):
                return Found(value, passed.symbols)
        return Found(value)

    def _lazy(self, file: File, formula: Formula) -> Found:
        (loaded,) = formula.arguments
        return Found(self.found(file, formula.of).value, self.found(file, loaded).symbols)

    def _new(self, file: File, formula: Formula) -> Found:
        made = self.unwrapped(self.found(file, formula.of).value)
        if isinstance(made.what, str):
            return Found(made)
        if self.syntax.overloads:
            chosen = self.overload(made, file, formula)
            return Found(made, chosen.symbols, chosen.certain)
        return Found(made, self.member(made.what, r.CONSTRUCTORS, r.VALUE)[0])

    def _call(self, file: File, formula: Formula) -> Found:
        called = self._called(file, formula.of)
        what = called.what
        if isinstance(what, Symbol) and what.kind == r.FUNCTION:
            ancestor, receiver = called.arguments if len(called.arguments) == 2 else (UNKNOWN,) * 2
            return Found(self.result(what, ancestor, receiver))
        named = self.found(file, formula.of).symbols
        if named and named[0] is what and named[0].kind in r.TYPES:
            return Found(called)  # a conversion to that type
        outside = self.outside(called)
        if outside.what == r.CALLBACK:
            return Found(outside.arguments[0])
        return Found(FOREIGN) if isinstance(what, str) and what != UNKNOWN.what else _NOTHING

    def _super(self, file: File, formula: Formula) -> Found:
        heir = self.found(file, formula.of).value.what
        bases = self.bases(heir) if isinstance(heir, Symbol) else []
        if not bases or (isinstance(bases[0].what, Symbol) and bases[0].what.kind == r.INTERFACE):
            return Found(FOREIGN)
        return Found(bases[0])

    def _generic(self, file: File, formula: Formula) -> Found:
        what = self.found(file, formula.of).value.what
        arguments = tuple(self.values(file, formula.arguments))
        if arguments and what in self.transparent_types:
            return Found(arguments[0])
        return Found(Value(what, arguments))

    def _item(self, file: File, formula: Formula) -> Found:
        value = self._one(self.found(file, formula.of).value, lambda it: self.outside(it).arguments)
        if isinstance(value.what, Symbol) and value.what.kind == r.FUNCTION:
            return Found(value)  # `Map[int]` gives a generic function its type argument
        outside = self.outside(value)
        holds_one = outside.arguments and outside.what not in (r.TUPLE, r.CALLBACK)
        return Found(outside.arguments[-1]) if holds_one else _NOTHING

    def _nth(self, file: File, formula: Formula) -> Found:
        position, value = formula.sort, self.found(file, formula.of).value
        if value.what == r.TUPLE:
            return Found(value.arguments[position]) if position < len(value.arguments) else _NOTHING
        return Found(value) if not position or value is FOREIGN else _NOTHING

    def _await(self, file: File, formula: Formula) -> Found:
        value = self.found(file, formula.of).value
        options = self._options(value)
        if all(it.what != "Promise" for it in options):
            return Found(value)
        return Found(
            _any_of(
                it.arguments[0] if it.what == "Promise" and it.arguments else it for it in options
            )
        )

    def _mixed(self, file: File, formula: Formula) -> Found:
        return Found(self.promoted(self.values(file, formula.arguments)))

    def _label(self, file: File, formula: Formula) -> Found:
        holder = self.found(file, formula.of).value
        if isinstance(holder.what, Symbol) and (member := self._member(file, formula)).symbols:
            return member
        (plain,) = formula.arguments
        is_plain = file.formulas[plain].name == formula.name and self.has_plain_labels(holder)
        return self.found(file, plain) if is_plain else _NOTHING


def _any_of(values: Iterable[Value]) -> Value:
    options = tuple({value.what: value for value in values}.values())
    return options[0] if len(options) == 1 else Value(r.UNION, options)
