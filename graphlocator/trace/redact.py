"""Masks secrets in a recording: by their names, by their shapes, and wherever they recur."""

import os
import re
from collections.abc import Mapping
from enum import IntEnum
from functools import cache

MASK = "<masked>"


class Secrecy(IntEnum):
    """How strongly a name suggests that its value is a secret."""

    NONE = 0
    POSSIBLE = 1  # a bare `key`, which is mostly a dict's
    LIKELY = 2  # a bare `token`, which is as often a lexer's
    CERTAIN = 3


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
            is_long = secrecy is Secrecy.LIKELY and len(text) >= _LONG_TOKEN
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
    if secrecy in (Secrecy.NONE, Secrecy.CERTAIN):
        return bool(secrecy and text)
    if not _SINGLE_TOKEN.fullmatch(text) or "://" in text:  # a URL's secret parts are masked in it
        return False
    if _CERTAIN_NAME.search(text.lower()) or _SECRET_WORD.search(text):
        return True
    if secrecy is Secrecy.POSSIBLE:
        return not _PLAIN_NAME.fullmatch(_NUMBERING.sub("", text) or "_")
    return len(text) >= _LONG_TOKEN or not _PLAIN_NAME.fullmatch(text)
