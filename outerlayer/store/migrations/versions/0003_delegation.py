"""Holds, gates, authority, queries, batches and events."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _create_tables()
    for name in ("hold_reason", "held_by", "reason"):
        op.add_column("items", sa.Column(name, sa.Text()))
    for name in ("held_at", "closed_at"):
        op.add_column("items", sa.Column(name, sa.DateTime()))
    op.add_column("items", sa.Column("group", sa.Text(), nullable=False, server_default="on hold"))
    op.execute("""UPDATE items SET "group" = 'with you' WHERE section = 'attention'""")
    op.execute("""UPDATE items SET "group" = 'moving' WHERE section = 'flowing'""")
    # Its section cannot tell whether such an item is stuck, so lists must work that out.
    op.execute("UPDATE items SET stale_at = created_at WHERE section = 'attention' AND claimed")

    for table in ("build_requests", "claims"):
        op.add_column(table, sa.Column("authority", sa.Text(), nullable=False, server_default="pr"))
    op.add_column("build_requests", sa.Column("wait_for", sa.JSON(none_as_null=True)))
    for name in ("baseline_commit", "result_commit"):
        op.add_column("claims", sa.Column(name, sa.Text()))
    op.add_column("thread_comments", sa.Column("query", sa.BigInteger()))
    op.add_column("pull_requests", sa.Column("merged_at", sa.DateTime()))
    # SQLite takes a reference only as a part of a new column.
    op.execute(
        "ALTER TABLE build_requests ADD COLUMN batch_id TEXT "
        "CONSTRAINT fk_build_requests_batch_id REFERENCES batches (id)"
    )


def _create_tables() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("authority", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text()),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("approved_by", sa.Text(), nullable=False),
        sa.Column("approved_at", sa.DateTime(), nullable=False),
        sa.Column("change", sa.Text()),
        sa.Column("ended_as", sa.Text()),
        sa.Column("ended_by", sa.Text()),
        sa.Column("ended_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
        sa.UniqueConstraint("factory_id", "number", name="uq_batches_factory_id_number"),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_batches_factory_id"),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_batches_repository_id"),
    )
    op.create_table(
        "batch_entries",
        sa.Column("batch_id", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("issue_title", sa.Text(), nullable=False),
        sa.Column("issue_body", sa.Text(), nullable=False),
        sa.Column("criteria", sa.JSON(none_as_null=True)),
        sa.Column("wait_for", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("reached", sa.Text()),
        sa.PrimaryKeyConstraint("batch_id", "position", name="pk_batch_entries"),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], name="fk_batch_entries_batch_id"),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_batch_entries_item_id"),
    )
    op.create_index("ix_batch_entries_item_id", "batch_entries", ["item_id"])
    op.create_table(
        "events",
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("query", sa.BigInteger()),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("factory_id", "sequence", name="pk_events"),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_events_factory_id"),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_events_item_id"),
    )
