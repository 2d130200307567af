"""Reads one file of a query-based language into its definitions and references."""

import msgspec

from core.rdfs.facts import Definition, ParsedFile
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.expressions import ExpressionReader
from core.rdfs.languages.queried.outline import Outline
from core.rdfs.languages.queried.parsing import parse
from core.rdfs.languages.queried.references import Declaration, References
from core.rdfs.languages.queried.scopes import DeclarationDraft
from core.rdfs.languages.queried.syntax import Syntax, text_of
from core.rdfs.model import VARIABLES, VertexType

_VERTEX_TYPES = {
    r.CLASS: VertexType.CLASS,
    r.NAMESPACE: VertexType.CLASS,
    r.INTERFACE: VertexType.INTERFACE,
    r.ENUM: VertexType.ENUM,
}


def read(text: str, syntax: Syntax) -> ParsedFile:
    groups, problem = parse(text, syntax)
    outline = Outline(groups, syntax)
    expressions = ExpressionReader(groups, outline)
    vertices = _Vertices(outline, lines=text.count("\n") + (not text.endswith("\n")))
    enclosing = vertices.enclosing
    declarations = [_declaration(draft, vertices, expressions) for draft in outline.drafts]
    uses = sorted({(term, enclosing[user]) for term, user in expressions.uses})
    references = References(outline.package, declarations, list(expressions.terms), uses)
    literals = [(enclosing[user.position], literal) for user, literal in outline.literals]
    for draft in outline.drafts:
        draft.members.clear()  # without cycles, the tree is freed at once and not by the collector
    return ParsedFile(vertices.definitions, literals, msgspec.msgpack.encode(references), problem)


class _Vertices:
    """Decides which declarations are definitions. Those that share a qualified name are one."""

    def __init__(self, outline: Outline, lines: int) -> None:
        self.definitions = [Definition("", VertexType.FILE, -1, [(1, lines)])]
        self.by_draft = {outline.file: 0}
        self._positions: dict[str, int] = {}
        self._globals = outline.file.members
        self._overloads = outline.syntax.overloads
        for draft in outline.drafts:
            if (
                draft.may_be_vertex
                and draft.kind not in (r.ALIAS, r.PARAMETER)
                and _is_named(draft)
            ):
                self._define(draft)
        self.enclosing: list[int] = []
        for draft in outline.drafts:
            vertex = self.by_draft.get(draft)
            if vertex is None:
                parent = draft.container or outline.file
                is_earlier = parent.position < draft.position
                vertex = (
                    self.enclosing[parent.position] if is_earlier else self.by_draft.get(parent, 0)
                )
            self.enclosing.append(vertex)
            self.definitions[vertex].branches += draft.branches

    def _define(self, draft: DeclarationDraft) -> int:
        """Defines the container first, even if it is a property that would not be a vertex alone."""
        if draft in self.by_draft:
            return self.by_draft[draft]
        parent = draft.container
        while parent and parent.kind != r.FILE and not _is_named(parent):
            parent = parent.container
        assert parent is not None
        container = self._define(parent)
        name = ".".join(filter(None, (self.definitions[container].name, draft.owner, draft.name)))
        if self._overloads and draft.kind in r.CALLABLES:
            name += f"({','.join(spelled for spelled, _ in draft.signature)})"
        type_ = self._type(draft, is_free=parent.kind in (r.FILE, r.NAMESPACE) and not draft.owner)
        position = self.by_draft[draft] = self._positions.setdefault(name, len(self.definitions))
        if position == len(self.definitions):
            self.definitions.append(Definition(name, type_, container, []))
        definition = self.definitions[position]
        if definition.type in VARIABLES or type_ is VertexType.CLASS:
            definition.type = type_
        if draft.span not in definition.spans:
            definition.spans.append(draft.span)
        return position

    def _type(self, draft: DeclarationDraft, is_free: bool) -> VertexType:
        if (draft.kind in r.CALLABLES or self._wraps_function(draft)) and not draft.wraps.stores:
            return VertexType.FUNCTION if is_free else VertexType.METHOD
        return _VERTEX_TYPES.get(draft.kind, VertexType.GLOBAL_VAR if is_free else VertexType.FIELD)

    def _wraps_function(self, draft: DeclarationDraft) -> bool:
        named = (self._globals.get(text_of(name)) for name in draft.wraps.names[:1])
        return bool(draft.wraps.functions) or any(it and it.kind == r.FUNCTION for it in named)


def _is_named(draft: DeclarationDraft) -> bool:
    return draft.name not in ("", "_")


def _declaration(
    draft: DeclarationDraft, vertices: _Vertices, expressions: ExpressionReader
) -> Declaration:
    name_kind = r.ANY if draft.kind == r.ALIAS else r.VALUE
    return Declaration(
        r.CONSTRUCTORS if draft.kind == r.CONSTRUCTOR else draft.name,
        draft.kind,
        draft.container.position if draft.container else -1,
        draft.is_member,
        vertices.enclosing[draft.position],
        draft in vertices.by_draft,
        # A store's wrapper is foreign, but its result has the store's members.
        r.UNKNOWN if draft.wraps.stores else expressions.inferred_type(draft.sources, name_kind),
        tuple([expressions.inferred_type([base]) for base in draft.bases]),
        tuple([spelled for spelled, _ in draft.signature]),
        tuple([expressions.term(node) for _, node in draft.signature]),
        draft.owner,
        draft.is_sealed,
        draft.is_private,
        draft.modifiers,
    )
