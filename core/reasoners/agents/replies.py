"""The format of the agents' replies: the JSON schemas that a model is sent, and the parser.

The schemas use only the subset of JSON Schema that every provider accepts.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from core.cig.graph import ROOT, Role
from core.rdfs.model import EdgeType, VertexType
from core.rdfs.search import ANY
from core.reasoners.channel import ReplyNotes, ReplySchema, Schema, UnusableReplyError

LONGEST_REPLY = 200_000

LONGEST_LIST = 4  # items, in a strict schema

_Shape = TypeVar("_Shape")
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"(\w+)"')
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+")|,(?=\s*[]}])')
_FINDING_KEYS = ("sub_issues", "edges", "revised")
_OUTER_KEYS = ("calls", "tool", "reasoning", "sub_issues")

Probability = float | str

_TOOL_DESCRIPTIONS = {
    "search_vertex": "Find vertices by name, or by words in their code.",
    "search_edge": "Find edges. Any argument may be *.",
    "read_code": "Read a vertex's code, from a line or from its start.",
    "read_value": "Open a value of a recorded call by its path, and see which calls made it.",
    "find_calls": "Find the recorded calls whose name or values hold a text.",
    "finish": "End the search with the sub-issues that describe the symptoms.",
}


class CodeFinding(msgspec.Struct):
    vertex: str
    role: str
    score: Probability


class SubIssueFinding(msgspec.Struct):
    text: str
    code: list[CodeFinding]
    psi: Probability
    id: str = ""
    effect: str = ""
    # Its citation. A schema makes a model write all four, so an empty path means that it has none.
    call: int | None = None
    path: str | None = None
    value: str | int | float | bool | None = None
    input: str | None = None


class EdgeFinding(msgspec.Struct):
    cause: str
    effect: str
    psi: Probability


class Findings(msgspec.Struct):
    """The CausalAgent's reply, and the arguments of `finish`."""

    sub_issues: list[SubIssueFinding]
    reasoning: str | None = None
    edges: list[EdgeFinding] | None = None
    revised: list[CodeFinding] | None = None
    restated: str | None = None
    done: bool | None = None


class ToolCall(msgspec.Struct):
    tool: str
    arguments: dict[str, Any] = {}


def read_findings(reply: str, notes: ReplyNotes) -> Findings:
    return _findings_in(_json_objects(reply, notes))


def read_calls(reply: str, notes: ReplyNotes) -> list[ToolCall]:
    """Reads the SearchAgent's turn, which consists of tool calls."""
    calls: list[ToolCall] = []
    for found in _json_objects(reply, notes):
        if made := _calls_in(found):
            calls += made
        elif "sub_issues" in found:
            notes.mended.append("Took bare sub-issues as a call to finish.")
            calls.append(ToolCall("finish", found))
    if not calls:
        raise UnusableReplyError('It calls no tool. Reply with a JSON object that has "calls".')
    return calls


def read_turn(reply: str, notes: ReplyNotes, *, may_call: bool) -> Findings | list[ToolCall]:
    """Reads the CausalAgent's turn: findings or tool calls.

    A schema forces the model to write empty findings beside its calls, so those are ignored.
    """
    objects = _json_objects(reply, notes)
    calls = [call for found in objects for call in _calls_in(found)]
    if finish := next((call for call in calls if call.tool == "finish"), None):
        notes.mended.append("Took a call to finish as the answer.")
        return convert_to(finish.arguments, Findings)
    has_findings = any(found.get(name) for found in objects for name in _FINDING_KEYS)
    if calls and not has_findings:
        if not may_call:
            raise UnusableReplyError('It may make no more calls. Answer, with "sub_issues".')
        return calls
    if not calls:
        return _findings_in(objects)
    # The model wanted to see more, so it cannot be done yet.
    notes.mended.append("Took the findings, and ignored the calls that came with them.")
    return msgspec.structs.replace(_findings_in(objects), done=False)


