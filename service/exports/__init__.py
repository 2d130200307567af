"""Getting an exploration out, and in again."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

LARGEST_IMPORT = 200_000_000  # within what the app takes as an upload


class Format(StrEnum):
    JSON = "json"
    COMPACT = "compact"  # JSON in which each step is told by what it changed
    MARKDOWN = "markdown"
    NOTE = "note"
    MERMAID = "mermaid"
    HTML = "html"

    @property
    def suffix(self) -> str:
        return {"compact": "json", "markdown": "md", "note": "md", "mermaid": "mmd"}.get(
            self.value, self.value
        )

    def file_name(self, exploration: str) -> str:
        """Formats that share a suffix are told apart by their names."""
        kind = f"-{self.value}" if self in (Format.NOTE, Format.COMPACT) else ""
        return f"exploration-{exploration}{kind}.{self.suffix}"

    @property
    def is_json(self) -> bool:
        return self.suffix == "json"


def export(explorer: "Explorer", format_: Format) -> str:
    return "".join(parts(explorer, format_))


def parts(explorer: "Explorer", format_: Format) -> Iterable[str]:
    """JSON holds the whole tree. The others hold the explorer's step, or the line up to it."""
    # Imported late, so that the command line can list the formats without loading storage.
    from service.exports import archive, markdown, note, replay

    if format_.is_json:
        return archive.json_parts(explorer, is_compact=format_ is Format.COMPACT)
    writers = {
        Format.MARKDOWN: markdown.as_markdown,
        Format.NOTE: note.as_note,
        Format.MERMAID: markdown.as_mermaid,
        Format.HTML: replay.as_html,
    }
    return [writers[format_](explorer)]


def notice(explorer: "Explorer", format_: Format = Format.JSON) -> str | None:
    """JSON holds a recording whole. The others quote its failure, or calls and their values."""
    from core.exploration.steps import StepKind
    from service.exploring.runs import data_notice

    said = []
    is_stand_in = explorer.step and explorer.step.change.kind is StepKind.DAMAGED
    if is_stand_in or explorer.workspace.explorations.damaged([explorer.exploration.id]):
        said.append("This exploration is damaged. The export holds what can still be read.")
    cig, tells_failure = explorer.cig, format_ in (Format.NOTE, Format.MARKDOWN)
    quotes_calls = cig.evidence.answers or cig.opinions or any(edge.value for edge in cig.edges)
    if format_.is_json or tells_failure or quotes_calls:
        data = data_notice(explorer, "into the export", any_branch=format_.is_json)
        said += [data] if data else []
    return " ".join(said) or None
