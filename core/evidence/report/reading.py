"""Reads the best matches' code, which tells what an index of stems cannot."""

import re
from collections import Counter
from functools import cache

import numpy as np

from core.evidence.report.report import Report
from core.evidence.report.structure import Signals, file_name, structure_of
from core.evidence.report.words import parts_in, scaled, stems_in
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, bare_name
from core.rdfs.text_index import Floats, Ints, stems, term

SHORTLIST = 100
LONGEST_READ = 20_000  # characters of one function
QUOTED_TOKENS = 5  # so many in a row are a quotation

_DOCSTRING = re.compile(r'""".*?"""|/\*\*.*?\*/', re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\s]")


def read_closely(rdfs: Rdfs, report: Report, shortlist: Ints, scores: Floats) -> Signals:
    """Arrays in the order of `shortlist`, whose vertices have these scores so far."""
    vertices = [rdfs.vertex_at(position) for position in shortlist.tolist()]
    lines = cache(lambda digest: rdfs.read(digest).split("\n"))
    sources = [
        "\n".join(lines(v.digest)[v.span[0] - 1 : v.span[1]])[:LONGEST_READ]
        if v.type in FUNCTIONS
        else ""
        for v in vertices
    ]
    codes = [_DOCSTRING.sub("", source) for source in sources]
    tokens = [_TOKEN.findall(code) for code in codes]
    rarity = cache(lambda stem: rdfs.postings.rarity(term(stem)))

    spelled = {part for name in report.names for part in name.split(".") if stems(part)}
    exact = [
        sum(rarity(stems(name)[-1]) ** 2 for name in sorted(spelled.intersection(own)))
        for own in tokens
    ]
    spoken = {part for name in report.prose_names for part in name.split(".")}
    held = [sorted(spoken.intersection(own)) for own in tokens]
    sharers = Counter(name for own in held for name in own)
    runs = _runs(_TOKEN.findall(report.gist))
    quotations = [_runs(own) & runs for own in tokens]
    holders = Counter(run for own in quotations for run in own)
    quoted = [sum(sorted(1 / holders[run] for run in own)) for own in quotations]

    def covered(names: list[str], text: str) -> Floats:
        """The share of each name that the text has the words for."""
        said = stems_in(text)

        def share(name: str) -> float:
            parts = parts_in(name)
            weights = [rarity(f"name:{stem}") for stem in parts]
            return sum(w for w, s in zip(weights, parts, strict=True) if s in said) / (
                2 + sum(weights)
            )

        return np.array(list(map(cache(share), names)))

    has_own_name = structure_of(rdfs).has_own_name
    names = [bare_name(rdfs.ids[at]) if has_own_name[at] else "" for at in shortlist.tolist()]
    classes = [bare_name(v.module or "") for v in vertices]
    files = [file_name(v.path) for v in vertices]
    return {
        "search": np.log(scores),
        "is_function": structure_of(rdfs).is_function[shortlist].astype(float),
        # The report's very identifiers are in its code, and not merely their stems in its prose.
        "exact_names": scaled(np.sqrt(exact)),
        # Those that the reporter speaks of say more than those that an example happens to use.
        "prose_names": np.log1p([sum(sharers[it] ** -0.5 for it in own) for own in held]),
        "code_quoted": np.log1p(quoted) / 3,
        # A function that is mostly documentation matches well and does little.
        "documentation": np.array(
            [1 - (len(c) + 1) / (len(s) + 1) for c, s in zip(codes, sources, strict=True)]
        ),
        "name_covered_report": covered(names, report.gist),
        "name_covered_prose": covered(names, report.prose),
        "class_name_covered_title": covered(classes, report.title),
        "file_name_covered_prose": covered(files, report.prose),
        # Evidence that a stronger rival shares has been explained already.
        "rival_namesake": _rivals(
            [n or v.id for n, v in zip(names, vertices, strict=True)], scores
        ),
        "rival_in_file": _rivals([v.path for v in vertices], scores),
    }


def _runs(tokens: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(tokens[start:] for start in range(QUOTED_TOKENS)), strict=False))


def _rivals(keys: list[str], scores: Floats) -> Floats:
    groups = np.unique(keys, return_inverse=True)[1]
    others = np.maximum(np.bincount(groups, scores)[groups] - scores, 0)
    return np.log1p(others / 0.005) / 4
