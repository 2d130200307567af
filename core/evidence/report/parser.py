"""Parses the text of an issue into its title, prose, code, names, paths and stack traces."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from core.rdfs.languages import ANY_SUFFIX, LANGUAGES
from core.rdfs.languages.language import Frame, frame_of, frame_parser
from core.rdfs.text_index import UNSPACED
from core.text import with_line_feeds

# No frame is longer. The limit keeps the patterns' work in proportion to the text.
LONGEST_FRAME = 500

# Only the start and the end of a longer report are read, as the middle is usually a log.
LONGEST_REPORT = 60_000
OPENING_LENGTH = 400

# A folder or a file may be in brackets, as in `app/(admin)/[id]/page.tsx`.
_PATH_PATTERN = (
    r"(?<![\w./\\%@-])(?:[\w./\\%@-]|(?<=[/\\])[(\[]{1,2}[\w.-]{1,40}[)\]]{1,2}(?=[/\\.])){1,300}"
    + ANY_SUFFIX
)
_LINE_REFERENCE = re.compile(
    rf"(?P<path>{_PATH_PATTERN})(?:#L|:|`?,? \(?[Ll]ine )(?P<line>\d+)", re.ASCII
)
_ARROW = re.compile(r"-+> ?(\d+)")  # older IPython marks the line in an excerpt
_NEW_TRACE = re.compile(
    "|".join([r"[\w.]*(Error|Exception)\b", *(language.trace_start for language in LANGUAGES)])
)

# Frames in languages that are not read, by whether the innermost is printed first.
_FILE = r"(?P<path>(?:\w:)?[\w.@+/\\-]+\.\w+)"
_OTHER_FRAMES = {
    False: frame_parser(
        rf'^File "{_FILE}", line (?P<line>\d+)(?P<name>)',
        rf"^(?:File )?{_FILE}:(?P<line>\d+)(?:[:,] in |: \w*(?:Error|Exception)$)(?P<name>)",
        rf"^{_FILE} in (?P<name>[\w.]+)\((?P<line>)",
    ),
    True: frame_parser(
        rf"(?:^at |^#\d+ .* |panicked at )(?:.*[ (])?{_FILE}:(?P<line>\d+)[:\d)]*$(?P<name>)",
        rf"^{_FILE}:(?P<line>\d+) \+0x(?P<name>)",
    ),
}

Trace = tuple[Frame, ...]  # innermost first, whichever way its language prints it

_HEADING_OR_ADDRESS = re.compile(
    r"^#+ [^`\n]{0,60}$|^\*\*[^`\n]{0,80}\*\*:? ?$|https?://[!-~]+", re.MULTILINE
)
# The words of the issue that `debug` writes, which are no reporter's.
_SCAFFOLDING = re.compile(
    r"^(?:Test|Parameters|Code|Expected|Actual|Traceback|Output):(?=\n```)"
    r"|(?<=\S) ended with status -?\d+$",
    re.MULTILINE,
)
_LABEL_AND_VALUE = re.compile(
    r"(?P<label>[\w \t.()/*`-]{1,34}?)(?P<sign>:\**|==| ) {0,30}"
    r"(?P<value>v?\d+\.\d[\w.+!-]{0,60}|None)(?P<remark>[\s(\[,].{0,80})?"
)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|\|.*")
_PROSE = re.compile(r"(?<!\S)[a-z]{2,}[.,]?(?!\S)|[^\x00-\x7f]{2}")
_VERSION = re.compile(r"\d\.\d+\.\d|\w==\d|\bv\d|version", re.IGNORECASE)

# How the output of pytest or unittest opens: with its command, a rule, or a mark for each test.
_TEST_OUTPUT_START = re.compile(
    r"[$%>] .*(?:pytest|unittest|manage\.py test).*|={3,}.*|_{3,} .* _{3,}|.*\[ *\d+%\]"
    r"|(?:\S+\.py )?[.FEsxX]+|\w+ \([\w.]+\) \.\.\. \w+|bringing up nodes\.\.\."
)
_FAILED_TEST = re.compile(
    r"_+ (?P<heading>(?:ERROR [a-z ]+ )?[A-Za-z][^\s\[]*)(?:\[.*\])? _+"
    r"|(?:FAILED|ERROR) (?P<id>[^\s\[]+\.py[^\s\[]*)(?:\[.*?\])?(?: - (?P<message>.*))?"
    r"|(?:FAIL|ERROR): (?P<method>\w+) \(.*"
)
_ERROR = re.compile(r"[\w.]*(?:Error|Exception)\b")

_COMMENT = re.compile(r"<!--(?:(?!<!--).){0,5000}?-->", re.DOTALL)  # a template's instructions
_CODE = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^(?:\t|    |>>> |\.\.\. |In \[\d+\]:)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(r"`([^`\n]+)`")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|#|::)[A-Za-z_$][\w$]*)*", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_.#:]|.[A-Z]")
_PATH = re.compile(rf"{_PATH_PATTERN}\b", re.ASCII)
# No name or path is this long. It is encoded data.
_BLOB = re.compile(r"[\w./\\$#:+=-]{300,}", re.ASCII)


@dataclass(frozen=True)
class Report:
    text: str
    title: str
    gist: str  # the text without headings, URLs and lists of versions
    prose: str  # the gist without its code
    code: str
    quoted: str  # what the prose puts between backticks
    names: tuple[str, ...]  # written as code, or looking like it
    prose_names: tuple[str, ...]
    paths: tuple[str, ...]  # outside the traces
    traces: tuple[Trace, ...]
    line_references: tuple[Frame, ...]

    @property
    def opening(self) -> str:
        return self.prose[:OPENING_LENGTH]


def read_report(issue: str) -> Report:
    text = _COMMENT.sub("", issue).strip() or issue
    read = _part_to_read(text)
    title, body = title_of(read)[:OPENING_LENGTH], read.partition("\n")[2]
    first_line = read.partition("\n")[0]
    code = "\n".join(match[0] for match in _CODE.finditer(read))
    prose = _CODE.sub("", read)
    quoted = "\n".join(_QUOTED.findall(prose))
    prose_names = _names(quoted) + _names_in_prose(prose)
    return Report(
        text=text,
        title=title,
        gist=f"{first_line}\n{without_boilerplate(body)}",
        prose=f"{first_line}\n{without_boilerplate(_CODE.sub('', body))}",
        code=code,
        quoted=quoted,
        names=tuple(dict.fromkeys(prose_names + _names(code))),
        prose_names=tuple(dict.fromkeys(prose_names)),
        paths=tuple(dict.fromkeys(_PATH.findall(without_frames(read)))),
        traces=read_traces(read),
        line_references=read_line_references(read),
    )


def _part_to_read(text: str) -> str:
    read = without_terminal_codes(with_line_feeds(text))
    if len(read) > LONGEST_REPORT:
        read = f"{read[: LONGEST_REPORT // 2]}\n{read[-LONGEST_REPORT // 2 :]}"
    return _BLOB.sub(" ", _SCAFFOLDING.sub("", read))


def read_traces(text: str) -> tuple[Trace, ...]:
    return _traces(text, _frame_in)


def paths_in_traces(report: Report) -> list[list[str]]:
    """Innermost first, with the frames in languages that are not read."""
    traces = _traces(_part_to_read(report.text), _any_frame_in)
    return [[frame.path for frame in trace] for trace in traces]


def _traces(
    text: str, frame_in: Callable[[str, str], tuple[Frame, bool] | None]
) -> tuple[Trace, ...]:
    traces: list[list[Frame]] = [[]]
    was_inward = False
    for before, line in pairwise(["", *_lines(text)]):
        if found := frame_in(line, before):
            frame, is_inward = found
            if is_inward != was_inward:
                traces.append([])
            traces[-1].insert(len(traces[-1]) if is_inward else 0, frame)
            was_inward = is_inward
        elif _NEW_TRACE.match(line):
            traces.append([])
        elif (arrow := _ARROW.match(line)) and traces[-1] and traces[-1][0].line is None:
            last = traces[-1][0]
            traces[-1][0] = frame_of(last.path, arrow[1], last.function)
    return tuple(dict.fromkeys(tuple(trace) for trace in traces if trace))


def read_line_references(text: str) -> tuple[Frame, ...]:
    """References such as `cart.py:12`, or a link to `cart.py#L12`, outside stack traces."""
    matches = _LINE_REFERENCE.finditer(without_frames(text))
    return tuple(dict.fromkeys(frame_of(match["path"], match["line"], None) for match in matches))


def without_frames(text: str) -> str:
    return "\n".join(
        line for line in _lines(text, longest=None) if not _frame_in(line[:LONGEST_FRAME], "")
    )


def without_boilerplate(text: str) -> str:
    """Removes what says nothing about the fault: headings, URLs and lists of versions."""
    kept = []
    for are_entries, run in groupby(text.split("\n"), _is_label_and_value):
        lines = list(run)
        # "rate: 0.15" and "result: None" look like entries too, but have no version beside them.
        if not (are_entries and any(map(_VERSION.search, lines))):
            kept += lines
    return _HEADING_OR_ADDRESS.sub("", "\n".join(kept))


def without_terminal_codes(text: str) -> str:
    if "\x1b" not in text:
        return text
    from wcwidth import strip_sequences  # late, as its tables are slow to load

    # Line by line, so that a code that was cut short cannot swallow what follows.
    return "\n".join(map(strip_sequences, text.split("\n")))


def title_of(issue: str) -> str:
    """The first line that is neither blank nor a comment, or a test runner's first failure."""
    lines = [line.strip() for line in _COMMENT.sub("", issue).split("\n")]
    first = next(filter(None, lines), issue.strip())
    failure = _first_failure(lines) if _TEST_OUTPUT_START.fullmatch(first[:LONGEST_FRAME]) else ""
    return failure or re.sub(r"^#+\s+", "", first)


