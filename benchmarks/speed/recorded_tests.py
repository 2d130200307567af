"""Measures what recording one failing test costs: each real bug's, and one with many subtests.

    python -m benchmarks.speed.recorded_tests real-bugs.jsonl CLONES FOLDER --python python3.12

Time is the CPU time of the whole `trace` command, as a multiple of the plain test. `--rows` chooses
bugs. The test with subtests checks a translator of formulas 600 times, and fails near its end.
"""

import argparse
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from benchmarks.speed.recorder import cost
from benchmarks.tables import print_table
from core.recording.format import read_recording
from tools.datasets.planted_faults import GRAPHLOCATOR
from tools.datasets.real_bugs import add_arguments, set_up_bugs

TARGET = 6
FORMULAS = r"""
import re

class Token:
    def __init__(self, text, start):
        self.text, self.start, self.is_name = text, start, text.isidentifier()

class Node:
    def __init__(self, token, *operands):
        self.token, self.operands, self.parent = token, list(operands), None
        for it in operands:
            it.parent = self

    def copy(self):
        return Node(self.token, *[it.copy() for it in self.operands])

class Parser:
    LEVELS = [("or",), ("and",), ("<", ">"), ("+", "-"), ("*", "/")]

    def __init__(self, text):
        self.tokens = [Token(it[0], it.start()) for it in re.finditer(r"\w+|\S", text)]
        self.at = 0

    def peek(self):
        return self.tokens[self.at] if self.at < len(self.tokens) else None

    def advance(self):
        self.at += 1
        return self.tokens[self.at - 1]

    def match(self, *texts):
        token = self.peek()
        return token and token.text in texts and self.advance()

    def binary(self, level=0):
        if level == len(self.LEVELS):
            return self.atom()
        left = self.binary(level + 1)
        while token := self.match(*self.LEVELS[level]):
            left = Node(token, left, self.binary(level + 1))
        return left

    def atom(self):
        if not self.match("("):
            return Node(self.advance())
        inner = self.binary()
        self.match(")")
        return inner

def parse(text):
    return Parser(text).binary()

def word(token, style):
    return token.text.upper() if token.is_name and style == "upper" else token.text

def written(node, style):
    parts = [written(it, style) for it in node.operands]
    own = word(node.token, style)
    return f"({parts[0]} {own} {parts[1]})" if parts else own

def translate(text, style):
    return written(parse(text).copy(), style)
"""
TEST = """
import unittest
from formulas import parse, translate

class Formulas(unittest.TestCase):
    def check(self, text, **expected):
        parse(text)
        for style, wanted in expected.items():
            with self.subTest(style):
                self.assertEqual(translate(text, style), wanted)

    def test_styles(self):
"""


def write_subtests(folder: Path) -> None:
    lines = []
    for number in range(300):
        text = f"x{number}"
        for step in range(40):
            text = f"({text} {('+', '*', '<', 'and')[(number + step) % 4]} y{step})"
        upper = text if number == 280 else text.upper()
        lines.append(f"        self.check({text!r}, plain={text!r}, upper={upper!r})\n")
    (folder / "formulas.py").write_text(FORMULAS, encoding="utf-8")
    (folder / "test_formulas.py").write_text(TEST + "".join(lines), encoding="utf-8")


def measure(
    name: str, plain: list[str], folder: Path, variables: Mapping[str, str], rounds: int
) -> tuple[float, list[str]]:
    """The ratio, and a row of the table. The quickest of the rounds counts."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "run.glrun")
        # With -E, since the project on PYTHONPATH may be one that `trace` itself imports.
        traced = [GRAPHLOCATOR[0], "-E", *GRAPHLOCATOR[1:], "trace", f"--output={file}", "--"]
        cost(plain, folder, variables)  # fills the cache of bytecode
        times = [
            [cost(it, folder, variables).seconds for it in (plain, traced + plain)]
            for _ in range(rounds)
        ]
        calls = len(read_recording(file.read_bytes(), file.name).calls)
    seconds, recorded = map(min, zip(*times, strict=True))
    return recorded / seconds, [name, f"{seconds:.2f}", f"{recorded / seconds:.1f}×", f"{calls:,}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    bugs = list(set_up_bugs(given))
    results = [
        measure(it.row.id, it.command, it.tree("faulty"), it.variables("faulty"), given.rounds)
        for it in bugs
    ]
    ratios = [it for it, _ in results]
    with tempfile.TemporaryDirectory() as scratch:
        write_subtests(Path(scratch))
        command = [str(bugs[0].python), "-m", "unittest"]
        results.append(measure("600 subtests", command, Path(scratch), os.environ, given.rounds))
    heads = ["Test", "Plain, s", "Recorded", "Calls"]
    print_table("One failing test", heads, (row for _, row in results))
    print(
        f"\nOf {len(bugs)} bugs: median {median(ratios):.1f}×, worst {max(ratios):.1f}×, "
        f"{sum(it > TARGET for it in ratios)} above {TARGET}×."
    )


if __name__ == "__main__":
    main()
