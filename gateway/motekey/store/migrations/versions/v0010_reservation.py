"""The device ids that an import is filling, and the indexes that deleting a device needs."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "reservation",
        sa.Column("holder", sa.LargeBinary),
        sa.Column("first_id", sa.BigInteger, nullable=False),
        sa.Column("last_id", sa.BigInteger, nullable=False),
        sa.Column("spoiled", sa.Boolean, nullable=False),
        sa.Column("renewed_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("holder", name="pk_reservation"),
    )
    for table in ("former_keys", "resting_ids"):
        op.create_index(f"ix_{table}_device_id", table, ["device_id"])
