"""Python: `reader` turns a file into chains, and `edges` follows them across files."""

from collections.abc import Mapping

from core.rdfs.facts import FileFacts, Project, Reading, Resolution
from core.rdfs.languages.frames import frames_like
from core.rdfs.languages.language import Language


def _decode(content: bytes) -> str:
    from core.rdfs.languages.python.parsing import decode

    return decode(content)


def _read(text: str) -> Reading:
    from core.rdfs.languages.python.reader import read

    return read(text)


def _resolve(facts: Mapping[str, FileFacts], project: Project) -> Resolution:
    from core.rdfs.languages.python.edges import resolve

    return resolve(facts, project.package)


_PATH = r"^(?:File )?(?P<path>[^:]*:?[^:]+\.py)"

PYTHON = Language(
    "Python",
    (".py",),
    _read,
    _resolve,
    _decode,
    certain_tests=r"(^|/)conftest\.py$",
    likely_tests=r"(^|/)(tests|test_\w*|\w*_tests?)\.py$",
    asides=r"^(setup|versioneer|noxfile)\.py$",
    tests_are_named=True,
    folder_file="__init__",
    constructors=("__init__", "__new__"),
    special_ending="__",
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
    frame_in=frames_like(
        r'File ["“](?P<path>[^"”]+)["”], line (?P<line>\d+)(?:, in (?P<name>[\w.]+))?',
        rf"{_PATH}:(?P<line>\d+)(?::? in (?P<name>[\w.]+)|: ?\w*$)",  # pytest
        rf"{_PATH}:(?P<line>\d+), in (?P<name>[\w.]+)",  # IPython
        rf"{_PATH}c? in (?P<name>[\w.]+)\((?P<line>)",  # older IPython
    ),
    is_innermost_first=False,
    trace_start=r"Traceback \(most",
)
LANGUAGES = (PYTHON,)
