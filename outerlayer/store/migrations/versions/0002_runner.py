"""What a runner tells of an attempt, and what its judge read."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("claims", sa.Column("progress", sa.Text()))
    op.add_column("claims", sa.Column("report", sa.Text()))
    op.add_column("results", sa.Column("judged", sa.JSON(none_as_null=True)))
    op.add_column("artifacts", sa.Column("output_of", sa.Text()))
