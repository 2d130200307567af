"""Whether a report is about this repository at all.

The scores cannot tell, since they are shares of the best match, however poor that is. These
signals are absolute, and each is one number for the whole report.
"""

import math
import re

import numpy as np

from core.rdfs.graph import Rdfs
from core.rdfs.terms import IDENTIFIER, stems, term
from core.retrieval.mentions import Mentions
from core.retrieval.report import Report
from core.retrieval.structure import Signals, structure_of
from core.retrieval.words import parts_in

MOST_WORDS = 200


def belonging_signals(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    def holders(stem: str) -> np.ndarray:
        return rdfs.postings.holders(term(stem))[0]

    def in_names(stem: str) -> bool:
        return bool(len(holders(f"name:{stem}")))

    def words(text: str) -> list[str]:
        # A report in another script than the code's says nothing by its unknown words.
        return [it for it in dict.fromkeys(parts_in(text)) if it.isascii() or len(holders(it))][
            :MOST_WORDS
        ]

    def share(flags: list[bool]) -> float:
        """From -1 to 1, and nearer to 0 the fewer there are."""
        return (2 * sum(flags) - len(flags)) / (len(flags) + 2)

    def compounds(text: str) -> list[str]:
        found = dict.fromkeys(IDENTIFIER.findall(text))
        return [it for it in found if it.isascii() and len(stems(it)) > 2][:MOST_WORDS]

    def together(found: list[str]) -> float:
        """How much of these words' rarity the one best vertex has, with its file's name."""
        total, held = 1e-9, np.zeros(len(rdfs))
        for stem in found:
            weight, has = rdfs.postings.rarity(term(stem)), np.zeros(len(rdfs), dtype=bool)
            has[holders(f"name:{stem}")] = True
            has |= has[structure.classes] | has[rdfs.vertex_table.files]
            has[holders(stem)] = True
            held += weight * has
            total += weight
        return float(held.max(initial=0)) / total

    structure = structure_of(rdfs)
    title, prose, opening = words(report.title), words(report.prose), words(report.opening)
    names = compounds(report.gist)
    defined = [it for it in names if it in rdfs.by_name]
    said = set(re.findall(r"[a-z0-9]+", report.text[:20000].lower()))
    tops = {}
    for path in rdfs.catalogue.digests:
        if (
            "." in path.rpartition("/")[2]
            and path != "."
            and not rdfs.in_tests[rdfs.positions[path]]
        ):
            for part in path.split("/")[:-1][:3]:
                tops[part] = tops.get(part, 0) + 1
    most = max(tops.values(), default=0)
    own = [
        k
        for k, v in tops.items()
        if v >= most / 2
        and k not in ("src", "lib", "libs", "python", "packages", "sdk", "app", "core")
    ]
    signals = {
        "size": math.log(len(rdfs)) / 4 - 2,
        "title_known": share([bool(len(holders(it))) for it in title]),
        "title_in_names": share(list(map(in_names, title))),
        "prose_known": share([bool(len(holders(it))) for it in prose]),
        "prose_in_names": share(list(map(in_names, prose))),
        "opening_in_names": share(list(map(in_names, opening))),
        "names_known": share([bool(len(holders(stems(it)[-1]))) for it in names]),
        "title_names_known": share(
            [bool(len(holders(stems(it)[-1]))) for it in compounds(report.title)]
        ),
        "names_defined": math.log1p(len(defined)) / 2,
        "any_defined": float(bool(defined)),
        "title_together": together(title),
        "opening_together": together(opening[:25]),
        "title_length": math.log1p(len(title)) - 2,
        "length": math.log1p(len(prose)) / 2 - 2,
        "qualified": float(bool(mentions.qualified)),
        "placed": float(bool(mentions.frames or mentions.referenced or mentions.files)),
        "unplaced": float(
            bool(report.traces or report.paths) and not (mentions.frames or mentions.files)
        ),
        "package_named": float(any(set(re.findall(r"[a-z0-9]+", k.lower())) <= said for k in own)),
    }
    return {name: np.array([value]) for name, value in signals.items()}
