"""What every kind of evidence provides, so that adding, listing and withdrawing it is shared."""

from dataclasses import dataclass, field
from typing import ClassVar, Protocol, TypeVar

from core.diff.model import Changes
from core.recording.run import Run

Document = TypeVar("Document", Run, Changes)


class EvidenceStore(Protocol):
    """Loads a document that is too large to be stored with every step."""

    def __call__(self, digest: str, kind: type[Document]) -> Document: ...


@dataclass(frozen=True)
class EvidenceItem:
    """One piece of evidence. It is stored as JSON with every step, so it must stay small."""

    LETTER: ClassVar[str]  # that its ids start with
    STEP_KIND: ClassVar[str]  # of the step that adds it
    BRINGS_SYMPTOMS: ClassVar[bool] = False  # the code that it favours most gets sub-issues

    id: str  # empty until it is added
    added: tuple[str, ...] = field(default=(), kw_only=True)  # the sub-issues that were made for it

    @property
    def title(self) -> str:
        """Names it in a sentence, such as "the run run.glrun"."""
        raise NotImplementedError

    @property
    def description(self) -> str:
        """One line in a list of the evidence, for a terminal or an agent."""
        raise NotImplementedError

    @property
    def summary(self) -> str:
        """What the step that added it did. It follows the author, as in "You added …"."""
        return f"added {self.title}."

    @property
    def chip(self) -> tuple[str, str, str] | None:
        """A label, a name and a detail for the app. None for a kind that has a view of its own."""
        return None

    @property
    def gives_lead(self) -> bool:
        """Whether it speaks for some code even when the report does not fit the repository."""
        return False

    @property
    def documents(self) -> dict[str, type]:
        """What it keeps in the `EvidenceStore`, by digest."""
        return {}

    @property
    def depends_on(self) -> str | None:
        """The id of other evidence that it is withdrawn with."""
        return None

    def check_against(self, other: "EvidenceItem") -> None:
        """Raises UserError if it cannot be added beside `other`."""
