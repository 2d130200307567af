"""A notebook's cells are recorded as the notebook, with the lines that the code graph has."""

import json

import pytest

from core.rdfs.languages.python.file_formats import decode_notebook

CELLS = [
    ("markdown", "# A trip"),
    (
        "code",
        "\n\nimport units\n%pwd\ndef pace(miles, hours):\n    return hours / units.km(miles)\n",
    ),
    ("code", "found = pace(26, 4)\nassert found > 1"),
]
NOTEBOOK = json.dumps(
    {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {},
        "cells": [
            {"cell_type": kind, "metadata": {}, "source": source}
            | ({"execution_count": None, "outputs": []} if kind == "code" else {})
            for kind, source in CELLS
        ],
    }
)


@pytest.mark.parametrize(
    "command",
    ["IPython --quick trip.ipynb", "nbconvert --to notebook --execute --stdout trip"],
)
def test_cells_are_matched_to_their_notebook(project_on, tmp_path, command):
    project = project_on("3.14")
    files = {"trip.ipynb": NOTEBOOK, "units.py": "def km(miles):\n    return miles * 1.609\n"}
    homes = dict.fromkeys(("IPYTHONDIR", "JUPYTER_DATA_DIR"), str(tmp_path / "home"))
    run = project.trace(files, "-m", *command.split(), **homes)
    assert run.path(run.call("km")) == ["<module>", "pace", "km"]
    pace, text = run.call("pace"), ["", *decode_notebook(NOTEBOOK.encode()).split("\n")]
    function = run.recording.functions[pace.function]
    assert run.recording.files[function.file].path == str(project.folder / "trip.ipynb")
    (failed,) = (it.assertion for it in run.recording.calls if it.assertion)
    assert [text[it] for it in (function.line, *pace.lines, pace.line, failed.line)] == [
        "def pace(miles, hours):",
        "    return hours / units.km(miles)",
        "found = pace(26, 4)",
        "assert found > 1",
    ]
    assert len(run.recording.files) == 2
    assert run.recording.limits == []
