"""Go's interfaces, which no type declares that it satisfies."""

from collections import defaultdict
from collections.abc import Iterator

from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.inference import Inference
from core.rdfs.languages.queried.symbols import FOREIGN, Symbol, Value, nearest
from core.rdfs.model import Edge, EdgeType


def satisfied(inference: Inference) -> Iterator[Edge]:
    """A type implements each interface whose methods it has, with the same signatures."""
    types = {
        symbol: _methods(inference, symbol)
        for file in inference.files.values()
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
        is_whole = inference.outside(Value(interface)) is FOREIGN and not is_generic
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


def _methods(inference: Inference, type_: Symbol) -> dict[str, Symbol]:
    """Its own, and those of what it embeds. `type A B` does not get B's."""
    is_renamed = type_.declared.value != r.UNKNOWN
    methods: dict[str, Symbol] = {}
    for above in [type_] if is_renamed else inference.ancestors(type_):
        for name, members in above.members.items():
            methods.setdefault(name, nearest(members, type_.file)[0])
    return {name: method for name, method in methods.items() if method.kind == r.FUNCTION}


def _fits(method: Symbol | None, wanted: Symbol, is_generic: bool) -> bool:
    if method is None or not (wanted.name[0].isupper() or method.file.home == wanted.file.home):
        return False
    mine, theirs = method.declared.signature, wanted.declared.signature
    return len(mine) == len(theirs) if is_generic else mine == theirs
