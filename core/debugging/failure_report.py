"""Writes the issue of a failed run: the test, expected and actual, and the traceback.

It is written from the recording, so it does not depend on a test runner's options or colours.
The search passes over its labels, and it has no other words of its own that could name code.
"""

import ast
import re
import textwrap
import warnings

from msgspec.structs import replace

from core.evidence.report.parser import without_terminal_codes
from core.rdfs.graph import Rdfs
from core.recording.call_tree import tree_of
from core.recording.failure import Failure, failure_of
from core.recording.format import RecordedTest, Recording
from core.recording.previews import preview
from core.recording.run import Run
from core.shell import shell_command
from core.text import clipped

_TITLE_SIDE, _TITLE_MESSAGE, _SIDE, _MESSAGE, _LINE = 40, 110, 400, 1500, 200  # characters
_MOST_FRAMES, _MOST_CODE_LINES, _MOST_OUTPUT_LINES = 30, 60, 30
_LONGEST_STATEMENT = 30  # lines
_EXPLANATION = re.compile(r"(?s):?\sassert .*")


def failed_tests(recording: Recording) -> list[RecordedTest]:
    return [it for it in recording.tests if it.outcome == "failed"]


def about_first_failure(recording: Recording) -> Recording:
    """The other failed tests count as skipped, so that they speak neither for nor against code."""
    first = next(iter(failed_tests(recording)), None)
    tests = [
        replace(it, outcome="skipped") if it.outcome == "failed" and it is not first else it
        for it in recording.tests
    ]
    return replace(recording, tests=tests)


def without_parameters(test: str) -> str:
    return re.sub(r"(?s)(::\w+)\[.*", r"\1", test)


def write_report(run: Run, rdfs: Rdfs, output: str) -> str:
    """`output` is what the command printed, masked, for a run that failed without an exception."""
    failure = failure_of(run)
    if failure is None:
        printed = output.rstrip().splitlines()[-_MOST_OUTPUT_LINES:] if run.has_values else []
        title = f"{_subject(run, '')} ended with status {run.exit_status}"
        if test := run.failed_test:
            title = f"{_subject(run, test.id)} failed"
        sections = {
            "Code": _last_lines(run.script.splitlines()),
            "Output": "\n".join(it[:_LINE] for it in printed),
        }
    else:
        title = f"{_subject(run, failure.test)}: {_headline(run, failure)}"
        way_down = [*reversed(list(tree_of(run).callers(failure.call))), failure.call]
        lines = [*(run.calls[at].line for at in way_down[1:]), failure.line]
        frames = list(zip(way_down, lines, strict=True))
        sections = {
            "Test": failure.test,
            "Parameters": _parameters(run, failure, way_down[0]),
            "Code": _code_up_to(run, rdfs, *frames[0]),
            "Expected": _expected(run, failure),
            "Actual": _side(run, failure, failure.actual, _SIDE),
            "Traceback": _traceback(run, rdfs, frames, failure),
        }
    parts = (f"{name}:\n{_fenced(text)}" for name, text in sections.items() if text.strip())
    return without_terminal_codes("\n\n".join([" ".join(title.split()), *parts]))


def _subject(run: Run, test: str) -> str:
    """The test's own name, or else the script's."""
    if test:
        return re.split(r"::|\.", without_parameters(test))[-1]
    scripts = (it.rpartition("/")[2] for it in run.command if it.endswith(".py"))
    words = [it.rpartition("/")[2] for it in run.command[:1]] + run.command[1:]
    return next(scripts, clipped(shell_command(words), _TITLE_SIDE) or "The command")


def _headline(run: Run, failure: Failure) -> str:
    assertion = run.calls[failure.call].assertion
    if assertion and failure.actual and failure.expected and assertion.operator == "==":
        actual, expected = (
            _side(run, failure, it, _TITLE_SIDE) for it in (failure.actual, failure.expected)
        )
        if actual != expected:
            return f"{actual} != {expected}"
    message = _message(run, failure)
    is_source_better = failure.source and run.has_values and message in ("", "AssertionError")
    return clipped(failure.source if is_source_better else message, _TITLE_MESSAGE) or "failed"


