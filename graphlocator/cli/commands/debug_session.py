"""What `debug` does with its recorded run: opens the app, asks in the terminal, or prints JSON."""

import gc
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import click

from core.errors import UserError
from core.redaction import Redactor, describe_masking
from core.shell import shell_command
from core.text import counted
from graphlocator.cli import output, printing
from graphlocator.cli.commands.serve import import_streamlit, run_app
from graphlocator.cli.prompt import Prompt
from graphlocator.cli.question_printer import QuestionPrinter
from graphlocator.debug.pipeline import Failed, FollowUp, PassedError, explore_failure, rank
from graphlocator.debug.reruns import offer
from graphlocator.debug.runner import Runner, RunResult
from graphlocator.ports import LOOPBACK, USUAL_PORTS, free_port
from graphlocator.terminal_escapes import say
from graphlocator.trace.launch import RecorderOptions, checkout_around
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import Explorer
from service.workspace import Workspace, default_home

PASSED_STATUS = 3
_OTHER_TESTS_LISTED = 5
_POLL_SECONDS = 0.2
_USUAL_GC_THRESHOLD = 700


@contextmanager
def explaining_errors(interrupt: threading.Event) -> Iterator[None]:
    try:
        with explain_disk_errors(default_home()):
            yield
    except PassedError as error:
        output.warn(str(error))
        raise click.exceptions.Exit(PASSED_STATUS) from error
    except UserError as error:
        if not interrupt.is_set():
            raise
        say("Stopped before anything had failed, so nothing is kept.")
        raise click.Abort from error


def begin(
    runner: Runner,
    first_run: Future[RunResult],
    issue: str,
    interrupt: threading.Event,
    *,
    opens_app: bool,
) -> "Session":
    """Does all that needs no recording while the command runs, and then explores its failure."""
    workspace = Workspace()
    with ExitStack() as held:
        # The bar appears only once the command's own output has ended.
        bar = cache(lambda: held.enter_context(output.progress_bar()))

        def progress(activity: str, share: float | None) -> None:
            if first_run.done():
                if first_run.result().status == 0:
                    raise _PassedMeanwhileError
                bar()(activity, share)

        preparations: list[Callable[[], object]] = [
            lambda: import_module("graphlocator.trace.combine"),
            lambda: workspace.repositories.open(str(checkout_around(runner.folder)), progress),
            lambda: workspace.explorations,
            *([import_streamlit] if opens_app else []),
        ]
        # What fails here is tried again, once the command is known to have failed.
        with suppress(_PassedMeanwhileError, UserError):
            for prepare in preparations:
                if not first_run.done():
                    prepare()
        result = first_run.result()
        failed = explore_failure(workspace, runner, result, issue, bar(), interrupt)
        failed = replace(failed, explorer=rank(failed.explorer, bar()))
        remarks = list(failed.result.remarks)
        if not interrupt.is_set():
            bar()("Running the failed test alone", None)
            runner, remark = failed.narrowed(interrupt)
            remarks.append(remark)
    return Session(failed, runner, remarks, interrupt)


class _PassedMeanwhileError(Exception):
    pass


