"""Counts how often each strength of lead is said, and how often a true function is then first."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.tables import print_table
from core.cig.graph import Cig
from core.cig.ranking import LeadStrength, lead_of, rank


@dataclass(frozen=True)
class Claim:
    lead: LeadStrength
    is_right: bool


def claim_of(cig: Cig, true_functions: Collection[str]) -> Claim:
    return Claim(lead_of(cig), any(it.id in true_functions for it in rank(cig).functions[:1]))


def print_leads(stages: Mapping[str, Sequence[Claim]]) -> None:
    def cell(claims: Sequence[Claim], lead: LeadStrength) -> str:
        said = [it.is_right for it in claims if it.lead is lead]
        return f"{sum(said)} of {len(said)}"

    rows = ([name, *(cell(it, lead) for lead in LeadStrength)] for name, it in stages.items())
    print_table("A true function is first, by the lead", ["", *LeadStrength], rows)
