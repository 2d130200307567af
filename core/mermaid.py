"""The CIG as a Mermaid flowchart. Mermaid is only ever written, never read."""

import re
from collections.abc import Callable, Collection, Iterable

from core.cig.graph import ROOT, Basis, CausalEdge, Cig
from core.text import clipped

LONGEST_EDGE_LABEL = 140  # characters


def edge_label(edge: CausalEdge) -> str:
    """How it is known, as `observed: size['w'] = 9`. An estimate with no value has just its ψ."""
    if edge.basis is Basis.ESTIMATED and not edge.value:
        return f"{edge.psi:.2f}"
    said = f"{edge.basis}: {edge.value}" if edge.value else str(edge.basis)
    is_corrected = edge.psi != edge.estimate
    return f"ψ {edge.psi:.2f}, {said}" if is_corrected else said


def label_for_model(text: str) -> str:
    """For a model to read: only what would end the label or its code fence is replaced."""
    return " ".join(text.split()).replace('"', "'").replace("`", "'")


def label_for_export(text: str) -> str:
    """For other tools to draw, and for people to read: only what they would misread is coded."""
    line = " ".join(text.split())
    return re.sub(r"""["#&<>`*$%\\~]|\b_|_\b|:(?=\S)""", lambda it: f"#{ord(it[0])};", line)


def flowchart(
    cig: Cig,
    label: Callable[[str], str],
    only: Collection[str] | None = None,
    escape: Callable[[str], str] = label_for_model,
) -> str:
    """Edges run from cause to effect. `escape` is for their values, as `label` escapes its own."""
    ids = [id_ for id_ in (ROOT, *cig.by_id) if only is None or id_ in only]
    lines = ["flowchart LR", *(f'{id_}["{label(id_)}"]' for id_ in ids)]
    for edge in cig.edges:
        if edge.cause in ids and edge.effect in ids:
            is_estimated = edge.basis is Basis.ESTIMATED
            arrow = "-.->" if not cig.is_live(edge) else "-->" if is_estimated else "==>"
            text = clipped(edge_label(edge), LONGEST_EDGE_LABEL)
            text = text if is_estimated and not edge.value else f'"{escape(text)}"'
            lines.append(f"{edge.cause} {arrow}|{text}| {edge.effect}")
    return "\n".join(lines)


def bare_flowchart(nodes: Iterable[str], edges: Iterable[tuple[str, str]], direction: str) -> str:
    """The shape alone, with a placeholder where each edge's label goes."""
    arrows = (f"{cause} -->|?| {effect}" for cause, effect in edges)
    return "\n".join([f"flowchart {direction}", *nodes, *arrows])
