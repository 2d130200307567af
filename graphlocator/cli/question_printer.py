"""Prints where the questions stand: the failure, the question, and what to type next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rich.text import Text

from core.cig.graph import ROOT, Basis
from core.debugging.progress import (
    describe_contradiction,
    describe_lead,
    describe_progress,
    describe_question,
)
from core.debugging.session import DebugSession, Topic
from core.debugging.symptoms import unexplained_symptoms
from core.recording.call_text import call_name
from core.recording.call_view import input_rows, output_rows
from core.recording.differences import MISSING
from core.recording.failure import Failure, failure_of
from core.text import clipped, counted
from graphlocator.cli.call_printer import CallPrinter
from graphlocator.cli.syntax import Choice
from graphlocator.cli.value_printer import print_choices, visible

CALLEES_LISTED = 30
_CALLEES_REPEATED = 5  # A longer list is not printed again after each answer.
_DIFFERENCES_LISTED = 6
_SYMPTOMS_LISTED = 5
_TEST_LINES = 15  # up to the one that failed
_LONGEST_MESSAGE = 400  # characters


@dataclass(frozen=True)
class QuestionPrinter(CallPrinter):
    # At a prompt: the answers whose meanings have been listed, and need only be named again.
    explained: set[str] = field(default_factory=set)

    def print_news(self, before: DebugSession, on_screen: int | None) -> None:
        """What the newest answer has brought, and then the next question."""
        answer = self.session.answers[-1]
        said = [answer.origin.sentence, answer.origin.remark] if answer.origin else []
        why = describe_lead(self.session)
        self.say(f"Answer {answer.id}, about call {answer.call}: {answer.words}.")
        for line in filter(None, said):
            self.say(line)
        if self.run.executed.differing:  # so the code beside the next question may mislead
            self.print_remarks()
        why = "" if said and why.startswith(said[0]) else why
        self._print_progress()
        if self.session.topic:
            self._print_subject(on_screen, is_list_known=before.scope == self.session.scope)
            self._print_open_question(why, is_first=False)
        else:
            self._print_end(with_chain=True)

    def print_question(self, *, follows_ranking: bool = False) -> None:
        session = self.session
        experiment = self.explorer.cig.evidence.experiment
        if experiment and session.is_at_start and not follows_ranking:
            self.say(experiment.result, "bold" if experiment.has_result else "")
            self.console.print()
        if session.is_at_start or follows_ranking:
            self.print_remarks()
        if session.is_at_start and (failure := failure_of(self.run)):
            self._print_failure(failure)
        self._print_progress()
        if session.topic:
            self._print_subject(None, is_list_known=False)
            self._print_open_question(describe_lead(session), is_first=not self.explained)
        else:
            self._print_end(with_chain=not follows_ranking)

    def has_more_to_ask(self) -> bool:
        return bool(self.session.topic or unexplained_symptoms(self.session, self.explorer.cig))

    def print_farewell(self) -> None:
        id_ = self.syntax.exploration
        self.say(describe_progress(self.session))
        choices = [(f"graphlocator answer {id_}", "go on")] if self.has_more_to_ask() else []
        choices.append((f"graphlocator show {id_}", "the ranking, and all the causes"))
        if self.session.confirmed:
            choices.append((f"graphlocator export {id_} --format note", "a note of the root cause"))
        self.print_choices(choices)

    def print_choices(self, choices: Sequence[Choice]) -> None:
        print_choices(self.console, choices)

    def _print_progress(self) -> None:
        for pair in self.session.contradictions():
            self.say(describe_contradiction(self.session.tree, *pair))
        self.say(describe_progress(self.session), "" if self.session.topic else "bold")

    def _print_subject(self, on_screen: int | None, *, is_list_known: bool) -> None:
        """The call that is asked about, unless it was printed last, and the open callees."""
        session, at = self.session, self.session.question
        if session.topic is Topic.CALLEES and session.scope not in (None, on_screen):
            assert session.scope is not None
            self.console.print()
            self.print_call(session.scope)
        self._print_open_callees(is_known=is_list_known and session.topic is not Topic.CALLEES)
        if at is None or at == on_screen:
            return
        self.console.print()
        if session.topic is Topic.INPUTS and is_list_known:  # so it was judged earlier
            self.print_heading(at)
            self.values_of(at).print_call(with_outputs=False)
        else:
            self.print_call(at)

    def _print_open_question(self, why: str, *, is_first: bool) -> None:
        session = self.session
        self.console.print()
        parts = [visible(why), Text(describe_question(session), "bold")]
        ordered = reversed(parts) if session.topic is Topic.INPUTS else parts
        self.console.print(Text(" ").join(filter(None, ordered)), soft_wrap=True)
        at = session.scope if session.question is None else session.question
        assert at is not None
        answers = list(self._answers(at))
        if is_first:
            self.print_choices([*answers, *self._other_ways(at)])
        elif self.explained.issuperset(typed for typed, _ in answers):
            self.say(f"  {' · '.join(typed for typed, _ in answers)} · help", "dim")
        else:
            self.print_choices(answers)
        self.explained.update(typed for typed, _ in answers)

    def _print_failure(self, failure: Failure) -> None:
        at, tree = failure.call, self.session.tree
        self.say(f"The failure: {failure.test}" if failure.test else "The failure", "bold")
        way_down = [*reversed(list(tree.callers(at))), at]
        if tree.code_of[root := way_down[0]] < 0:
            self._print_test(root, self.run.calls[way_down[1]].line if root != at else failure.line)
        if failure.source and (root != at or not self.code_of(at)):
            self.say(f"In {call_name(self.run, at)} (call {at}): {clipped(failure.source, 200)}")
        if failure.actual:
            self._print_sides(failure)
        else:
            message = clipped(failure.message, _LONGEST_MESSAGE)
            self.say(f"{call_name(self.run, at)} (call {at}) failed with {message}")
            if tree.code_of[at] >= 0 and at != self.session.question:
                self.print_code(at)
                self.values_of(at).print_call()
        self.console.print()

    def _print_test(self, at: int, line: int | None) -> None:
        """It tells what was meant to happen, without which few calls can be judged."""
        code = self.code_of(at)
        before = [it for it in code if line is None or it[0] <= line]
        # The statement that failed may go on over several lines.
        rest = [it for it in code[len(before) :] if it[0] in self.run.calls[at].lines]
        self.print_lines(at, [*before[-_TEST_LINES:], *rest[:_DIFFERENCES_LISTED]])
        if before[:-_TEST_LINES]:
            self.say(f"For all of it: {self.syntax.call(at)}", "dim")

    def _print_sides(self, failure: Failure) -> None:
        at, shown = failure.call, failure.differences[:_DIFFERENCES_LISTED]
        roles = {failure.actual: "actual", failure.expected: "expected"}
        rows = [it for it in output_rows(self.run, at) if it.label in roles and not it.depth]
        for row in rows:
            self.say(f"  {f'{row.label} ({roles[row.label]})':<17} {row.text}")
        # A difference between the wholes would only say both values again.
        if not failure.expected or [it.path for it in shown] != [failure.actual]:
            self.say("The difference", "bold")
            for it in shown:
                wanted = (
                    "should not be there" if it.expected == MISSING else f"should be {it.expected}"
                )
                self.say(f"  {it.path} is {it.actual}, but {wanted}")
        if more := len(failure.differences) - len(shown):
            self.say(f"  … and {counted(more, 'more difference')}", "dim")
        if any("…" in row.text for row in rows):
            whole = self.syntax.call(at) if self.syntax.is_asking else None
            self.say(f"To open them: {whole or self.syntax.value(at, failure.actual)}", "dim")

    def _print_open_callees(self, *, is_known: bool) -> None:
        scope, callees = self.session.scope, self.session.open_callees
        if scope is None or not callees or callees == [self.session.question]:
            return
        name = call_name(self.run, scope)
        if is_known and len(callees) > _CALLEES_REPEATED:
            listing = self.syntax.calls(beneath=scope)
            self.say(f"{len(callees):,} callees of {name} (call {scope}) are still open: {listing}")
            return
        self.console.print()
        self.say(f"{name} (call {scope}) is wrong. Its callees that are still open:", "bold")
        if more := self.print_list(callees, scope, slice(CALLEES_LISTED)):
            self.say(
                f"     … {counted(more, 'more row')}: {self.syntax.calls(beneath=scope)}", "dim"
            )

    def _answers(self, at: int) -> Iterator[Choice]:
        session, syntax = self.session, self.syntax
        if session.is_at_start and (failure := failure_of(self.run)):
            yield from self._ways_from(failure)
        if session.topic is Topic.INPUTS:
            example = next((it.part for it in input_rows(self.run, at)), "")
            yield syntax.answer("good"), "yes"
            yield syntax.bad("PATH"), f"no: this input{example and f', such as {example},'} was bad"
            yield syntax.answer("unsure"), "you cannot tell"
        elif session.topic is not Topic.CALLEES:
            keys = "r, w or n" if syntax.is_asking else syntax.answer("right|wrong|unsure")
            yield keys, "right, wrong or not sure" if syntax.is_asking else ""
        if session.open_callees and session.open_callees != [session.question]:
            yield syntax.answer("wrong", "N"), "callee N is wrong"
            yield (
                syntax.answer("clear"),
                f"all the callees of call {session.scope} are right, shown or not",
            )
        if session.topic is not Topic.INPUTS:
            meaning = "an input or output is bad, or with --piece TEXT a piece of it"
            yield syntax.bad("PATH"), meaning
        is_of_code = session.question is not None and session.topic is not Topic.INPUTS
        if is_of_code and (vertex := self.run.vertex_of(at)):
            yield syntax.fault(vertex.id), "you see the fault in this code"

    def _other_ways(self, at: int) -> Iterator[Choice]:
        syntax = self.syntax
        if syntax.is_asking:
            yield "PATH, find TEXT, call N", "look around"
            yield "help, undo, quit", ""
            return
        if self.session.topic in (Topic.CALL, Topic.ORIGIN):
            yield syntax.answer("trust function|file|phase"), "do not ask about it again"
        yield syntax.value(at, "PATH"), "open a part, with its history"
        yield syntax.calls(find="TEXT"), "find a name or a value in the run"

    def _ways_from(self, failure: Failure) -> Iterator[Choice]:
        if failure.actual:
            path = next((it.path for it in failure.differences), failure.actual)
            yield self.syntax.bad(path, failure.call), "go to where the failing value came from"
        elif failure.call != self.session.question and self.session.tree.code_of[failure.call] >= 0:
            yield self.syntax.bad("PATH", failure.call), "the failing call was given something bad"

    def _print_end(self, *, with_chain: bool) -> None:
        session, syntax, cig = self.session, self.syntax, self.explorer.cig
        found = session.scope if session.scope in session.at_fault else None
        choices: list[Choice] = []
        if found is not None and (vertex := self.run.vertex_of(found)):
            self.console.print()
            self.print_heading(found)
            self.print_code(found)
            self.print_row(found)
            if with_chain:
                self._print_chain(session.sub_issue_of(found))
            if not cig.is_confirmed(vertex.id):
                choices.append((syntax.fault(vertex.id), "confirm it, with the faulty lines"))
        if not session.is_settled:
            choices.append((syntax.calls(), "list the calls, to judge any of them"))
            choices.append((syntax.calls(find="TEXT"), "find a name or a value in the run"))
        elif symptoms := unexplained_symptoms(session, cig):
            self.console.print()
            self.say("That does not explain these calls, which the report may be about too:")
            for at in symptoms[:_SYMPTOMS_LISTED]:
                self.print_row(at)
            choices.append((syntax.answer("go-on"), "look for a further fault"))
        if session.answers:
            choices.append((syntax.take_back(session.answers[-1].id), "take back the last answer"))
        if syntax.is_asking:
            choices.append(("quit", ""))
        self.console.print()
        self.print_choices(choices)

    def _print_chain(self, sub_issue: str | None) -> None:
        """Each link is the surest of its cause, with how it is known."""
        cig = self.explorer.cig
        if sub_issue not in cig.live:
            return
        self.console.print()
        self.say("From there to the symptom", "bold")
        while sub_issue and sub_issue != ROOT:
            edges = filter(cig.is_live, cig.effects(sub_issue))
            edge = max(edges, key=lambda it: (it.basis is not Basis.ESTIMATED, it.psi))
            self.say(f"  {sub_issue}: {cig[sub_issue].text}")
            self.say(f"    ↓ {edge.basis}{edge.value and f': {edge.value}'}", "dim")
            sub_issue = edge.effect
        self.say(f"  {self.explorer.exploration.title}")
