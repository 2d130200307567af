"""Java's choice among overloads, by the argument types that are known."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from itertools import chain

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.inference import Inference
from core.rdfs.languages.query_based.references import Formula
from core.rdfs.languages.query_based.symbols import (
    FOREIGN,
    UNKNOWN,
    File,
    Resolved,
    Symbol,
    Value,
    substitute,
)
from core.rdfs.languages.query_based.syntax import word_set

_WIDENING = ("byte", "short", "char", "int", "long", "float", "double")
_BOXES = {name: name.title() for name in (*_WIDENING, "boolean")}
_BOXES |= {"char": "Character", "int": "Integer"}
_UNBOXED = {box: name for name, box in _BOXES.items()}
_FINAL = frozenset({"String", "Class", r.ARRAY, *_UNBOXED})
_SUPERTYPES_OF_FINAL = word_set("CharSequence Comparable Serializable Number Type Cloneable")
OBJECT_METHODS = word_set("equals hashCode toString getClass clone wait notify notifyAll")
# What the library's commonest methods return, which is often what picks an overload.
_RESULTS = {
    **dict.fromkeys(word_set("toString substring trim toLowerCase"), "String"),
    **dict.fromkeys(word_set("getSimpleName getMessage"), "String"),
    **dict.fromkeys(word_set("size length hashCode indexOf ordinal compareTo"), "int"),
    **dict.fromkeys(word_set("equals isEmpty contains containsKey startsWith endsWith"), "boolean"),
    **{f"{name}Value": name for name in _BOXES},
    "charAt": "char",
    "getClass": "Class",
}

# The costs of converting an argument. Java tries boxing, and then varargs, only if all else fails.
_TO_OBJECT, _BOXED, _VARARGS = 500, 1000, 10_000
_MAYBE, _NEVER = -1, -2
_UNNAMED = (UNKNOWN.referent, FOREIGN.referent)
_MAX_RIVALS = 4
_MAX_UNINDEXED = 16  # more overloads than this are first narrowed down through an index
_MAX_COMPARED = 128  # if more than this remain, the call is not resolved
_Candidates = list[tuple[Symbol, Value]]  # each method with the ancestor that has it


class OverloadIndex:
    """Finds the few overloads that `count` arguments could fit. They are numbered as added."""

    def __init__(self, count: int) -> None:
        self._size = 0
        self._exact: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._accepting: list[dict[str | None, list[int]]] = [{} for _ in range(count)]

    def add(self, signature: tuple[str, ...], types: Iterable[str | None]) -> None:
        """`types` has the name of each parameter's type, if that is one of the project's."""
        self._exact[signature].append(self._size)
        for accepting, type_ in zip(self._accepting, types, strict=True):
            accepting.setdefault(type_, []).append(self._size)
        self._size += 1

    def exact(self, signature: Iterable[str]) -> list[int]:
        return self._exact.get(tuple(signature), [])

    def fitting(self, arguments: list[set[str] | None], limit: int) -> list[int] | None:
        """Filters by the most selective argument. Each is given as the set of its supertypes."""
        choices = (
            [accepting.get(name, []) for name in (None, *types)]
            for accepting, types in zip(self._accepting, arguments, strict=True)
            if types is not None
        )
        few = (sorted(chain(*groups)) for groups in choices if sum(map(len, groups)) <= limit)
        return min(few, key=len, default=None)


class OverloadResolution(Inference):
    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        super().__init__(facts, project)
        self._candidates = cache(self._find_candidates)
        self._accepting = cache(self._find_accepting)
        self._index = cache(self._build_index)
        self._parameters = cache(self._find_parameters)
        self._erased_signature = cache(self._erase_signature)

    def missing_member(self, receiver: Value, name: str) -> Resolved:
        if name in _RESULTS:
            return Resolved(Value(_RESULTS[name]))
        return super().missing_member(receiver, name)

    def promoted_type(self, operands: list[Value]) -> Value:
        names = [_name(operand) for operand in operands]
        if "String" in names:
            return Value("String")
        if all(name in _WIDENING for name in names):
            return Value(max("int", *names, key=_WIDENING.index))
        return FOREIGN

    def accepts_count(self, method: Symbol, count: int) -> bool:
        signature = method.declared.signature
        return count == len(signature) or (_is_variadic(method) and count >= len(signature) - 1)

    def signatures(self, method: Symbol, ancestor: Value) -> Iterable[Hashable]:
        return method.declared.signature, self._erased_signature(method, ancestor)

    def overload(self, receiver: Value, file: File, formula: Formula) -> Resolved:
        operation, name, arguments = formula.operation, formula.name, formula.arguments
        owner = receiver.referent
        assert isinstance(owner, Symbol)
        is_outer = operation == r.NAME and owner is not file.symbols[formula.of]
        if is_outer and name in OBJECT_METHODS and owner.kind in r.TYPES:
            return Resolved(FOREIGN)  # the inner class has its own, from Object
        call = owner, name or r.CONSTRUCTORS, None if operation == r.REFERENCE else len(arguments)
        candidates = self._accepting(*call)
        given = self.values(file, arguments) if candidates else []
        if given and len(candidates) > _MAX_UNINDEXED:
            candidates = self._narrowed(candidates, self._index(*call), given)
        if len(candidates) > _MAX_COMPARED:
            return Resolved(UNKNOWN)
        if given:
            candidates = self._best(candidates, given, receiver)
        if not candidates:
            return self.missing_member(receiver, name)
        symbols = [method for method, _ in candidates]
        if operation == r.REFERENCE:
            return Resolved(UNKNOWN, symbols, len(symbols) == 1)
        value, *others = (self.result(method, above, receiver) for method, above in candidates)
        # An inner class's foreign base may have a method of that name too.
        is_hidden = False
        if is_outer and name in self.library_names:
            is_hidden = self.foreign_base(Value(file.symbols[formula.of])) is not FOREIGN
        agree = all(other.referent == value.referent for other in others)
        return Resolved(value if agree else UNKNOWN, symbols, not others and not is_hidden)

    def _find_candidates(self, owner: Symbol, name: str) -> _Candidates:
        """The methods of that name that nothing overrides."""
        found: _Candidates = []
        inherits = name != r.CONSTRUCTORS and owner.kind != r.FILE
        for ancestor in self.hierarchy(owner) if inherits else [Value(owner)]:
            if isinstance(ancestor.referent, Symbol) and name in ancestor.referent.members:
                methods = self.own_members(ancestor.referent, name, r.METHOD)
                nearer = {it for own, _ in found for it in self.signatures(own, UNKNOWN)}
                # A record's accessor may be written out.
                is_written = any(m.kind == r.FUNCTION and not m.declared.signature for m in methods)
                found += [
                    (method, ancestor)
                    for method in methods
                    if method.kind != r.ALIAS
                    and (ancestor.referent is owner or not method.declared.is_private)
                    and not (is_written and method.kind == r.COMPONENT)
                    and (not nearer or nearer.isdisjoint(self.signatures(method, ancestor)))
                ]
        return found

    def _find_accepting(self, owner: Symbol, name: str, count: int | None) -> _Candidates:
        candidates = self._candidates(owner, name)
        return [pair for pair in candidates if count is None or self.accepts_count(pair[0], count)]

    def _build_index(self, owner: Symbol, name: str, count: int) -> OverloadIndex:
        index = OverloadIndex(count)
        for method, ancestor in self._accepting(owner, name, count):
            wanted = [] if _is_variadic(method) else self._parameters(method)
            types = [_name(it) if _is_own_type(it) else None for it in wanted]
            index.add(self._erased_signature(method, ancestor), types or [None] * count)
        return index

    def _narrowed(
        self, candidates: _Candidates, index: OverloadIndex, given: list[Value]
    ) -> _Candidates:
        for method, ancestor in (candidates[at] for at in index.exact(map(self._erased, given))):
            wanted = [substitute(one, ancestor) for one in self._parameters(method)]
            if not any(map(self._cost, given, wanted)):
                return [(method, ancestor)]
        fitting = index.fitting(list(map(self._own_types, given)), _MAX_COMPARED)
        return candidates if fitting is None else [candidates[at] for at in fitting]

    def _own_types(self, argument: Value) -> set[str] | None:
        """The names of the argument's type and its supertypes, or None if they are not known."""
        if isinstance(referent := argument.referent, str):
            return None if referent in (*_UNNAMED, "null") else {referent}
        if not _is_own_type(argument):
            return None
        return {_name(above) for above in self.hierarchy(referent)}

    def _best(
        self, candidates: _Candidates, arguments: list[Value], receiver: Value
    ) -> _Candidates:
        """The candidates that the arguments may fit, except those that another certainly beats."""
        if len(candidates) == 1 and self.foreign_base(receiver) is FOREIGN:
            return candidates
        fits = []
        for method, ancestor in candidates:
            declared = self._parameters(method)
            wanted = [substitute(substitute(it, ancestor), receiver) for it in declared]
            penalty = 0
            if _is_variadic(method):
                given = _name(arguments[-1]) if len(arguments) == len(wanted) else "too few or many"
                if given != r.ARRAY and given not in _UNNAMED:
                    wanted[-1:] = wanted[-1].arguments * (len(arguments) - len(wanted) + 1)
                    penalty = _VARARGS
            costs = [self._cost(*pair) for pair in zip(arguments, wanted, strict=True)]
            if _NEVER not in costs:
                phase = penalty + (_BOXED if any(cost >= _BOXED for cost in costs) else 0)
                fits.append(((method, ancestor), phase, list(zip(costs, wanted, strict=True))))
        # A visitor may have a hundred overloads, so each is compared only with the likeliest few.
        ranked = sorted(fits, key=lambda it: it[1] + sum(_rank(cost) for cost, _ in it[2]))
        rivals = ranked[:_MAX_RIVALS]
        return [
            candidate
            for candidate, phase, fit in fits
            if not any(self._beats(*it[1:], phase, fit) for it in rivals if it[2] is not fit)
        ]

    def _beats(
        self, phase: int, fit: list[tuple[int, Value]], later: int, other: list[tuple[int, Value]]
    ) -> bool:
        is_better = phase < later
        for (cost, wanted), (their_cost, theirs) in zip(fit, other, strict=True):
            if self._erased(wanted) == self._erased(theirs):
                continue
            if cost == _MAYBE:
                return False
            if phase >= later:
                is_narrower = cost == 0 or self._cost(wanted, theirs) >= 0
                if not is_narrower or their_cost == 0:
                    return False
                is_better = True
        return is_better and phase <= later

    def _cost(self, argument: Value, parameter: Value) -> int:
        given, wanted = _name(argument), _name(parameter)
        referent, target = argument.referent, parameter.referent
        if given == wanted == r.ARRAY:
            inner, element = argument.arguments[0], parameter.arguments[0]
            is_primitive = _name(inner) in _BOXES or _name(element) in _BOXES
            differs = _name(inner) != _name(element) and _name(inner) != UNKNOWN.referent
            return _NEVER if is_primitive and differs else self._cost(inner, element)
        if given in _UNNAMED or wanted == UNKNOWN.referent:
            is_lambda = isinstance(referent, Symbol)
            return _NEVER if is_lambda and (wanted in _BOXES or wanted in _FINAL) else _MAYBE
        if referent == target or (given == wanted and str in (type(referent), type(target))):
            return 0
        if wanted in _BOXES:
            return _widening(_UNBOXED.get(given, given), wanted, given in _UNBOXED)
        if isinstance(target, Symbol) and target.kind == r.PARAMETER:
            limit = next(iter(self.bases(target)), Value("Object"))
            is_plain = isinstance(limit.referent, str) or limit.referent.kind != r.PARAMETER
            return self._cost(argument, limit) if is_plain else _MAYBE
        if given in _BOXES:
            is_above = wanted in (_BOXES[given], "Object", "Number", "Comparable", "Serializable")
            return _BOXED + (wanted != _BOXES[given]) if is_above else _NEVER
        if wanted == "Object" or given == "null":
            return _TO_OBJECT
        if isinstance(referent, str):
            if given in _FINAL:
                return _MAYBE if wanted in _SUPERTYPES_OF_FINAL else _NEVER
            is_closed = wanted in _FINAL or given == "Object"
            return _NEVER if is_closed or isinstance(target, Symbol) else _MAYBE
        for distance, above in enumerate(self.hierarchy(referent)):
            if above.referent is target or above.referent == wanted:
                return distance
        is_parameter, container = referent.kind == r.PARAMETER, referent.container
        is_open = is_parameter or referent.kind == r.ENUM
        is_open = is_open or self.foreign_base(argument) is not FOREIGN
        is_foreign = isinstance(target, str) and wanted not in _FINAL
        is_inferred = is_parameter and container and container.kind >= r.FUNCTION
        return _MAYBE if (is_open and is_foreign) or is_inferred else _NEVER

    def _find_parameters(self, method: Symbol) -> list[Value]:
        values = self.values(method.file, method.declared.parameters)
        return [
            Value(r.ARRAY, (value,))
            if spelled.endswith("...") or (spelled.endswith("]") and value.referent != r.ARRAY)
            else value
            for spelled, value in zip(method.declared.signature, values, strict=True)
        ]

    def _erase_signature(self, method: Symbol, ancestor: Value) -> tuple[str, ...]:
        return tuple([self._erased(substitute(one, ancestor)) for one in self._parameters(method)])

    def _erased(self, value: Value) -> str:
        suffix = ""
        while value.referent == r.ARRAY:
            value, suffix = value.arguments[0], suffix + r.ARRAY
        if isinstance(value.referent, Symbol) and value.referent.kind == r.PARAMETER:
            value = next(iter(self.bases(value.referent)), Value("Object"))
        return _name(value) + suffix


def _name(value: Value) -> str:
    return value.referent if isinstance(value.referent, str) else value.referent.name


def _is_own_type(value: Value) -> bool:
    return isinstance(value.referent, Symbol) and value.referent.kind in r.TYPES


def _rank(cost: int) -> int:
    return _VARARGS if cost == _MAYBE else cost


def _is_variadic(method: Symbol) -> bool:
    signature = method.declared.signature
    return bool(signature) and signature[-1].endswith("...")


def _widening(given: str, wanted: str, is_boxed: bool) -> int:
    boxing = _BOXED if is_boxed else 0
    if given == wanted:
        return boxing
    if given not in _WIDENING or wanted not in _WIDENING or wanted == "char":
        return _NEVER
    steps = _WIDENING.index(wanted) - _WIDENING.index(given)
    return steps + boxing if steps > 0 else _NEVER
