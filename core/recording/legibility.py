"""How readily a person can judge a call from what the recording shows of it."""

import re
from functools import lru_cache

import numpy as np

from core.rdfs.model import bare_name
from core.rdfs.text_index import Floats
from core.recording.format import Call
from core.recording.run import Function, Run

COMFORTABLE = 400  # characters of values
# What each hindrance leaves of a question's worth.
NO_OUTCOME = 0.5  # it returned nothing, and changed nothing that shows
OPAQUE_OUTCOME = 0.4
CUT_OUTCOME = 0.75
OPAQUE_ARGUMENT = 0.85
INNER = 0.7  # a function inside another, whose variables it uses unseen
LATE = 0.6

_OPAQUE = re.compile(r"<[\w. ]+>|[\w.]+\(…\)")


@lru_cache(maxsize=16)
def legibility_of(run: Run) -> Floats:
    """By call, from 0 to 1."""
    is_inner = [_is_inner(it) for it in run.functions]
    return np.array([_legibility(call, is_inner[call.function]) for call in run.calls])


def _is_inner(function: Function) -> bool:
    return function.name.rpartition(".")[2] != bare_name(function.vertex or "")


def _legibility(call: Call, is_inner: bool) -> float:
    results = [call.raised, call.returned, *call.yielded, *call.changed.values()]
    outcome = [text for text in results if text not in (None, "None") and text]
    length = sum(map(len, (*outcome, *call.arguments.values())))
    worth = (1 + length / COMFORTABLE) ** -0.2
    if not outcome:
        worth *= NO_OUTCOME
    elif all(map(_OPAQUE.fullmatch, outcome)):
        worth *= OPAQUE_OUTCOME
    elif any("…" in text for text in outcome):
        worth *= CUT_OUTCOME
    if any(_OPAQUE.fullmatch(text) for it, text in call.arguments.items() if it != "self"):
        worth *= OPAQUE_ARGUMENT
    return float(worth * (INNER if is_inner else 1) * (LATE if call.late else 1))
