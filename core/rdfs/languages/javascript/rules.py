"""JavaScript and TypeScript's rules: their syntax, wrapped functions and standard library."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.javascript.specifiers import ModuleResolver
from core.rdfs.languages.javascript.wrappers import wrapped
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.inference import Inference
from core.rdfs.languages.queried.symbols import File, Symbol
from core.rdfs.languages.queried.syntax import Captures, Grammar, Syntax, operands, word_set

_EXPORT_TYPES = re.compile(r"\bexport +type +\*")
# The grammar takes `<T>(x: T): T` on a new line for the arguments of the type before it.
_BEFORE_GENERIC_SIGNATURE = re.compile(
    r"""([\w\]>)}'"])(?<!=>)(\n(?:\s+|//.*|/\*[\s\S]*?\*/){0,40}+<)"""
    r"(?=\s*\w+(?: extends|,| =|>\())"
)
_DECORATED = word_set("class_declaration abstract_class_declaration method_definition")


def _first_node(node: Node) -> Node:
    """Decorators lie before a method, and before the `export` of a class."""
    if node.type not in _DECORATED:
        return node
    first = node
    while (before := node.prev_named_sibling) and (before.type == "decorator" or before.is_extra):
        node = before
        first = first if before.is_extra else before
    return first


def _rewrite_unsupported(text: str) -> str:
    return _BEFORE_GENERIC_SIGNATURE.sub(r"\1;\2", _EXPORT_TYPES.sub("export *", text))


def _signature(captures: Captures) -> list[tuple[str, Node]]:
    """Ids do not include parameter types.

    An untyped parameter gives its own node, of unknown type.
    """
    listed = operands(captures["parameters"][0])
    return [("", it.child_by_field_name("type") or it) for it in listed]


SYNTAX = Syntax(
    # TSX reads all but the old `<Type>value` casts and `<T>(x) => x`.
    grammars=(
        Grammar(
            "tree_sitter_typescript",
            "language_tsx",
            ("javascript/javascript.scm", "javascript/jsx.scm"),
        ),
        Grammar("tree_sitter_typescript", "language_typescript", ("javascript/javascript.scm",)),
    ),
    literals={
        **dict.fromkeys(("null", "undefined"), "null"),
        **dict.fromkeys(("string", "template_string"), "string"),
        **dict.fromkeys(("true", "false"), "boolean"),
        "number": "number",
        "regex": "RegExp",
    },
    vague_types=word_set("any unknown object"),
    lambdas=word_set("arrow_function class_static_block function_type"),
    hoists=True,
    signature=_signature,
    first_node=_first_node,
    rewrite_unsupported=_rewrite_unsupported,
    wrapped=wrapped,
)


class JavaScriptRules(Inference):
    syntax = SYNTAX
    transparent_types = word_set("Partial Required Readonly NonNullable Omit Pick InstanceType")
    element_getters = word_set("get find findLast pop shift at")
    element_views = word_set("filter slice splice sort toSorted reverse concat values entries")
    library_names = (
        element_getters
        | element_views
        | word_set(
            """set has add delete clear keys size length push unshift map flatMap
            forEach reduce some every includes indexOf join split replace match test exec trim
            startsWith endsWith toString valueOf toJSON hasOwnProperty constructor call apply bind
            then catch finally resolve reject next done value name message stack type data on once
            off emit addEventListener removeEventListener dispatchEvent append appendChild remove
            removeChild insertBefore setAttribute getAttribute children parentNode style focus
            open close send write read end pipe destroy abort json text log warn error parse
            headers status url body id key target"""
        )
    )

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        super().__init__(facts, project)
        self._modules = ModuleResolver(self.files, project.settings)

    def imported(self, source: str, file: File) -> list[Symbol]:
        path = self._modules.file_of(source, file.path)
        return [self.files[path].symbols[r.EXPORTS]] if path else []


RULES = JavaScriptRules
