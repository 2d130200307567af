"""What the recorder puts in place for child processes and fixtures must not show."""


def test_children_and_os_functions_behave_as_they_did(project_on):
    program = """
        import os, pickle, subprocess, sys

        class Shell:
            run = os.system

        def main():
            print(Shell().run("true"), pickle.loads(pickle.dumps(os._exit)) is os._exit)
            on_path = "import os, sys; print(os.getcwd() in sys.path[1:])"
            subprocess.run([sys.executable, "-c", on_path], env={**os.environ, "PYTHONPATH": ""})
            names = "import os; print([it for it in os.environ if 'GRAPH' in it])"
            subprocess.run([sys.executable, "-W", "ignore", "-I", "-c", names], env={})
            nested = "import subprocess; subprocess.run(['/usr/bin/env'])"
            subprocess.run([sys.executable, "-c", nested], env={})

        main()
    """
    assert project_on("3.13").trace_and_compare(program).done.returncode == 0


def test_a_plug_ins_own_item_may_have_another_request(project_on):
    plugin = """
        import pytest

        class Probe(pytest.Item):
            _request = {"url": "/"}
            def runtest(self): pass

        def pytest_collection_modifyitems(session, items):
            items.append(Probe.from_parent(session, name="probe"))
    """
    run = project_on("3.13").trace({"conftest.py": plugin}, "-m", "pytest")
    assert [it.outcome for it in run.recording.tests] == ["passed"]
