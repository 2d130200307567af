"""How readily a person can judge a call from what the recording shows of it."""

import re
from functools import lru_cache

import numpy as np

from core.rdfs.model import bare_name
from core.rdfs.text_index import Floats
from core.recording.format import Call
from core.recording.run import Function, Run

_COMFORTABLE_LENGTH = 400  # characters of values
# Each obstacle multiplies a call's legibility by its factor.
_NO_OUTCOME = 0.5  # it returned nothing, and changed nothing that shows
_OPAQUE_OUTCOME = 0.4
_CUT_OUTCOME = 0.75
_OPAQUE_ARGUMENT = 0.85
_NESTED = 0.7  # a nested function in a recording of version 1, which has no closure variables
_LATE = 0.6

_OPAQUE = re.compile(r"<[\w. ]+>|[\w.]+\(…\)")


@lru_cache(maxsize=16)
def legibility_of(run: Run) -> Floats:
    """For each call, a number from 0 to 1."""
    is_nested = [not run.values and _is_nested(it) for it in run.functions]
    return np.array([_legibility(call, is_nested[call.function]) for call in run.calls])


def _is_nested(function: Function) -> bool:
    return function.name.rpartition(".")[2] != bare_name(function.vertex or "")


def _legibility(call: Call, is_nested: bool) -> float:
    results = [call.raised, call.returned, *call.yielded, *call.changed.values()]
    outcome = [text for text in results if text not in (None, "None") and text]
    length = sum(map(len, (*outcome, *call.arguments.values())))
    score = (1 + length / _COMFORTABLE_LENGTH) ** -0.2
    outcome = outcome or [it.path for it in call.changes]  # of closure variables and globals
    if not outcome:
        score *= _NO_OUTCOME
    elif all(map(_OPAQUE.fullmatch, outcome)):
        score *= _OPAQUE_OUTCOME
    elif any("…" in text for text in outcome):
        score *= _CUT_OUTCOME
    if any(_OPAQUE.fullmatch(text) for it, text in call.arguments.items() if it != "self"):
        score *= _OPAQUE_ARGUMENT
    return float(score * (_NESTED if is_nested else 1) * (_LATE if call.late else 1))
