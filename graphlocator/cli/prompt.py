"""Asks the questions about a run in turn, and reads the answers at a prompt."""

import re
import sys
from dataclasses import dataclass, field, replace
from threading import Event

from rich.console import Console

from core.debugging.answers import checked_call
from core.debugging.compare_runs import align_runs
from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from core.recording.deep_advice import split_offer
from core.shell import split_words
from graphlocator.cli import output
from graphlocator.cli.call_printer import NextPage
from graphlocator.cli.question_printer import QuestionPrinter
from graphlocator.cli.rerun_printer import RerunPrinter, print_verification
from graphlocator.cli.typed_edits import VERDICTS, build_answer, parse_lines, to_file_lines
from service.exploring.explorer import Explorer
from service.live_debug import LiveDebug

_SHORT_FORMS = {
    "r": "right", "w": "wrong", "n": "unsure", "f": "fault", "o": "open", "u": "undo", "q": "quit",
    "?": "help", "history": "open",
}  # fmt: skip
_HELP = [
    ("r, w, n", "the call on the screen is right or wrong, or you are not sure"),
    ("w N", "call N is wrong. Any answer takes --call N."),
    ("bad PATH", "that part is bad. Without a path, the one that you opened last."),
    ("bad PATH --piece TEXT", "that piece of a text is bad"),
    ("clear", "all the callees of the wrong call are right"),
    ("good", "the inputs of the wrong call were good"),
    ("trust function|file|phase", "do not ask about it again"),
    ("fault LINES", "the fault is in this code, such as in lines 12,15-17"),
    ("go-on", "look for a further fault"),
    ("PATH, open PATH", "open a part, with its history. .name and [3] go on from the last."),
    ("find TEXT", "find a name or a value in the run"),
    ("N, call N", "go to that call"),
    ("calls", "list what the call on the screen called. It takes --beneath N and --of FUNCTION."),
    ("more", "the next page"),
    ("Enter", "back to the question"),
    ("undo, quit", ""),
]
_RERUN_HELP = [
    ("deep, deep FUNCTION", "keep all calls of this function, in depth. It runs {} again."),
    ("locals", "show what each line of this call did to its variables. It runs {} again."),
    ("verify", "after your fix: run {}, and see what each wrong call gives now"),
]
_CALL_OPTION = re.compile(r"(?:^|\s)--call[ =]\s*(\S+)")
_PIECE_OPTION = re.compile(r"(?:^|\s)--piece(?:[ =]|$)")


