"""Reads one file of a query-based language into its definitions and references."""

from collections.abc import Callable
from operator import itemgetter

import msgspec
from tree_sitter import Node

from core.rdfs.facts import Definition, ParsedFile
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.outline import MAX_VALUES, DeclarationDraft, Local, Outline
from core.rdfs.languages.query_based.references import (
    NULL,
    UNKNOWN,
    Declaration,
    Formula,
    References,
)
from core.rdfs.languages.query_based.syntax import (
    Captures,
    Groups,
    Match,
    Pattern,
    Syntax,
    operands,
    parse,
    text_of,
)
from core.rdfs.model import VARIABLES, VertexType

# Uses are read from the inside out, so only nested expressions without uses reach this depth.
MAX_DEPTH = 40

_STEPS = {"call": r.CALL, "item": r.ITEM, "await": r.AWAIT}
_VERTEX_TYPES = {
    r.CLASS: VertexType.CLASS,
    r.NAMESPACE: VertexType.CLASS,
    r.INTERFACE: VertexType.INTERFACE,
    r.ENUM: VertexType.ENUM,
}


class ExpressionReader:
    """Reduces expressions and types to terms, and replaces each local with its value."""

    def __init__(self, groups: Groups, outline: Outline) -> None:
        self.terms = {formula: term for term, formula in enumerate(r.FIRST_FORMULAS)}
        self.uses: set[tuple[int, int]] = set()  # a term, and the declaration that uses it
        self._outline = outline
        self._syntax = outline.syntax
        self._scope_at = outline.scopes.at
        self._known: dict[int, int] = {}
        self._locals: set[int] = set()  # nodes that name a local, and so do not use its value
        self._depth = 0
        self._matches: dict[int, Match] = {}

        using = []
        for match in groups["use"] + groups["is"]:
            pattern, captures = match
            node = captures[pattern.capture][0]
            id_ = node.id
            if pattern.rank < self._matches.setdefault(id_, match)[0].rank:
                self._matches[id_] = match
            # A node that declares a name uses nothing, unless its pattern also has a subject.
            if pattern.group == "use" and (id_ not in outline.declaring_nodes or "of" in captures):
                using.append((node.end_byte, id_, node, match))
        for _, id_, node, match in sorted(using, key=itemgetter(0)):
            if self._matches[id_] is match:
                term = self.term(node)
                if term > NULL and id_ not in self._locals:
                    self.uses.add((term, self._scope_at(node.start_byte).user.position))
        for captures, user in outline.implied_uses:
            self.uses.add((self.inferred_type([captures]), user.position))

    def term(self, node: Node) -> int:
        id_ = node.id
        term = self._known.get(id_)
        if term is not None:
            return term
        match = self._matches.get(id_)
        if match is None:
            if draft := self._outline.defined.get(id_):
                return self._declared(draft)
            literal = self._syntax.literals.get(node.type)
            return UNKNOWN if literal is None else self._foreign(literal)
        if self._depth > MAX_DEPTH:
            return UNKNOWN
        pattern, captures = match
        self._depth += 1
        term = self._known[id_] = _READERS[pattern.role](self, node, pattern, captures)
        self._depth -= 1
        return term

    def inferred_type(self, sources: list[Captures], name_kind: int = r.VALUE) -> int:
        """The declared type if there is one, and otherwise the type that all the values share."""
        for captures in sources:
            if "type" in captures and (term := self.term(captures["type"][0])) != UNKNOWN:
                if "dimensions" in captures:
                    return self._foreign(r.ARRAY, term)
                return self._destructured(term, captures)
        return self._common_type([self._value(captures, name_kind) for captures in sources])

    def _common_type(self, terms: list[int]) -> int:
        distinct = tuple(dict.fromkeys(term for term in terms if term != NULL))
        if not 0 < len(distinct) <= MAX_VALUES or UNKNOWN in distinct:
            return UNKNOWN
        return self._add(Formula(r.COMMON, arguments=distinct)) if distinct[1:] else distinct[0]

    def _value(self, captures: Captures, name_kind: int) -> int:
        if "value" in captures:
            term = self.term(captures["value"][0])
        elif "values" in captures:
            term = self._assigned_in_parallel(captures)
        elif "each" in captures:
            term = self._step(r.ITEM, self.term(captures["each"][0]))
        elif "parameter" in captures:
            term = self._parameter(captures["parameter"][0])
            if not term:
                return UNKNOWN
        elif "source" in captures:
            term = self._import(captures)
        elif "same" in captures:
            node = captures["same"][0]
            context = self._scope_at(node.start_byte).context
            term = self._add(Formula(r.NAME, r.ANY, text_of(node), context.position))
        else:
            return UNKNOWN if "open" in captures or "type" in captures else NULL
        if "default" in captures:
            return self._add(Formula(r.MEMBER, name_kind, "default", term))
        return self._destructured(term, captures, name_kind)

    def _destructured(self, term: int, captures: Captures, name_kind: int = r.VALUE) -> int:
        if "member" not in captures:
            return term
        return self._add(Formula(r.MEMBER, name_kind, text_of(captures["member"][0]), term))

    def _assigned_in_parallel(self, captures: Captures) -> int:
        """One name's share of `a, b := x, y`, or of `a, b := f()`."""
        position = operands(captures["names"][0]).index(captures["name"][0])
        values = operands(captures["values"][0])
        if len(values) == 1:
            return self._add(Formula(r.NTH, position, of=self.term(values[0])))
        return self.term(values[position]) if position < len(values) else UNKNOWN

    def _parameter(self, parameter: Node) -> int:
        """The type of a function literal's parameter, from the type that its context expects."""
        function = self._scope_at(parameter.start_byte).function
        listed = [node for _, node in function.signature] if function else []
        if listed and parameter not in listed:
            return UNKNOWN  # the parameter belongs to a type inside the function
        position = listed.index(parameter) if listed else 0
        return self._parameter_type(self._expected_of(function), position)

    def _expected_of(self, function: DeclarationDraft | None) -> int:
        first = function.sources[0] if function and function.sources else {}
        nodes = first.get("body") or first.get("define.function")
        return self._expected(nodes[0]) if nodes else UNKNOWN

    def _expected(self, literal: Node) -> int:
        captures = self._outline.expected.get(literal.id)
        if captures is None or self._depth > MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        if "type" in captures:
            term = self.term(captures["type"][0])
        elif "arguments" in captures:
            position = operands(captures["arguments"][0]).index(literal)
            term = self._parameter_type(self.term(captures["of"][0]), position)
        elif "whole" in captures:
            term = self._expected(captures["whole"][0])
            term = term and self._destructured(term, captures)
        else:
            term = self._returned(literal)
        self._depth -= 1
        return term

    def _returned(self, literal: Node) -> int:
        """What the function around a literal is meant to return."""
        function = self._scope_at(literal.start_byte).function
        if function and function is self._outline.defined.get(literal.id):
            function = function.container
        if function and (typed := [it for it in function.sources if "type" in it]):
            return self._step(r.AWAIT, self.inferred_type(typed))
        return self._step(r.CALL, self._expected_of(function))

    def _parameter_type(self, function: int, position: int) -> int:
        if function <= NULL:
            return UNKNOWN
        return self._add(Formula(r.ARGUMENT, position, of=function))

    def _add(self, formula: Formula) -> int:
        terms = self.terms
        return terms.setdefault(formula, len(terms))

    def _step(self, operation: int, of: int) -> int:
        return UNKNOWN if of <= NULL else self._add(Formula(operation, of=of))

    def _foreign(self, name: str, *arguments: int) -> int:
        return self._add(Formula(r.FOREIGN, name=name, arguments=arguments))

    def _declared(self, draft: DeclarationDraft | None) -> int:
        return self._add(Formula(r.DECLARED, of=draft.position)) if draft else UNKNOWN

    def _import(self, captures: Captures) -> int:
        source = text_of(captures["source"][0]).strip("\"'`")
        return self._add(Formula(r.IMPORT, name=source))

    def _arguments(self, captures: Captures) -> tuple[int, ...]:
        if "arguments" not in captures:
            return ()
        nodes = captures["arguments"][0].named_children
        return tuple([self.term(node) for node in nodes if not node.is_extra])

    def _local(self, local: Local) -> int:
        local.term = UNKNOWN  # a placeholder, in case of a cycle
        if local.draft:
            local.term = self._declared(local.draft)
        elif local.narrows:
            local.term = self._narrowed(local.narrows, local.sources[0])
        else:
            # In `node = node.next`, the right side uses the local's first value.
            local.term = self.inferred_type(local.sources[:1])
            if local.sources[1:]:
                local.term = self.inferred_type(local.sources)
        return local.term

    def _narrowed(self, local: Local, captures: Captures) -> int:
        wider = self._local(local) if local.term is None else local.term
        if "type" in captures:
            guard = self._foreign(r.GUARD, self.term(captures["type"][0]))
        else:
            guard = self.term(captures["value"][0])
        return self._add(Formula(r.NARROW, of=guard, arguments=(wider,)))

    # One reader for each role of a `use` or `is` capture.

    def _name_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        name_kind = r.TYPE if pattern.role == "type" else r.VALUE
        name, offset = text_of(node), node.start_byte
        scope = self._scope_at(offset)
        local = scope.local(name, name_kind, offset)
        if local is not None:
            self._locals.add(node.id)
            return self._local(local) if local.term is None else local.term
        if name_kind == r.TYPE and name in self._syntax.vague_types:
            return UNKNOWN
        return self._add(Formula(r.NAME, name_kind, name, scope.context.position))

    def _member_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        name_kind = r.TYPE if "type" in pattern.settings else r.VALUE
        of = self.term(captures["of"][0])
        return self._add(Formula(r.MEMBER, name_kind, text_of(captures["name"][0]), of))

    def _label_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        of = self.term(captures["of"][0])
        plain = self._name_term(node, pattern, captures)
        self._locals.discard(node.id)  # in `T{name: name}` the key is not a local
        return self._add(Formula(r.LABEL, r.VALUE, text_of(node), of, (plain,)))

    def _invoke_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        name, arguments = text_of(captures["name"][0]), self._arguments(captures)
        if "of" in captures:
            of = self.term(captures["of"][0])
            return self._add(Formula(r.INVOKE, r.METHOD, name, of, arguments))
        context = self._scope_at(node.start_byte).context
        return self._add(Formula(r.NAME, r.METHOD, name, context.position, arguments))

    def _reference_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        name = text_of(captures["name"][0]) if "name" in captures else r.CONSTRUCTORS
        return self._add(Formula(r.REFERENCE, r.METHOD, name, self.term(captures["of"][0])))

    def _new_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        of = self.term(captures["of"][0])
        if "types" in captures:
            types = tuple(map(self.term, operands(captures["types"][0])))
            of = self._add(Formula(r.GENERIC, of=of, arguments=types))
        return self._add(Formula(r.NEW, of=of, arguments=self._arguments(captures)))

    def _import_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._import(captures)

    def _exports_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._declared(self._outline.exports)

    def _this_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        this = self._scope_at(node.start_byte).this
        return self._declared(this.receiver if this else None)

    def _super_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._step(r.SUPER, self._this_term(node, pattern, captures))

    def _same_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self.term(captures["of"][0])

    def _step_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._step(_STEPS[pattern.role], self.term(captures["of"][0]))

    def _wrap_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        wrapped = self._syntax.wrapped(node)
        passed = tuple(map(self.term, (*wrapped.functions, *wrapped.names)))
        call = self._step(r.CALL, self.term(captures["of"][0]))
        return self._add(Formula(r.WRAP, of=call, arguments=passed)) if passed else call

    def _lazy_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        call = self._step(r.CALL, self.term(captures["of"][0]))
        loaded = self._add(Formula(r.MEMBER, r.VALUE, "default", self._import(captures)))
        return self._add(Formula(r.LAZY, of=call, arguments=(loaded,)))

    def _array_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._foreign(r.ARRAY, self.term(captures["of"][0]))

    def _elements_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._foreign(r.ARRAY, self._step(r.ITEM, self.term(captures["of"][0])))

    def _list_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._foreign(r.ARRAY, self._common_type([self.term(it) for it in operands(node)]))

    def _guard_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._foreign(r.GUARD, self.term(captures["of"][0]))

    def _callback_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        signature = self._syntax.signature(captures) if "parameters" in captures else []
        result = self.term(captures["of"][0]) if "of" in captures else UNKNOWN
        return self._foreign(r.CALLBACK, result, *(self.term(type_) for _, type_ in signature))

    def _generic_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        of = self.term(captures["of"][0])
        return self._add(Formula(r.GENERIC, of=of, arguments=self._arguments(captures)))

    def _tuple_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        items = [
            self.term(item)
            for item in operands(node)
            for _ in item.children_by_field_name("name") or [item]
        ]
        return items[0] if len(items) == 1 else self._foreign(r.TUPLE, *items)

    def _either_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._common_type([self.term(option) for option in captures["of"]])

    def _union_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        options = sorted({self.term(option) for option in captures["of"]} - {NULL})
        return self._foreign(r.UNION, *options) if options[1:] else self._common_type(options)

    def _mixed_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        return self._add(Formula(r.MIXED, arguments=tuple(map(self.term, captures["of"]))))

    def _foreign_term(self, node: Node, pattern: Pattern, captures: Captures) -> int:
        name = pattern.settings.get("name") or text_of(node)
        return UNKNOWN if name in self._syntax.vague_types else self._foreign(name)


