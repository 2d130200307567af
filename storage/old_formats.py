"""Upgrades the graphs that were stored in formats 1 and 2.

This works on plain JSON values, so that the migrations and the import share it and neither
depends on today's classes.
"""

from typing import Any

Json = dict[str, Any]

_PERSON = "person"
_EMPTY: Json = {"sub_issues": [], "edges": [], "removed_edges": []}
_ANSWERS_EDGE = {"estimate": 0.95, "correction": 0.95, "added_by": "person"}


def add_authors(cig: Json, before: Json | None, author: str, kind: str) -> None:
    """Format 1 did not say who set a value. That is the author of the step that last changed it.

    `before` is the parent step's CIG, which has its authors already.
    """
    before = before or _EMPTY
    earlier = {it["id"]: it for it in before["sub_issues"]}
    anywhere = {m["vertex"]["id"]: m for it in earlier.values() for m in it["mappings"]}

    def sign(value: Json, old: Json | None, field: str) -> None:
        value[f"{field}_by"] = old[f"{field}_by"] if old and old[field] == value[field] else author

    for sub_issue in cig["sub_issues"]:
        old = earlier.get(sub_issue["id"])
        sign(sub_issue, old, "text")
        if sub_issue.get("reworded"):
            sub_issue["text_by"] = _PERSON
        own = {m["vertex"]["id"]: m for m in old["mappings"]} if old else {}
        for mapping in sub_issue["mappings"]:
            was = ((anywhere if kind == "merge" else {}) | own).get(mapping["vertex"]["id"])
            sign(mapping, was, "role")
            sign(mapping, was, "score")

    edges = {(it["cause"], it["effect"]): it for it in before["edges"]}
    for edge in cig["edges"]:
        old = edges.get((edge["cause"], edge["effect"]))
        edge["added_by"] = old["added_by"] if old else author
        sign(edge, old, "estimate")
    present = {(it["cause"], it["effect"]) for it in cig["edges"]}
    removed = [*before["removed_edges"], *(edges if kind == "unlink" else ())]
    cig["removed_edges"] = [ends for ends in removed if ends not in present]
    hints = enumerate(cig.get("hints", []), 1)
    cig["evidence"] = {"hints": [{"id": f"H{number}", "text": text} for number, text in hints]}


def mark_derived_edges(edges: list[Json], answers: list[Json]) -> None:
    """Format 2 stored an answer's edge as if the person had drawn it, with a ψ of 0.95."""
    wrong = {it["sub_issue"]: it for it in answers if it.get("sub_issue")}
    for id_, answer in wrong.items():
        answer["added"] = [id_] if answer.get("was") is None else []
    for edge in edges:
        is_in_chain = edge["cause"] in wrong and (edge["effect"] in wrong or edge["effect"] == "I")
        edge["is_derived"] = is_in_chain and _ANSWERS_EDGE.items() <= edge.items()
        if edge["is_derived"] and edge["effect"] in wrong:
            wrong[edge["cause"]]["effect"] = edge["effect"]
