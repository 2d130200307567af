"""How JavaScript and TypeScript are parsed, and how a specifier finds its file."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from core.rdfs.languages.javascript import SCRIPTS, TYPED
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.inference import Inference
from core.rdfs.languages.queried.symbols import File, Symbol
from core.rdfs.languages.queried.syntax import Grammar, Syntax, words

_RELATIVE = re.compile(r"\.\.?(/|$)")
# The usual aliases of a project's own root. What they really mean is in a bundler's settings.
_FROM_ROOT = re.compile(r"(?:[@~]/|(?=src/))(.*)")
_EXPORT_TYPES = re.compile(r"\bexport +type +\*")
# The grammar takes `<T>(x: T): T` on a new line for the arguments of the type before it.
_BEFORE_GENERIC_SIGNATURE = re.compile(
    r"""([\w\]>)}'"])(?<!=>)(\n(?:\s+|//.*|/\*[\s\S]*?\*/){0,40}+<)"""
    r"(?=\s*\w+(?: extends|,| =|>\())"
)
_DECORATED = words("class_declaration abstract_class_declaration method_definition")


def _first_node(node: Node) -> Node:
    """Decorators lie before a method, and before the `export` of a class."""
    if node.type not in _DECORATED:
        return node
    first = node
    while (before := node.prev_named_sibling) and (before.type == "decorator" or before.is_extra):
        node = before
        first = first if before.is_extra else before
    return first


def _mend(text: str) -> str:
    return _BEFORE_GENERIC_SIGNATURE.sub(r"\1;\2", _EXPORT_TYPES.sub("export *", text))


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
        "array": r.ARRAY,
    },
    vague_types=words("any unknown object"),
    lambdas=words("arrow_function class_static_block function_type"),
    hoists=True,
    first_node=_first_node,
    mend=_mend,
)


class JavaScriptRules(Inference):
    syntax = SYNTAX
    transparent_types = words("Partial Required Readonly NonNullable Omit Pick InstanceType")
    element_getters = words("get find findLast pop shift at")
    element_views = words("filter slice sort toSorted reverse concat values")
    library_names = (
        element_getters
        | element_views
        | words(
            """set has add delete clear keys entries size length push unshift splice map flatMap
            forEach reduce some every includes indexOf join split replace match test exec trim
            startsWith endsWith toString valueOf toJSON hasOwnProperty constructor call apply bind
            then catch finally resolve reject next done value name message stack type data on once
            off emit addEventListener removeEventListener dispatchEvent append appendChild remove
            removeChild insertBefore setAttribute getAttribute children parentNode style focus
            open close send write read end pipe destroy abort json text log warn error parse
            headers status url body id key target"""
        )
    )

    def imported(self, source: str, file: File) -> list[Symbol]:
        own, other = (TYPED, SCRIPTS) if file.path.endswith(TYPED) else (SCRIPTS, TYPED)
        suffixes = (*own, *other, ".d.ts")
        for path in _places(source, file.path):
            # TypeScript imports `cart.ts` by the name that it will have, `cart.js`.
            stem = posixpath.splitext(path)[0] if path.endswith(SCRIPTS) else path
            index = posixpath.normpath(f"{path}/index")
            is_folder = source.endswith(("/", "."))
            stems = (index,) if is_folder else (stem, index)
            names = [name + suffix for name in stems for suffix in suffixes]
            is_compiled = own is TYPED and f"{stem}.ts" in self.files
            for name in names if is_compiled else [path, *names]:
                if name in self.files:
                    return [self.files[name].symbols[r.EXPORTS]]
        return []


def _places(source: str, importer: str) -> Iterator[str]:
    folder = posixpath.dirname(importer)
    if _RELATIVE.match(source):
        yield posixpath.normpath(posixpath.join(folder, source))
    elif aliased := _FROM_ROOT.match(source):
        parts = folder.split("/")
        ancestors = ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
        yield from (posixpath.join(above, "src", aliased[1]) for above in ancestors)
        yield from (posixpath.join(above, aliased[1]) for above in reversed(ancestors))


RULES = JavaScriptRules