def convert_to(value: object, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UnusableReplyError(f"{error}.") from error


def search_schema(
    vertices: Collection[str], tools: Collection[str], *, may_cite: bool = False
) -> ReplySchema:
    offered, loose = [*tools, "finish"], _SchemaParts(may_cite=may_cite)

    def reply(parts: _SchemaParts) -> Schema:
        return _object(calls=parts.calls(offered, least=1))

    functions = [
        {
            "name": name,
            "description": _TOOL_DESCRIPTIONS[name],
            "parameters": loose.arguments[name],
        }
        for name in offered
    ]
    return ReplySchema(
        reply(loose),
        reply(_SchemaParts(vertices, [ROOT], may_cite)),
        [{"type": "function", "function": function} for function in functions],
    )


def causal_schema(
    vertices: Collection[str],
    effects: Collection[str],
    tools: Collection[str],
    *,
    may_stop: bool,
    may_cite: bool = False,
) -> ReplySchema:
    def reply(parts: _SchemaParts) -> Schema:
        return _object(
            reasoning=parts.text,
            **({"calls": parts.calls(tools)} if tools else {}),
            sub_issues=parts.list(parts.sub_issue),
            edges=parts.list(_object(cause=parts.text, effect=parts.effect, psi=parts.probability)),
            revised=parts.list(parts.code),
            restated=parts.text,
            **({"done": {"type": "boolean"}} if may_stop else {}),
        )

    return ReplySchema(
        reply(_SchemaParts(may_cite=may_cite)), reply(_SchemaParts(vertices, effects, may_cite))
    )


def _findings_in(objects: list[dict[str, Any]]) -> Findings:
    # A reply that only says "done" is an answer with no sub-issues.
    found: list[dict[str, Any]] = [
        {"sub_issues": []} | one
        for one in objects
        if "sub_issues" in one or one.get("done") is True
    ]
    if not found:
        raise UnusableReplyError('It holds no JSON object with "sub_issues".')
    if any(other != found[0] for other in found):
        raise UnusableReplyError("It holds several different answers. Give one.")
    return convert_to(found[0], Findings)


def _calls_in(found: dict[str, Any]) -> list[ToolCall]:
    if "calls" in found:
        return convert_to(found["calls"] or [], list[ToolCall])
    if "tool" in found:
        return [convert_to(found, ToolCall)]
    if "name" in found and "arguments" in found:  # the format that many models were trained on
        return [convert_to({**found, "tool": found["name"]}, ToolCall)]
    return []


def _json_objects(reply: str, notes: ReplyNotes) -> list[dict[str, Any]]:
    """The JSON objects in a reply, without the model's thoughts or the text around them."""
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
            msgspec.json.encode(value)  # rejects half a surrogate pair, which cannot be stored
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
            notes.mended.append("Removed trailing commas.")
            text = text[: start.start()] + mended
        else:
            found.append(value)
            length += position - start.start()
    if found and length < len(text):
        notes.mended.append("Took the JSON out of the text or code fence around it.")
    return found


@dataclass(frozen=True)
class _SchemaParts:
    """Builds the parts of a schema.

    Given the ids, the parts are strict, so that a small model cannot invent an id or ramble.
    """

    vertices: Collection[str] = ()
    effects: Collection[str] = ()
    may_cite: bool = False

    @property
    def text(self) -> Schema:
        return {"type": "string", "maxLength": 300} if self.effects else {"type": "string"}

    @property
    def probability(self) -> Schema:
        return {"enum": [step / 20 for step in range(21)]} if self.effects else {"type": "number"}

    @property
    def effect(self) -> Schema:
        return _one_of(self.effects) if self.effects else self.text

    @property
    def code(self) -> Schema:
        vertex = _one_of(self.vertices) if self.vertices else self.text
        return _object(vertex=vertex, role=_one_of(list(Role)), score=self.probability)

    @property
    def sub_issue(self) -> Schema:
        citation: dict[str, Schema] = {
            "call": {"type": "integer"},
            "path": self.text,
            "value": self.text,
            "input": self.text,
        }
        return _object(
            id=_one_of([f"N{n + 1}" for n in range(LONGEST_LIST)]) if self.effects else self.text,
            text=self.text | ({"minLength": 10} if self.effects else {}),
            code=self.list(self.code, least=1),
            effect=self.effect,
            psi=self.probability,
            **(citation if self.may_cite else {}),
        )

    @property
    def arguments(self) -> dict[str, Schema]:
        """The schema of each tool's arguments, by the tool's name."""
        type_, number = _one_of([ANY, *VertexType]), {"type": "integer"}
        return {
            "search_vertex": _object(
                name=self.text, type=type_, in_text={"type": "boolean"}, skip=number
            ),
            "search_edge": _object(
                source=self.text,
                source_type=type_,
                relation=_one_of([ANY, *EdgeType]),
                target=self.text,
                target_type=type_,
                skip=number,
            ),
            "read_code": _object(vertex=self.text, line=number),
            "read_value": _object(call=number, path=self.text, skip=number),
            "find_calls": _object(text=self.text, skip=number),
            "finish": _object(sub_issues=self.list(self.sub_issue, least=1)),
        }

    def calls(self, tools: Collection[str], least: int = 0) -> Schema:
        each = [_object(tool=_one_of([name]), arguments=self.arguments[name]) for name in tools]
        return self.list({"anyOf": each}, least)

    def list(self, items: Schema, least: int = 0) -> Schema:
        bounds = {"minItems": least, "maxItems": LONGEST_LIST} if self.effects else {}
        return {"type": "array", "items": items, **bounds}


def _object(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _one_of(values: Collection[str]) -> Schema:
    return {"type": "string", "enum": [str(value) for value in values]}
