"""Parses a unified diff, and works out which lines of a file or a notebook it changes."""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

from unidiff.constants import DEV_NULL
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from core.errors import UserError
from core.evidence.report.parser import without_terminal_codes
from core.text import clipped, with_line_feeds

# As `patch` does, up to this many lines of context at each end of a hunk may have changed.
_MOST_FUZZ = 2
_ADVICE = "Give the output of git diff, git format-patch or diff -u."
_COLOURED = re.compile(r"^\x1b\[[\d;]*m(?:diff|@@) ", re.MULTILINE)
_GIT_HEADER = re.compile(
    r"^diff --git (?P<names>[^ \n]+ [^ \n]+ .+)\n"  # only where a name has a space
    r"(?P<about>(?:(?:old|new|deleted|(?:dis)?similarity|rename|copy|index) .*\n)*)"
    r"(?:--- (?P<old>[^\t\n]+).*\n\+\+\+ (?P<new>[^\t\n]+).*\n)?",
    re.MULTILINE,
)
# A cell's source is four levels deep in JSON indented by 1, 2 or 4. Outputs lie deeper.
_NOTEBOOK_SOURCE_LINE = re.compile(r'(?: {4}| {8}| {16})"')

# A line's number in the snapshot (none if the fix added it), and its text.
Line = tuple[int | None, str]


@dataclass(frozen=True)
class FileDiff:
    old: str | None  # as the patch spells it, prefix and all; none for an added file
    new: str | None  # none for a deleted file
    hunks: list[Hunk]
    renamed: bool
    copied: bool


def read_patch(patch: str) -> list[FileDiff]:
    if _COLOURED.search(patch):  # otherwise the codes are the patched file's own
        patch = without_terminal_codes(patch)
    # Editors and spreadsheets trim the blank context lines that end a patch.
    text = _GIT_HEADER.sub(_escape_spaces, normalize_line_ends(patch.lstrip("\ufeff")) + "\n" * 4)
    try:
        files = PatchSet(text)
    except UnidiffParseError as error:
        raise UserError(f"The patch is damaged ({clipped(str(error), 80)}). {_ADVICE}") from error
    if not files:
        raise UserError(f"The patch is not a unified diff. {_ADVICE}")
    return [_file_diff(file) for file in files]


def apply_hunks(hunks: list[Hunk], lines: list[Line], path: str) -> list[Line]:
    """The file after the hunks, each of which is placed where its context fits."""
    keys = [_match_key(text) for _, text in lines]
    after: list[Line] = []
    done = shift = 0
    for hunk in hunks:
        body = [
            (it.line_type, text)
            for it in hunk
            if it.line_type in {*" +-"}
            for text in it.value.rstrip("\n").split("\r")  # in the code graph, a CR ends a line
        ]
        stated = hunk.source_start - bool(hunk.source_length)
        at, body, skipped = _locate_hunk(body, keys, done, stated + shift, path, hunk.source_start)
        shift = at - skipped - stated
        after += lines[done:at]
        for mark, text in body:
            if mark != "-":
                after.append((None, text) if mark == "+" else lines[at])
            at += mark != "+"
        done = at
    return after + lines[done:]


def changed_notebook_lines(hunks: list[Hunk], lines: list[str]) -> list[int]:
    """The code lines that a diff of the JSON removes, and those above additions to a block."""
    code = [line.rstrip() for line in lines]
    changed = []
    for hunk in hunks:
        body = [
            (it.line_type, text) for it in hunk if (text := _notebook_string(it.value)) is not None
        ]
        old = [at for at, (mark, _) in enumerate(body) if mark != "+"]
        matcher = SequenceMatcher(None, [body[at][1] for at in old], code, autojunk=False)
        numbers = {
            old[start + offset]: line + offset + 1
            for start, line, size in matcher.get_matching_blocks()
            for offset in range(size)
        }
        # A cell's last line gains a line feed and a comma when another is put after it.
        added = {text for mark, text in body if mark == "+"}
        removed = {text for mark, text in body if mark == "-"}
        above = None
        for at, (mark, text) in enumerate(body):
            if mark != "+" and text:
                above = numbers.get(at)
            is_gone = mark == "-" and text and text not in added
            is_inside = mark == "+" and text[:1].isspace() and text not in removed
            if above and (is_gone or is_inside):
                changed.append(above)
    return changed


