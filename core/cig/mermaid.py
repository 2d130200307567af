"""The CIG as a Mermaid flowchart. Mermaid is only ever written, never read."""

import re
from collections.abc import Callable, Collection

from core.cig.graph import ROOT, Cig


def flowchart(cig: Cig, label: Callable[[str], str], only: Collection[str] | None = None) -> str:
    """Edges run from cause to effect and carry ψ. Dead ones are dotted."""
    ids = [id_ for id_ in (ROOT, *cig.by_id) if only is None or id_ in only]
    lines = ["flowchart LR", *(f'{id_}["{label(id_)}"]' for id_ in ids)]
    for edge in cig.edges:
        if edge.cause in ids and edge.effect in ids:
            arrow = "-->" if cig.is_live(edge) else "-.->"
            lines.append(f"{edge.cause} {arrow}|{edge.psi:.2f}| {edge.effect}")
    return "\n".join(lines)


def quoted(text: str) -> str:
    """For a model to read: only what would end the label or its code fence is replaced."""
    return " ".join(text.split()).replace('"', "'").replace("`", "'")


def escaped(text: str) -> str:
    """Any ASCII punctuation may mean something to Mermaid, Markdown or HTML."""
    line = " ".join(text.split())
    coded = re.sub(r"[!-/:-@\[-`{-~¶ﬂ]", lambda match: f"#{ord(match[0])};", line)
    return coded.replace("#58;", "#58;<wbr>")  # even escaped, `fa:fa-car` would become an icon
