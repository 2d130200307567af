"""Prints what running the command again has shown: a verification, or local variables."""

from rich.console import Console

from core.evidence.verification import Verification
from core.recording.local_variables import LocalVariables
from graphlocator.cli.call_printer import CallPrinter
from graphlocator.cli.value_printer import visible


def print_verification(console: Console, it: Verification) -> None:
    mark, colour = ("✓", "green") if it.passes else ("✗", "red")
    console.print(f"{mark} {it.sentence}", style=f"bold {colour}", soft_wrap=True)
    for call in it.calls:
        console.print(visible(f"  {call.text} {call.news}"), soft_wrap=True)
    for remark in it.remarks:
        console.print(remark, soft_wrap=True)


def print_locals(printer: CallPrinter, call: int, variables: LocalVariables) -> None:
    printer.print_heading(call)
    for number, line in printer.code_of(call):
        printer.print_lines(call, [(number, line)])
        if it := variables.lines.get(number):
            indent = " " * (11 + len(line) - len(line.lstrip()))
            runs = f" ({it.runs:,} runs)" if it.runs > 1 else ""
            printer.console.print(
                visible(f"{indent}↳ {it.summary}{runs}"), style="cyan", soft_wrap=True
            )
    for remark in variables.remarks:
        printer.say(remark, "dim")
