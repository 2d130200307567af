"""Format 2 stored an answer's edge as if the person had drawn it, with a ψ of 0.95.

This works on plain JSON values, so that the migration and the import share it and neither
depends on today's classes.
"""

from storage.format_1 import Json

_ANSWERS_EDGE = {"estimate": 0.95, "correction": 0.95, "added_by": "person"}


def mark_derived_edges(edges: list[Json], answers: list[Json]) -> None:
    wrong = {it["sub_issue"]: it for it in answers if it.get("sub_issue")}
    for id_, answer in wrong.items():
        answer["added"] = [id_] if answer.get("was") is None else []
    for edge in edges:
        is_in_chain = edge["cause"] in wrong and (edge["effect"] in wrong or edge["effect"] == "I")
        edge["is_derived"] = is_in_chain and _ANSWERS_EDGE.items() <= edge.items()
        if edge["is_derived"] and edge["effect"] in wrong:
            wrong[edge["cause"]]["effect"] = edge["effect"]
