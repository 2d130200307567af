"""One call's local variables, line by line, under each tracer."""

import gzip
import os

from core.recording.format import read_recording
from core.recording.local_variables import MOST_STEPS, local_variables_of
from core.recording.run import ExecutedCode, Run
from graphlocator.debug.runner import Runner
from tests.support import write

PROGRAM = """
def work(rows, depth):
    total = 0
    for n in range(1000):
        total += n
    rows.append(total)
    password = "hunter2-" + "and-more"
    alias = password
    del n
    if depth:
        total = work([], depth - 1)
    return total + 1

def pairs(seen):
    got = yield 1
    seen.append(got)
    yield 2

work([], 1)
seen = []
it = pairs(seen)
next(it)
seen.append("by the caller")
it.send(7)
"""


def watched(project, name):
    write(project.folder, {"main.py": PROGRAM})
    watch = {"name": name, "file": "main.py", "test": "", "most_steps": MOST_STEPS}
    runner = Runner((project.python, "main.py"), project.folder, dict(os.environ))
    content = runner.run(watch=watch).recording
    it = read_recording(content, "run")
    run = Run(ExecutedCode({}, [], []), {}, calls=it.calls, values=it.values)
    first = next(at for at, call in enumerate(it.calls) if call.steps)
    return local_variables_of(run, first), gzip.decompress(content)


def test_each_line_has_its_own_changes_with_loops_bounded_and_secrets_masked(project):
    variables, text = watched(project, "work")

    assert {line: it.summary for line, it in variables.lines.items()} == {
        2: "total = 0",
        3: "n = 0 → 1 → 2 → …; by the loop’s end, total = 499500; n = 999",
        4: "total = 1 → 3 → 6 → …",
        5: "rows = [499500]",
        6: "password = <masked>",
        7: "alias = <masked>",
        8: "n is gone",
        10: "total = 499501",
    }
    assert (variables.lines[4].runs, len(variables.lines[4].turns)) == (1000, 19)
    assert variables.remarks == ["Each line was read for its first 20 runs."]
    assert b"hunter2-and-more" not in text


def test_a_generator_is_not_credited_with_what_happened_while_it_was_suspended(project):
    variables, _ = watched(project, "pairs")

    assert {line: it.summary for line, it in variables.lines.items()} == {
        15: "seen = ['by the caller', 7]",
        14: "got = 7",
    }
