"""Which gateway speaks to a broker, what it has told it, and the commands that came from it."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "duties",
        sa.Column("name", sa.Text),
        sa.Column("holder", sa.LargeBinary, nullable=False),
        sa.Column("challenge", sa.LargeBinary),
        sa.PrimaryKeyConstraint("name", name="pk_duties"),
    )
    op.create_table(
        "told",
        sa.Column("broker", sa.Text),
        sa.Column("kind", sa.Text),
        sa.Column("key", sa.Text),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("broker", "kind", "key", name="pk_told"),
    )
    op.create_table(
        "broker_commands",
        sa.Column("device_id", sa.BigInteger, autoincrement=False),
        sa.Column("id", sa.BigInteger, autoincrement=False),
        sa.Column("broker", sa.Text, nullable=False),
        sa.Column("result_topic", sa.Text, nullable=False),
        sa.Column("correlation", sa.LargeBinary),
        sa.Column("state", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("device_id", "id", name="pk_broker_commands"),
        sa.ForeignKeyConstraint(
            ["device_id", "id"],
            ["commands.device_id", "commands.id"],
            name="fk_broker_commands_device_id",
            ondelete="CASCADE",
        ),
    )
