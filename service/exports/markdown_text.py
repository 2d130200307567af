"""Writes users' text into Markdown so that it stays text."""

import re
from collections.abc import Collection, Iterable

from core.cig.authors import EXPERIMENT, PERSON
from core.cig.graph import Basis, CausalEdge, Cig, SubIssue
from core.evidence.answers import Answer
from core.rdfs.model import Vertex
from core.text import listed
from service.exploring.explorer import Explorer
from service.exploring.stored_code import cells_for
from service.repositories.code_links import github_link

MOST_NAMED = 6  # in one sentence

_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&#$|~@!]|(?<=\w):(?=\S)|(?<=www)\.|^[-+=]")
_SPAN = r"`([^`]+)`(?!`)"
# What is written as code already, or a word that may be a name.
_CODE = re.compile(_SPAN + r"|((?<![\w./:@#\\-])[^\W\d]\w*(?:\.[^\W\d]\w*)*)(?:\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]")


def escape_line(text: str) -> str:
    return _escaped(" ".join(text.split()))


def code_span(code: str) -> str:
    line, fence = " ".join(code.splitlines()), _fence(code, 1)
    padding = " " if line[:1] in "` " or line[-1:] in "` " else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def prose(text: str, names: Collection[str] = ()) -> str:
    """With code spans for `names`, and for the words that look like code."""
    line = " ".join(text.split())
    words = _CODE.finditer(line)
    return _with_spans(
        line, (it for it in words if it[1] or it[2] in names or _LOOKS_LIKE_CODE.search(it[2]))
    )


def as_written(text: str) -> str:
    """A person's words, with no code spans but their own."""
    line = " ".join(text.split())
    return _with_spans(line, re.finditer(_SPAN, line))


def with_values(text: str) -> str:
    """An experiment's words. The spaces in a value stay, since they may be what differs."""
    line = " ".join(text.splitlines())
    return _with_spans(line, re.finditer(_SPAN, line))


def some_of(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], f"{more:,} more"] if more > 1 else names)


def _with_code(text: str, code: Iterable[str]) -> str:
    """With a span wherever one of those pieces of code stands by itself."""
    # These are also plain words of the sentences about calls.
    pieces = sorted({*code} - {"", "returned", "raised", "the"}, key=len, reverse=True)
    pattern = rf"(?<!\S)({'|'.join(map(re.escape, pieces)) or '(?!)'})(?=[,.]?(?:\s|$))"
    line = " ".join(text.splitlines())
    return _with_spans(line, re.finditer(pattern, line))


def _with_spans(line: str, code: Iterable[re.Match[str]]) -> str:
    parts, end = list[str](), 0
    for found in code:
        # Two spans that touch would read as one longer fence.
        between = _escaped(line[end : found.start()]) or (" " if parts else "")
        parts += [between, code_span(found[1] or found[0])]
        end = found.end()
    return "".join(parts) + _escaped(line[end:])


def code_block(code: str, language: str) -> str:
    return f"{_fence(code, 3)}{language}\n{code}\n{_fence(code, 3)}"


def sentence_of(cig: Cig, sub_issue: SubIssue) -> str:
    """With each judged call that it stands for, however it has been worded since."""
    answers, name = cig.evidence.answers, sub_issue.mappings[0].vertex.name
    calls = {it.text: it for it in answers if it.sub_issue == sub_issue.id}  # the newest of each
    marks = (it for it in answers if it.origin and it.origin.sub_issue == sub_issue.id)
    if told := next((it for it in calls if sub_issue.text.startswith(it)), None):
        rest = sub_issue.text.removeprefix(told)
        said = code_span(told) + _with_code(rest, [calls.pop(told).path])
    elif mark := next(
        (it for it in marks if it.origin and it.origin.sentence == sub_issue.text), None
    ):
        said = origin_sentence(mark, name)
    elif sub_issue.text_by == EXPERIMENT:
        said = with_values(sub_issue.text)
    elif sub_issue.text_by == PERSON:
        said = as_written(sub_issue.text)
    else:
        said = prose(sub_issue.text, [mapping.vertex.name for mapping in sub_issue.mappings])
    if not calls:
        return said
    stop = "" if said.endswith((".", "!", "?")) else "."
    recorded = (
        f"Recorded, with a bad {code_span(it.path)}: {code_span(text)}."
        if it.path
        else f"Recorded, and judged wrong: {code_span(text)}."
        for text, it in calls.items()
    )
    return " ".join([said + stop, *recorded])


def origin_sentence(mark: Answer, maker: str = "") -> str:
    """Where a part that was marked as bad came from, with its names and its value as code."""
    assert mark.origin is not None
    path, _, value = mark.origin.value.partition(" = ")
    user = re.split(r"[( ]", mark.text)[0]
    code = [maker, user, mark.path, path, value] if value else [maker, user, mark.path]
    return _with_code(mark.origin.sentence, code)


def basis_of(edge: CausalEdge) -> str:
    """How the link is known, with its ψ or its value."""
    if edge.basis is Basis.ESTIMATED and not edge.value:
        return f"{edge.basis}, ψ {edge.psi:.2f}"
    return f"{edge.basis}: {code_span(edge.value)}" if edge.value else str(edge.basis)


def place_of(explorer: Explorer, vertex: Vertex) -> str:
    """A permalink, where the code is on GitHub."""
    place = f"{code_span(vertex.path)}, {cells_for(explorer, vertex).words(*vertex.span)}"
    link = github_link(explorer.snapshot, vertex)
    return f"[{place}]({link})" if link else place


def _escaped(text: str) -> str:
    # A number at the start would begin a list.
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", _PUNCTUATION.sub(r"\\\g<0>", text))


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])
