"""Reads issues with their fixes, in the shapes of SWE-bench and Multi-SWE-bench."""

import ast
import json
import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import UserError
from core.evaluation.patches import patch_lines
from core.sources.naming import ARCHIVES, PYPI, pasted_path
from core.sources.remotes import is_url
from core.text import listed
from service.evaluation.records import PATCH_FIELDS, SHAPES, Record, field_name, records
from service.inputs.files import Warn, to_standard_error
from service.inputs.issues import clean_issue
from service.repositories.demos import DEMO, demos


@dataclass(frozen=True)
class Row:
    id: str
    source: str = ""
    rev: str | None = None
    issue: str = ""
    patch: str = ""
    flaw: str | None = None  # why it cannot be run. It then counts as a miss.


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: list[Row]


def demo_dataset() -> Dataset:
    bundled = [demo for demo in demos() if demo.is_bundled]
    rows = [Row(it.name, it.source, None, clean_issue(it.issue), it.fix) for it in bundled]
    return Dataset("The demos, built to be hard", rows)


def read_dataset(
    content: bytes, name: str, folder: Path | None = None, warn: Warn = to_standard_error
) -> Dataset:
    """A relative source is looked for in `folder` first, then in the working directory."""
    rows, seen = [], Counter[str]()
    for number, record in enumerate(records(content, name, warn), 1):
        row = _row(record, f"row {number}", folder or Path())
        seen[row.id] += 1
        rows.append(replace(row, id=f"{row.id} ({seen[row.id]})") if seen[row.id] > 1 else row)
    if not rows:
        raise UserError(f"{name} holds no issues. {SHAPES}")
    if all(row.flaw for row in rows):
        raise UserError(f"No row of {name} can be run. In {rows[0].id}: {rows[0].flaw}")
    return Dataset(name, rows)


def _row(record: Record | str, unnamed: str, folder: Path) -> Row:
    if isinstance(record, str):
        return Row(unnamed, flaw=record)
    fields = {field_name(name): value for name, value in record.items()}

    def text(*names: str) -> str:
        return next(filter(None, (_text(fields.get(name)).strip() for name in names)), "")

    repo = "/".join(filter(None, [text("org"), text("repo")]))
    numbered = f"{repo.replace('/', '__')}-{text('number')}" if text("number") else unnamed
    id_ = " ".join(text("instance_id", "id").split()) or numbered
    base = _nested(fields.get("base"))
    sha = _text(base.get("sha")).strip() if isinstance(base, dict) else ""
    rev = text("rev", "base_commit", "base.sha") or sha
    # Multi-SWE-bench's own title and body are the pull request's, which give the fix away.
    issue = text("problem_statement") or _reports(_nested(fields.get("resolved_issues")))
    patch = text(*PATCH_FIELDS)
    if source := text("source"):
        # A release or an archive has no commits, whatever commit the row was first written for.
        is_fixed = source.lower().startswith((PYPI, DEMO)) or source.lower().endswith(ARCHIVES)
        rev = "" if is_fixed else rev
    needed = {
        "problem_statement": issue,
        "patch": patch,
        "source or repo": source or repo,
        "base_commit": source or rev or not repo,
    }
    if lacking := [f"no {name}" for name, value in needed.items() if not value]:
        return Row(id_, flaw=f"It has {listed(lacking)}.")
    try:
        return Row(id_, _place(source, repo, folder), rev or None, clean_issue(issue), patch + "\n")
    except UserError as error:
        return Row(id_, flaw=str(error))


def _place(source: str, repo: str, folder: Path) -> str:
    if not source and re.fullmatch(r"\w[\w.-]*/[\w.-]+", repo):
        return f"https://github.com/{repo}"
    typed = source or repo
    if is_url(typed) or re.match(r"\w{2,}:", typed):
        return typed
    # Workers run in another folder.
    path = pasted_path(typed)
    return os.path.abspath(folder / path if os.path.exists(folder / path) else path)


def _reports(issues: object) -> str:
    reports = [it for it in issues if isinstance(it, dict)] if isinstance(issues, list) else []
    return "\n\n".join(
        f"{_text(it.get('title'))}\n{_text(it.get('body'))}" for it in reports
    ).strip()


def _nested(value: object) -> object:
    """A table's cell holds a list or an object as JSON, or as pandas prints it."""
    if isinstance(value, str):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return value


def _text(value: object) -> str:
    text = str(value) if isinstance(value, str | int) else ""
    return patch_lines(text).encode(errors="replace").decode()  # half a surrogate pair
