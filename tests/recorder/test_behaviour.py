"""The program does what it does unrecorded."""

import os
import signal
import subprocess

import pytest

from tests.support import command, write


def test_the_path_the_modules_and_its_own_sitecustomize_are_as_they_would_be(project):
    script = """
        import sys
        print(sys.path, sys.argv, sys.modules["sitecustomize"].MINE)
        import token, json
        print(token.MINE, json.MINE)
        sys.exit(7)
        """
    mine = dict.fromkeys(["site/sitecustomize.py", "token.py", "json.py"], "MINE = 1")
    project.needs("import sys; assert not {'token', 'json'} & set(sys.modules)")
    run = project.trace_and_compare({"main.py": script, **mine}, PYTHONPATH="site")
    assert run.done.returncode == 7


def test_objects_die_when_they_would(project):
    project.trace_and_compare("""
        class Loud:
            def __del__(self):
                print("gone")
        def use(it):
            return it
        def hold(it):
            yield it
        def fail(it):
            raise ValueError
        def catch():
            try:
                fail(Loud())
            except ValueError:
                pass
            print("caught")
        use(Loud())
        print("used")
        next(hold(Loud()))
        print("held")
        catch()
        """)


@pytest.mark.parametrize(
    ("ending", "is_whole"),
    [
        ("os._exit(3)", True),
        ("os.kill(os.getpid(), 15)", True),
        ("os.execv('/bin/sh', ['sh', '-c', 'exit 4'])", True),
        ("os.kill(os.getpid(), 9)", False),
    ],
)
def test_a_sudden_end_leaves_a_recording(project, ending, is_whole):
    run = project.trace_and_compare(f"import os\ndef f(x): return x\nf(1)\n{ending}")
    assert run.call("f").returned == "1"
    assert (run.recording.limits == []) == is_whole


def test_ctrl_c_leaves_a_recording(project):
    script = "import time\ndef wait(n):\n    print(flush=True); time.sleep(n)\nwait(50)"
    write(project.folder, {"main.py": script})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        project.command("main.py"),
        cwd=project.folder,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=30)
    assert process.returncode == -signal.SIGINT
    assert [it.raised for it in project.read().calls] == ["KeyboardInterrupt"] * 2


def test_what_a_signal_handler_raises_reaches_the_program(project):
    run = project.trace("""
        import signal
        def ring(*_):
            raise TimeoutError
        def f(it):
            return it
        signal.signal(signal.SIGALRM, ring)
        def spin():
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                f([[[1.5] * 6] * 16] * 40)
        try:
            spin()
        except TimeoutError:
            print("rang")
        """)
    assert run.done.stdout == "rang\n"


def test_endless_recursion_is_recorded(project):
    run = project.trace(
        "import sys\nsys.setrecursionlimit(250)\ndef down(n):\n    return down(n + 1)\ndown(0)"
    )
    assert run.done.returncode == 1
    assert "RecursionError: maximum recursion depth" in run.done.stderr
    assert run.calls("down")[0].raised.startswith("RecursionError")


def test_another_tracer_works_and_is_mentioned_if_it_displaces_the_recorder(project):
    run = project.trace_and_compare("""
        import sys
        def f(): pass
        sys.settrace(lambda frame, event, _: print(event) if frame.f_code is f.__code__ else None)
        f()
        """)
    assert bool(run.calls("f")) != ("took its place" in run.done.stderr)


def test_a_python_that_ignores_the_recorder_is_explained(project):
    assert "without -I, -E or -S" in project.trace("pass", "-I", "main.py").done.stderr


def test_mistakes_get_one_line(project):
    for flags, message in [
        (["--output", "missing/run.glrun"], "cannot be written"),
        (["--output", "main.py"], "would be overwritten"),
        (["--include", "no/such"], "neither a folder"),
    ]:
        done = project.start(project.command("-c", "print(1)", flags=flags))
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert message in done.stderr
    done = project.start([*project.command()[:-1], "no-such-program"])
    assert "no-such-program cannot be run" in done.stderr


def test_the_command_needs_no_double_dash(tmp_path):
    assert command("trace", "--output", tmp_path / "run.glrun", "false").returncode == 1
    assert (tmp_path / "run.glrun").exists()
