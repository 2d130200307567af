"""Checks Java call edges against the calls that javac compiled from the same source.

    python -m benchmarks.edges.java_calls SOURCES CLASSES

CLASSES is what `javac -g -d CLASSES` wrote for SOURCES. A call in the bytecode is placed in the
innermost definition that holds its line, so lambdas and anonymous classes need no special care.
"""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import typer

from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, EdgeType, Vertex, VertexType
from service.workspace import Workspace

_CLASS = re.compile(r"  this_class: #\d+ +// (\S+)")
_CALL = re.compile(r' +(\d+): invoke\w+ .*// \w*Method (?:(\S+)\.)?"?([^":]+)"?:(\S+)')
_DYNAMIC = re.compile(r" +(\d+): invokedynamic .*// InvokeDynamic #(\d+)")
_BOOTSTRAP = re.compile(r"  (\d+): #\d+ REF_")
_HANDLE = re.compile(r' {6}#\d+ REF_\w+ (\S+)\."?([^":]+)"?:(\S+)')
_LINE = re.compile(r" +line (\d+): (\d+)")

# Class, name and descriptor.
Method = tuple[str, str, str]


@dataclass
class Compiled:
    name: str
    source: str
    bases: list[str]
    methods: dict[tuple[str, str], str] = field(default_factory=dict)  # to their javap headers
    first_lines: dict[tuple[str, str], int] = field(default_factory=dict)
    calls: list[tuple[int, Method]] = field(default_factory=list)


def disassemble(classes: Path) -> Iterator[Compiled]:
    files = sorted(map(str, classes.rglob("*.class")))
    for start in range(0, len(files), 500):
        command = ["javap", "-v", "-p", *files[start : start + 500]]
        listing = subprocess.run(command, capture_output=True, check=True).stdout
        yield from map(
            _parse_listing, re.split(r"(?m)^Classfile ", listing.decode(errors="replace"))[1:]
        )


def _parse_listing(listing: str) -> Compiled:
    name = _CLASS.findall(listing)[0]
    source = re.findall(r'Compiled from "(.*)"', listing)[0]
    header = re.findall(r"Compiled from .*\n(.*)", listing)[0]
    while "<" in header:
        header = re.sub(r"<[^<>]*>", "", header)
    bases = [word.replace(".", "/") for word in re.findall(r"[\w$]+\.[\w.$]+", header)[1:]]
    compiled = Compiled(name, f"{name.rpartition('/')[0]}/{source}".lstrip("/"), bases)
    handles = {}
    for entry in re.split(r"(?m)^(?=  \d+: #)", listing.partition("\nBootstrapMethods:")[2]):
        if (number := _BOOTSTRAP.match(entry)) and "LambdaMetafactory" in entry:
            handles[number[1]] = _HANDLE.findall(entry)[0]
    members = re.findall(r"(?m)^  (\S.*);\n    descriptor: (\(\S+)\n((?:    .*\n)*)", listing)
    for head, descriptor, body in members:
        word = head.partition("(")[0].rpartition(" ")[2]
        key = ("<init>" if word == name.replace("/", ".") else word, descriptor)
        if "ACC_BRIDGE" in body:
            continue
        compiled.methods[key] = head
        lines = sorted((int(at), int(line)) for line, at in _LINE.findall(body))
        compiled.first_lines[key] = lines[0][1] if lines else 0
        calls = [(at, (owner or name, *rest)) for at, owner, *rest in _CALL.findall(body)]
        calls += [(at, handles[n]) for at, n in _DYNAMIC.findall(body) if n in handles]
        for at, called in calls:
            line = max(
                ((begins, line) for begins, line in lines if begins <= int(at)), default=None
            )
            if line:
                compiled.calls.append((line[1], called))
    return compiled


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
