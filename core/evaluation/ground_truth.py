"""L, the true locations: what a fix changes, in the code as it was before the fix.

A changed line that is not blank counts for its file, its innermost module and its outermost
function. What the fix creates counts only for what already enclosed it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.errors import UserError
from core.evaluation.patches import FileDiff, Line, apply_hunks, changed_notebook_lines, read_patch
from core.rdfs.graph import Rdfs
from core.rdfs.languages import format_of, is_test_path, language_of
from core.rdfs.model import FUNCTIONS, MODULES, Span, Vertex, vertex_id
from core.rdfs.notebook_cells import NOTEBOOK

LEVELS = ("files", "modules", "functions")


@dataclass(frozen=True)
class Truth:
    files: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # the fix's other files: new ones, tests, and what is not code

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        return {"files": self.files, "modules": self.modules, "functions": self.functions}

    def __contains__(self, id_: str) -> bool:
        return id_ in self.files or id_ in self.modules or id_ in self.functions


def true_locations(patch: str, rdfs: Rdfs) -> Truth:
    """Raises UserError if the patch is not one, or does not fit this snapshot."""
    by_file, others = _diffs_by_file(read_patch(patch), rdfs)
    # The tests and notebooks that a fix updates are not where the fault was, unless it changes
    # nothing else.
    paths = [it for it in by_file if not (is_test_path(it) or it.endswith(NOTEBOOK))]
    paths = paths or [it for it in by_file if not is_test_path(it)] or list(by_file)
    files: list[str] = []
    vertices: list[Vertex] = []
    for path in paths:
        if path not in rdfs.catalogue.digests:
            raise UserError(
                f"The patch changes {path}, which the code does not have. "
                "Use the code that the fix was made for."
            )
        after, removed = _apply_diffs(_lines(rdfs.read(rdfs[path].digest)), by_file[path], path)
        added = [at for at, (number, text) in enumerate(after, 1) if not number and text.strip()]
        if removed or added or any(diff.renamed or not diff.new for diff in by_file[path]):
            files.append(path)
            defined = _definitions(rdfs, path)
            vertices += _enclosing(removed, [(it, it.spans) for it in defined])
            vertices += _enclosing(added, _spans_after_fix(defined, after, path) if added else [])
    return Truth(
        files=tuple(sorted(files)),
        modules=tuple(sorted({it.module for it in vertices if it.module})),
        functions=tuple(sorted({it.id for it in vertices if it.type in FUNCTIONS})),
        left_out=tuple(sorted({*others, *by_file}.difference(files))),
    )


def _apply_diffs(
    lines: list[str], diffs: list[FileDiff], path: str
) -> tuple[list[Line], list[int]]:
    """The file after the diffs, and the lines that they remove."""
    if path.endswith(NOTEBOOK):  # the diffs are of its JSON, which the index does not store
        return [], changed_notebook_lines([hunk for diff in diffs for hunk in diff.hunks], lines)
    after: list[Line] = list(enumerate(lines, 1))
    for diff in diffs:
        after = apply_hunks(diff.hunks, after, path) if diff.new else []
    kept = {number for number, _ in after}
    return after, [at for at, text in enumerate(lines, 1) if at not in kept and text.strip()]


def _diffs_by_file(diffs: list[FileDiff], rdfs: Rdfs) -> tuple[dict[str, list[FileDiff]], set[str]]:
    """The diffs of each source file by its path before the fix, and the patch's other files."""
    depth = _prefix_depth(diffs, rdfs)
    known = rdfs.catalogue.digests
    skipped = {problem.path for problem in rdfs.catalogue.problems}.difference(known)
    by_file: dict[str, list[FileDiff]] = {}
    others: set[str] = set()
    moved: dict[str, str] = {}  # a series of commits may go on to edit a file under its new name
    for diff in diffs:
        old, new = (_strip_prefix(path or "", depth) for path in (diff.old, diff.new))
        # `diff -u cart.py.orig cart.py` names the real file second.
        path = moved.get(old) or (new if old not in known and new in known else old)
        from_nothing = bool(diff.hunks) and not any(hunk.source_start for hunk in diff.hunks)
        is_new = diff.old is None or diff.copied or (from_nothing and path not in known)
        is_read = language_of(path) and format_of(path) and path not in skipped
        if is_new or path in others or not is_read:
            others.add(new or old)
        else:
            by_file.setdefault(path, []).append(diff)
            if diff.renamed:
                moved[new] = path
    return by_file, others


def _prefix_depth(diffs: list[FileDiff], rdfs: Rdfs) -> int:
    """The N of `patch -pN` under which most of the patch's files are in the snapshot."""
    paths = [path for diff in diffs if diff.old for path in (diff.old, diff.new) if path]
    usual = int(any((diff.old or "")[:2] + (diff.new or "")[:2] == "a/b/" for diff in diffs))
    depths = [usual, *range(max((path.count("/") for path in paths), default=0) + 1)]
    known = rdfs.catalogue.digests
    return max(depths, key=lambda depth: sum(_strip_prefix(path, depth) in known for path in paths))


def _strip_prefix(path: str, depth: int) -> str:
    return "/".join(path.split("/")[depth:]) or path


def _lines(text: str) -> list[str]:
    # Not splitlines(): a form feed does not end a line of code.
    return text.removesuffix("\n").split("\n") if text else []


def _definitions(rdfs: Rdfs, path: str) -> list[Vertex]:
    inside = (rdfs.vertex_table.files == rdfs.positions[path]) & rdfs.of_type(MODULES | FUNCTIONS)
    return [rdfs.vertex_at(position) for position in inside.nonzero()[0].tolist()]


_Placed = tuple[Vertex, Iterable[Span]]


def _spans_after_fix(defined: list[Vertex], after: list[Line], path: str) -> list[_Placed]:
    """The old definitions, with the lines that they span once the fix is made."""
    language = language_of(path)
    assert language is not None
    by_id = {vertex.id: vertex for vertex in defined}
    # An id may hold parameter types, so a method that gains a parameter is known by its place.
    by_start = {(it.name.partition("(")[0], it.span[0]): it for it in defined if "(" in it.name}
    placed: list[_Placed] = []
    for definition in language.read("".join(f"{text}\n" for _, text in after)).definitions[1:]:
        began = after[definition.spans[0][0] - 1][0] or 0
        vertex = by_id.get(vertex_id(path, definition.name))
        if vertex := vertex or by_start.get((definition.name.partition("(")[0], began)):
            placed.append((vertex, definition.spans))
    return placed


def _enclosing(lines: Iterable[int], placed: list[_Placed]) -> Iterator[Vertex]:
    """For each line, its innermost module and its outermost function."""
    for line in lines:
        around = [
            (end - start, -order, vertex)  # on a tie, the member is inside its container
            for order, (vertex, spans) in enumerate(placed)
            for start, end in spans
            if start <= line <= end
        ]
        outward = [vertex for *_, vertex in sorted(around, key=lambda it: it[:2])]
        yield from [it for it in outward if it.type in FUNCTIONS][-1:]
        yield from [it for it in outward if it.type in MODULES][:1]
