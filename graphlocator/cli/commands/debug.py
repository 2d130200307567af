"""The `debug` command. It imports little, so that the recorded program starts at once."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from graphlocator.cli.commands.trace import command_argument, recorder_options
from graphlocator.cli.numbers import Number
from graphlocator.debug.runner import Runner, RunResult
from graphlocator.ports import LOOPBACK, free_port
from graphlocator.terminal_escapes import say
from graphlocator.trace.launch import RecorderOptions, checkout_around


@click.command()
@command_argument
@click.option("--issue", metavar="FILE|URL", help="Add a report: a file, or a GitHub issue.")
@click.option("--good", metavar="REV", help="A commit or tag at which the command worked.")
@click.option("--test", metavar="ID", default="", help="Run only this one of the command's tests.")
@click.option("--terminal", is_flag=True, help="Ask the questions here, and open no app.")
@click.option("--json", "as_json", is_flag=True, help="Open nothing, and print what show does.")
@click.option(
    "--port", type=Number(1, 65535), metavar="N", help="By default 8501, or the next one free."
)
@click.option("--no-browser", is_flag=True, help="Only print the app's address.")
@recorder_options
def debug(
    command: tuple[str, ...],
    issue: str | None,
    good: str | None,
    test: str,
    terminal: bool,
    as_json: bool,
    port: int | None,
    no_browser: bool,
    options: RecorderOptions,
) -> None:
    """Record a failing test or script, and go from its failure to the cause."""
    # Copied first, as some libraries set variables when they are imported.
    runner = Runner(command, Path.cwd(), dict(os.environ), options, is_repeat=bool(test), test=test)
    if test and not runner.is_test_runner:
        raise click.UsageError(
            "--test needs a command that starts pytest, unittest or Django's runner"
        )
    if terminal and as_json:
        raise click.UsageError("--terminal asks questions and --json asks none. Drop one")
    opens_app = not (terminal or as_json)
    if port is not None and opens_app:
        free_port(LOOPBACK, [port])
    if good is not None:
        from service.repositories.git_history import resolve_version

        resolve_version(checkout_around(runner.folder), good)
    report = ""
    if issue is not None:
        from graphlocator.cli.arguments import read_issue

        report = read_issue(issue, with_comments=False)

    interrupt = threading.Event()
    with ExitStack() as held:
        held.enter_context(_exiting_on_termination())
        pool = held.enter_context(ThreadPoolExecutor())
        held.callback(runner.stop.set)
        with _noting_first_ctrl_c(interrupt):
            first_run = pool.submit(_record, runner, interrupt)
            from graphlocator.cli.commands import debug_session  # loads while the command runs

            held.enter_context(debug_session.explaining_errors(interrupt))
            session = debug_session.begin(runner, first_run, report, interrupt, opens_app=opens_app)
            mode = ["--terminal"] if terminal else ["--json"] if as_json else []
            session.tell_of_failure(mode if good is None else [*mode, "--good", good])
        if as_json:
            session.print_json(good)
        elif terminal:
            session.ask(good)
        else:
            session.serve(good, port, opens_browser=not no_browser)


def _record(runner: Runner, interrupt: threading.Event) -> RunResult:
    def echo(output: bytes) -> None:
        sys.stderr.buffer.write(output)
        sys.stderr.buffer.flush()

    if sys.stderr.isatty():
        say("Recording the command…")
    result = runner.run(echo=echo, interrupt=interrupt)
    if result.output[-1:] not in ("", "\n"):
        echo(b"\n")
    return result


@contextmanager
def _noting_first_ctrl_c(interrupt: threading.Event) -> Iterator[None]:
    """So that what has been recorded can still be saved."""

    def note(number: int, frame: object) -> None:
        interrupt.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # `print` would fail if the signal came during another.
        os.write(2, b"\nStopping, and saving what was recorded. Ctrl+C again drops it.\n")

    before = signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _exiting_on_termination() -> Iterator[None]:
    """By an exception, so that temporary folders are removed on the way out."""
    numbers = [getattr(signal, it) for it in ("SIGTERM", "SIGHUP") if hasattr(signal, it)]
    # `nohup` has it ignored.
    taken = [it for it in numbers if signal.getsignal(it) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, lambda it, frame: sys.exit(128 + it))
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