def _message(run: Run, failure: Failure) -> str:
    """Without pytest's explanation of an assertion, which repeats its sides amid advice."""
    message = run.calls[failure.call].raised or failure.message
    return _EXPLANATION.sub("", message) if failure.actual else message


def _parameters(run: Run, failure: Failure, root: int) -> str:
    """Of a test that is run on many. The arguments of any other are only fixtures."""
    if without_parameters(failure.test) == failure.test:
        return ""
    given = run.calls[root].arguments.items()
    return "\n".join(f"{name} = {value}" for name, value in given if name != "self")


def _side(run: Run, failure: Failure, side: str, width: int) -> str:
    assertion = run.calls[failure.call].assertion
    return preview(run.table, getattr(assertion, side), width) if side else ""


def _expected(run: Run, failure: Failure) -> str:
    assertion = run.calls[failure.call].assertion
    if assertion and assertion.operator == "==":
        return _side(run, failure, failure.expected, _SIDE)
    return next((it.expected for it in failure.differences), "")


def _file_lines(run: Run, rdfs: Rdfs, call: int) -> list[str]:
    vertex = run.vertex_of(call)
    if vertex is None:
        return run.script.split("\n")
    return [] if run.differs_from(vertex) else rdfs.read(vertex.digest).split("\n")


def _code_up_to(run: Run, rdfs: Rdfs, call: int, line: int | None) -> str:
    """The test or script down to the statement that failed, without a table of parameters."""
    vertex, lines = run.vertex_of(call), _file_lines(run, rdfs, call)
    first, last = vertex.span if vertex else (1, len(lines))
    source = textwrap.dedent("\n".join(lines[first - 1 : last]))
    # Text in a method may start further left than the method does, and then nothing is dedented.
    is_indented = source.startswith((" ", "\t"))
    tree = _parse(f"if 1:\n{source}" if is_indented else source)
    if tree is None:
        return ""
    shift = first - 2 if is_indented else first - 1
    statements = [it for it in ast.walk(tree) if isinstance(it, ast.stmt)]
    if not run.has_values:
        return _last_lines(ast.unparse(_WithoutLiterals().visit(tree)).split("\n"))
    if vertex and vertex.type.layer == 4 and len(statements) > is_indented:
        first = statements[is_indented].lineno + shift  # that of `def`, after its decorators
    ends = (
        end + shift
        for it in statements
        if line and it.lineno <= line - shift <= (end := it.end_lineno or it.lineno)
    )
    if line:
        last = min([*ends, last, line + _LONGEST_STATEMENT])
    return _last_lines(lines[first - 1 : last])


def _parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of an unknown escape
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # it may be of a newer Python
        return None


class _WithoutLiterals(ast.NodeTransformer):
    """A test's literals are the values that a recording without values leaves out."""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Constant | ast.JoinedStr):
            return ast.Constant(...)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.decorator_list = []
        return self.generic_visit(node)


def _last_lines(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(it[:_LINE] for it in lines[-_MOST_CODE_LINES:])).strip("\n")


def _traceback(run: Run, rdfs: Rdfs, frames: list[tuple[int, int | None]], failure: Failure) -> str:
    """Of the project's own frames, since no others are recorded.

    They are in pytest's form, as Python's would seem to name a function `line` or `call`.
    """
    said = []
    for call, line in frames[-_MOST_FRAMES:]:
        vertex = run.vertex_of(call)
        if vertex is None or line is None:
            continue
        name = run.functions[run.calls[call].function].name.rpartition(".")[2]
        place = f"{vertex.path}:{line}:"
        said.append(place if name.startswith("<") else f"{place} in {name}")
        if run.has_values:
            code = _file_lines(run, rdfs, call)[line - 1 : line]
            said += [f"    {it.strip()[:_LINE]}" for it in code]
    message = _message(run, failure)[:_MESSAGE]
    return "\n".join([*said, message])


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(it) + 1 for it in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
