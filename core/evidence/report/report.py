"""Takes the text of an issue apart: title, prose, code, names, paths and stack traces."""

import re
from dataclasses import dataclass

from core.evidence.report.boilerplate import without_boilerplate
from core.evidence.report.traces import (
    PATH,
    Trace,
    read_line_references,
    read_traces,
    without_frames,
)
from core.rdfs.languages.language import Frame
from core.rdfs.text_index import UNSPACED
from core.text import with_line_feeds

# Of a longer report, the start and the end are read. What lies between is a log.
LONGEST_REPORT = 60_000
OPENING = 400

_COMMENT = re.compile(r"<!--(?:(?!<!--).){0,5000}?-->", re.DOTALL)  # a template's instructions
_CODE = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^(?:\t|    |>>> |\.\.\. |In \[\d+\]:)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(r"`([^`\n]+)`")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|#|::)[A-Za-z_$][\w$]*)*", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_.#:]|.[A-Z]")
_PATH = re.compile(rf"{PATH}\b", re.ASCII)
# No name or path is this long. It is encoded data.
_BLOB = re.compile(r"[\w./\\$#:+=-]{300,}", re.ASCII)


@dataclass(frozen=True)
class Report:
    text: str
    title: str
    gist: str  # the text without its boilerplate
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
        return self.prose[:OPENING]


def without_terminal_codes(text: str) -> str:
    if "\x1b" not in text:
        return text
    from wcwidth import strip_sequences  # late, as its tables are slow to load

    # Line by line, so that a code that was cut short cannot swallow what follows.
    return "\n".join(map(strip_sequences, text.split("\n")))


def title_of(issue: str) -> str:
    """The first line that says anything."""
    lines = (line.strip() for line in _COMMENT.sub("", issue).split("\n"))
    return re.sub(r"^#+\s+", "", next(filter(None, lines), issue.strip()))


def read_report(issue: str) -> Report:
    text = _COMMENT.sub("", issue).strip() or issue
    read = without_terminal_codes(with_line_feeds(text))
    if len(read) > LONGEST_REPORT:
        read = f"{read[: LONGEST_REPORT // 2]}\n{read[-LONGEST_REPORT // 2 :]}"
    read = _BLOB.sub(" ", read)
    title, body = title_of(read)[:OPENING], read.partition("\n")[2]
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
