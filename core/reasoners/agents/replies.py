"""Finds the JSON in a reply and checks its shape."""

import json
import re
from typing import Any, TypeVar

import msgspec

from core.reasoners.agents.asking import Remarks, UnusableReplyError

LONGEST_REPLY = 200_000

_Shape = TypeVar("_Shape")
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"(\w+)"')
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+")|,(?=\s*[]}])')
_FINDINGS = ("sub_issues", "edges", "revised")
_OUTER_KEYS = ("calls", "tool", "reasoning", "sub_issues")

Chance = float | str


class Code(msgspec.Struct):
    vertex: str
    role: str
    score: Chance


class NewSubIssue(msgspec.Struct):
    text: str
    code: list[Code]
    psi: Chance
    id: str = ""
    effect: str = ""


class Link(msgspec.Struct):
    cause: str
    effect: str
    psi: Chance


class Findings(msgspec.Struct):
    """The CausalAgent's reply, and the arguments of `finish`."""

    sub_issues: list[NewSubIssue]
    reasoning: str | None = None
    edges: list[Link] | None = None
    revised: list[Code] | None = None
    restated: str | None = None
    done: bool | None = None


class Call(msgspec.Struct):
    tool: str
    arguments: dict[str, Any] = {}


def read_findings(reply: str, remarks: Remarks) -> Findings:
    return _findings(_objects(reply, remarks))


def read_calls(reply: str, remarks: Remarks) -> list[Call]:
    """The SearchAgent's turn."""
    calls: list[Call] = []
    for found in _objects(reply, remarks):
        if made := _calls(found):
            calls += made
        elif "sub_issues" in found:
            remarks.mended.append("Took bare sub-issues as a call to finish.")
            calls.append(Call("finish", found))
    if not calls:
        raise UnusableReplyError('It calls no tool. Reply with a JSON object that has "calls".')
    return calls


def read_turn(reply: str, remarks: Remarks, *, may_call: bool) -> Findings | list[Call]:
    """The CausalAgent's. A schema makes it write empty findings beside its calls."""
    objects = _objects(reply, remarks)
    calls = [call for found in objects for call in _calls(found)]
    if finish := next((call for call in calls if call.tool == "finish"), None):
        remarks.mended.append("Took a call to finish as the answer.")
        return shaped(finish.arguments, Findings)
    has_findings = any(found.get(name) for found in objects for name in _FINDINGS)
    if calls and not has_findings:
        if not may_call:
            raise UnusableReplyError('It may make no more calls. Answer, with "sub_issues".')
        return calls
    if not calls:
        return _findings(objects)
    # What it wanted to see is a reason to go on, so this cannot be the end.
    remarks.mended.append("Took the findings, and ignored the calls that came with them.")
    return msgspec.structs.replace(_findings(objects), done=False)


def _findings(objects: list[dict[str, Any]]) -> Findings:
    # One that says it is done has answered, though it has nothing to add.
    found: list[dict[str, Any]] = [
        {"sub_issues": []} | one
        for one in objects
        if "sub_issues" in one or one.get("done") is True
    ]
    if not found:
        raise UnusableReplyError('It holds no JSON object with "sub_issues".')
    if any(other != found[0] for other in found):
        raise UnusableReplyError("It holds several different answers. Give one.")
    return shaped(found[0], Findings)


def _calls(found: dict[str, Any]) -> list[Call]:
    if "calls" in found:
        return shaped(found["calls"] or [], list[Call])
    if "tool" in found:
        return [shaped(found, Call)]
    if "name" in found and "arguments" in found:  # as many models were trained to write it
        return [shaped({**found, "tool": found["name"]}, Call)]
    return []


def shaped(value: object, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UnusableReplyError(f"{error}.") from error


def _objects(reply: str, remarks: Remarks) -> list[dict[str, Any]]:
    if not reply.strip():
        raise UnusableReplyError("It is empty.")
    if len(reply) > LONGEST_REPLY:
        raise UnusableReplyError("It is far too long.")
    text = _THINKING.sub("", reply).replace("\xa0", " ").strip()
    decoder = json.JSONDecoder(strict=False)
    found, position, length = [], 0, 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
            msgspec.json.encode(value)  # refuses half a surrogate pair, which could not be stored
        except (ValueError, RecursionError) as error:
            if start[1] not in _OUTER_KEYS:
                position = start.end()
                continue
            rest = text[start.start() :]
            mended = _STRING_OR_TRAILING_COMMA.sub(r"\1", rest)
            if mended == rest:
                # What is missing from a reply that was cut off cannot be known.
                raise UnusableReplyError(
                    f"Its JSON is cut off or broken ({error}). Keep it short and complete."
                ) from error
            remarks.mended.append("Removed trailing commas.")
            text = text[: start.start()] + mended
        else:
            found.append(value)
            length += position - start.start()
    if found and length < len(text):
        remarks.mended.append("Took the JSON out of the text or code fence around it.")
    return found
