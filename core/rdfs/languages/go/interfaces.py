"""Go's interfaces, which no type declares that it satisfies."""

from collections import defaultdict
from collections.abc import Iterator

from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.inference import Inference
from core.rdfs.languages.queried.symbols import FOREIGN, Symbol, Value, nearest
from core.rdfs.model import Edge, EdgeType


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
            if all(
                _implements(methods.get(name), want, is_generic) for name, want in wanted.items()
            ):
                yield Edge(interface.id, EdgeType.IMPLEMENTED_BY, type_.id, is_complete)
                for name, want in wanted.items():
                    is_exact = methods[name].declared.signature == want.declared.signature
                    if (owner := methods[name].container) and owner.kind != r.INTERFACE:
                        for variant in owner.members[name]:
                            yield Edge(
                                want.id,
                                EdgeType.IMPLEMENTED_BY,
                                variant.id,
                                is_complete and is_exact,
                            )


def _methods(inference: Inference, type_: Symbol) -> dict[str, Symbol]:
    """A type's own methods and those of the types that it embeds. `type A B` does not get B's."""
    is_renamed = type_.declared.value != r.UNKNOWN
    methods: dict[str, Symbol] = {}
    for above in [type_] if is_renamed else inference.ancestors(type_):
        for name, members in above.members.items():
            methods.setdefault(name, nearest(members, type_.file)[0])
    return {name: method for name, method in methods.items() if method.kind == r.FUNCTION}


def _implements(method: Symbol | None, wanted: Symbol, is_generic: bool) -> bool:
    if method is None or not (
        wanted.name[0].isupper() or method.file.package_key == wanted.file.package_key
    ):
        return False
    mine, theirs = method.declared.signature, wanted.declared.signature
    return len(mine) == len(theirs) if is_generic else mine == theirs
