"""Chains: expressions reduced to a root and the steps taken from it.

`Cart().total` is ("Cart", CALL, "total"). The reader replaces a local root with what the local
holds, so a stored chain starts at a module-level name or at one of the marked roots below.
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
HEIR = "+"  # a subclass that is no vertex; the names of its own members follow, with commas

# Steps that put the value so far into something, for a later step to take out.
IN_LIST = "[list"
IN_DICT = "[dict"
IN_PAIR = "[pair"
IN_CALL = "[call"

# Roots, each a mark before a name.
MODULE = "@"  # dotted, perhaps relative
DEFINITION = "="  # a qualified name in the same file
SELF = "~"  # an instance of that class
CLS = "$"  # that class, without counting as a use of it
SUPER = "^"

UNKNOWN: Chain = ("?",)  # could be anything, so its attributes may be guessed
FOREIGN: Chain = ("!",)  # known not to be a vertex
NONE: Chain = ("-",)  # says nothing about what else a variable holds

# Past this, an expression is a fluent call or generated code, and its type is long lost.
LONGEST_CHAIN = 24
# What may be more things than this is taken to be unknown.
MOST_ALTERNATIVES = 6


class References(msgspec.Struct, array_like=True, gc=False):
    """What a file leaves for the resolver. Integers are positions among its definitions."""

    names: dict[str, list[Chain]] = {}  # what each module-level name is bound to
    stars: list[str] = []  # the modules of `from … import *`
    exported: list[str] | None = None  # __all__
    imports: list[Chain] = []
    uses: list[tuple[Chain, list[int]]] = []
    bases: dict[int, list[Chain]] = {}
    values: dict[int, list[Chain]] = {}  # what a variable may hold, or a function return
    properties: list[int] = []
    abstract: list[int] = []


def dotted(name: str) -> Chain:
    return tuple(part for part in name.split(".") if part)
