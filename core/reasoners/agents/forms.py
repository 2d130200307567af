"""The JSON schemas of the agents' replies, in the subset that every provider accepts."""

from collections.abc import Collection
from dataclasses import dataclass

from core.cig.graph import ROOT, Role
from core.rdfs.model import EdgeType, VertexType
from core.rdfs.search import ANY
from core.reasoners.agents.asking import Form, Schema

LONGEST_LIST = 4  # in a strict shape

_PURPOSES = {
    "search_vertex": "Find vertices by name, or by words in their code.",
    "search_edge": "Find edges. Any argument may be *.",
    "read_code": "Read a vertex's code, from a line or from its start.",
    "finish": "End the search with the sub-issues that describe the symptoms.",
}


def search_form(vertices: Collection[str], tools: Collection[str]) -> Form:
    offered = [*tools, "finish"]

    def reply(shapes: _Shapes) -> Schema:
        return _object(calls=shapes.calls(offered, least=1))

    functions = [
        {"name": name, "description": _PURPOSES[name], "parameters": _Shapes().arguments[name]}
        for name in offered
    ]
    return Form(
        reply(_Shapes()),
        reply(_Shapes(vertices, [ROOT])),
        [{"type": "function", "function": function} for function in functions],
    )


def causal_form(
    vertices: Collection[str], effects: Collection[str], tools: Collection[str], *, may_stop: bool
) -> Form:
    def reply(shapes: _Shapes) -> Schema:
        return _object(
            reasoning=shapes.text,
            **({"calls": shapes.calls(tools)} if tools else {}),
            sub_issues=shapes.list(shapes.sub_issue),
            edges=shapes.list(_object(cause=shapes.text, effect=shapes.effect, psi=shapes.chance)),
            revised=shapes.list(shapes.code),
            restated=shapes.text,
            **({"done": {"type": "boolean"}} if may_stop else {}),
        )

    return Form(reply(_Shapes()), reply(_Shapes(vertices, effects)))


@dataclass(frozen=True)
class _Shapes:
    """Given the ids, the shapes are strict: a small model then cannot invent one, or ramble."""

    vertices: Collection[str] = ()
    effects: Collection[str] = ()

    @property
    def text(self) -> Schema:
        return {"type": "string", "maxLength": 300} if self.effects else {"type": "string"}

    @property
    def chance(self) -> Schema:
        return {"enum": [step / 20 for step in range(21)]} if self.effects else {"type": "number"}

    @property
    def effect(self) -> Schema:
        return _one_of(self.effects) if self.effects else self.text

    @property
    def code(self) -> Schema:
        vertex = _one_of(self.vertices) if self.vertices else self.text
        return _object(vertex=vertex, role=_one_of(list(Role)), score=self.chance)

    @property
    def sub_issue(self) -> Schema:
        return _object(
            id=_one_of([f"N{n + 1}" for n in range(LONGEST_LIST)]) if self.effects else self.text,
            text=self.text | ({"minLength": 10} if self.effects else {}),
            code=self.list(self.code, least=1),
            effect=self.effect,
            psi=self.chance,
        )

    @property
    def arguments(self) -> dict[str, Schema]:
        """By tool."""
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
