import subprocess
import sys

from core.evidence.run_files import read_run
from core.recording.call_tree import tree_of
from core.recording.run import find_flaw_in_run
from service.inputs.files import decode_text
from tests.recorder.conftest import MAIN

FILES = {
    "rates.py": """
        def build_rates():
            return {"eu": 2}
        def unrelated():
            return [1]
        RATES, OTHER = build_rates(), None
        UNUSED = unrelated()
        def tax(region):
            return RATES[region]
        """,
    "test_rates.py": """
        from rates import tax
        def test_tax():
            assert tax("eu") == 20
        """,
}


def test_under_pytest_the_call_that_made_a_global_is_in_the_run(graph_of, tmp_path):
    graph, file = graph_of(FILES), tmp_path / "run.glrun"
    trace = ["trace", "--output", file, "--", sys.executable, "-m", "pytest"]
    subprocess.run([sys.executable, "-c", MAIN, *trace], cwd=tmp_path / "project", check=False)
    run = read_run(file.read_bytes(), "run", graph, decode_text, lambda _: 0, is_passing=False)
    names = [run.functions[it.function].name for it in run.calls]
    assert names == ["<module>", "<module>", "build_rates", "test_tax", "tax"]
    assert find_flaw_in_run(run) is None
    assert tree_of(run).vertices_beneath(0) == ["rates.py::build_rates"]
    assert run.failure == [names.index("test_tax")]
