"""A recording says how the program ended and which code ran, and it replaces nothing else."""

import gzip

import pytest

from core.digests import digest_of
from core.recording.call_text import format_outcome
from tests.support import write

LEAVING = "import os, sys\ndef leave():\n    {}\nleave()\n"
OLD = "def f():\n    return 1\n"


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("pass", "ended normally"),
        ("sys.exit()", "ended normally"),
        ("sys.exit(0)", "ended normally"),
        ("exit()", "ended normally"),
        ("exit(False)", "ended normally"),
        ("sys.exit(3)", "raised SystemExit: 3"),
        ("sys.exit('0')", "raised SystemExit: 0"),
        ("os._exit(0)", "ended by os._exit(0)"),
        ("os._exit(status=4)", "ended by os._exit(4)"),
        ("os.execvp('true', ['true'])", "ended by os.execv()"),
        ("os.kill(os.getpid(), 15)", "was not seen to end"),
    ],
)
def test_a_script_is_said_to_end_as_it_did(project, statement, said):
    script = project.trace(LEAVING.format(statement)).call("<module>")
    assert format_outcome(script) == said


def test_a_child_that_exits_does_not_end_its_parents_calls(project):
    code = "os.wait() if os.fork() else os._exit(0)"
    run = project.trace(LEAVING.format(code))
    assert format_outcome(run.call("leave")) == "returned None"
    assert format_outcome(run.call("<module>")) == "ended normally"


def test_an_edit_during_the_run_is_seen_and_the_digest_is_of_what_ran(project):
    script = "import lib\nopen('lib.py', 'w').write('# new')\nopen('main.py', 'w')\nlib.f()\n"
    run = project.trace({"main.py": script, "lib.py": OLD})
    said = "2 files were edited during the run: lib.py, main.py."
    assert run.recording.limits == [said]
    assert said in run.done.stderr
    lib, main = sorted(run.recording.files, key=lambda it: it.path)
    assert (main.text, lib.digest) == (script, digest_of(OLD.encode()))


def test_a_file_that_ran_in_two_versions_matches_neither(project):
    script = f"""
        import importlib, pathlib, lib
        pathlib.Path('lib.py').write_text('\\n\\n' + {OLD!r})
        importlib.reload(lib).f()
        pathlib.Path('lib.py').write_text({OLD!r})
    """
    recording = project.trace({"main.py": script, "lib.py": OLD}).recording
    assert recording.limits == ["lib.py was edited during the run."]
    (lib,) = (it for it in recording.files if it.path.endswith("lib.py"))
    assert lib.digest not in [digest_of(it.encode()) for it in (OLD, "\n\n" + OLD)]


def test_a_file_that_is_written_before_it_is_loaded_was_not_edited(project):
    script = f"with open('made.py', 'w') as it: it.write({OLD!r})\nimport made\nmade.f()\n"
    assert project.trace(script).recording.limits == []


@pytest.mark.parametrize(
    "content",
    [b"# A report\n", b'{"calls": []}', gzip.compress(b"rows", mtime=0), b"\x1f\x8b damaged"],
)
def test_another_file_is_refused_before_the_command_runs(project, content):
    write(project.folder, {"report.glrun": content})
    done = project.start(project.command("-c", "print(1)", flags=["--output", "report.glrun"]))
    assert (done.returncode, done.stdout) == (1, "")
    assert "replaces only an earlier one" in done.stderr
    assert (project.folder / "report.glrun").read_bytes() == content


def test_an_earlier_recording_is_replaced(project):
    project.trace("pass")
    assert project.trace("raise SystemExit(5)").recording.exit_status == 5


def test_a_file_that_the_command_wrote_is_left_and_the_recording_goes_beside_it(project):
    code = "print('kept', file=open('out.md', 'w'))"
    done = project.start(project.command("-c", code, flags=["--output", "out.md"]))
    assert (project.folder / "out.md").read_text() == "kept\n"
    (beside,) = project.folder.glob("out-*.glrun")
    assert beside.name in done.stderr
