"""How readily a person can judge a call from what the recording shows of it."""

import re
from functools import lru_cache

import numpy as np

from core.rdfs.postings import Floats
from core.runs.run import Call, Run

COMFORTABLE = 400  # characters of values
# What each hindrance leaves of a question's worth.
NO_OUTCOME = 0.5  # it returned nothing, and changed nothing that shows
OPAQUE_OUTCOME = 0.4
CUT_OUTCOME = 0.75
OPAQUE_ARGUMENT = 0.85
NAMELESS = 0.5  # a lambda or a comprehension, whose inputs are its function's variables
LATE = 0.6

_OPAQUE = re.compile(r"<[\w. ]+>|[\w.]+\(…\)")


@lru_cache(maxsize=16)
def legibility_of(run: Run) -> Floats:
    """By call, from 0 to 1."""
    names = [it.name.rpartition(".")[2] for it in run.functions]
    return np.array([_legibility(call, names[call.function]) for call in run.calls])


def _legibility(call: Call, name: str) -> float:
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
    return float(worth * (NAMELESS if name.startswith("<") else 1) * (LATE if call.late else 1))