def _first_failure(lines: list[str]) -> str:
    """Such as `test_total: assert 28 == 29`."""
    lines = [line[:LONGEST_FRAME] for line in lines]
    for at, line in enumerate(lines):
        if found := _FAILED_TEST.fullmatch(line):
            if summary := found["id"]:
                return ": ".join(filter(None, [summary.rpartition("::")[2], found["message"]]))
            own = list(takewhile(lambda it: not _FAILED_TEST.fullmatch(it), lines[at + 1 :]))
            # Of chained exceptions, the last one failed the test.
            errors = [
                it.removeprefix("E ").strip()
                for before, it in pairwise(["", *own])
                if (it.startswith("E  ") and before.partition(" ")[0] != "E")
                or (found["method"] and _ERROR.match(it))
            ]
            return ": ".join([found["heading"] or found["method"], *errors[-1:]])
    return ""


def _lines(text: str, longest: int | None = LONGEST_FRAME) -> Iterator[str]:
    # A trace that was pasted from a JSON log has its line ends escaped.
    text = re.sub(r"\\n(?=\\t| {2})(?:\\t)?", "\n", text)
    return (line.lstrip("> \t\xa0")[:longest].rstrip() for line in text.splitlines())


def _frame_in(line: str, before: str) -> tuple[Frame, bool] | None:
    """The frame, and whether its language prints the innermost first."""
    for language in LANGUAGES:
        is_possible = any(mark in line for mark in (*language.suffixes, *language.frame_markers))
        if is_possible and language.frame_in and (frame := language.frame_in(line, before)):
            return frame, language.is_innermost_first
    return None


