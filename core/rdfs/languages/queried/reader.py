"""From a file's text to its definitions, and to the references that the resolver follows."""

import msgspec

from core.rdfs.facts import Definition, Reading
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.expressions import Expressions
from core.rdfs.languages.queried.outline import Outline
from core.rdfs.languages.queried.parsing import parse
from core.rdfs.languages.queried.references import Declaration, References
from core.rdfs.languages.queried.scopes import DeclarationDraft
from core.rdfs.languages.queried.syntax import Syntax, text_of
from core.rdfs.model import VARIABLES, VertexType

_TYPES = {
    r.CLASS: VertexType.CLASS,
    r.NAMESPACE: VertexType.CLASS,
    r.INTERFACE: VertexType.INTERFACE,
    r.ENUM: VertexType.ENUM,
}


def read(text: str, syntax: Syntax) -> Reading:
    groups, problem = parse(text, syntax)
    outline = Outline(groups, syntax)
    expressions = Expressions(groups, outline)
    vertices = _Vertices(outline, lines=text.count("\n") + (not text.endswith("\n")))
    holders = vertices.holders
    declarations = [_declaration(draft, vertices, expressions) for draft in outline.drafts]
    uses = sorted({(term, holders[user]) for term, user in expressions.uses})
    references = References(outline.package, declarations, list(expressions.terms), uses)
    literals = [(holders[user.position], literal) for user, literal in outline.literals]
    for draft in outline.drafts:
        draft.members.clear()  # without cycles, the tree is freed at once and not by the collector
    return Reading(vertices.definitions, literals, msgspec.msgpack.encode(references), problem)


class _Vertices:
    """Decides which declarations are definitions. Those that share a qualified name are one."""

    def __init__(self, outline: Outline, lines: int) -> None:
        self.definitions = [Definition("", VertexType.FILE, -1, [(1, lines)])]
        self.own = {outline.file: 0}
        self._positions: dict[str, int] = {}
        self._globals = outline.file.members
        self._overloads = outline.syntax.overloads
        for draft in outline.drafts:
            if draft.is_shown and draft.kind not in (r.ALIAS, r.PARAMETER) and _is_named(draft):
                self._define(draft)
        self.holders: list[int] = []
        for draft in outline.drafts:
            holder = self.own.get(draft)
            if holder is None:
                above = draft.container or outline.file
                is_behind = above.position < draft.position
                holder = self.holders[above.position] if is_behind else self.own.get(above, 0)
            self.holders.append(holder)
            self.definitions[holder].branches += draft.branches

    def _define(self, draft: DeclarationDraft) -> int:
        """A container is defined first, even a property that would not be a vertex by itself."""
        if draft in self.own:
            return self.own[draft]
        above = draft.container
        while above and above.kind != r.FILE and not _is_named(above):
            above = above.container
        assert above is not None
        container = self._define(above)
        name = ".".join(filter(None, (self.definitions[container].name, draft.owner, draft.name)))
        if self._overloads and draft.kind in r.CALLABLES:
            name += f"({','.join(spelled for spelled, _ in draft.signature)})"
        type_ = self._type(draft, is_free=above.kind in (r.FILE, r.NAMESPACE) and not draft.owner)
        position = self.own[draft] = self._positions.setdefault(name, len(self.definitions))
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
        return _TYPES.get(draft.kind, VertexType.GLOBAL_VAR if is_free else VertexType.FIELD)

    def _wraps_function(self, draft: DeclarationDraft) -> bool:
        named = (self._globals.get(text_of(name)) for name in draft.wraps.names[:1])
        return bool(draft.wraps.functions) or any(it and it.kind == r.FUNCTION for it in named)


def _is_named(draft: DeclarationDraft) -> bool:
    return draft.name not in ("", "_")


def _declaration(
    draft: DeclarationDraft, vertices: _Vertices, expressions: Expressions
) -> Declaration:
    sort = r.ANY if draft.kind == r.ALIAS else r.VALUE
    return Declaration(
        r.CONSTRUCTORS if draft.kind == r.CONSTRUCTOR else draft.name,
        draft.kind,
        draft.container.position if draft.container else -1,
        draft.is_member,
        vertices.holders[draft.position],
        draft in vertices.own,
        # A store's wrapper is foreign, but what it gives has the store's members.
        r.UNKNOWN if draft.wraps.stores else expressions.held(draft.sources, sort),
        tuple([expressions.held([base]) for base in draft.bases]),
        tuple([spelled for spelled, _ in draft.signature]),
        tuple([expressions.term(node) for _, node in draft.signature]),
        draft.owner,
        draft.is_sealed,
        draft.is_private,
        draft.modifiers,
    )
