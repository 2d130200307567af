"""Runs the command that the person gave to `debug` or `verify`, as often as it is needed.

It imports little, and late, so that the first run starts soon.
"""

import locale
import math
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from core.processes import ProcessGroup, resolve_command
from graphlocator.trace.launch import RecorderOptions, prepare, unrunnable

if TYPE_CHECKING:
    from core.redaction import Redactor

_POLL_SECONDS = 0.01
_SECONDS_TO_END = 5.0  # between SIGINT and SIGTERM
_SECONDS_TO_SAVE = 2.0  # between SIGTERM, on which the recorder saves, and SIGKILL
_MOST_OUTPUT_BYTES = 4_000_000  # from its end, where a failure is told
_ONE_AT_A_TIME = threading.Lock()  # tests may share a database or a port

_TEST_RUNNERS = {"pytest", "py.test", "unittest"}
_DJANGO_COMMANDS = {"manage.py", "django-admin", "django"}
_PROJECT_MANAGERS = {"uv", "poetry", "pdm", "pipenv", "hatch", "pixi"}
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?|py")
_PYTHON_OPTIONS_WITH_VALUE = {"-W", "-X"}
_MANAGER_OPTIONS_WITH_VALUE = {
    *("--with", "--with-editable", "--with-requirements", "--extra", "--group", "--only-group"),
    *("--python", "-p", "--package", "--project", "--env-file", "--environment", "-e"),
}

# Its input ends when this process does, even by `kill -9`. It then ends the command's process
# group, which it was told on the first line, and removes the run's folder.
_WATCHDOG = 'read -r group; read -r _; kill -s KILL -- "-$group"; rm -rf -- "$1"'


@dataclass(frozen=True)
class RunResult:
    status: int | None  # None if it timed out or was stopped; negative for a signal
    output: str  # standard output and standard error together, not masked
    seconds: float
    recording: bytes | None
    remarks: tuple[str, ...] = ()  # what `trace` would say of the recording's limits
    # For the recording's tests, in full and not masked. They choose tests, and are never stored.
    test_ids: tuple[str, ...] = field(default=(), repr=False)
    masked_output: str = ""  # only of a recording with values


