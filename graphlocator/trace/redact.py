"""Masks secrets in a recording: by their names, by their shapes, and wherever they recur."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache

from msgspec.structs import replace

from core.recording.format import Call
from core.recording.values import MASK as MASK
from core.recording.values import PartChange, Value, ValueKind


class Secrecy(IntEnum):
    """How strongly a name suggests that its value is a secret."""

    NONE = 0
    POSSIBLE = 1  # a bare `key`, which is mostly a dict's
    LIKELY = 2  # a bare `token`, which is as often a lexer's
    LOGIN = 3  # `auth`, which may be a user and a password
    INHERITED = 4  # a part of a secret, or the item after a secret's name
    CERTAIN = 5


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CERTAIN_NAME = re.compile(
    r"passw(or)?d|passphrase|passcode|secret(?!ar)|credential|\b(pwd|authorization|cookies?|cvv)\b"
    r"|\b(api|access|auth|private|signing|encryption|ssh|license|master|aws) ?keys?\b"
    r"|\b(api|access|auth|refresh|bearer|session|csrf|oauth|jwt|github|gh|bot|reset) ?tokens?\b"
    r"|\b(db|user|smtp|admin) pass\b|\bsession ?id\b"
)
_LIKELY_NAME = re.compile(r"\b(tokens?|keys?|auth|jwt|bearer|salt|signature)\b")
# A name with such an ending describes a secret and does not hold one, as in `password_length`.
_METADATA_SUFFIX = re.compile(
    r"\b(len|length|count|size|type|kind|name|field|path|file|url|policy)$"
)
_SINGLE_TOKEN = re.compile(r"(?=.*\w)[\w+/=.:~!@#$%^&*-]{6,}")
_SECRET_WORD = re.compile(r"(?i)(?<![a-z])(tok|token|key|pass|sk)(?![a-z])")
_NUMBERING = re.compile(r"^\d{4}-\d\d-\d\d$|[_.:/-]\d{1,4}(?![^_.:/-])|:")  # as in `user:42`
_LETTERS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[A-Za-z])")
_COMMON_VALUES = {"password", "secret", "default", "disabled", "enabled", "required"}
_LONG_TOKEN = 12
_MIN_REMEMBERED_LENGTH = 6
_MAX_REMEMBERED = 200
_PLAIN_NAME = re.compile(
    r"(?:[a-z]{1,16}(?![a-z])|[A-Z][a-z]{2,15}(?![a-z])|[A-Z]{1,16}(?![A-Za-z])|[_./-])++"
)
_LOGIN = re.compile(r"(?<=://)[^\s/@'\"]+(?:@[^\s/@'\"]+)*(?=@)")
_KNOWN_KEY_SHAPES = re.compile(
    r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|eyJ)[\w.-]{16,}"
    r"|(?<=Bearer )[\w+/=.~-]{8,}"
    r"|(?<=PRIVATE KEY-----)[\w\s+/=]{16,}"
)
_NAMED = r"(?<![\w-])(?P<name>[\w-]{3,60})(?P<between>['\"]?[ \t]{0,3}(?:==|[=:])[ \t]{0,3}b?)"
_QUOTED = r"(?P<quote>['\"])(?P<quoted>(?:(?!(?P=quote)).)+)"
_ASSIGNED_IN_CODE = re.compile(_NAMED + _QUOTED)
_ASSIGNED = re.compile(rf"{_NAMED}(?:{_QUOTED}|(?P<bare>(?!//)[^\s&;,'\"=)]+))")
_QUICK_FILTER = re.compile(
    r"(?i)pass|pwd|secret|cred|auth|cookie|cvv|key|token|session|jwt|salt|signat"
)


@cache
def secrecy_of(name: str) -> Secrecy:
    if len(name) > 60 or not _QUICK_FILTER.search(name):
        return Secrecy.NONE
    words = " ".join(_WORDS.findall(name)).lower()
    if _METADATA_SUFFIX.search(words):
        return Secrecy.NONE
    if _CERTAIN_NAME.search(words):
        return Secrecy.CERTAIN
    if _LIKELY_NAME.search(words):
        # As `STRIPE_KEY`: a setting or a variable of the environment.
        if name.isupper() and "_" in name:
            return Secrecy.CERTAIN
        if words.endswith("auth"):
            return Secrecy.LOGIN
        return Secrecy.LIKELY if _LIKELY_NAME.search(words.replace("key", "")) else Secrecy.POSSIBLE
    return Secrecy.NONE


def secrecy_of_fields(class_name: str, secrecy: Secrecy) -> Secrecy:
    """Only certain secrecy passes on to fields, since a `token` that has fields is a lexer's."""
    is_certain = Secrecy.CERTAIN in (secrecy, secrecy_of(class_name))
    return Secrecy.CERTAIN if is_certain else Secrecy.NONE


