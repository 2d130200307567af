"""Splits a hint into clauses, and tells which speak against the code that they name.

A negation alone is no sign of that: "save does not clear the cache" points at both.
"""

import re

_BREAK = re.compile(
    r"(?<=[.;!?])\s+|\n+|\s[-–—]+\s|,?\s+(?:but|so)\s+|(?<!\bis)(?<!\bs)\s+and\s+(?=not\b)"
    r"|,\s+(?![^,;]{0,40}(?:,[^,;]{0,40})?\bn?or\b)",  # "not a, b or c" is one clause
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"((?:look|try|check|see|search|it is|it's)\b.+?)\s+((?:instead of|rather than)\s.+)", re.I
)
_HEDGE = r"(?:(?:\w+ly|maybe|sure|also|just)\s+)*"
_FAULT = r"(?:problem|cause|culprit|bug|issue|fault|reason|error)"
_END = r"(?:\ here|\ to\ me|\ though)?\W*$"
_NO_APOSTROPHE = re.compile(r"\b((?:is|are|was|do|does|ca)n(?=t\b)|it(?=s not\b))", re.IGNORECASE)
_DOUBTED = re.compile(
    r"(?:not|n't) (?:think|believe|suspect)\b|\bi doubt\b|\bunlikely\b", re.IGNORECASE
)
# "It is not rounded" and "it is not rounding the total" tell of the fault, and clear nothing.
_BEHAVIOUR = (
    r"(?!caused|related)\w+ed\b|\w+ing\ (?:the|an?|any|its)\b|working\b|only\b"
    r"|.*\b(?:correctly|properly|right)\b"
)
_CLEARED = re.compile(
    rf"""^(?:i(?:'m|\ am)?\ (?:pretty\ |quite\ )?(?:think|know|guess|sure)\ (?:that\ )?)?
        {_HEDGE}(?:(?:it|this|that|the\ {_FAULT})(?:'s|\ is|\ was|\ lies|\ can|\ ca)\s*{_HEDGE})?
        (?:not|n't|neither|nor)\ (?!{_BEHAVIOUR})
    | ^(?:it|this|that|the\ {_FAULT})\ does\ ?(?:not|n't)\ (?:seem\ to\ be|come\ from|lie)\b
    | (?:not|n't)\ (?:be\ )?(?:(?:the|a|an|our)\ )?
        (?:{_FAULT}|at\ fault|to\ blame|involved|related|relevant|broken|wrong|matter|it){_END}
    | \bnothing\ (?:to\ do|(?:is\ )?wrong)\b | \bno\ {_FAULT}(?:\ (?:in|with|there)\b|{_END})
    | ^leave\ .*\b(?:out|alone){_END}
    | \b(?:unrelated|irrelevant|innocent|red\ herring|ruled?\ out)\b
    | ^(?:please\ |you\ can\ )?(?:ignore|skip|forget|exclude|avoid|instead\ of|rather\ than)\s
    | \b(?:do\ not|don't|no\ need\ to|never|stop)\ (?:look|search|bother|touch|blam)
    | (?<!n't\ )(?<!not\ )\b(?:is|it's|are|looks?|seems?|works?|behaves?)\ {_HEDGE}
        (?:fine|ok|okay|correct|correctly|right|good|as\ expected){_END}""",
    re.IGNORECASE | re.VERBOSE,
)
# Words about the search itself, which say nothing about the code.
_TALK = re.compile(
    rf"""\b(?:\w+n't|{_FAULT}s?|about|actually|also|anything|around|avoid|believe|blame|bother
    |broken|cannot|caused|check|class|code|correct|correctly|definitely|doubt|exclude|expected|file
    |fine|forget|function|good|guess|here|herring|hmm|ignore|innocent|inside|instead|involved
    |irrelevant|just|lies|likely|logic|look|looking|looks|maybe|method|might|module|must|need
    |neither|never|no|not|nothing|ok|okay|out|perhaps|please|probably|rather|really|red|related
    |relevant|right|ruled?|search|see|seems?|skip|something|somewhere|stop|sure|suspect|think|touch
    |try|unlikely|unrelated|way|where|works?|wrong)\b(?![.(]\w|\(|`)""",
    re.IGNORECASE | re.VERBOSE,
)


def clauses_in(hint: str) -> list[str]:
    spelt = _NO_APOSTROPHE.sub(r"\1'", hint.replace("’", "'"))
    pieces = (piece.strip(" ,;.") for piece in _BREAK.split(spelt))
    found: list[str] = []
    for clause in (clause for piece in pieces for clause in _halves(piece)):
        if re.search(r"\w{3}", subject_of(clause)):
            found.append(clause)
        elif found and is_against(clause) and not is_against(found[-1]):
            found[-1] += f", {clause}"  # "I checked the parser, it is fine"
    return found or [hint]


def is_against(clause: str) -> bool:
    """Doubt turns it round, as in "I doubt that the parser is fine"."""
    return bool(_DOUBTED.search(clause)) != bool(_CLEARED.search(clause))


def subject_of(clause: str) -> str:
    return _TALK.sub(" ", clause)


def _halves(piece: str) -> tuple[str, ...]:
    """Only advice is split at "instead of": "returns None instead of a list" is one fault."""
    return pair.groups() if (pair := _ELSEWHERE.fullmatch(piece)) else (piece,)
