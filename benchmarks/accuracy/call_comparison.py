"""Makes the recordings of a real bug comparable, with no need for an index of either tree."""

from collections.abc import Sequence

from core.debugging import compare_runs
from core.debugging.compare_runs import FunctionName, noise_pattern
from core.recording.format import Recording
from core.recording.run import ExecutedCode, Function, Run

NOISE = noise_pattern(["/faulty", "/fixed"])


class ComparableRun(compare_runs.ComparableRun):
    """Of either tree."""

    def __init__(self, run: Run, functions: Sequence[FunctionName]) -> None:
        super().__init__(run, functions, NOISE)

    @classmethod
    def of(cls, recording: Recording) -> "ComparableRun":
        run = Run(
            ExecutedCode({}, [], []),
            {},
            functions=[Function(it.name, None, names=it.names) for it in recording.functions],
            calls=recording.calls,
            values=recording.values,
            has_values=True,
        )
        return cls(run, function_names(recording))


def function_names(recording: Recording) -> list[FunctionName]:
    paths = [it.path.removeprefix(f"{recording.root}/") for it in recording.files]
    return [FunctionName(paths[it.file], it.name) for it in recording.functions]
