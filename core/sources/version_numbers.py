"""Finds the version that a report says worked, and the tag that a version has."""

import re
from collections.abc import Iterable

_VERSION = r"(?<![\w.])v?(\d+\.\d+(?:\.\d+)?)(?![\w]|\.\d)"
# Words after which a version is some other program's, or is the one that fails.
_STOP = r"\b(?:python|node|java\b|go\b|but\b|not\b|fail|br[eo]|until|since|after)|\.\s"
_FILLER = rf"(?:(?!{_STOP})[^\n,;]){{0,40}}?"
_WELL = r"(?:fine|well|ok|okay|correctly|properly|perfectly|as expected)"
_WORKED = [
    rf"(?<!n't )(?<!not )(?<!longer )(?<!never )"
    rf"\b(?:worked|works|used to work|working|passed|passes|was {_WELL})\b"
    rf"{_FILLER}\b(?:in|on|with|under|for|up to|as of)\b{_FILLER}{_VERSION}",
    rf"\b(?:last (?:known )?(?:good|working)|downgrad\w+|revert\w+|roll\w* back|going back)\b"
    rf"{_FILLER}(?<!from ){_VERSION}",
    rf"\b(?:upgrad|updat|migrat|mov|switch|regress)\w+\b{_FILLER}\bfrom\b{_FILLER}{_VERSION}",
    rf"\b(?:regression|changed?|broke\w*) between\b{_FILLER}{_VERSION}",
    rf"\b(?:did ?n[o']t|does ?n[o']t) (?:happen|occur|fail|crash)\b{_FILLER}{_VERSION}",
    rf"(?<!python ){_VERSION},? (?:\w+ ){{0,3}}?(?<!not )"
    rf"(?:worked|works|unaffected|(?:is|was) {_WELL})\b",
]


def version_that_worked(report: str) -> str | None:
    text = report[:20_000].replace("’", "'").replace("`", "")
    found = (re.search(pattern, text, re.IGNORECASE) for pattern in _WORKED)
    return next((match[1] for match in found if match), None)


def tags_of_version(version: str, tags: Iterable[str]) -> list[str]:
    """`v4.1`, `4.1.0` and `release-4_1` are all tags of version 4.1."""
    wanted = _numbers(version)
    return [tag for tag in tags if wanted and _numbers(tag) == wanted]


def _numbers(name: str) -> list[int]:
    found = re.fullmatch(r"(?:.*[^\d._]|.*\D[._])?(\d+(?:[._]\d+)+)", name)
    numbers = [int(part[:9]) for part in re.split(r"[._]", found[1])] if found else []
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers
