"""Java: its syntax, its packages and its library."""

import posixpath
import re
from collections.abc import Mapping

from tree_sitter import Node

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.java import lombok
from core.rdfs.languages.java.overloads import OBJECT_METHODS, OverloadResolution
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.symbols import File, Symbol, nearest, package
from core.rdfs.languages.query_based.syntax import (
    Captures,
    Grammar,
    Syntax,
    operands,
    text_of,
    word_set,
)
from core.rdfs.model import ROOT_DIR

_NOT_THE_NAME = re.compile(r"/\*.*?\*/|//[^\n]*|@[\w.]+(?:\([^()]*\))?|\s", re.DOTALL)


def _signature(captures: Captures) -> list[tuple[str, Node]]:
    signature = []
    for parameter in captures["parameters"][0].named_children:
        if parameter.type == "spread_parameter":
            type_ = next(part for part in operands(parameter) if part.type != "modifiers")
            signature.append((_simple_name(text_of(type_)) + "...", type_))
        elif plain := parameter.child_by_field_name("type"):
            dimensions = parameter.child_by_field_name("dimensions")
            spelled = text_of(plain) + (text_of(dimensions) if dimensions else "")
            signature.append((_simple_name(spelled), plain))
    return signature


def _simple_name(spelled: str) -> str:
    """`java.util.List<Item> []` is `List[]`."""
    if spelled.isidentifier():
        return spelled
    return re.sub(r"<.*>", "", _NOT_THE_NAME.sub("", spelled)).rpartition(".")[2]


SYNTAX = Syntax(
    grammars=(Grammar("tree_sitter_java", "language", ("java/java.scm",)),),
    literals={
        **dict.fromkeys(("true", "false", "boolean_type", "instanceof_expression"), "boolean"),
        **dict.fromkeys(("decimal_integer_literal", "hex_integer_literal"), "int"),
        "decimal_floating_point_literal": "double",
        "character_literal": "char",
        "string_literal": "String",
        "class_literal": "Class",
        "null_literal": "null",
    },
    vague_types=word_set("var val"),
    lambdas=word_set("lambda_expression static_initializer block"),
    overloads=True,
    implicit_this=True,
    signature=_signature,
)


class JavaRules(OverloadResolution):
    syntax = SYNTAX
    element_getters = word_set(
        """get getOrDefault remove next poll peek pop take getFirst getLast removeFirst removeLast
        getValue computeIfAbsent orElse orElseGet orElseThrow requireNonNull"""
    )
    element_views = word_set(
        "stream iterator values filter sorted distinct limit skip findFirst findAny subList"
    )
    library_names = (
        OBJECT_METHODS
        | element_getters
        | element_views
        | word_set(
            """add addAll put putAll set size isEmpty contains containsKey clear keySet entrySet
            getKey setValue hasNext forEach map flatMap collect toList toArray length charAt append
            substring indexOf startsWith endsWith trim split replace matches format compareTo
            compare close flush read write print println run call apply accept test start join
            getName getSimpleName getMessage getCause name ordinal valueOf of isPresent ifPresent
            intValue longValue doubleValue toLowerCase toUpperCase getBytes push offer count"""
        )
    )

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        super().__init__(facts, project)
        # A qualified name walks `_tree`. A bare name sees a package's types, not its subpackages.
        self._tree = package("")
        self._packages: dict[str, Symbol] = {}
        for file in self.files.values():
            branch = self._tree
            for part in filter(None, file.package.split(".")):
                if not any(known.kind == r.PACKAGE for known in branch.members.get(part, ())):
                    branch.add(package(part))
                branch = next(known for known in branch.members[part] if known.kind == r.PACKAGE)
            if file.package not in self._packages:
                self._packages[file.package] = package(file.package)
            for symbol in file.symbols:
                if symbol.declared.container == 0 and symbol.kind in r.TYPES:
                    self._packages[file.package].add(symbol)
                    if file.package:
                        branch.add(symbol)
        lombok.generate(self)

    def package_folders(self) -> set[str]:
        named = (file.path for file in self.files.values() if file.package)
        return {posixpath.dirname(path) or ROOT_DIR for path in named}

    def outer_scopes(self, file: File, wildcards: list[Symbol]) -> list[Symbol]:
        implicit = [self._packages["java.lang"]] if "java.lang" in self._packages else []
        return [self._packages[file.package], *wildcards, *implicit, self._tree]

    def imported(self, source: str, file: File) -> list[Symbol]:
        if source in self._packages:
            return [self._packages[source]]
        *path, last = source.split(".")
        place = self._tree
        for part in path:
            if not (found := self.member(place, part, r.TYPE)[0]):
                return []
            place = nearest(found, file)[0]
        return nearest(self.member(place, last, r.ANY)[0], file)


RULES = JavaRules
