"""Leaves out what says nothing about the fault: headings, addresses and lists of versions."""

import re
from itertools import groupby

_HEADING_OR_ADDRESS = re.compile(
    r"^#+ [^`\n]{0,60}$|^\*\*[^`\n]{0,80}\*\*:? ?$|https?://[!-~]+", re.MULTILINE
)
_ENTRY = re.compile(
    r"(?P<label>[\w \t.()/*`-]{1,34}?)(?P<sign>:\**|==| ) {0,30}"
    r"(?P<value>v?\d+\.\d[\w.+!-]{0,60}|None)(?P<remark>[\s(\[,].{0,80})?"
)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|\|.*")
_PROSE = re.compile(r"(?<!\S)[a-z]{2,}[.,]?(?!\S)|[^\x00-\x7f]{2}")
_VERSION = re.compile(r"\d\.\d+\.\d|\w==\d|\bv\d|version", re.IGNORECASE)


def without_boilerplate(text: str) -> str:
    kept = []
    for are_entries, run in groupby(text.split("\n"), _is_entry):
        lines = list(run)
        # "rate: 0.15" and "result: None" look like entries too, but have no version beside them.
        if not (are_entries and any(map(_VERSION.search, lines))):
            kept += lines
    return _HEADING_OR_ADDRESS.sub("", "\n".join(kept))


def _is_entry(line: str) -> bool:
    """A label and a value, such as `numpy : 1.26.4`, as opposed to a sentence."""
    entry = _ENTRY.fullmatch(line.strip())
    if entry is None or _PROSE.search(_BRACKETED.sub("", entry["remark"] or "")):
        return False
    words = entry["label"].strip("*- \t").lower().split()
    if entry["sign"] != " ":
        return len(words) <= 3 or "version" in words
    return entry["value"] != "None" and (len(words) == 1 or words[-1:] == ["version"])