@dataclass(frozen=True)
class Runner:
    """The person's command, with where and how they gave it."""

    command: tuple[str, ...]
    folder: Path
    variables: Mapping[str, str] = field(repr=False)
    options: RecorderOptions = field(default_factory=RecorderOptions)
    stop: threading.Event = field(default_factory=threading.Event)
    # A repeat leaves the test runner's cache and reports as the first run wrote them.
    is_repeat: bool = False
    test: str = field(default="", repr=False)  # the id of the only one that a repeat runs
    earlier_tests: tuple[str, ...] | None = field(default=None, repr=False)  # or runs after these
    subject: str = field(default="", repr=False)  # the test that gets the shared fixtures' calls

    @property
    def is_test_runner(self) -> bool:
        return self.test_arguments_start is not None

    @property
    def is_pytest(self) -> bool:
        start = self.test_arguments_start
        return start is not None and _program(self.command[start - 1]) in ("pytest", "py.test")

    @property
    def test_arguments_start(self) -> int | None:
        """Where the test runner's own arguments start in the command, if it is a test runner."""
        words, at = [*map(_program, self.command), "", ""], 0
        if words[0] in _PROJECT_MANAGERS and words[1] == "run":
            at = _after_options(words, 2, _MANAGER_OPTIONS_WITH_VALUE)
        if _PYTHON.fullmatch(words[at]):
            at = _after_options(words, at + 1, _PYTHON_OPTIONS_WITH_VALUE)
        if words[at] in _TEST_RUNNERS:
            return at + 1
        return at + 2 if words[at] in _DJANGO_COMMANDS and words[at + 1] == "test" else None

    def run(
        self,
        *,
        record: bool = True,
        deep: tuple[str, ...] = (),
        timeout: float | None = None,
        echo: Callable[[bytes], object] | None = None,
        interrupt: threading.Event | None = None,
        **recorder_settings: object,
    ) -> RunResult:
        """Runs it quietly, from any thread, and leaves no process or file of its own behind.

        `recorder_settings` are added to those that the recorder reads. With `echo`, which is
        given the output as it comes, the command also gets this process's standard input.
        Once `interrupt` is set, the command gets a Ctrl+C, and a short time to end.
        """
        while not self.stop.is_set():
            if _ONE_AT_A_TIME.acquire(timeout=_POLL_SECONDS):
                try:
                    return self._run(record, deep, timeout, echo, interrupt, recorder_settings)
                finally:
                    _ONE_AT_A_TIME.release()
        return RunResult(None, "", 0.0, None)

    def _run(
        self,
        record: bool,
        deep: tuple[str, ...],
        timeout: float | None,
        echo: Callable[[bytes], object] | None,
        interrupt: threading.Event | None,
        recorder_settings: dict[str, object],
    ) -> RunResult:
        options = self.options._replace(deep=(*self.options.deep, *deep))
        with tempfile.TemporaryDirectory(prefix="graphlocator-", ignore_cleanup_errors=True) as at:
            variables = self.variables
            if self.is_repeat:
                repeat = {"test": self.test, "earlier": self.earlier_tests}
                recorder_settings = {"repeat": repeat, **recorder_settings}
                variables = {**variables, "COVERAGE_FILE": os.path.join(at, "coverage")}
            if record or self.is_repeat:
                variables = prepare(options, self.folder, at, variables, **recorder_settings)
            log, started = Path(at, "output"), time.monotonic()
            with _watchdog(at) as watch:
                process = self._start(variables, log, has_input=echo is not None)
                try:
                    watch(process.pid)
                    has_ended = self._wait(process, timeout, log, echo, interrupt)
                finally:
                    process.kill_all()
                    process.wait()
                seconds = time.monotonic() - started
                status, output = process.returncode if has_ended else None, _tail(log)
                if not record or self.stop.is_set():
                    return RunResult(status, output, seconds, None)
                from graphlocator.trace.combine import write_recording

                file = Path(at, "run.glrun")
                has_values = bool(recorder_settings.get("values", options.values))
                summary, ids, redactor = write_recording(
                    Path(at),
                    file,
                    list(self.command),
                    process.returncode,
                    self.folder,
                    has_values=has_values,
                    keeps_parameters=options.values,
                    deep=options.deep,
                    subject=self.subject or self.test,
                )
                masked = _masked(output, redactor) if has_values else ""
                remarks = tuple(summary[1:])
                return RunResult(status, output, seconds, file.read_bytes(), remarks, ids, masked)

    def _start(self, variables: Mapping[str, str], log: Path, *, has_input: bool) -> ProcessGroup:
        # A file, unlike a pipe, is not held open by a process that outlives the command.
        with log.open("ab") as output:
            try:
                return ProcessGroup(
                    resolve_command(self.command, variables, self.folder),
                    is_interruptible=has_input,
                    cwd=self.folder,
                    env=variables,
                    stdin=None if has_input else subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )
            except OSError as error:
                raise unrunnable(self.command[0], error) from error

    def _wait(
        self,
        process: ProcessGroup,
        timeout: float | None,
        log: Path,
        echo: Callable[[bytes], object] | None,
        interrupt: threading.Event | None,
    ) -> bool:
        """Returns whether the command ended by itself."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with log.open("rb") as output:
            while not self.stop.wait(_POLL_SECONDS):
                has_ended = process.poll() is not None
                if echo and (news := output.read()):
                    echo(news)
                if has_ended:
                    return True
                if interrupt and interrupt.is_set():
                    process.interrupt_all()
                    interrupt, deadline = None, time.monotonic() + _SECONDS_TO_END
                if time.monotonic() > deadline:
                    process.terminate_all()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_SECONDS_TO_SAVE)
                    break
        return False


def _program(word: str) -> str:
    return (
        word
        if word.startswith("-")
        else re.sub(r"(?i)\.(exe|bat|cmd)$", "", os.path.basename(word))
    )


def _after_options(words: list[str], at: int, with_value: set[str]) -> int:
    while words[at].startswith("-") and words[at] != "-c":
        at += 2 if words[at] in with_value else 1
    return at


@contextmanager
def _watchdog(folder: str) -> Iterator[Callable[[int], object]]:
    """Yields a function that is told the process group to end, should this process be killed."""
    if os.name != "posix":  # Windows ends a ProcessGroup by itself
        yield lambda group: None
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "graphlocator-watchdog", folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    ) as watchdog:
        assert watchdog.stdin is not None
        write = watchdog.stdin.write
        try:
            yield lambda group: write(b"%d\n" % group)
        finally:
            watchdog.kill()


def _masked(output: str, redactor: "Redactor") -> str:
    from core.evidence.report.parser import without_terminal_codes

    plain = without_terminal_codes(output)  # a colour may start within a secret
    redactor.note_text(plain)
    redactor.activate_secrets()
    return redactor.redact(plain)


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _MOST_OUTPUT_BYTES))
        # On Windows, Python writes to a file in the system's code page.
        encoding = locale.getpreferredencoding() if os.name == "nt" else "utf-8"
        return file.read().decode(encoding, errors="replace").replace(os.linesep, "\n")
