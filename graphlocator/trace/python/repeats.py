"""Has a test runner repeat a command: with chosen tests only, and writing none of its reports.

The runner has read its options by then, from wherever they came, so no command line has to be
understood here.
"""

from __future__ import annotations

import os
import sys

from . import system
from .snapshots import name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType
    from typing import Any

    from .assertions import Hooks

_IS_STEERED = "GRAPHLOCATOR_STEERED"
_UNIMPORTABLE = "unittest.loader._FailedTest."
# These would replace what the failing run wrote, or rewrite the tests' expected values.
_NO_REPORTS: dict[str, object] = {
    **dict.fromkeys(("cacheclear", "json_report", "update_snapshots", "snapshot_update"), False),
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "allure_report_dir", "pastebin"), None),
    "log_file": os.devnull,
}
# These choose tests, spread them, or stop early.
_NO_CHOICE: dict[str, object] = {
    **dict.fromkeys(("lf", "failedfirst", "newfirst"), False),
    **dict.fromkeys(("stepwise", "stepwise_skip", "stepwise_reset"), False),
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "dist": "no",
    "tx": [],
    "numprocesses": 0,
}


def unittest_id(test: object) -> str:
    name = object.__getattribute__(test, "__dict__").get("_testMethodName")
    return f"{type(test).__module__}.{name_of(type(test))}.{name}"


class Repeat:
    """With no `test`, the command chooses. With no `earlier` list, only its file is collected."""

    def __init__(self, folder: str, test: str, earlier: Iterable[str] | None = None) -> None:
        self.folder, self.test, self.earlier = folder, test, earlier
        # A test may start another runner, here or in a new process.
        self._is_nested = os.environ.get(_IS_STEERED) == folder

    def hooks(self) -> dict[str, Hooks]:
        return {
            "/pytest_cov/plugin.py": {"pytest_load_initial_conftests": self._switch_coverage_off},
            "/_pytest/main.py": {"wrap_session": self._if_outermost(self._steer_pytest)},
            "/unittest/main.py": {"runTests": self._if_outermost(self._steer_unittest)},
            "/django/test/runner.py": {"run_tests": self._if_outermost(self._steer_django)},
        }

    def wanted(self, tests: Iterable[Any], id_of: Callable[[Any], str]) -> list[Any]:
        """In the order in which they first ran. An id without parameters stands for all cases."""
        places = {id_: at for at, id_ in enumerate(self.earlier or ())}
        kept = (it for it in tests if id_of(it) in places or self._is_chosen(id_of(it)))
        return sorted(kept, key=lambda it: places.get(id_of(it), len(places)))

    def _is_chosen(self, id_: str) -> bool:
        # unittest makes up a test, which is named after the module that it cannot import.
        if id_.startswith(_UNIMPORTABLE):
            return f".{id_[len(_UNIMPORTABLE) :]}." in f".{self.test}."
        return id_ == self.test or id_.startswith(f"{self.test}[")

    def _if_outermost(self, steer: Callable[[FrameType], None]) -> Callable[[FrameType], None]:
        def hook(frame: FrameType) -> None:
            if not self._is_nested:
                self._take_over()
                steer(frame)

        return hook

    def _take_over(self) -> None:
        self._is_nested, os.environ[_IS_STEERED] = True, self.folder

    def _switch_coverage_off(self, frame: FrameType) -> None:
        if not self._is_nested:
            frame.f_locals["early_config"].known_args_namespace.no_cov = True

    def _steer_pytest(self, frame: FrameType) -> None:
        config = frame.f_locals["config"]
        set_options(config, {**_NO_REPORTS, **(_NO_CHOICE if self.test else {})})
        config.pluginmanager.register(_SpareCache(self.folder))
        if self.test:
            self._choose_in_pytest(config)

    def _choose_in_pytest(self, config: Any) -> None:
        config.pluginmanager.register(_PytestChoice(self))

    def _steer_unittest(self, frame: FrameType) -> None:
        if self.test:
            program = frame.f_locals["self"]
            tests = self.wanted(flattened([program.test]), unittest_id)
            program.failfast, program.test = False, program.testLoader.suiteClass(tests)

    def _steer_django(self, frame: FrameType) -> None:
        if self.test:
            runner = frame.f_locals["self"]
            runner.failfast, runner.parallel = False, 0
            build_suite = runner.build_suite
            runner.build_suite = lambda *arguments, **options: runner.test_suite(
                self.wanted(flattened(build_suite(*arguments, **options)), unittest_id)
            )


class _SpareCache:
    """Gives pytest a copy of its cache, so that `--lf` still means what the person saw fail."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def pytest_sessionstart(self, session: Any) -> None:
        if cache := getattr(session.config, "cache", None):
            own = cache._cachedir
            cache._cachedir = type(own)(self._folder, "cache")
            if (own / "v").is_dir():  # its values, and not the folders of plugins
                copy = sys.modules["shutil"].copytree
                copy(str(own / "v"), str(cache._cachedir / "v"), dirs_exist_ok=True)


class _PytestChoice:
    def __init__(self, repeat: Repeat) -> None:
        self._repeat = repeat

    def pytest_collection(self, session: Any) -> None:
        config = session.config
        if self._repeat.earlier is None and (file := find_file(config, self._repeat.test)):
            config.option.pyargs, config.args = False, [file]

    def pytest_collection_finish(self, session: Any) -> None:
        session.items[:] = self._repeat.wanted(session.items, lambda it: it.nodeid)


def set_options(config: Any, values: dict[str, object]) -> None:
    """Only those that this pytest and its plugins have."""
    options = vars(config.option)
    options.update({name: it for name, it in values.items() if name in options})


def find_file(config: Any, test: str) -> str:
    """An id starts at the root folder or, for a file outside that, at an argument."""
    path = test.partition("::")[0]
    given = [config.invocation_params.dir / it.partition("::")[0] for it in config.args]
    named = [it for it in given if it.as_posix().endswith(f"/{path}")]
    files = (*named, config.rootpath / path, *(it / path for it in given))
    return next((system.absolute(str(it)) for it in files if it.is_file()), "")


def flattened(suite: Iterable[Any]) -> Iterator[Any]:
    for it in suite:
        if isinstance(it, sys.modules["unittest"].TestSuite):
            yield from flattened(it)
        else:
            yield it
