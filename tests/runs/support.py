from pathlib import Path

from core.coverage.formats import read_coverage
from service.inputs.files import decode_text

SAMPLES = Path(__file__).parent / "samples"

PROJECTS = {
    "python": ["coveragepy-lines.sqlite", "coveragepy-arcs.sqlite"]
    + [f"coveragepy.{suffix}" for suffix in ("json", "xml", "lcov")],
    "js": ["v8.json", "node.lcov"]
    + [f"{tool}.{suffix}" for tool in ("c8", "nyc") for suffix in ("json", "xml", "lcov")],
    "go": ["go-set.out", "go-count.out", "go-atomic.out"],
    "java": ["jacoco.xml"],
}
REPORTS = [(project, name) for project, names in PROJECTS.items() for name in names]


def files_of(project):
    root = SAMPLES / project
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for path in root.rglob("*")
        if path.suffix in (".py", ".js", ".go", ".java")
    }


def report(name):
    return (SAMPLES / "reports" / name).read_bytes()


def read(content):
    return read_coverage(
        content.encode() if isinstance(content, str) else content, "f", decode_text
    )


def names(ids):
    return {id_.partition("::")[2] for id_ in ids}