@dataclass(frozen=True)
class Session:
    failed: Failed
    runner: Runner  # of the explored test alone, where that can be had
    remarks: list[str]
    interrupt: threading.Event  # Ctrl+C came before the exploration was saved

    @property
    def _newest(self) -> Explorer:
        return self.failed.explorer.at(self.failed.explorer.newest)

    def tell_of_failure(self, flags: list[str]) -> None:
        """`flags` are repeated in the commands for the other failed tests."""
        exploration, tests = self.failed.explorer.exploration, self.failed.tests
        say("", f"Exploration {exploration.id}: {exploration.title}")
        for remark in filter(None, [*self.remarks, describe_masking(exploration.issue)]):
            say(remark)
        if others := tests[1:]:
            say(f"That is the first of {len(tests):,} failed tests. The others:")
            start = ["graphlocator", "debug", *flags, *_flags_of(self.runner.options)]
            words = Redactor().redact_command(list(self.runner.command))
            for test in others[:_OTHER_TESTS_LISTED]:
                line = shell_command([*start, "--test", test, "--", *words])
                say(f"  {line if self.runner.is_test_runner else test}")
            if more := len(others[_OTHER_TESTS_LISTED:]):
                say(f"  … and {counted(more, 'more test')}")

    def print_json(self, good: str | None) -> None:
        try:
            with self._following_up(good) as follow_up:
                _wait_for(follow_up)
        except KeyboardInterrupt:
            printing.print_exploration(self._newest, as_json=True)
            raise
        printing.print_exploration(self._newest, as_json=True)

    def ask(self, good: str | None) -> None:
        with self._following_up(good) as follow_up:
            explorer = self.failed.explorer
            # Answers from a pipe were written for the finished exploration.
            if not sys.stdin.isatty() or explorer.debug_session is None:
                _wait_for(follow_up)
                explorer = self._newest
            if explorer.debug_session is None:
                printing.print_exploration(explorer, as_json=False)
                return
            console, live = output.terminal(stderr=True), offer(self.runner, explorer)
            _PromptWithNews(console, explorer, live, follow_up=follow_up).ask_in_turn()
            if not follow_up.wait(0):
                say(f"Left unfinished: {follow_up.activity}")
            _say_news(follow_up)
        QuestionPrinter.of(output.terminal(), self._newest).print_farewell()

    def serve(self, good: str | None, port: int | None, *, opens_browser: bool) -> None:
        explorer = self.failed.explorer
        live = offer(self.runner, explorer)
        with self._following_up(good, lambda it: setattr(live, "activity", it)) as follow_up:
            port = free_port(LOOPBACK, USUAL_PORTS if port is None else [port])
            link = f"http://{LOOPBACK}:{port}/explore?id={explorer.exploration.id}&{live.query}"
            os.environ["GRAPHLOCATOR_SOURCE"] = explorer.snapshot.source
            arguments = (port, link, opens_browser, follow_up)
            threading.Thread(target=self._accompany_app, args=arguments, daemon=True).start()
            gc.freeze()
            gc.set_threshold(_USUAL_GC_THRESHOLD)  # the command started as a short one
            run_app(LOOPBACK, port, opens_browser=False)

    def _accompany_app(
        self, port: int, link: str, opens_browser: bool, follow_up: FollowUp
    ) -> None:
        while not _is_listening(port):
            if self.runner.stop.wait(_POLL_SECONDS / 10):
                return
        say(f"The questions are at {link} (Ctrl+C stops the app)")
        if opens_browser:
            from streamlit.cli_util import open_browser

            open_browser(link)
        while not follow_up.wait(_POLL_SECONDS):
            _say_news(follow_up)
        _say_news(follow_up)

    @contextmanager
    def _following_up(
        self, good: str | None, on_activity: Callable[[str], object] | None = None
    ) -> Iterator[FollowUp]:
        """When it is cut short, it says how to go on."""
        explorer = self.failed.explorer
        try:
            if self.interrupt.is_set():
                raise KeyboardInterrupt
            with FollowUp(self.runner, explorer, good, on_activity) as follow_up:
                yield follow_up
        except (KeyboardInterrupt, click.Abort, SystemExit):
            id_, verb = explorer.exploration.id, "answer" if explorer.debug_session else "show"
            with suppress(OSError):  # the terminal may be gone
                say(
                    "",
                    f"Exploration {id_} is saved. `graphlocator {verb} {id_}` goes on here, "
                    "and `graphlocator serve` in the app, under History.",
                )
            raise


@dataclass(kw_only=True)
class _PromptWithNews(Prompt):
    """Tells what the work behind it has found before each prompt, and never over one."""

    follow_up: FollowUp

    def _read(self, prompt: str) -> str | None:
        is_working = not self.follow_up.wait(0)
        news = self.follow_up.news()
        for line in news:
            self.console.print(line, style="bold", soft_wrap=True)
        if is_working:
            activity = self.follow_up.activity
            self.console.print(f"Meanwhile: {activity}… Enter shows what came of it.", style="dim")
        return super()._read(prompt)

    def _show_question(self) -> None:
        self.explorer = self.explorer.at_tip()
        super()._show_question()


def _wait_for(follow_up: FollowUp) -> None:
    with output.progress_bar() as progress:
        while not follow_up.wait(_POLL_SECONDS):
            progress(follow_up.activity, None)
    _say_news(follow_up)


def _say_news(follow_up: FollowUp) -> None:
    for line in follow_up.news():
        output.warn(line)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _flags_of(options: RecorderOptions) -> Iterator[str]:
    if not options.values:
        yield "--no-values"
    if options.calls:
        yield from ("--calls", str(options.calls))
    for name in ("include", "deep", "safe_repr", "safe_str"):
        for value in getattr(options, name):
            yield from (f"--{name.replace('_', '-')}", value)