def _any_frame_in(line: str, before: str) -> tuple[Frame, bool] | None:
    others = (
        (frame, is_inward)
        for is_inward, frame_in in _OTHER_FRAMES.items()
        if (frame := frame_in(line, before))
    )
    return _frame_in(line, before) or next(others, None)


def _is_label_and_value(line: str) -> bool:
    """Whether the line is like `numpy : 1.26.4`, as opposed to a sentence."""
    entry = _LABEL_AND_VALUE.fullmatch(line.strip())
    if entry is None or _PROSE.search(_BRACKETED.sub("", entry["remark"] or "")):
        return False
    words = entry["label"].strip("*- \t").lower().split()
    if entry["sign"] != " ":
        return len(words) <= 3 or "version" in words
    return entry["value"] != "None" and (len(words) == 1 or words[-1:] == ["version"])


def _names(code: str) -> list[str]:
    return [re.sub("#|::", ".", name) for name in _NAME.findall(code)]


def _names_in_prose(prose: str) -> list[str]:
    """A Latin word amid a script without spaces is a name, however plain it looks."""
    names = (
        match[0]
        for match in _NAME.finditer(prose)
        if _LOOKS_LIKE_CODE.search(match[0])
        or prose.startswith("(", match.end())
        or UNSPACED.search(prose, max(match.start() - 2, 0), match.end() + 2)
    )
    return _names(" ".join(names))
