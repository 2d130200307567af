"""The CIG as a Mermaid flowchart. Mermaid is only ever written, never read."""

import re
from collections.abc import Callable, Collection

from core.cig.graph import ROOT, Cig


def flowchart(
    cig: Cig,
    label: Callable[[str], str] | None,
    only: Collection[str] | None = None,
    dots_dead_edges: bool = True,
    direction: str = "LR",
) -> str:
    """Edges run from cause to effect and carry ψ."""
    ids = [id_ for id_ in (ROOT, *cig.by_id) if only is None or id_ in only]
    lines = [f"flowchart {direction}", *(f'{id_}["{label(id_)}"]' if label else id_ for id_ in ids)]
    for edge in cig.edges:
        if edge.cause in ids and edge.effect in ids:
            arrow = "-.->" if dots_dead_edges and not cig.is_live(edge) else "-->"
            lines.append(f"{edge.cause} {arrow}|{edge.psi:.2f}| {edge.effect}")
    return "\n".join(lines)


def label_for_model(text: str) -> str:
    """For a model to read: only what would end the label or its code fence is replaced."""
    return " ".join(text.split()).replace('"', "'").replace("`", "'")


def label_for_export(text: str) -> str:
    """For other tools to draw, and for people to read: only what they would misread is coded."""
    line = " ".join(text.split())
    return re.sub(r"""["#&<>`*$%\\~]|\b_|_\b|:(?=\S)""", lambda it: f"#{ord(it[0])};", line)
