"""Reads the methods and the calls of compiled Java classes, through javap."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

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
            _compiled, re.split(r"(?m)^Classfile ", listing.decode(errors="replace"))[1:]
        )


def _compiled(listing: str) -> Compiled:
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
