"""Hides secrets by the names they go under, and by their place in a text."""

import re
from enum import IntEnum
from functools import cache

MASK = "<masked>"


class Secrecy(IntEnum):
    NONE = 0
    LIKELY = 1  # a bare `token` or `key`, which is as often a lexer's or a dict's
    CERTAIN = 2


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CERTAIN = re.compile(
    r"passw(or)?d|passphrase|passcode|secret(?!ar)|credential|\b(pwd|authorization|cookies?|cvv)\b"
    r"|\b(api|access|auth|private|signing|encryption|ssh|license|master|aws) ?keys?\b"
    r"|\b(api|access|auth|refresh|bearer|session|csrf|oauth|jwt|github|gh|bot|reset) ?tokens?\b"
    r"|\b(db|user|smtp|admin) pass\b|\bsession ?id\b"
)
_LIKELY = re.compile(r"\b(tokens?|keys?|auth|jwt|bearer|salt|signature)\b")
# A name that ends so tells about the secret, and does not hold it.
_ABOUT = re.compile(r"\b(len|length|count|size|type|kind|name|field|path|file|url|policy)$")
_ONE_PIECE = re.compile(r"[\w+/=.:~-]{6,}")
_PLAIN_NAME = re.compile(
    r"(?:[a-z]{1,16}(?![a-z])|[A-Z][a-z]{2,15}(?![a-z])|[A-Z]{1,16}(?![A-Za-z])|[_./-])++"
)
_LOGIN = re.compile(r"(?<=://)[^\s/@'\"]+(?:@[^\s/@'\"]+)*(?=@)")
_KNOWN = re.compile(
    r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|eyJ)[\w.-]{16,}"
    r"|(?<=Bearer )[\w+/=.~-]{8,}"
    r"|(?<=PRIVATE KEY-----)[\w\s+/=]{16,}"
)
_NAMED = r"(?<![\w-])(?P<name>[\w-]{3,60})(?P<between>['\"]?[ \t]{0,3}(?:==|[=:])[ \t]{0,3}b?)"
_QUOTED = r"(?P<quote>['\"])(?P<quoted>(?:(?!(?P=quote)).)+)"
_ASSIGNED_IN_CODE = re.compile(_NAMED + _QUOTED)
_ASSIGNED = re.compile(rf"{_NAMED}(?:{_QUOTED}|(?P<bare>(?!//)[^\s&;,'\"=)]+))")
_HINT = re.compile(r"(?i)pass|pwd|secret|cred|auth|cookie|cvv|key|token|session|jwt|salt|signat")


@cache
def secrecy_of(name: str) -> Secrecy:
    if len(name) > 60 or not _HINT.search(name):
        return Secrecy.NONE
    words = " ".join(_WORDS.findall(name)).lower()
    if _ABOUT.search(words):
        return Secrecy.NONE
    if _CERTAIN.search(words):
        return Secrecy.CERTAIN
    if _LIKELY.search(words):
        # As `STRIPE_KEY`: a setting or a variable of the environment.
        return Secrecy.CERTAIN if name.isupper() and "_" in name else Secrecy.LIKELY
    return Secrecy.NONE


def within(class_name: str, secrecy: Secrecy) -> Secrecy:
    """For the fields of an object or a dict. A `token` that has fields is a lexer's."""
    is_certain = Secrecy.CERTAIN in (secrecy, secrecy_of(class_name))
    return Secrecy.CERTAIN if is_certain else Secrecy.NONE


def is_secret(text: str, secrecy: Secrecy) -> bool:
    if secrecy is Secrecy.LIKELY:
        is_name = _PLAIN_NAME.fullmatch(text) and not _CERTAIN.search(text.lower())
        return bool(_ONE_PIECE.fullmatch(text)) and not is_name
    return secrecy is Secrecy.CERTAIN and bool(text)


def masked_text(text: str, *, is_code: bool = False) -> str:
    """Less the logins in URLs, keys of well-known shapes, and what follows `password=`."""
    if "://" in text:
        text = _LOGIN.sub(MASK, text)
    if len(text) > 14:
        text = _KNOWN.sub(lambda it: MASK + "\n" * it[0].count("\n") * is_code, text)
    if _HINT.search(text):
        text = (_ASSIGNED_IN_CODE if is_code else _ASSIGNED).sub(_masked_assignment, text)
    return text


def _masked_assignment(found: re.Match[str]) -> str:
    value = found["quoted"] or found["bare"]
    start = found[0][: -len(value)]
    if is_secret(value, secrecy_of(found["name"])):
        return start + MASK
    return start + masked_text(value)  # as in url=…?token=…


def masked_command(command: list[str]) -> list[str]:
    words = []
    for before, word in zip(["", *command], command, strict=False):
        flag, equals, _ = word.partition("=")
        if equals and re.fullmatch(r"[\w-]+", flag) and secrecy_of(flag):
            words.append(f"{flag}={MASK}")
        elif re.fullmatch(r"--?[\w-]+", before) and secrecy_of(before) and word[:1] != "-":
            words.append(MASK)
        else:
            words.append(masked_text(word, is_code=before == "-c"))
    return words