@dataclass
class Prompt:
    console: Console
    explorer: Explorer
    live: LiveDebug | None = None  # under `debug`, which can run its command again
    _call: int | None = field(default=None, init=False)  # on the screen
    _opened: str = field(default="", init=False)  # the last path that was opened in it
    _next_page: NextPage = field(default=None, init=False)
    _explained: set[str] = field(default_factory=set, init=False)
    _is_done: bool = field(default=False, init=False)

    def ask_in_turn(self) -> Explorer:
        self._show_question()
        while not self._is_done:
            typed = self._read("> ")
            try:
                self._obey("quit" if typed is None else typed)
            except UserError as error:
                if self.live and split_offer(str(error))[1]:
                    self._printer.say(str(error))
                else:
                    output.warn(str(error))
        return self.explorer

    @property
    def _printer(self) -> QuestionPrinter:
        printer = (
            self._rerun_printer(self.live)
            if self.live
            else QuestionPrinter.of(self.console, self.explorer, is_asking=True)
        )
        return replace(printer, explained=self._explained)

    def _rerun_printer(self, live: LiveDebug) -> RerunPrinter:
        printer = RerunPrinter.of(self.console, self.explorer, is_asking=True)
        return replace(printer, what_runs=live.what_runs)

    def _read(self, prompt: str) -> str | None:
        """None at the end of the input."""
        self.console.print(prompt, end="")
        line = sys.stdin.readline()
        return line.strip() if line else None

    def _obey(self, typed: str) -> None:
        """What starts with none of the words is a path. One such as `n` needs `open` first."""
        word, _, rest = re.sub(r"(?i)^not sure\b", "unsure", typed).partition(" ")
        word, rest = _SHORT_FORMS.get(word.lower(), word.lower()), rest.strip()
        match word:
            case "":
                self._show_question()
            case "quit":
                self._is_done = True
            case "help":
                self._print_help()
            case "deep" if self.live:
                self._keep_more(self.live, rest)
            case "locals" if self.live:
                self._show_locals(self.live)
            case "verify" if self.live:
                self._verify(self.live)
            case "undo":
                self._undo()
            case "fault":
                self._confirm(rest)
            case "open":
                self._open(rest)
            case "more" if self._next_page:
                self._next_page = self._next_page()
            case "more":
                raise UserError("There is no more.")
            case "find":
                self._next_page = self._printer.print_calls(find=_unquoted(rest))
            case "calls":
                self._list(rest)
            case "call":
                self._go_to(_call_number(rest))
            case _ if typed.isdecimal():
                self._go_to(_call_number(typed))
            case _ if word in VERDICTS:
                self._answer(Judgement(word), rest)
            case _:
                self._open(typed)

    def _print_help(self) -> None:
        live = self.live
        reruns = [(word, it.format(live.what_runs)) for word, it in _RERUN_HELP] if live else []
        self._printer.print_choices([*_HELP[:-1], *reruns, _HELP[-1]])

    def _keep_more(self, live: LiveDebug, typed: str) -> None:
        before, call, opened = self._printer.run, self._call, self._opened
        function = typed or before.functions[before.calls[self._call_on_screen()].function].name
        live.check_function(self.explorer, function)
        self._printer.say(f"Running {live.what_runs} again…", "dim")
        self.explorer = live.reruns.keep_more(self.explorer, function, Event())
        self._printer.say(f"You {self.explorer.line[-1].summary}")
        moved = None if call is None else align_runs(before, self._printer.run).counterpart(call)
        if moved is None:
            self._show_question()
        elif opened:
            self._put_on_screen(moved)
            self._open(opened)
        elif moved == self._printer.session.question:
            self._show_question()
        else:
            self._go_to(moved)

    def _show_locals(self, live: LiveDebug) -> None:
        call = self._call_on_screen()
        live.check_call(self.explorer, call)
        self._printer.say(f"Running {live.what_runs} again…", "dim")
        variables = live.reruns.read_locals(self.explorer, call, Event())
        self._rerun_printer(live).print_locals(call, variables)

    def _verify(self, live: LiveDebug) -> None:
        self._printer.say(f"Running {live.what_runs} again…", "dim")
        self.explorer = live.reruns.verify(self.explorer, Event())
        assert self.explorer.cig.evidence.verification is not None
        print_verification(self.console, self.explorer.cig.evidence.verification)

    def _show_question(self) -> None:
        self._put_question_on_screen()
        self._printer.print_question()

    def _put_question_on_screen(self) -> None:
        session = self._printer.session
        self._put_on_screen(session.scope if session.question is None else session.question)

    def _put_on_screen(self, call: int | None) -> None:
        self._call, self._opened, self._next_page = call, "", None
        self.console.print()

    def _call_on_screen(self) -> int:
        if self._call is None:
            raise UserError("No call is on the screen. Type call N, or help.")
        return self._call

    def _go_to(self, call: int) -> None:
        printer = self._printer
        self._put_on_screen(checked_call(printer.session, call))
        printer.print_call(call)
        printer.say(f"Answers and paths are now of call {call}. Enter goes back.", "dim")

    def _open(self, path: str) -> None:
        if not path:
            raise UserError("Type a path, such as returned, or open and then the path.")
        path = self._whole_path(path)
        self._next_page = self._printer.print_part(self._call_on_screen(), path)
        self._opened = path

    def _whole_path(self, path: str) -> str:
        path = _unquoted(path)
        return self._opened + path if not path or path.startswith((".", "[")) else path

    def _list(self, typed: str) -> None:
        try:
            words = split_words(typed)
            options = dict(zip(words[::2], words[1::2], strict=True))
        except ValueError:
            options = {typed: ""}
        if options.keys() - {"--beneath", "--of", "--find"}:
            raise UserError("calls takes --beneath N, --of FUNCTION and --find TEXT.")
        beneath = _call_number(options["--beneath"]) if "--beneath" in options else None
        beneath = beneath if options else self._call
        of, find = options.get("--of", ""), options.get("--find")
        self._next_page = self._printer.print_calls(beneath, of, find)

    def _answer(self, verdict: Judgement, typed: str) -> None:
        call = None
        if found := _CALL_OPTION.search(typed):
            call, typed = _call_number(found[1]), typed[: found.start()] + typed[found.end() :]
        subject, *piece = (it.strip() for it in _PIECE_OPTION.split(typed, maxsplit=1))
        if subject.isdecimal() and call is None:
            call, subject = _call_number(subject), ""
        if verdict is Judgement.BAD:
            subject = self._whole_path(subject)
        session = self._printer.session
        if call is None and verdict not in (Judgement.CALLEES_RIGHT, Judgement.GO_ON):
            # Beside the list of callees alone, "right" or "wrong" could be meant of any of them.
            is_unclear = session.question is None and self._call == session.scope
            call = None if is_unclear and verdict is not Judgement.BAD else self._call
        text = _unquoted(piece[0]) if piece else None
        self._apply(build_answer(session, verdict, subject, call, text))
        on_screen = self._call
        self._put_question_on_screen()
        self._printer.print_news(session, on_screen)

    def _confirm(self, typed: str) -> None:
        vertex = self._printer.run.vertex_of(self._call_on_screen())
        if vertex is None:
            raise UserError("The code of this call is not in the repository.")
        typed = typed or self._read("Which lines, such as 12,15-17? Enter marks none. ") or ""
        lines = to_file_lines(self.explorer, vertex, parse_lines(typed)) if typed else ()
        self._apply(commands.Confirm(vertex.id, lines))
        self._printer.say(f"You {self.explorer.line[-1].summary}")
        self._is_done = not self._printer.has_more_to_ask()
        if not self._is_done:
            self._show_question()

    def _undo(self) -> None:
        last = last_done_in_questions(self.explorer.at_tip().line)
        if last is None:
            raise UserError("There is nothing to undo.")
        self._apply(commands.Undo(last.number))
        self._printer.say(f"You {self.explorer.line[-1].summary}")
        self._show_question()

    def _apply(self, command: commands.Command) -> None:
        self.explorer = self.explorer.at_tip().apply(command)


def _call_number(typed: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", typed):
        raise UserError("Give the number of a call, such as 12.")
    return int(typed)


def _unquoted(typed: str) -> str:
    """People quote by habit, as they would for a shell."""
    is_quoted = len(typed) > 2 and typed[0] == typed[-1] and typed[0] in "'\""
    return typed[1:-1] if is_quoted else typed
