"""Takes the text of an issue apart: title, prose, code, names, paths and traceback frames."""

import re
from dataclasses import dataclass

_COMMENT = re.compile(r"<!--.{0,5000}?-->", re.DOTALL)  # an issue template's instructions
_CODE = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^(?:\t|    |>>> |\.\.\. |In \[\d+\]:)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(r"`([^`\n]+)`")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)*")
_LOOKS_LIKE_CODE = re.compile(r"[_.]|.[A-Z]")
_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]+\.py\b", re.ASCII)
_FRAMES = (
    r'File "(?P<path>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<name>\w+))?',  # Python
    r"^\s*(?:File )?(?P<path>\S+\.py):(?P<line>\d+)(?::? in (?P<name>[\w.]+)|: \w*$)",  # pytest
    r"^\s*(?P<path>\S+\.py)c? in (?P<name>\w+)\((?P<line>)",  # older IPython
)


@dataclass(frozen=True)
class Frame:
    path: str
    line: int | None
    function: str | None


@dataclass(frozen=True)
class Report:
    text: str
    title: str
    prose: str
    code: str
    names: tuple[str, ...]  # written as code, or looking like it
    paths: tuple[str, ...]
    frames: tuple[Frame, ...]  # outermost first


def title_of(issue: str) -> str:
    """The first line that says anything."""
    lines = (line.strip() for line in _COMMENT.sub("", issue).split("\n"))
    return re.sub(r"^#+\s+", "", next(filter(None, lines), issue.strip()))


def read_report(issue: str) -> Report:
    text = _COMMENT.sub("", issue).strip() or issue
    code = "\n".join(match[0] for match in _CODE.finditer(text))
    prose = _CODE.sub("", text)
    names = _NAME.findall("\n".join([*_QUOTED.findall(prose), code]))
    names += [
        match[0]
        for match in _NAME.finditer(prose)
        if _LOOKS_LIKE_CODE.search(match[0]) or prose.startswith("(", match.end())
    ]
    frames = [found for form in _FRAMES for found in re.finditer(form, text, re.MULTILINE)]
    return Report(
        text=text,
        title=title_of(issue),
        prose=prose,
        code=code,
        names=tuple(dict.fromkeys(names)),
        paths=tuple(dict.fromkeys(_PATH.findall(text))),
        frames=tuple(map(_frame, sorted(frames, key=re.Match.start))),
    )


def _frame(match: re.Match[str]) -> Frame:
    line = int(match["line"][:9]) if match["line"] else None
    return Frame(match["path"], line, (match["name"] or "").rpartition(".")[2] or None)
