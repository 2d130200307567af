"""Reads from a function's bytecode which attributes, keys and globals it names."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType

_MAX_KEY = 60  # characters. A longer constant is a message.
# Newer versions keep a flag in the lowest bit of these instructions' argument.
_GLOBAL_SHIFT, _ATTRIBUTE_SHIFT = sys.version_info >= (3, 11), sys.version_info >= (3, 12)


def _opcode_of(statement: str, from_end: int) -> int:
    """The numbers differ by version, and importing `opcode` could hide the program's own module."""
    bytecode = compile(f"global g\n{statement}\nraise", "<opcodes>", "exec").co_code
    opcodes = [it for it in bytecode[::2] if it]
    return opcodes[opcodes.index(_RAISE) - from_end]


_RAISE = compile("raise", "<opcodes>", "exec").co_code[2 if sys.version_info >= (3, 11) else 0]
_POP_TOP = _opcode_of("g", 1)
_LOAD_GLOBAL = _opcode_of("g", 2)
_LOAD_ATTR = _opcode_of("g.a", 2)
_STORE_NAME = _opcode_of("a = 0", 1)
_STORE_GLOBAL = _opcode_of("g = 0", 1)
_STORE_ATTR = _opcode_of("g.a = 0", 1)
_DELETE_GLOBAL = _opcode_of("del g", 1)
_EXTENDED_ARG = _opcode_of("*g, g = g", 4)
YIELD_FROM = 72  # until 3.10
_RESUME = compile("", "<opcodes>", "exec").co_code[0]  # from 3.11 on


def used_names(code: CodeType) -> frozenset[str]:
    """Its attributes and globals."""
    return frozenset(name for it in _with_inline_code(code) for name in it.co_names)


def possible_keys(code: CodeType) -> frozenset[str]:
    """Its short constant texts."""
    found: list[object] = []
    for inner in _with_inline_code(code):
        for it in inner.co_consts:
            found += it if type(it) is tuple or type(it) is frozenset else (it,)
    return frozenset(it for it in found if type(it) is str and len(it) <= _MAX_KEY)


def used_globals(code: CodeType) -> dict[str, list[str]]:
    """Each global that it reads or assigns, with the attributes that it names on that global."""
    found: dict[str, list[str]] = {}
    for inner in _with_inline_code(code):
        names = inner.co_names
        attributes: list[str] | None = None
        for opcode, argument in _instructions(inner.co_code):
            if opcode == _LOAD_GLOBAL:
                attributes = found.setdefault(names[argument >> _GLOBAL_SHIFT], [])
                continue
            if opcode in (_STORE_GLOBAL, _DELETE_GLOBAL):
                found.setdefault(names[argument], [])
            elif attributes is not None and opcode in (_LOAD_ATTR, _STORE_ATTR):
                name = names[argument >> _ATTRIBUTE_SHIFT if opcode == _LOAD_ATTR else argument]
                if name not in attributes:
                    attributes.append(name)
            attributes = None
    return found


def assigned_after(code: CodeType, offset: int) -> list[str]:
    """The names that a module's statement assigns, after its instruction at that offset."""
    names: list[str] = []
    for opcode, argument in _instructions(code.co_code[offset:]):
        if opcode in (_STORE_NAME, _STORE_GLOBAL):
            names.append(code.co_names[argument])
        elif names or opcode == _POP_TOP:
            break
    return names


def _with_inline_code(code: CodeType) -> list[CodeType]:
    """A lambda or a comprehension is part of the call around it."""
    found = [code]
    for it in found:
        found += [x for x in it.co_consts if type(x) is type(code) and x.co_name.startswith("<")]
    return found


def _instructions(bytecode: bytes) -> Iterator[tuple[int, int]]:
    high = 0
    for opcode, low in zip(bytecode[::2], bytecode[1::2]):
        if opcode == _EXTENDED_ARG:
            high = (high | low) << 8
        elif opcode:  # zero marks the interpreter's caches
            yield opcode, high | low
            high = 0


def is_delegating(code: CodeType, offset: int) -> bool:
    """Whether a frame that is suspended there is in `yield from` or `await`."""
    bytecode = code.co_code
    if sys.version_info < (3, 11):
        return bytecode[offset + 2] == YIELD_FROM
    # The frame is at its RESUME or just before it, whose argument says what it resumes from.
    resume = offset if bytecode[offset] == _RESUME else offset + 2
    return bytecode[resume + 1] & 3 >= 2
