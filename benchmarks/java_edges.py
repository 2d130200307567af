"""Checks Java call edges against the calls that javac compiled from the same source.

    python -m benchmarks.java_edges SOURCES CLASSES

CLASSES is what `javac -g -d CLASSES` wrote for SOURCES. A call in the bytecode is placed in the
innermost definition that holds its line, so lambdas and anonymous classes need no special care.
"""

import re
from collections import defaultdict
from pathlib import Path

import typer

from benchmarks.bytecode import Compiled, disassemble
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, EdgeType, Vertex, VertexType
from service.workspace import Workspace


class Truth:
    def __init__(self, rdfs: Rdfs, classes: dict[str, Compiled]) -> None:
        self._classes = classes
        self._vertices: defaultdict[str, list[Vertex]] = defaultdict(list)
        for vertex in rdfs.vertices():
            if vertex.type not in FOLDERS:
                self._vertices[vertex.path].append(vertex)
        self.paths = {it.source for it in classes.values()} & self._vertices.keys()

    def calls(self) -> set[tuple[str, str]]:
        """Each method that is called, with its caller."""
        found = set()
        for compiled in self._classes.values():
            for line, called in compiled.calls if compiled.source in self.paths else ():
                method, user = self._declared(*called), self._holder(compiled.source, line)
                if method and method != user:
                    found.add((method.id, user.id))
        return found

    def _holder(self, path: str, line: int) -> Vertex:
        holders = [it for it in self._vertices[path] if it.span[0] <= line <= it.span[1]]
        return min(holders, key=lambda it: (it.span[1] - it.span[0], -it.type.layer))

    def _declared(self, owner: str, name: str, descriptor: str) -> Vertex | None:
        """The vertex of the method, which `owner` may have inherited."""
        pending = [owner]
        for candidate in pending:
            if (compiled := self._classes.get(candidate)) and compiled.source in self.paths:
                if (name, descriptor) in compiled.methods:
                    return self._vertex(compiled, name, descriptor)
                pending += compiled.bases
        return None

    def _vertex(self, compiled: Compiled, name: str, descriptor: str) -> Vertex | None:
        owner = compiled.name.rpartition("/")[2].replace("$", ".")
        start = f"{owner}.{owner.rpartition('.')[2] if name == '<init>' else name}("
        named = [
            it
            for it in self._vertices[compiled.source]
            if it.type is VertexType.METHOD and it.name.startswith(start)
        ]
        if line := compiled.first_lines[name, descriptor]:
            return next((it for it in named if it.span[0] <= line <= it.span[1]), None)
        # Without a body it has no lines, but javap spells its parameters.
        spelled = compiled.methods[name, descriptor].partition("(")[2].partition(")")[0]
        while "<" in spelled:
            spelled = re.sub(r"<[^<>]*>", "", spelled)
        simple = re.sub(r"\w+[.$](?=\w)| ", "", spelled)
        return next((it for it in named if it.name == f"{start}{simple})"), None)


def compare(sources: str, classes: Path) -> dict[str, set[tuple[str, str]]]:
    rdfs = Workspace().repositories.open(sources)[1]
    truth = Truth(rdfs, {compiled.name: compiled for compiled in disassemble(classes)})
    sets = {"compiled": truth.calls(), "certain": set(), "guessed": set()}
    for edge in rdfs.edges():
        method = rdfs[edge.source]
        is_call = edge.type is EdgeType.USED_BY and method.type is VertexType.METHOD
        if is_call and {method.path, rdfs[edge.target].path} <= truth.paths:
            sets["certain" if edge.certain else "guessed"].add((edge.source, edge.target))
    return sets


def main(sources: str, classes: Path) -> None:
    sets = compare(sources, classes)
    compiled, certain, guessed = sets["compiled"], sets["certain"], sets["guessed"]
    for name, part, whole in (
        ("certain edges that are right", compiled, certain),
        ("guesses that are right", compiled, guessed),
        ("calls found as certain", certain, compiled),
        ("calls found at all", certain | guessed, compiled),
    ):
        print(f"{name}: {len(part & whole) / max(len(whole), 1):.1%} of {len(whole)}")


if __name__ == "__main__":
    typer.run(main)
