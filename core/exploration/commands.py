"""Every change to an exploration, as a value. Front ends only build these.

A `vertex` is an id, or a name that is unambiguous. A step keeps the command that made it.
"""

from typing import Self

import msgspec

from core.cig.authors import PERSON
from core.cig.graph import ROOT, Role
from core.evidence.answers import Extent, Judgement
from core.evidence.experiments import Outcome
from core.evidence.verification import Verification

USUAL_PSI = 0.8


class _Command(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    author: str = PERSON

    def for_storage(self) -> Self:
        """As the step keeps it."""
        return self


# For a reasoner to carry out


class Search(_Command, frozen=True, tag="search"):
    """Phase 1. On a later step it searches again, among what is left unexplored."""

    review: bool = False


class Expand(_Command, frozen=True, tag="expand"):
    """One iteration, on the head of the queue unless a sub-issue is named."""

    sub_issue: str | None = None
    without: tuple[str, ...] = ()  # neighbours that the reasoner is not to see
    review: bool = False  # stop before the merge, as a draft


# On a draft


class Observe(_Command, frozen=True, tag="observe"):
    """Chooses and observes, and stops there, so that neighbours can be left out."""

    sub_issue: str


class Reply(_Command, frozen=True, tag="reply"):
    """What a chat said to the draft's pending prompt."""

    prompt: str
    reply: str


class Propose(_Command, frozen=True, tag="propose"):
    """An outside agent's search or iteration, with its findings as the JSON of a model's reply."""

    findings: str
    sub_issue: str = ROOT  # the one that they explain


class Untick(_Command, frozen=True, tag="untick"):
    """Keeps what the person has rejected so far of the proposal under review."""

    rejected: tuple[str, ...] = ()
    with_revisions: bool = True


class Accept(_Command, frozen=True, tag="accept"):
    """Merges the proposal that was held for review."""

    rejected: tuple[str, ...] = ()
    with_revisions: bool = True


class Discard(_Command, frozen=True, tag="discard"):
    pass


# Edits


class Prune(_Command, frozen=True, tag="prune"):
    sub_issue: str


class Restore(_Command, frozen=True, tag="restore"):
    sub_issue: str


class NotHere(_Command, frozen=True, tag="not_here"):
    vertex: str


class Confirm(_Command, frozen=True, tag="confirm"):
    vertex: str
    lines: tuple[int, ...] = ()  # where the fault is, as line numbers of its file


class Reweigh(_Command, frozen=True, tag="reweigh"):
    cause: str
    effect: str
    psi: float


class Add(_Command, frozen=True, tag="add"):
    vertex: str
    text: str = ""
    effect: str = ROOT
    role: Role = Role.CHANGE
    psi: float = USUAL_PSI


class Reword(_Command, frozen=True, tag="reword"):
    sub_issue: str
    text: str


class Link(_Command, frozen=True, tag="link"):
    cause: str
    effect: str
    psi: float = USUAL_PSI


class Unlink(_Command, frozen=True, tag="unlink"):
    cause: str
    effect: str


class Map(_Command, frozen=True, tag="map"):
    sub_issue: str
    vertex: str
    role: Role = Role.CHANGE


class Unmap(_Command, frozen=True, tag="unmap"):
    sub_issue: str
    vertex: str


class MergeDuplicate(_Command, frozen=True, tag="merge"):
    duplicate: str
    into: str


class ChangeSource(_Command, frozen=True, tag="go_on_with"):
    """Takes the repository as it is now at `source`. A move or other code makes a step."""

    source: str


class ListMatches(_Command, frozen=True, tag="list_matches"):
    """Ranks the code that matches the report, and proposes nothing."""


class Undo(_Command, frozen=True, tag="undo"):
    """Takes back that step and any after it. They stay on the branch that this one leaves."""

    step: int


# Evidence


class GiveHint(_Command, frozen=True, tag="hint"):
    text: str
    replacing: str | None = None


class TurnHint(_Command, frozen=True, tag="turn_hint"):
    """Makes "for" of "against", and the other way round."""

    hint: str
    clause: int | None = None  # counted from 1; all of them by default


class AddRun(_Command, frozen=True, tag="run"):
    """A recording or a coverage file. The step keeps the run, and not the content."""

    name: str
    content: bytes = b""
    passing: bool = False

    def for_storage(self) -> Self:
        return msgspec.structs.replace(self, content=b"")


class SetGoodVersion(_Command, frozen=True, tag="good"):
    """The last version that worked: a commit, a tag or a release. It replaces any other."""

    rev: str


class AddTrial(_Command, frozen=True, tag="trial"):
    """One run of an experiment. It is a step that can be read, and changes nothing."""

    subject: str  # such as "With `f` and `g` as they were"
    outcome: Outcome
    seconds: float
    remark: str = ""


class ConcludeExperiment(_Command, frozen=True, tag="experiment"):
    """With these definitions undone, the command passes. With none, the remark says why."""

    good: str
    commit: str | None  # none for an uncommitted edit
    commit_subject: str
    vertices: tuple[str, ...]
    runs: int
    is_minimal: bool = True
    remark: str = ""
    # Recordings of the code as it is, and with those definitions undone. The step keeps neither.
    failing: bytes = b""
    passing: bytes = b""

    def for_storage(self) -> Self:
        return msgspec.structs.replace(self, failing=b"", passing=b"")


class ReplaceRun(_Command, frozen=True, tag="replace_run"):
    """A recording that keeps more, in place of the one that is asked about. Answers carry over."""

    content: bytes = b""

    def for_storage(self) -> Self:
        return msgspec.structs.replace(self, content=b"")


class AddVerification(_Command, frozen=True, tag="verify"):
    """What the command did on the edited code. It replaces any other."""

    verification: Verification


class AnswerQuestion(_Command, frozen=True, tag="answer"):
    verdict: Judgement
    call: int | None = None  # by default, the one that is asked about
    path: str = ""  # of the part that is bad
    extent: Extent | None = None  # of a trust; by default, the function


class Withdraw(_Command, frozen=True, tag="withdraw"):
    evidence: str


# Labels, which make no step


class Note(_Command, frozen=True, tag="note"):
    text: str


class NameBranch(_Command, frozen=True, tag="name_branch"):
    name: str


class Rename(_Command, frozen=True, tag="rename"):
    title: str


class AttachFix(_Command, frozen=True, tag="attach_fix"):
    patch: str | None  # none takes it away


class SetReview(_Command, frozen=True, tag="set_review"):
    """While it is on, an outside agent's proposals are held for the person."""

    on: bool


class Share(_Command, frozen=True, tag="share"):
    shared: bool


ReasonerCommand = Search | Expand
DraftCommand = Observe | Reply | Propose | Untick | Accept | Discard
VertexEdit = NotHere | Confirm | Add | Map | Unmap
# These are read from outside, and may come before the search.
AddEvidence = AddRun | SetGoodVersion | ConcludeExperiment | AddVerification
EvidenceEdit = GiveHint | TurnHint | AddEvidence | ReplaceRun | AnswerQuestion | Withdraw
GraphEdit = Prune | Restore | Reweigh | Reword | Link | Unlink | MergeDuplicate
Edit = GraphEdit | VertexEdit | EvidenceEdit | AddTrial
Label = Note | NameBranch | Rename | AttachFix | SetReview | Share
Command = ReasonerCommand | DraftCommand | Edit | ChangeSource | ListMatches | Undo | Label
# All that an outside agent may send.
AgentCommand = ListMatches | Propose | AddRun | AnswerQuestion | ChangeSource
