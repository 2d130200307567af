"""The recorder touches nothing that a test has replaced."""

import os

from graphlocator.trace.python import system


def test_fake_files_and_clocks_are_left_alone(project_on):
    project = project_on("3.14")
    project.needs("import pyfakefs, freezegun")
    files = {
        "notes.py": "def words(path):\n    return open(path).read().split()\n",
        "formats/ini.py": "def parse(text):\n    return text.upper()\n",
        "late/windows.py": "def drive(path):\n    return path[:2]\n",
        "main.py": """
            import os, time
            from datetime import datetime
            from unittest import mock
            from freezegun import freeze_time
            from pyfakefs.fake_filesystem import OSType
            from pyfakefs.fake_filesystem_unittest import Patcher
            from notes import words

            windows = os.path.abspath("late/windows.py")
            code = compile(open(windows).read(), windows, "exec")
            with Patcher() as patcher:
                patcher.fs.create_file("/memo/a.txt", contents="one two")
                print(words("/memo/a.txt"))
                patcher.fs.os = OSType.WINDOWS
                exec(code, space := {"__name__": "windows"})
                print(space["drive"]("C:/memo"))
            with freeze_time("2022-05-04", auto_tick_seconds=10):
                start = datetime.now()
                print((datetime.now() - start).seconds)
            names = "path.exists path.isfile path.abspath path.realpath stat getcwd getpid replace"
            names = [*(f"os.{it}" for it in names.split()), "builtins.open", "time.perf_counter"]
            mocks = [mock.patch(it).start() for it in names]
            from formats.ini import parse
            print(parse("a"), [it.call_count for it in mocks])
            """,
    }
    run = project.trace_and_compare(files)
    assert run.done.stdout.endswith("10\nA [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]\n")
    results = [run.call(it).returned for it in ("words", "drive", "parse")]
    assert results == ["['one', 'two']", "'C:'", "'A'"]
    assert run.recording.limits == []


def test_paths_resolve_as_the_standard_library_has_them(tmp_path, monkeypatch):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/up").symlink_to("../a/./b")
    (tmp_path / "whole").symlink_to(tmp_path / "a/up")
    monkeypatch.chdir(tmp_path)
    for path in ("whole/new.py", "a/up", "./a//b/../b", "/", "missing/x"):
        assert system.resolved(path) == os.path.realpath(path)
        assert system.absolute(path) == os.path.abspath(path)
