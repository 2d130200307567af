"""Python: its files, tests and stack traces. `reader` reads a file, and `resolver` finds edges."""

import re
from collections.abc import Mapping

from core.rdfs.facts import Edit, FileFacts, ParsedFile, Project, Resolution
from core.rdfs.languages.language import ANY_CELL, Frame, Language, Settings, frame_of, frame_parser
from core.rdfs.languages.python import file_formats
from core.rdfs.notebook_cells import NOTEBOOK
from core.sources.limits import LARGEST_NOTEBOOK


def _read(text: str) -> ParsedFile:
    from core.rdfs.languages.python.reader import read

    return read(text)


def _read_notebook(text: str) -> ParsedFile:
    from core.rdfs.languages.python.reader import read_notebook

    return read_notebook(text)


def _resolve(
    facts: Mapping[str, FileFacts], project: Project, edit: Edit | None = None
) -> Resolution:
    from core.rdfs.languages.python.resolver import resolve

    return resolve(facts, project, edit)


_PATH = r"^(?:File )?(?P<path>[^:]*:?[^:]+\.py)"
# The names that IPython, ipykernel, Colab and VS Code have given a cell.
_CELL = re.compile(
    r"(?:^(?:Cell|Input) In ?\[\d+\]|<ipython-input-[\w-]+>"
    r"|(?:ipykernel_\d+[/\\]|ipython-input-)[\d-]+\.py|(?P<path>^[^:]*:?[^:]+\.ipynb) Cell \d+)"
    r'"?(?:(?:,? line |:)\d+)?(?:,? in (?P<name>[\w.]+))?'
)


def _cell_in(line: str, before: str) -> Frame | None:
    """The line number is left out, because it counts from the top of an unidentified cell."""
    match = _CELL.search(line)
    return match and frame_of(match["path"] or ANY_CELL, None, match["name"])


PYTHON = Language(
    "Python",
    (".py",),
    _read,
    _resolve,
    file_formats.decode,
    settings=(
        Settings("TOML", r"(^|/)pyproject\.toml$", file_formats.roots_in_toml, suffixes=(".toml",)),
        Settings(
            "INI",
            r"(^|/)(setup\.cfg|pytest\.ini)$",
            file_formats.roots_in_ini,
            suffixes=(".cfg", ".ini"),
        ),
    ),
    resolve_edit=_resolve,
    certain_tests=r"(^|/)conftest\.py$",
    likely_tests=r"(^|/)(tests|test_\w*|\w*_tests?)\.py$",
    asides=r"^(setup|versioneer|noxfile)\.py$|(^|/)\.ipynb_checkpoints/",
    tests_need_test_names=True,
    index_file_stem="__init__",
    constructors=("__init__", "__new__"),
    implicit_method_suffix="__",
    implied_methods={
        r"[=!]=|\b(in)?equal(s|ity)?\b|\bcompar": ("__eq__", "__ne__"),
        r"\b(un)?hash": ("__hash__",),
        r"\b(un)?pickl": ("__getstate__", "__setstate__", "__reduce__"),
        r"copy\b|\bcopied": ("__copy__", "__deepcopy__"),
        r"\brepr(esentation)?\b": ("__repr__",),
        r"\bstr\(": ("__str__",),
        r"\blen\b": ("__len__",),
        r"\biter(\b|at|ab)": ("__iter__",),
        r"\bindexing|\bslic(e|ing)|\bsubscript": ("__getitem__", "__setitem__"),
        r"\bmultipl(y|ied|ication)": ("__mul__", "__rmul__"),
    },
    frame_in=frame_parser(
        r'File ["“](?P<path>[^"”]+)["”], line (?P<line>\d+)(?:, in (?P<name>[\w.]+))?',
        rf"{_PATH}:(?P<line>\d+)(?::? in (?P<name>[\w.]+)|: ?\w*$)",  # pytest
        rf"{_PATH}:(?P<line>\d+), in (?P<name>[\w.]+)",  # IPython
        rf"{_PATH}c? in (?P<name>[\w.]+)\((?P<line>)",  # older IPython
    ),
    is_innermost_first=False,
    trace_start=r"Traceback \(most",
)
JUPYTER = Language(
    PYTHON.name,
    (NOTEBOOK,),
    _read_notebook,
    _resolve,
    file_formats.decode_notebook,
    largest=LARGEST_NOTEBOOK,
    copies=r"(^|/)\.ipynb_checkpoints/",
    lexer="python",
    resolve_edit=_resolve,
    frame_in=_cell_in,
    frame_markers=("In[", "In [", "ipython-input-", "ipykernel_"),
    is_innermost_first=False,
)
# A cell's frame may look like a file's, so it is tried first.
LANGUAGES = (JUPYTER, PYTHON)
