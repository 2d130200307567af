"""The CIG as a Mermaid flowchart. Mermaid is only ever written, never read."""

import re
from collections.abc import Callable

from core.cig.graph import ROOT, Cig


def flowchart(cig: Cig, label: Callable[[str], str]) -> str:
    """Edges run from cause to effect and carry ψ. Dead ones are dotted."""
    lines = ["flowchart LR", *(f'  {id_}["{label(id_)}"]' for id_ in (ROOT, *cig.by_id))]
    for edge in cig.edges:
        arrow = "-->" if cig.is_live(edge) else "-.->"
        lines.append(f"  {edge.cause} {arrow}|{edge.psi:.2f}| {edge.effect}")
    return "\n".join(lines)


def escaped(text: str) -> str:
    """Any ASCII punctuation may mean something to Mermaid, Markdown or HTML."""
    line = " ".join(text.split())
    coded = re.sub(r"[!-/:-@\[-`{-~¶ﬂ]", lambda match: f"#{ord(match[0])};", line)
    return coded.replace("#58;", "#58;<wbr>")  # even escaped, `fa:fa-car` would become an icon
