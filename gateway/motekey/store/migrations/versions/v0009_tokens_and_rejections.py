"""The admin port's named tokens, rejected applicants, and losses that an operator has dismissed."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "tokens",
        sa.Column("digest", sa.LargeBinary),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger),
        sa.Column("revoked_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("digest", name="pk_tokens"),
    )
    op.add_column("applicants", sa.Column("rejected_at", sa.BigInteger))
    op.add_column(
        "dropped_readings",
        sa.Column("dismissed", sa.BigInteger, nullable=False, server_default="0"),
    )
