"""Rebuilds the benchmark rows that instances.csv lists, from local copies of the public datasets.

python -m tools.datasets.rebuild OUTPUT_FOLDER DATASET...

Writes python.jsonl, whose fixes are rebased onto published releases, multilingual.jsonl, and
Loc-Bench's rows in two parts: tuning.jsonl, and set-aside.jsonl, on which nothing is ever tuned.
"""

import ast
import csv
import difflib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from core.errors import UserError
from core.evaluation.patches import Line, apply_hunks, read_patch
from core.rdfs.languages.python.file_formats import decode
from service.evaluation.datasets import Record, read_records
from service.workspace import Workspace

INSTANCES = Path(__file__).with_name("instances.csv")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def anonymize(report: str) -> str:
    """Replaces user names in paths, and personal email addresses."""
    report = re.sub(r"(/home/|/Users/|\\Users\\+)[\w.-]+", r"\1user", report)
    return re.sub(
        r"(?<![\w.+-])(?!git@)[\w.+-]+@(?!example\.)[\w-]+(\.[\w-]+)*\.[a-z]{2,}\b",
        "user@example.com",
        report,
    )


def rebase_fix(patch: str, release: Path) -> Record:
    """The fix's edits to the release's `.py` files as a patch, and their true locations."""
    diffs: list[str] = []
    gold: dict[str, set[str]] = {"files": set(), "modules": set(), "functions": set()}
    for diff in read_patch(patch):
        path = (diff.old or "").removeprefix("a/")
        if not (diff.new and path.endswith(".py") and (release / path).is_file()):
            continue
        before = decode((release / path).read_bytes()).removesuffix("\n").split("\n")
        after = apply_hunks(diff.hunks, list(enumerate(before, 1)), path)
        lines = difflib.unified_diff(
            before, [it for _, it in after], f"a/{path}", f"b/{path}", lineterm=""
        )
        diffs += [f"diff --git a/{path} b/{path}", *lines]
        for module, function in _changed_definitions(before, after):
            gold["files"].add(path)
            gold["modules"].update([f"{path}::{module}"] if module else [])
            gold["functions"].update([f"{path}::{function}"] if function else [])
    if not gold["files"]:
        raise UserError("The fix changes none of the release's .py files.")
    return {"patch": "\n".join(diffs) + "\n", "gold": {k: sorted(v) for k, v in gold.items()}}


def _changed_definitions(before: list[str], after: list[Line]) -> Iterator[tuple[str, str]]:
    """Each changed line's class and function, found by `ast` to be independent of the product."""
    old, new = (
        list(_definitions(ast.parse("\n".join(lines))))
        for lines in (before, [text for _, text in after])
    )
    existing, kept = {name for name, *_ in old}, {number for number, _ in after}
    changed = [(old, at) for at, text in enumerate(before, 1) if at not in kept and text.strip()]
    changed += [(new, at) for at, (was, text) in enumerate(after, 1) if not was and text.strip()]
    for definitions, line in changed:
        around = {
            is_function: name
            for name, is_function, lines in definitions
            if line in lines and name in existing
        }
        yield around.get(False, ""), around.get(True, "")


def _definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, bool, range]]:
    """Containers first: the name, whether it is a function, and its lines."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (*_FUNCTIONS, ast.ClassDef)):
            start = min(it.lineno for it in (child, *child.decorator_list))
            lines = range(start, (child.end_lineno or start) + 1)
            yield prefix + child.name, isinstance(child, _FUNCTIONS), lines
            if isinstance(child, ast.ClassDef):
                yield from _definitions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, prefix)


def gold_from_labels(functions: list[str]) -> dict[str, list[str]]:
    """From Loc-Bench's own labels, such as `shop/cart.py:Cart.total`."""
    ids = sorted({it.replace(":", "::", 1) for it in functions})
    classes = {id_.rpartition(".")[0] for id_ in ids if "." in id_.partition("::")[2]}
    files = {id_.partition("::")[0] for id_ in ids}
    return {"files": sorted(files), "modules": sorted(classes), "functions": ids}


def row_of(instance: dict[str, str], public: Record) -> Record:
    row = {name: instance[name] for name in ("instance_id", "dataset")}
    report = {"problem_statement": anonymize(public["problem_statement"])}
    if release := instance["release"]:
        repositories = Workspace().repositories
        if not (folder := repositories.folder_of(release)).is_dir():
            repositories.open(release)  # which downloads it
        fix = rebase_fix(public["patch"], folder)
        return row | {"repo": public["repo"], "source": release} | report | fix
    kept = {name: public[name] for name in ("repo", "base_commit", "patch")}
    if instance["file"] != "multilingual":
        if not public.get("edit_functions"):
            raise UserError("Its row has no edit_functions.")
        source, gold = (
            f"https://github.com/{public['repo']}",
            gold_from_labels(public["edit_functions"]),
        )
        return row | {"source": source} | kept | report | {"gold": gold}
    return row | {"language": instance["language"]} | kept | report


def main(output: Path, datasets: list[Path], instances: Path = INSTANCES) -> int:
    """Returns how many rows could not be rebuilt, and prints the reason for each."""
    public = {
        record.get("instance_id"): record
        for dataset in datasets
        for record in read_records(dataset.read_bytes(), dataset.name)
        if isinstance(record, dict)
    }
    lines: dict[str, list[str]] = defaultdict(list)
    lacking = 0
    for instance in csv.DictReader(instances.read_text(encoding="utf-8").splitlines()):
        try:
            if instance["instance_id"] not in public:
                raise UserError(f"It is in none of the files. It comes from {instance['dataset']}.")
            row = row_of(instance, public[instance["instance_id"]])
            lines[instance["file"]].append(json.dumps(row) + "\n")
        except (UserError, SyntaxError) as error:
            print(f"{instance['instance_id']}: {error}", file=sys.stderr)
            lacking += 1
    output.mkdir(parents=True, exist_ok=True)
    for name, rows in lines.items():
        (output / f"{name}.jsonl").write_text("".join(rows), encoding="utf-8")
        print(f"{output / name}.jsonl: {len(rows)} rows")
    return lacking


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(bool(main(Path(sys.argv[1]), [Path(it) for it in sys.argv[2:]])))