def normalize_line_ends(text: str) -> str:
    """Converts to LF. A lone CR stays, as in git, unless every line ends in one."""
    return re.sub(r"\r+(\n|\Z)", "\n", text) if "\n" in text.strip() else with_line_feeds(text)


def _escape_spaces(header: re.Match[str]) -> str:
    """Git does not quote a name for a space, and unidiff then splits the two names wrongly."""
    names = (header["old"], header["new"]) if header["old"] else _split_names(header)
    old, new = (_quote(name.strip()) for name in names)
    return f"diff --git {old} {new}\n{header['about']}"


def _split_names(header: re.Match[str]) -> tuple[str, str]:
    """The names are the same but for their prefixes, unless the file was renamed or copied."""
    names = header["names"].strip()
    moved = re.search(r'^(?:rename|copy) from "?(.*)\n\w+ to "?(.*)', header["about"], re.MULTILINE)
    old, new = moved.groups() if moved else ("", "")
    ways = [(names[: it.start()], names[it.end() :]) for it in re.finditer(" ", names)]
    return min(
        ways,
        key=lambda it: (
            not it[0].endswith(old),
            abs(len(it[0]) - len(old) - len(it[1]) + len(new)),
        ),
    )


def _quote(name: str) -> str:
    if " " in name and not name.startswith('"'):
        name = '"{}"'.format(name.replace("\\", "/"))
    return name.replace(" ", "\\040")


def _file_diff(file: PatchedFile) -> FileDiff:
    header = file.patch_info or ()
    return FileDiff(
        old=_path(file.source_file),
        new=_path(file.target_file),
        hunks=list(file),
        renamed=any(line.startswith("rename from ") for line in header),
        copied=any(line.startswith("copy from ") for line in header),
    )


def _path(spelled: str) -> str | None:
    # Where a tab has become spaces, diff's timestamp is still attached.
    path = re.sub(r"\s+\d{4}-\d\d-\d\d \d\d:.*", "", spelled).strip()
    if path.startswith('"'):  # git writes unusual bytes as C escapes
        escaped = codecs.decode(path.strip('"').encode(), "unicode_escape", "replace")
        return escaped.encode("latin-1", "replace").decode(errors="replace")
    return None if path == DEV_NULL else path.replace("\\", "/")


def _locate_hunk(
    body: list[tuple[str, str]], keys: list[str], first: int, near: int, path: str, line: int
) -> tuple[int, list[tuple[str, str]], int]:
    """Where a hunk starts, the part of it that fits, and how much context was cut from its top."""

    def starts(part: list[tuple[str, str]], without: str) -> list[int]:
        wanted = [_match_key(text) for mark, text in part if mark != without]
        last = len(keys) - len(wanted)
        return [at for at in range(first, last + 1) if keys[at : at + len(wanted)] == wanted]

    if found := starts(body, "+"):
        return min(found, key=lambda at: abs(at - near)), body, 0
    if any(mark != "-" and text.strip() for mark, text in body) and starts(body, "-"):
        raise UserError(
            f"{path} already has the patch's change at line {line}. "
            "Use the code from before the fix."
        )
    above, below = (len([*takewhile(lambda it: it[0] == " ", end)]) for end in (body, body[::-1]))
    for fuzz in range(1, _MOST_FUZZ + 1):
        top, bottom = (max(min(fuzz, context - 1), 0) for context in (above, below))
        part = body[top : len(body) - bottom]
        if len(found := starts(part, "+")) == 1:
            return found[0], part, top
    raise UserError(
        f"The patch does not fit {path}: the lines that it expects near line {line} are not there. "
        "Use the code that the fix was made for."
    )


def _match_key(text: str) -> str:
    """The part of a line that does not depend on its encoding or line end."""
    return text.encode("ascii", "ignore").decode().rstrip()


def _notebook_string(line: str) -> str | None:
    """nbformat writes each line of a cell as a string on a line of its own."""
    with suppress(ValueError):
        if _NOTEBOOK_SOURCE_LINE.match(line):
            return str(json.loads(line.strip().removesuffix(","))).rstrip()
    return None