class Redactor:
    """Remembers the secrets that it sees, to mask them under harmless names as well."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._hidden: list[str] = []

    def activate_secrets(self) -> bool:
        """Starts masking the secrets seen so far wherever they occur. True if any are new."""
        before, self._hidden = self._hidden, sorted(self._seen, key=lambda it: (-len(it), it))
        del self._hidden[_MAX_REMEMBERED:]
        return self._hidden != before

    def note_environment(self, variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            if secrecy_of(name) is Secrecy.CERTAIN and not os.path.isabs(value):  # as PWD
                self.note_if_secret(value, Secrecy.CERTAIN)

    def note_if_secret(self, text: str, secrecy: Secrecy) -> bool:
        """Returns whether the text is a secret, and remembers it if it is distinctive."""
        if not secrecy or not _is_secret(text, secrecy):
            return False
        # Hiding a mere word or a dict's key everywhere would garble ordinary values.
        if secrecy is Secrecy.CERTAIN:
            is_distinctive = text.lower() not in _COMMON_VALUES
        else:
            is_long = secrecy >= Secrecy.LIKELY and len(text) >= _LONG_TOKEN
            is_distinctive = is_long and bool(_LETTERS_AND_DIGITS.match(text))
        if is_distinctive and len(text) >= _MIN_REMEMBERED_LENGTH:
            self._seen.add(text)
        return True

    def redact(self, text: str, *, is_code: bool = False) -> str:
        """Masks known secrets, logins in URLs, well-known keys and what follows `password=`."""

        def mask(secret: str) -> str:
            # Code keeps its line numbers.
            return MASK + "\n" * secret.count("\n") if is_code else MASK

        if "://" in text:
            text = _LOGIN.sub(MASK, text)
        if len(text) > 14:
            text = _KNOWN_KEY_SHAPES.sub(lambda it: mask(it[0]), text)
        if _QUICK_FILTER.search(text):
            text = (_ASSIGNED_IN_CODE if is_code else _ASSIGNED).sub(self._redact_assignment, text)
        for secret in self._hidden:
            if secret in text:
                text = text.replace(secret, mask(secret))
        return text

    def redact_command(self, command: list[str]) -> list[str]:
        words = []
        for before, word in zip(["", *command], command, strict=False):
            flag, equals, value = word.partition("=")
            if equals and re.fullmatch(r"[\w-]+", flag) and secrecy_of(flag):
                self.note_if_secret(value, secrecy_of(flag))
                words.append(f"{flag}={MASK}")
            elif re.fullmatch(r"--?[\w-]+", before) and secrecy_of(before) and word[:1] != "-":
                self.note_if_secret(word, secrecy_of(before))
                words.append(MASK)
            else:
                words.append(self.redact(word, is_code=before == "-c"))
        return words

    def _redact_assignment(self, found: re.Match[str]) -> str:
        value = found["quoted"] or found["bare"]
        start = found[0][: -len(value)]
        secrecy = secrecy_of(found["name"])
        # A bare word may be prose, as in "password: missing", so it is not remembered.
        if self.note_if_secret(value, secrecy) if found["quoted"] else _is_secret(value, secrecy):
            return start + MASK
        return start + self.redact(value)  # as in url=…?token=…


def _is_secret(text: str, secrecy: Secrecy) -> bool:
    if secrecy in (Secrecy.NONE, Secrecy.INHERITED, Secrecy.CERTAIN):
        return bool(secrecy and text)
    if not _SINGLE_TOKEN.fullmatch(text) or "://" in text:  # a URL's secret parts are masked in it
        return False
    if _CERTAIN_NAME.search(text.lower()) or _SECRET_WORD.search(text):
        return True
    if secrecy is Secrecy.POSSIBLE:
        return not _PLAIN_NAME.fullmatch(_NUMBERING.sub("", text) or "_")
    return len(text) >= _LONG_TOKEN or not _PLAIN_NAME.fullmatch(text)


_WHOLLY_MASKED = Value(text=MASK, masked=True)
_VALUE_PARAMETERS = ("value", "val", "default", "raw", "plain", "plaintext")
_NAME = re.compile(r"[A-Za-z_][\w.-]*")
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_KEY_LABEL = re.compile(r"""\[b?(['"])(.*)\1\]""")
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
        self._masked: dict[tuple[int, Secrecy], int] = {}
        self._labels: dict[str, str] = {}
        self._masked_labels = 0

    def note_call(self, call: Call, function: str) -> None:
        secrecy = self._secrecy_of_call(call, function)
        for named in (call.inputs, call.closure, call.globals):
            for name, value in named.items():
                self._note(value, _secrecy_of_input(name, secrecy))
        for result in (call.result, *call.yields):
            self._note(result, secrecy)
        for change in call.changes:
            inner = _secrecy_of_path(change.path, secrecy)
            self._note(change.before, inner)
            self._note(change.after, inner)

    def note_the_rest(self) -> None:
        """Such as an argument as it was after a call, which tells what a changed part of it is."""
        for value in range(len(self._values)):
            self._note(value, Secrecy.NONE)

    def mask_call(self, call: Call, function: str) -> Call:
        secrecy = self._secrecy_of_call(call, function)

        def masked(named: dict[str, int]) -> dict[str, int]:
            return {it: self._mask(named[it], _secrecy_of_input(it, secrecy)) for it in named}

        return replace(
            call,
            inputs=masked(call.inputs),
            closure=masked(call.closure),
            globals=masked(call.globals),
            result=None if call.result is None else self._mask(call.result, secrecy),
            yields=[self._mask(it, secrecy) for it in call.yields],
            error=None if call.error is None else self._mask(call.error, Secrecy.NONE),
            changes=[self._mask_change(it, secrecy) for it in call.changes],
        )

    def _secrecy_of_call(self, call: Call, function: str) -> Secrecy:
        """In `put("password", value)`, one argument says that the other is a secret."""
        if any(self._secrecy_named_by(it) is Secrecy.CERTAIN for it in call.inputs.values()):
            return Secrecy.CERTAIN
        return secrecy_of(function.rpartition(".")[2])

    def _secrecy_named_by(self, value: int, shape: re.Pattern[str] = _NAME) -> Secrecy:
        it = self._values[value]
        if it.kind not in (ValueKind.TEXT, ValueKind.BYTES) or len(it.text) > 60:
            return Secrecy.NONE
        return secrecy_of(it.text) if shape.fullmatch(it.text) else Secrecy.NONE

    def _secrecies_of_parts(self, it: Value, secrecy: Secrecy) -> Iterator[Secrecy]:
        if it.kind is ValueKind.OBJECT and secrecy_of(it.text) is Secrecy.CERTAIN:
            secrecy = Secrecy.CERTAIN
        if it.kind in (ValueKind.MAP, ValueKind.OBJECT) and it.labels:
            inherited = _inherited(secrecy, is_field=it.kind is ValueKind.OBJECT)
            yield from (max(inherited, _secrecy_of_label(label)) for label in it.labels)
            return
        is_pair = len(it.parts) == 2 and it.kind is not ValueKind.SET
        announced = Secrecy.NONE
        for part in it.parts:
            yield max(secrecy, announced)
            announced = self._secrecy_named_by(part, _FLAG)
            if is_pair and secrecy is Secrecy.LOGIN:
                announced = Secrecy.CERTAIN
            elif is_pair and not announced:
                # Not certain, since two names of fields look the same.
                announced = min(self._secrecy_named_by(part), Secrecy.INHERITED)
            if announced and _FLAG.fullmatch(self._values[part].text):
                announced = min(announced, Secrecy.INHERITED)

    def _note(self, value: int | None, secrecy: Secrecy) -> None:
        if value is None or (value, secrecy) in self._noted:
            return
        self._noted.add((value, secrecy))
        it = self._values[value]
        if it.parts:
            for part, inner in zip(it.parts, self._secrecies_of_parts(it, secrecy), strict=True):
                if inner:
                    self._note(part, inner)
        elif secrecy and self._is_secret(it, secrecy):
            self._secrets[value] = min(secrecy, self._secrets.get(value, secrecy))
        elif not secrecy:
            self._redactor.redact(it.text)

    def _is_secret(self, it: Value, secrecy: Secrecy) -> bool:
        if it.has_parts:
            return False
        if it.kind is ValueKind.ATOM:
            return secrecy >= Secrecy.INHERITED and bool(_SECRET_ATOM.search(it.text))
        is_binary_key = it.kind is ValueKind.BYTES and len(it.text) >= 16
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
        head, tail = (self._redactor.redact(x) for x in (it.text[: it.gap], it.text[it.gap :]))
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
            masked = self._redactor.redact(label)
            if masked != label:
                self._masked_labels += 1
                masked = masked.replace(MASK, f"<masked {self._masked_labels}>", 1)
            self._labels[label] = masked
        return self._labels[label]

    def _mask_change(self, change: PartChange, of_call: Secrecy) -> PartChange:
        secrecy = _secrecy_of_path(change.path, of_call)

        def masked(value: int | None) -> int | None:
            # A path does not show that the item before its last step was `--password`.
            is_item = value in self._secrets and change.path.rstrip("]")[-1:].isdigit()
            inner = Secrecy.CERTAIN if is_item else secrecy
            return None if value is None else self._mask(value, inner)

        root, *steps = _STEP.findall(change.path)
        path = root + "".join(map(self._mask_label, steps))
        return PartChange(path, masked(change.before), masked(change.after))


def _secrecy_of_input(name: str, of_call: Secrecy) -> Secrecy:
    return max(secrecy_of(name), of_call) if name in _VALUE_PARAMETERS else secrecy_of(name)


@cache
def _secrecy_of_label(label: str) -> Secrecy:
    if label.startswith("."):
        return secrecy_of(label[1:])
    return secrecy_of(key[2]) if (key := _KEY_LABEL.fullmatch(label)) else Secrecy.NONE


def _secrecy_of_path(path: str, of_call: Secrecy) -> Secrecy:
    root, *steps = _STEP.findall(path)
    secrecy = _secrecy_of_input(root, of_call)
    for step in steps:
        if not step[1:-1].isdigit():
            inherited = _inherited(secrecy, is_field=step.startswith("."))
            secrecy = max(inherited, _secrecy_of_label(step))
    return secrecy


def _inherited(secrecy: Secrecy, *, is_field: bool) -> Secrecy:
    """Secrecy fades from object to object, or a secret's logger would hide all that it refers to.

    A `token` that has parts is a lexer's.
    """
    if secrecy is Secrecy.INHERITED and is_field:
        return Secrecy.LIKELY
    return Secrecy.INHERITED if secrecy >= Secrecy.INHERITED else Secrecy.NONE
