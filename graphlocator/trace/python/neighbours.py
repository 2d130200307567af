"""Has a test runner run the neighbours of one test, in place of the tests that it was given.

They are the other tests of its class, of its file, and of the files beside that.
"""

from __future__ import annotations

import sys

from . import system
from .repeats import Repeat, find_file, flattened, set_options, unittest_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType
    from typing import Any, TypedDict

    class Choice(TypedDict):
        test: str  # the id of the one that failed
        known: list[str]  # of those that need not run again, with or without their parameters
        seconds: float  # from the start of the first. After that, none is started.
        most: int


_LOADING_SHARE = 0.3  # of the seconds. After so long, no further file is loaded.
# These take the tracer's place, or spend the time on other things.
_PYTEST_OPTIONS: dict[str, object] = {"usepdb": False, "trace": False, "tbstyle": "no"}


class Neighbours(Repeat):
    def __init__(self, choice: Choice, folder: str, checkpoint: Callable[[], None]) -> None:
        super().__init__(folder, choice["test"])
        self._known = set(choice["known"])
        self._seconds, self._most = choice["seconds"], choice["most"]
        self._checkpoint = checkpoint
        self._loading_ends = self._running_ends = float("inf")

    def may_load_more(self) -> bool:
        self._loading_ends = min(self._loading_ends, system.now() + self._seconds * _LOADING_SHARE)
        return system.now() < self._loading_ends

    def may_run_more(self) -> bool:
        """Asked at the start of each test. It saves those before, in case this one never ends."""
        self._checkpoint()
        self._running_ends = min(self._running_ends, system.now() + self._seconds)
        return system.now() < self._running_ends

    def wanted(self, tests: Iterable[Any], id_of: Callable[[Any], str]) -> list[Any]:
        return [it for it in tests if self._is_new(id_of(it))][: self._most]

    def _is_new(self, id_: str) -> bool:
        function = f"{id_.partition('::')[0]}::{_function_name(id_)}"
        return id_ != self.test and self._known.isdisjoint((id_, function))

    def _choose_in_pytest(self, config: Any) -> None:
        set_options(config, _PYTEST_OPTIONS)
        options = vars(config.option)
        options["basetemp"] = system.join(self.folder, "temporary")
        # What was ruled out by name stays so, as it does by a mark. It may be unsafe to run.
        if "not" not in options["keyword"].replace("(", " ").split():
            options["keyword"] = ""
        config.pluginmanager.register(_PytestPlugin(self))

    def _steer_unittest(self, frame: FrameType) -> None:
        program = frame.f_locals["self"]
        loader, given = program.testLoader, program.test
        program.failfast, program.test, loader.testNamePatterns = False, loader.suiteClass(), None
        modules = self._load_modules(given, getattr(program, "pattern", None))
        tests = list(flattened(loader.loadTestsFromModule(sys.modules[it]) for it in modules))
        own_class = self.test.rpartition(".")[0] + "."
        tests.sort(key=lambda it: not unittest_id(it).startswith(own_class))
        program.test = self._suite_of(tests)

    def _steer_django(self, frame: FrameType) -> None:
        runner = frame.f_locals["self"]
        runner.failfast, runner.pdb, runner.parallel = False, False, 0
        runner.shuffle = runner.reverse = False
        build_suite = runner.build_suite

        def build_neighbours(*arguments: Any, **options: Any) -> Any:
            modules = self._load_modules(build_suite(*arguments, **options), runner.pattern)
            runner.test_name_patterns = None
            # Django's own order is kept, in which tests that empty the database come last.
            labels = [self.test.rpartition(".")[0], *modules]
            return self._suite_of(flattened(build_suite(labels)) if modules else [])

        runner.build_suite = build_neighbours

    def _load_modules(self, given: Any, pattern: str | None) -> list[str]:
        """The names of the test's module, and of those beside it that could be imported."""
        test = next((it for it in flattened(given) if unittest_id(it) == self.test), None)
        if test is None or type(test).__module__ == "unittest.loader":  # its file did not load
            return []
        names = [type(test).__module__]
        package = names[0][: names[0].rfind(".") + 1]
        for file in _files_beside(vars(sys.modules[names[0]])["__file__"], [pattern or "test*.py"]):
            if not self.may_load_more():
                break
            name = package + system.file_name(file)[: -len(".py")]
            try:
                __import__(name)
            except (Exception, SystemExit):
                continue
            names.append(name)
        return names

    def _suite_of(self, tests: Iterable[Any]) -> Any:
        neighbours = self

        class Suite(sys.modules["unittest"].TestSuite):  # type: ignore[misc]
            is_running = False

            def run(self, *arguments: Any, **options: Any) -> Any:
                self.is_running = True
                return super().run(*arguments, **options)

            def __iter__(self) -> Iterator[Any]:
                for test in super().__iter__():
                    if self.is_running and not neighbours.may_run_more():
                        return
                    yield test

        return Suite(self.wanted(tests, unittest_id))


class _PytestPlugin:
    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._file = ""

    def pytest_collection(self, session: Any) -> None:
        config = session.config
        self._file = find_file(config, self._neighbours.test)
        if not self._file:
            sys.modules["pytest"].exit("The failing test's file was not found.")
        config.option.pyargs = False
        config.args = [self._file, *_files_beside(self._file, config.getini("python_files"))]

    def pytest_collectstart(self, collector: Any) -> None:
        path = collector.path
        if isinstance(collector, sys.modules["pytest"].File) and str(path) != self._file:
            # pytest ignores no file that is named to it, so its rules are applied here.
            ignores = collector.ihook.pytest_ignore_collect
            is_ignored = ignores(collection_path=path, config=collector.config)
            if is_ignored or not self._neighbours.may_load_more():
                collector.collect = list

    def pytest_collection_finish(self, session: Any) -> None:
        function = _function_name(self._neighbours.test)
        files = {it: at for at, it in enumerate(session.config.args)}

        def distance(item: Any) -> tuple[int, bool, bool]:
            name = _function_name(item.nodeid)
            is_elsewhere = name.rpartition("::")[0] != function.rpartition("::")[0]
            return files.get(str(item.path), len(files)), is_elsewhere, name != function

        nearest = sorted(session.items, key=distance)
        session.items[:] = self._neighbours.wanted(nearest, lambda it: it.nodeid)

    def pytest_runtest_protocol(self, item: Any) -> bool | None:
        if self._neighbours.may_run_more():
            return None
        item.session.shouldstop = "The time for the neighbours is over."
        return True


def _function_name(id_: str) -> str:
    """With its class, and without its file and its parameters, which may hold any text."""
    return id_.partition("::")[2].partition("[")[0]


def _files_beside(file: str, patterns: list[str]) -> list[str]:
    """The test files in its folder. Those whose names start like its own come first."""
    matches = sys.modules["fnmatch"].fnmatch  # which both runners have imported
    folder, own = system.folder_of(system.absolute(file)), system.file_name(file)
    names = [
        name
        for name in system.names_in(folder)
        if name != own and name.endswith(".py") and name != "__init__.py"
        if any(
            matches(f"{folder}/{name}", f"*/{it}") if "/" in it else matches(name, it)
            for it in patterns
        )
    ]
    names.sort(key=lambda it: -sum(own.startswith(it[: end + 1]) for end in range(len(it))))
    return [system.join(folder, it) for it in names]