# By the role of a `use` or `is` capture.
_READERS: dict[str, Callable[[ExpressionReader, Node, Pattern, Captures], int]] = {
    "array": ExpressionReader._array_term,
    "await": ExpressionReader._step_term,
    "call": ExpressionReader._step_term,
    "callback": ExpressionReader._callback_term,
    "either": ExpressionReader._either_term,
    "elements": ExpressionReader._elements_term,
    "exports": ExpressionReader._exports_term,
    "foreign": ExpressionReader._foreign_term,
    "generic": ExpressionReader._generic_term,
    "guard": ExpressionReader._guard_term,
    "import": ExpressionReader._import_term,
    "invoke": ExpressionReader._invoke_term,
    "item": ExpressionReader._step_term,
    "label": ExpressionReader._label_term,
    "lazy": ExpressionReader._lazy_term,
    "list": ExpressionReader._list_term,
    "member": ExpressionReader._member_term,
    "mixed": ExpressionReader._mixed_term,
    "name": ExpressionReader._name_term,
    "new": ExpressionReader._new_term,
    "reference": ExpressionReader._reference_term,
    "same": ExpressionReader._same_term,
    "super": ExpressionReader._super_term,
    "this": ExpressionReader._this_term,
    "tuple": ExpressionReader._tuple_term,
    "type": ExpressionReader._name_term,
    "union": ExpressionReader._union_term,
    "wrap": ExpressionReader._wrap_term,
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
            is_definition = draft.kind not in (r.ALIAS, r.PARAMETER) and _is_named(draft)
            if draft.may_be_vertex and is_definition:
                self._define(draft)
        self.enclosing: list[int] = []
        for draft in outline.drafts:
            vertex = self.by_draft.get(draft)
            if vertex is None:
                parent = draft.container or outline.file
                at = parent.position
                vertex = self.enclosing[at] if at < draft.position else self.by_draft.get(parent, 0)
            self.enclosing.append(vertex)
            self.definitions[vertex].branches += draft.branches

    def _define(self, draft: DeclarationDraft) -> int:
        """Defines the container first, even a property that would not be a vertex on its own."""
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
