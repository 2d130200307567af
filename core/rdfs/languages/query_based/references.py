"""What the reader passes to the resolver: a file's declarations, and its expressions as terms.

The codes are plain integers, because the inner loops cannot afford an enum's lookups.
"""

import msgspec

# Kinds of declaration.
FILE = 0
MODULE = 1  # what a file exports
PACKAGE = 2
CLASS = 3
INTERFACE = 4
ENUM = 5
NAMESPACE = 6
OBJECT = 7  # an anonymous class, an object literal or an inline type
PARAMETER = 8  # of a generic type or function
FUNCTION = 9
CONSTRUCTOR = 10
GETTER = 11
VARIABLE = 12
COMPONENT = 13  # a record's field, which is also its own accessor
ALIAS = 14  # an import, an export or an object's property: another name for something

TYPES = frozenset({CLASS, INTERFACE, ENUM, NAMESPACE})
CALLABLES = frozenset({FUNCTION, CONSTRUCTOR, GETTER})

# The name under which a class keeps its constructors.
CONSTRUCTORS = "<new>"

# Kinds of name, as bits. One name may mean a variable, a type and a method at once.
VALUE = 1
TYPE = 2
METHOD = 4
ANY = VALUE | TYPE | METHOD

# Operations. `of` is another term, except where it says "declaration".
FOREIGN = 0  # the type `name`, which is not the project's, with its type arguments
NAME = 1  # `name` as seen from the declaration `of`
DECLARED = 2  # the declaration `of` itself
IMPORT = 3  # the module `name`
MEMBER = 4
INVOKE = 5  # a method chosen by its arguments
REFERENCE = 6  # a method named without arguments
NEW = 7
CALL = 8
SUPER = 9
GENERIC = 10
ITEM = 11  # what a container holds
NTH = 12  # the result at position `name_kind`
AWAIT = 13
MIXED = 14  # arithmetic or concatenation
LABEL = 15  # a member of `of`, or else its one argument
WRAP = 16  # the call `of`, which stands for the first function or class among its arguments
LAZY = 17  # the call `of`, which loads its one argument when that is first used
ARGUMENT = 18  # the parameter type of the function `of` at position `name_kind`
NARROW = 19  # the type that the test `of` proves, or else its one argument
COMMON = 20  # the type that all its arguments have

# Foreign types that no language names.
ARRAY = "[]"
TUPLE = "(,)"
CALLBACK = "()"  # its arguments are the result type, and then the parameter types
UNION = "|"
GUARD = "is"  # a boolean which proves that the tested value has the type of its argument


class Formula(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """How to evaluate a term. A term is the index of its formula in the file's list."""

    operation: int
    name_kind: int = 0
    name: str = ""
    of: int = 0
    arguments: tuple[int, ...] = ()


# Every file's first terms and first declarations.
UNKNOWN, NULL = 0, 1
FIRST_FORMULAS = (Formula(FOREIGN, name="?"), Formula(FOREIGN, name="null"))
EXPORTS = 1


class Declaration(msgspec.Struct, array_like=True, gc=False):
    """Unlike a definition, it may lie inside a function, or have no name."""

    name: str
    kind: int
    container: int
    is_member: bool  # whether it can be looked up in its container by name
    vertex: int  # the definition that it is, or belongs to
    is_vertex: bool
    value: int  # what it holds, returns or stands for
    bases: tuple[int, ...]  # for a file: its wildcard imports
    signature: tuple[str, ...]  # the types of its parameters, as spelled
    parameters: tuple[int, ...]
    owner: str  # the type that it is a method of, where another file defines that
    is_sealed: bool  # it neither overrides nor is overridden
    is_private: bool  # it is not inherited
    modifiers: tuple[str, ...] = ()  # those that the language's rules ask for, as written


class References(msgspec.Struct, array_like=True, gc=False):
    package: str
    declarations: list[Declaration]
    formulas: list[Formula]
    uses: list[tuple[int, int]]  # a term, and the definition that uses it
