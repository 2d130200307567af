"""Chains: expressions reduced to a root and the steps taken from it.

`Cart().total` is ("Cart", CALL, "total"). The reader replaces a local root with the local's value,
so a stored chain starts at a module-level name or at one of the prefixed roots below.
"""

import msgspec

Chain = tuple[str, ...]

# Steps other than an attribute's name.
CALL = "()"
INSTANCE = "<>"  # an annotation: an instance of the class so far
ITEM = "[]"
EACH = "*"  # what a loop over it gives
ENTER = ">"  # what `with` gives
SECOND = ",_"  # `value` in `key, value = …`
LOCAL_SUBCLASS = "+"  # a subclass that is not a vertex; its members' names follow, with commas

# Steps that wrap the value in a container, from which a later step may take it.
IN_LIST = "[list"
IN_DICT = "[dict"
IN_PAIR = "[pair"
IN_CALL = "[call"

# Prefixes that mark the kind of a root.
MODULE = "@"  # dotted, perhaps relative
DEFINITION = "="  # a qualified name in the same file
SELF = "~"  # an instance of that class
CLS = "$"  # that class, without counting as a use of it
SUPER = "^"

UNKNOWN: Chain = ("?",)  # could be anything, so its attributes may be guessed
FOREIGN: Chain = ("!",)  # known not to be a vertex
NONE: Chain = ("-",)  # is ignored among a variable's other values

# A longer chain is a fluent call or generated code, whose type cannot be inferred anyway.
MAX_CHAIN_LENGTH = 24
# An expression with more possible values than this counts as unknown.
MAX_ALTERNATIVES = 6

_USES = msgspec.msgpack.Decoder(list[tuple[Chain, list[int]]])


class References(msgspec.Struct, array_like=True, gc=False):
    """What the reader passes to the resolver.

    Integers are positions among the file's definitions.
    """

    names: dict[str, list[Chain]] = {}  # what each module-level name is bound to
    star_imports: list[str] = []  # the modules of `from … import *`
    exported: list[str] | None = None  # __all__
    imports: list[Chain] = []
    bases: dict[int, list[Chain]] = {}
    values: dict[int, list[Chain]] = {}  # what a variable may hold, or a function return
    properties: list[int] = []
    abstract: list[int] = []
    # The uses are most of the bytes, and only resolving the file itself needs them.
    encoded_uses: bytes = msgspec.msgpack.encode([])

    def uses(self) -> list[tuple[Chain, list[int]]]:
        """Each chain, and the definitions that use it."""
        return _USES.decode(self.encoded_uses)


def dotted(name: str) -> Chain:
    return tuple(part for part in name.split(".") if part)
