"""Go: its files and its stack traces."""

import re

from core.rdfs.languages.language import (
    Frame,
    Language,
    frame_of,
    query_based_reader,
    query_based_resolver,
)

_LOCATION = re.compile(r"^(?P<path>[^:]*:?[^:]+\.go):(?P<line>\d+)(?: \+0x\w+.*| \(0x\w+\))?$")
_CALL = re.compile(r"\.(?P<name>\w+)(?:\[\.\.\.\])?(?:-fm)?\([^()]*\)$")


def _frame_in(line: str, before: str) -> Frame | None:
    """A Go frame has two lines: the function, and then its location."""
    if not (match := _LOCATION.match(line)):
        return None
    call = _CALL.search(re.sub(r"(\.func\d+|\.\d+)+\(", "(", before))
    return frame_of(match["path"], match["line"], call["name"] if call else None)


GO = Language(
    "Go",
    (".go",),
    query_based_reader(__name__),
    query_based_resolver(__name__),
    certain_tests=r"_test\.go$",
    likely_tests=r"(^|/)testdata/",
    is_named_by_folder=True,
    frame_in=_frame_in,
    trace_start=r"goroutine \d",
)
LANGUAGES = (GO,)
