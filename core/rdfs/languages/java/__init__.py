"""Java: its files and its stack traces."""

import re

from core.rdfs.languages.language import (
    Frame,
    Language,
    frame_of,
    query_based_reader,
    query_based_resolver,
)

_FRAME = re.compile(
    r"(?<![\w$.])(?P<class>[\w$.]+)\.(?P<name>[\w$<>]+) ?"
    r"\((?P<file>[\w$]+\.java)(?::(?P<line>\d+))?\)"
)


def _frame_in(line: str, before: str) -> Frame | None:
    if not (match := _FRAME.search(line)):
        return None
    folders, name = match["class"].split(".")[:-1], match["name"]
    if name == "<init>":
        name = re.split(r"[.$]", match["class"])[-1]
    name = re.sub(r"^lambda\$(\w+)\$\d+$", r"\1", name)
    return frame_of("/".join([*folders, match["file"]]), match["line"], name)


JAVA = Language(
    "Java",
    (".java",),
    query_based_reader(__name__),
    query_based_resolver(__name__),
    likely_tests=r"(^|/)src/(\w*Test|test(Fixtures)?|it)/|[a-z0-9]Tests?\.java$",
    never_tests=r"(^|/)src/main/",
    is_named_by_folder=True,
    frame_in=_frame_in,
    trace_start="Caused by: ",
)
LANGUAGES = (JAVA,)
