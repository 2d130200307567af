"""Calls to a model get a ledger. It opens with those that the steps and the drafts hold."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# One entry for each. Only a model's provider counts tokens, so any other's are estimates.
_STEPS = """
    INSERT INTO model_call
    SELECT exploration_id, 'step ' || number, created_at, author, 'Step ' || number, 'answered',
        input_tokens, output_tokens, cost, author NOT LIKE 'llm: %'
    FROM step WHERE input_tokens OR output_tokens
"""
_DRAFTS = """
    INSERT INTO model_call
    SELECT exploration_id, 'draft ' || draft.id || '.' || key, datetime('now'),
        json_extract(draft, '$.reasoner'), json_extract(value, '$.prompt.title'), 'answered',
        json_extract(value, '$.usage.input_tokens'), json_extract(value, '$.usage.output_tokens'),
        json_extract(value, '$.usage.cost'), json_extract(value, '$.usage.estimated')
    FROM draft, json_each(CASE WHEN json_valid(draft) THEN draft ELSE '{}' END, '$.exchanges')
    WHERE json_extract(value, '$.usage.input_tokens')
"""


def upgrade() -> None:
    exploration = sa.ForeignKey("exploration.id", ondelete="CASCADE")
    op.create_table(
        "model_call",
        sa.Column("exploration_id", sa.String(), exploration, primary_key=True),
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("reasoner", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("ending", sa.String(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=True),
        sa.Column("estimated", sa.Boolean(), nullable=False),
    )
    for statement in (_STEPS, _DRAFTS):
        op.get_bind().exec_driver_sql(statement)
