"""Masks the secrets in a recording's values, by the names under which each is held."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from msgspec.structs import replace

from core.recording.format import Assertion, Call, is_literal, parse_expression
from core.recording.values import MASK, PartChange, Value, ValueKind
from core.redaction import (
    PEM_MARKER,
    Redactor,
    Secrecy,
    looks_random,
    secrecy_after_flag,
    secrecy_of,
)

_WHOLLY_MASKED = Value(text=MASK, masked=True)
_LONGEST_SOURCE = 4_000  # characters of an assertion
_VALUE_PARAMETERS = ("value", "val", "default", "raw", "plain", "plaintext")
_TEXT_KINDS = (ValueKind.TEXT, ValueKind.BYTES)
_TEXT_METHODS = frozenset((*dir(str), *dir(bytes)))  # whose results hold what they are given
_NAME = re.compile(r"[A-Za-z_][\w.-]{1,59}")
_HEADER_NAME = re.compile(r"(?i)authorization|cookie|\w++(?:-\w++)++")
_KEY_LABEL = re.compile(r"""b?(['"])([^'"]*+)\1\)?\]$""")  # of a tuple, its last text
_STEP = re.compile(r"""\[(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\]])*+\]?|\.?[^.\[]+|\.""")
_SECRET_ATOM = re.compile(r"""^\d{4,}$|['"]""")  # a PIN, or the `repr` of something with a text


def redact_values(
    values: Sequence[Value],
    calls: Sequence[Call],
    function_names: Sequence[str],
    redactor: Redactor,
) -> tuple[list[Value], list[Call]]:
    """A table that holds only masked values, and the calls with their places in it.

    `function_names` is indexed by `Call.function`. The calls' short texts are left as they are.
    Afterwards, `redactor` masks the secrets of these values in any other text.
    """
    masker = _TreeMasker(values, redactor)
    for call in calls:
        masker.note_call(call, function_names[call.function])
    masker.note_the_rest()
    for call in calls:
        masker.note_changes(call, function_names[call.function])
    redactor.activate_secrets()
    masked = [masker.mask_call(it, function_names[it.function]) for it in calls]
    return list(masker.places), masked


class _TreeMasker:
    """Notes all secrets before it masks any, since one may first occur under a harmless name.

    Each value is visited once for each degree of secrecy that it is reached with.
    """

    def __init__(self, values: Sequence[Value], redactor: Redactor) -> None:
        self.places: dict[Value, int] = {}  # the new table, in order
        self._values = values
        self._redactor = redactor
        self._noted: set[tuple[int, Secrecy]] = set()
        self._secrets: dict[int, Secrecy] = {}  # with the least secrecy that makes each one
        self._held: dict[tuple[str, int], Secrecy] = {}  # the most, by a part's step and value
        self._masked: dict[tuple[int, Secrecy], int] = {}
        self._labels: dict[str, str] = {}
        self._masked_labels = 0
        texts = {at: it.text for at, it in enumerate(values) if it.kind in _TEXT_KINDS}
        # Texts that name a secret, and with them all that may say that another part is one.
        self._named = {
            at: secrecy
            for at, it in texts.items()
            if _NAME.fullmatch(it) and (secrecy := secrecy_of(it))
        }
        self._announcing = {*self._named, *(at for at, it in texts.items() if it.startswith("-"))}
        self._environments = set(_find_environments(values, redactor.environment))

    def note_call(self, call: Call, function: str) -> None:
        secrecy = self._secrecy_of_call(call, function)
        local = (step.assigned | step.changed for step in call.steps)
        for named in (call.inputs, call.closure, call.globals, *local):
            for name, value in named.items():
                self._note(value, _secrecy_of_input(name, secrecy))
        for result in (call.result, *call.yields):
            self._note(result, secrecy)
        if it := call.assertion:
            sides = (it.left, it.right), (it.left_source, it.right_source), _secrecies_of_sides(it)
            for side, source, of_side in zip(*sides, strict=True):
                self._note(side, of_side)
                if side is not None and of_side is Secrecy.CERTAIN and is_literal(source):
                    self._note_texts(side)
            self._redactor.redact(it.source, is_code=True)

    def note_changes(self, call: Call, function: str) -> None:
        for change in call.changes:
            of_call = self._secrecy_of_call(call, function)
            for side in (change.before, change.after):
                if side is not None:
                    self._note(side, self._secrecy_of_side(change.path, side, of_call))

    def note_the_rest(self) -> None:
        """The secrets that values show by themselves, with no name from a call."""
        for it in self._values:
            if it.parts:
                self._note_parts(it, Secrecy.NONE)
            self._redactor.note_text(it.text)
        for it in self._environments:
            self._redactor.note_environment(dict(_variables_in(it, self._values)))

    def mask_call(self, call: Call, function: str) -> Call:
        secrecy = self._secrecy_of_call(call, function)

        def variable(name: str, value: int) -> int:
            return self._mask(value, _secrecy_of_input(name, secrecy))

        def masked(named: dict[str, int]) -> dict[str, int]:
            return {name: variable(name, it) for name, it in named.items()}

        return replace(
            call,
            inputs=masked(call.inputs),
            closure=masked(call.closure),
            globals=masked(call.globals),
            result=None if call.result is None else self._mask(call.result, secrecy),
            yields=[self._mask(it, secrecy) for it in call.yields],
            error=None if call.error is None else self._mask(call.error, Secrecy.NONE),
            changes=[self._mask_change(it, secrecy) for it in call.changes],
            assertion=call.assertion and self._mask_assertion(call.assertion),
            steps=[it.with_values(variable) for it in call.steps],
        )

    def _mask_assertion(self, it: Assertion) -> Assertion:
        def code(text: str) -> str:
            masked = self._redactor.redact(text, is_code=True)
            return masked if len(masked) <= _LONGEST_SOURCE else masked[:_LONGEST_SOURCE] + "…"

        of_left, of_right = _secrecies_of_sides(it)
        return replace(
            it,
            left=None if it.left is None else self._mask(it.left, of_left),
            right=None if it.right is None else self._mask(it.right, of_right),
            source=code(it.source),
            left_source=code(it.left_source),
            right_source=code(it.right_source),
        )

    def _secrecy_of_call(self, call: Call, function: str) -> Secrecy:
        """In `put("password", value)`, one argument says that the other is a secret."""
        first = islice(call.inputs.items(), 3)  # as `self, section, option`
        names = (it for parameter, it in first if secrecy_of(parameter) <= Secrecy.POSSIBLE)
        if Secrecy.CERTAIN in map(self._named.get, names):
            return Secrecy.CERTAIN
        return secrecy_of(function.rpartition(".")[2])

    def _secrecy_of_side(self, path: str, value: int, of_call: Secrecy) -> Secrecy:
        """A path does not show what a part's class or neighbours say of it, but its tree did."""
        held = self._held.get((_last_step(path), value), Secrecy.NONE)
        return max(held, _secrecy_of_path(path, of_call))

    def _secrecies_of_parts(self, it: Value, secrecy: Secrecy) -> Sequence[Secrecy]:
        if secrecy is Secrecy.ENVIRONMENT or (self._environments and it in self._environments):
            return (Secrecy.ENVIRONMENT,) * len(it.parts)
        if secrecy_of(it.text) is Secrecy.CERTAIN:  # its class
            secrecy = Secrecy.CERTAIN
        if it.labels:
            secrecies = _secrecies_of_labels(it.labels, secrecy)
        else:
            of_item = min(secrecy, Secrecy.INHERITED) if it.text else secrecy
            secrecies = (of_item,) * len(it.parts)
        if secrecy is Secrecy.LOGIN and len(it.parts) == 2 and not it.labels:
            return secrecies[0], Secrecy.CERTAIN
        if self._announcing.isdisjoint(it.parts):
            return secrecies
        return list(map(max, secrecies, self._announced_secrecies(it)))

    def _announced_secrecies(self, it: Value) -> Iterator[Secrecy]:
        """What the other parts say of each. A name is not certain: it may be one of a list."""
        labels = it.labels or ("[0]",) * len(it.parts)
        fields = [_name_in(label).lower() for label in labels]
        naming = (part for x, part in zip(fields, it.parts, strict=True) if x in ("name", "key"))
        is_named = Secrecy.CERTAIN in map(self._named.get, naming)
        is_sequence = it.kind not in (ValueKind.MAP, ValueKind.SET)
        # A pair, or a header whose name is there in two spellings.
        spellings = {self._values[part].text.lower() for part in it.parts[:-1][:3]}
        name = self._named.get(it.parts[0]) if len(spellings) == 1 else None
        before, is_in_key = "", False
        for at, part in enumerate(it.parts):
            text = "" if self._values[part].has_parts else self._values[part].text
            is_item = is_sequence and _is_index(labels[at])
            if is_named and (is_item or fields[at] in ("value", "values")):
                yield Secrecy.INHERITED  # as in `{"name": "DB_PASSWORD", "value": …}`
            elif not is_item:
                yield Secrecy.NONE
            elif is_in_key and not text.startswith("-"):
                yield Secrecy.INHERITED
            elif at == len(it.parts) - 1 and name is not None:
                yield min(name, Secrecy.INHERITED)
            elif at and self._named.get(it.parts[at - 1], Secrecy.NONE) > Secrecy.POSSIBLE:
                # Names and values by turns, unless it is a list of names or of a lexer's tokens.
                is_header = _HEADER_NAME.fullmatch(before) and secrecy_of(before) is Secrecy.CERTAIN
                is_value = len(text) >= 6 and (looks_random(text) or not _NAME.fullmatch(text))
                yield Secrecy.INHERITED if is_header and is_value else Secrecy.FAINT
            else:
                yield secrecy_after_flag(before, text)
            if markers := PEM_MARKER.findall(text) if part in self._announcing else None:
                is_in_key = markers[-1] == "BEGIN"
            before = text

    def _note(self, value: int | None, secrecy: Secrecy) -> None:
        if value is None or not secrecy or (value, secrecy) in self._noted:
            return
        self._noted.add((value, secrecy))
        it = self._values[value]
        if it.has_parts:
            self._note_parts(it, secrecy)
        elif self._is_secret(it, secrecy):
            self._secrets[value] = min(secrecy, self._secrets.get(value, secrecy))

    def _note_texts(self, value: int) -> None:
        """All texts in it are secrets wherever they occur, as in the source and the message."""
        it = self._values[value]
        if it.kind in _TEXT_KINDS:
            self._redactor.note_if_secret(it.text, Secrecy.CERTAIN)
        for part in it.parts:
            self._note_texts(part)

    def _note_parts(self, it: Value, secrecy: Secrecy) -> None:
        for at, inner in enumerate(self._secrecies_of_parts(it, secrecy)):
            if inner:
                place = (_last_step(it.labels[at]) if it.labels else "[0]", it.parts[at])
                self._held[place] = max(inner, self._held.get(place, inner))
                self._note(it.parts[at], inner)
        if secrecy > Secrecy.FAINT and it.kind is ValueKind.MAP:  # as `api_keys = {"…": "ann"}`
            for key in filter(looks_random, map(_name_in, it.labels)):
                self._redactor.note_if_secret(key, secrecy)

    def _is_secret(self, it: Value, secrecy: Secrecy) -> bool:
        if it.kind is ValueKind.ATOM:
            if secrecy < Secrecy.INHERITED or not _SECRET_ATOM.search(it.text):
                return False
            return self._redactor.note_if_secret(it.text, Secrecy.INHERITED)
        is_binary_key = it.kind is ValueKind.BYTES and len(it.text) >= 16
        is_binary_key = is_binary_key and secrecy > Secrecy.FAINT
        is_binary_key = is_binary_key and not (it.text.isascii() and it.text.isprintable())
        return self._redactor.note_if_secret(it.text, secrecy) or is_binary_key

    def _mask(self, value: int, secrecy: Secrecy) -> int:
        place = self._masked.get((value, secrecy))
        if place is None:
            is_secret = value in self._secrets and secrecy >= self._secrets[value]
            masked = _WHOLLY_MASKED if is_secret else self._masked_value(value, secrecy)
            place = self.places.setdefault(masked, len(self.places))
            self._masked[value, secrecy] = place
        return place

    def _masked_value(self, value: int, secrecy: Secrecy) -> Value:
        it = self._values[value]
        if it.has_parts and it.text.isidentifier():  # its class
            head, tail = "", it.text
        elif it.missing and it.kind in _TEXT_KINDS:
            head, tail = self._redactor.redact_ends(it.text[: it.gap], it.text[it.gap :])
        else:
            head, tail = "", self._redactor.redact(it.text)
        if head + tail != it.text:
            if head + tail == MASK and not it.has_parts:
                return _WHOLLY_MASKED
            it = replace(it, text=head + tail, gap=len(head), masked=True)
        if not it.parts:
            return it
        parts = tuple(map(self._mask, it.parts, self._secrecies_of_parts(it, secrecy)))
        labels = tuple(map(self._mask_label, it.labels))
        return replace(it, parts=parts, labels=labels, masked=it.masked or labels != it.labels)

    def _mask_label(self, label: str) -> str:
        """Masked labels are numbered, so that each still names one part, in trees and in paths."""
        if label not in self._labels:
            is_field = label.startswith(".") and not looks_random(label)
            masked = label if is_field else self._redactor.redact(label)
            if masked != label:
                self._masked_labels += 1
                masked = masked.replace(MASK, f"<masked {self._masked_labels}>", 1)
            self._labels[label] = masked
        return self._labels[label]

    def _mask_change(self, change: PartChange, of_call: Secrecy) -> PartChange:
        root, *steps = _STEP.findall(change.path)

        def masked(value: int | None) -> int | None:
            if value is None:
                return None
            return self._mask(value, self._secrecy_of_side(change.path, value, of_call))

        path = root + "".join(map(self._mask_label, steps))
        return PartChange(path, masked(change.before), masked(change.after))


def _find_environments(values: Sequence[Value], environment: Mapping[str, str]) -> Iterator[Value]:
    """Copies of the environment or of some of it, which the program may have added to."""
    texts = {*environment.values(), *map("=".join, environment.items())}
    known = {at for at, it in enumerate(values) if it.kind in _TEXT_KINDS and it.text in texts}
    known |= {at for at, it in enumerate(values) if len(it.parts) == 2 and it.parts[1] in known}
    for it in values:
        if it.kind is ValueKind.MAP and _has_names_of_environment(it.labels):
            yield it
        elif not known.isdisjoint(it.parts):
            same = sum(environment.get(name) == text for name, text in _variables_in(it, values))
            if same * (4 if it.missing else 2) > len(it.parts):
                yield it


@cache
def _has_names_of_environment(labels: tuple[str, ...]) -> bool:
    """For a program that was started with other values than the recorder was."""
    names = set(map(_name_in, labels))
    return "GRAPHLOCATOR_TRACE" in names or {"PATH", "HOME"} <= names


def _variables_in(it: Value, values: Sequence[Value]) -> Iterator[tuple[str, str]]:
    """Its parts as names and texts, whether they are entries, pairs or `NAME=text`."""
    for label, place in it.labelled_parts.items():
        part = values[place]
        if len(part.parts) == 2 and _is_index(label):
            yield values[part.parts[0]].text, values[part.parts[1]].text
        elif part.kind in _TEXT_KINDS:
            name, _, text = part.text.partition("=")
            yield (name, text) if _is_index(label) else (_name_in(label), part.text)


def _secrecies_of_sides(it: Assertion) -> tuple[Secrecy, Secrecy]:
    """What a secret is compared with is one too."""
    left, right = (_secrecy_of_code(parse_expression(x)) for x in (it.left_source, it.right_source))
    if it.operator in ("in", "not in"):
        # What is looked for in `credentials` is mostly a name, which would be masked everywhere.
        return max(left, min(right, Secrecy.INHERITED)), max(left, right)
    return (max(left, right),) * 2


def _secrecy_of_code(node: ast.AST | None) -> Secrecy:
    """As of the path that it spells, or else of the most secret name in it.

    `get("password")` counts as `["password"]`.
    """
    match node:
        case ast.Name(name):
            return secrecy_of(name)
        case ast.Attribute(holder, name):
            return _secrecy_of_step(f".{name}", _secrecy_of_code(holder))
        case ast.Subscript(holder, ast.Constant(key)):
            return _secrecy_of_step(f"[{key!r}]", _secrecy_of_code(holder))
        case ast.Call(ast.Attribute(_, "get" | "getenv" | "pop"), [ast.Constant(str(key)), *rest]):
            return max(secrecy_of(key), *map(_secrecy_of_code, [node.func, *rest]))
        case ast.Call(ast.Name("str" | "repr" | "bytes" | "list" | "sorted"), [inner, *_]):
            return _secrecy_of_code(inner)
        case ast.Call(ast.Attribute(text, method), arguments, keywords) if method in _TEXT_METHODS:
            return max(map(_secrecy_of_code, [text, *arguments, *keywords]))
        case ast.Call(function, arguments, keywords):
            # The result may hold an argument, but is often a mere word such as "denied".
            given = max(map(_secrecy_of_code, [*arguments, *keywords]), default=Secrecy.NONE)
            return max(_secrecy_of_code(function), min(given, Secrecy.INHERITED))
        case ast.AST():
            return max(map(_secrecy_of_code, ast.iter_child_nodes(node)), default=Secrecy.NONE)
    return Secrecy.NONE


def _secrecy_of_input(name: str, of_call: Secrecy) -> Secrecy:
    return max(secrecy_of(name), of_call) if name in _VALUE_PARAMETERS else secrecy_of(name)


@cache
def _name_in(label: str) -> str:
    """A field's name, or a key that is a text."""
    if label.startswith("."):
        return label[1:]
    return key[2] if (key := _KEY_LABEL.search(label)) else ""


def _is_index(label: str) -> bool:
    return label.startswith("[") and label[1:-1].isdigit()


@cache
def _last_step(path: str) -> str:
    """All indexes count as one, since a change may name an item by its old place or its new."""
    step: str = _STEP.findall(path)[-1]
    return "[0]" if _is_index(step) else step


def _secrecy_of_path(path: str, of_call: Secrecy) -> Secrecy:
    root, *steps = _STEP.findall(path)
    secrecy = _secrecy_of_input(root, of_call)
    for step in steps:
        secrecy = _secrecy_of_step(step, secrecy)
    return secrecy


@cache
def _secrecies_of_labels(labels: tuple[str, ...], outer: Secrecy) -> tuple[Secrecy, ...]:
    return tuple(_secrecy_of_step(it, outer) for it in labels)


@cache
def _secrecy_of_step(label: str, outer: Secrecy) -> Secrecy:
    """Secrecy fades from object to object, or a secret's logger would hide all that it refers to.

    Less than that passes on only faintly, since a `token` that has parts is mostly a lexer's.
    """
    if _is_index(label):
        return min(outer, Secrecy.INHERITED)
    if outer is Secrecy.INHERITED and label.startswith("."):
        inherited = Secrecy.POSSIBLE
    elif outer >= Secrecy.INHERITED:
        inherited = Secrecy.INHERITED
    elif outer <= Secrecy.POSSIBLE and label.startswith("."):
        inherited = Secrecy.NONE
    else:
        inherited = min(outer, Secrecy.FAINT)
    return max(inherited, secrecy_of(_name_in(label)))
