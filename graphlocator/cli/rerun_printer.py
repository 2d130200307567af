"""Prints what running the command again has shown: a verification, or local variables."""

from dataclasses import dataclass, replace

from rich.console import Console

from core.evidence.verification import Result, Verification
from core.recording.deep_advice import split_offer
from core.recording.local_variables import LocalVariables
from graphlocator.cli.question_printer import QuestionPrinter
from graphlocator.cli.value_printer import ValuePrinter, visible


def print_verification(console: Console, it: Verification) -> None:
    colour = {Result.PASSES: "green", Result.UNDECIDED: "yellow"}.get(it.result, "red")
    console.print(f"{it.result.mark} {it.sentence}", style=f"bold {colour}", soft_wrap=True)
    for call in it.calls:
        console.print(visible(f"  {call.text} {call.news}"), soft_wrap=True)
    for remark in it.remarks:
        console.print(remark, soft_wrap=True)


@dataclass(frozen=True)
class RerunPrinter(QuestionPrinter):
    """While `debug` lives, a word at the prompt takes the place of each `trace --deep` command."""

    what_runs: str = ""

    def say(self, text: str, style: str = "") -> None:
        said, function = split_offer(text)
        super().say(f"{said} {self._offer(f'deep {function}')}" if function else said, style)

    def values_of(self, at: int) -> ValuePrinter:
        return replace(super().values_of(at), rerun_offer=self._offer("deep"))

    def _offer(self, typed: str) -> str:
        return f"To keep more, type {typed}, which runs {self.what_runs} again."

    def print_locals(self, call: int, variables: LocalVariables) -> None:
        self.print_heading(call)
        for number, line in self.code_of(call):
            self.print_lines(call, [(number, line)])
            if it := variables.lines.get(number):
                indent = " " * (11 + len(line) - len(line.lstrip()))
                runs = f" ({it.runs:,} runs)" if it.runs > 1 else ""
                self.console.print(
                    visible(f"{indent}↳ {it.summary}{runs}"), style="cyan", soft_wrap=True
                )
        for remark in variables.remarks:
            self.say(remark, "dim")
