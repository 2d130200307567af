"""Walks a file's syntax tree, noting what it defines, binds and uses."""

from dataclasses import replace

from tree_sitter import Node

from core.rdfs.cells import NO_CELLS, Cells, cells_in
from core.rdfs.facts import ParsedFile
from core.rdfs.languages.python.chains import MODULE
from core.rdfs.languages.python.definitions import DefinitionVisitor
from core.rdfs.languages.python.expressions import Handler
from core.rdfs.languages.python.magics import cell_as_python
from core.rdfs.languages.python.mending import without_last_decorators
from core.rdfs.languages.python.outline import FILE, Outline
from core.rdfs.languages.python.parsing import Source, parse
from core.rdfs.languages.python.scopes import Expression, Scope


def read(text: str) -> ParsedFile:
    return _walk(parse(text), _outline_of(text), NO_CELLS)


def read_notebook(text: str) -> ParsedFile:
    """Recovers from errors cell by cell, so that an unclosed string cannot swallow the next cell."""
    cells, lines, outline = cells_in(text), text.split("\n"), _outline_of(text)
    parts, broken = [], []
    for heading, following in zip(cells.headings, [*cells.headings[1:], len(lines)], strict=False):
        python, runs = cell_as_python("\n".join(lines[heading : following - 1]))
        cell = parse(f"{python}\n")
        parts.append(b"\n" + without_last_decorators(cell.content))
        broken += [heading + cell.broken_line] if cell.broken_line else []
        outline.references.star_imports += [f"./{path}" for path in runs]
        outline.references.imports += [(f"{MODULE}./{path}",) for path in runs]
    whole = parse(b"".join(parts).decode())
    return _walk(replace(whole, broken_line=min(broken, default=whole.broken_line)), outline, cells)


def _outline_of(text: str) -> Outline:
    return Outline(text.count("\n") + (not text.endswith("\n")))


def _walk(source: Source, outline: Outline, cells: Cells) -> ParsedFile:
    reader = _FileVisitor(source, outline)
    problem = f"syntax error at {cells.words(source.broken_line)}" if source.broken_line else None
    for node in source.root.named_children:
        try:
            reader.walk([node], outline.module, FILE)
        except RecursionError:
            problem = f"nested too deeply at {cells.words(node.start_point[0] + 1)}"
    reader.handlers.clear()  # they refer back to the reader, and would keep the tree alive
    return outline.finish(problem and f"{problem}; indexed in part")


class _FileVisitor(DefinitionVisitor):
    def __init__(self, source: Source, outline: Outline) -> None:
        super().__init__(source, outline)
        handlers: dict[Handler, str] = {
            self.in_order: "ERROR try_statement match_statement case_clause",
            self.block: "block",
            self.statement: "expression_statement",
            self.definition: "decorated_definition function_definition class_definition",
            self.lambda_: "lambda",
            self.assignment: "assignment augmented_assignment",
            self.type_alias: "type_alias_statement",
            self.walrus: "named_expression",
            self.if_: "if_statement elif_clause",
            self.assert_: "assert_statement",
            self.branch: "except_clause",
            self.while_: "while_statement",
            self.for_: "for_statement",
            self.comprehension: "list_comprehension set_comprehension dictionary_comprehension "
            "generator_expression",
            self.with_: "with_statement",
            self.alias: "as_pattern",
            self.case: "case_pattern",
            self.return_: "return_statement",
            self.yield_: "yield",
            self.declaration: "global_statement nonlocal_statement",
            self.import_: "import_statement",
            self.import_from: "import_from_statement",
            lambda *_: None: "future_import_statement",
        }
        self.handlers = {kind: do for do, kinds in handlers.items() for kind in kinds.split()}

    def import_(self, node: Node, scope: Scope, user: int) -> None:
        for module, alias in self._imported(node):
            self.outline.references.imports.append((MODULE + module,))
            bound = module if alias else module.partition(".")[0]
            scope.bind(alias or bound, [Expression((MODULE + bound,), scope, 0)], node.end_byte)

    def import_from(self, node: Node, scope: Scope, user: int) -> None:
        references = self.outline.references
        module = "".join(self.source.text(node.child_by_field_name("module_name")).split())
        imported = self._imported(node)
        if not imported:
            references.star_imports.append(module)
            references.imports.append((MODULE + module,))
        for name, alias in imported:
            chain = (MODULE + module, name)
            references.imports.append(chain)
            scope.bind(alias or name, [Expression(chain, scope, 0)], node.end_byte)

    def _imported(self, node: Node) -> list[tuple[str, str]]:
        """Each imported name, and its alias or ""."""
        text = self.source.text
        return [
            (text(it.child_by_field_name("name") or it), text(it.child_by_field_name("alias")))
            for it in node.children_by_field_name("name")
        ]
