"""The tables. Each step holds its whole CIG, so one step's rows answer any query about it."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, DateTime, ForeignKeyConstraint, UniqueConstraint
from sqlmodel import Field, SQLModel


def _in_exploration() -> Any:
    return Field(primary_key=True, foreign_key="exploration.id", ondelete="CASCADE")


def _in_step() -> tuple[ForeignKeyConstraint]:
    step = ["step.exploration_id", "step.number"]
    return (ForeignKeyConstraint(["exploration_id", "step"], step, ondelete="CASCADE"),)


class ExplorationRow(SQLModel, table=True):
    __tablename__ = "exploration"

    id: str = Field(primary_key=True)
    title: str
    issue: str
    source: str
    snapshot: str
    github: str | None
    rev: str | None
    head: str | None
    created_at: datetime = Field(sa_type=DateTime)  # UTC
    patch: str = ""
    true_locations: dict[str, list[str]] = Field(sa_type=JSON)
    review: bool = False
    owner: str = ""  # a visitor, in hosted mode
    shared: bool = False


class StepRow(SQLModel, table=True):
    __tablename__ = "step"
    __table_args__ = (UniqueConstraint("exploration_id", "token"),)

    exploration_id: str = _in_exploration()
    number: int = Field(primary_key=True)
    parent: int | None
    token: str
    created_at: datetime = Field(sa_type=DateTime)
    source: str
    snapshot: str
    github: str | None
    rev: str | None
    head: str | None
    iterations: int
    kind: str
    author: str
    summary: str
    subject: str | None
    reasoning: str
    seconds: float
    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars; null when it is unknown
    added: list[str] = Field(sa_type=JSON)
    queue: list[tuple[str, float]] = Field(sa_type=JSON)
    verdicts: dict[str, str] = Field(sa_type=JSON)
    marked_lines: dict[str, list[int]] = Field(sa_type=JSON)
    removed_edges: list[tuple[str, str]] = Field(sa_type=JSON)
    hidden_edges: list[dict[str, Any]] = Field(sa_type=JSON)
    evidence: dict[str, Any] = Field(sa_type=JSON)
    opinions: list[dict[str, Any]] = Field(sa_type=JSON)
    command: dict[str, Any] | None = Field(sa_type=JSON)
    ranking: dict[str, Any] = Field(sa_type=JSON)
    is_unrelated: bool
    is_settled: bool
    # These are large, so they are digests of rows in `content`.
    leads: str
    observation: str
    exchanges: str
    # The only columns that ever change.
    note: str = ""
    branch_name: str = ""


class SubIssueRow(SQLModel, table=True):
    __tablename__ = "sub_issue"
    __table_args__ = _in_step()

    exploration_id: str = Field(primary_key=True)
    step: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    id: str
    text: str
    evidence: list[str] = Field(sa_type=JSON)
    expanded: bool
    pruned: bool
    text_by: str
    citation: dict[str, Any] | None = Field(default=None, sa_type=JSON)


class CausalEdgeRow(SQLModel, table=True):
    __tablename__ = "causal_edge"
    __table_args__ = _in_step()

    exploration_id: str = Field(primary_key=True)
    step: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    cause: str
    effect: str
    psi: float  # the correction if there is one, else the estimate
    estimate: float
    correction: float | None
    added_by: str
    estimate_by: str
    is_derived: bool
    basis: str
    value: str


class MappingRow(SQLModel, table=True):
    __tablename__ = "mapping"
    __table_args__ = _in_step()

    exploration_id: str = Field(primary_key=True)
    step: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    sub_issue: str
    role: str
    score: float
    vanished: bool
    role_by: str
    score_by: str
    reasoned_role: str | None
    vertex: str
    type: str
    path: str
    spans: list[tuple[int, int]] = Field(sa_type=JSON)
    digest: str
    module: str | None


class ContentRow(SQLModel, table=True):
    """A file that was shown, or a JSON document, compressed with zlib."""

    __tablename__ = "content"

    exploration_id: str = _in_exploration()
    digest: str = Field(primary_key=True)
    compressed: bytes


class NeighbourhoodRow(SQLModel, table=True):
    __tablename__ = "neighbourhood"

    exploration_id: str = _in_exploration()
    snapshot: str = Field(primary_key=True)
    vertex: str = Field(primary_key=True)
    digest: str


class DraftRow(SQLModel, table=True):
    __tablename__ = "draft"

    id: int | None = Field(default=None, primary_key=True)
    exploration_id: str = Field(foreign_key="exploration.id", ondelete="CASCADE")
    parent: int | None
    draft: dict[str, Any] = Field(sa_type=JSON)


class ModelCallRow(SQLModel, table=True):
    """The ledger."""

    __tablename__ = "model_call"

    exploration_id: str = _in_exploration()
    id: str = Field(primary_key=True)
    made_at: datetime = Field(sa_type=DateTime)
    reasoner: str
    title: str
    ending: str
    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars; null when it is unknown
    estimated: bool
