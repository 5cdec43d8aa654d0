"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "bookmarks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_bookmarks"),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
    )
    op.create_index("ix_deliveries_received_at", "deliveries", ["received_at"])
    op.create_table(
        "factories",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("org", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("control_plane", sa.Text(), nullable=False),
        sa.Column("control_plane_id", sa.BigInteger()),
        sa.Column("last_item_number", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_factories"),
        sa.UniqueConstraint("name", name="uq_factories_name"),
    )
    op.create_table(
        "heartbeats",
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("metrics", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("worker", name="pk_heartbeats"),
    )
    op.create_table(
        "installations",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("limited_until", sa.Double()),
        sa.Column("quota", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name="pk_installations"),
    )
    op.create_table(
        "jobs",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("marks", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("marked_at", sa.Double()),
        sa.Column("not_before", sa.Double(), nullable=False),
        sa.Column("published_at", sa.Double()),
        sa.Column("background", sa.Boolean(), nullable=False),
        sa.Column("rerun", sa.Boolean(), nullable=False),
        sa.Column("doubt_until", sa.Double()),
        sa.Column("hint", sa.Text()),
        sa.Column("delivery_id", sa.Text()),
        sa.Column("lease_owner", sa.Text()),
        sa.Column("lease_until", sa.Double()),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("key", name="pk_jobs"),
    )
    op.create_index("ix_jobs_due_at", "jobs", ["due_at"])
    op.create_table(
        "login_links",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("next_path", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_login_links"),
    )
    op.create_table(
        "policy_snapshots",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_policy_snapshots"),
    )
    op.create_table(
        "stored_app",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("sealed_credentials", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_stored_app"),
    )
    op.create_table(
        "audit_entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_audit_entries_factory_id"),
        sa.PrimaryKeyConstraint("id", name="pk_audit_entries"),
    )
    op.create_index("ix_audit_entries_factory_id", "audit_entries", ["factory_id"])
    op.create_table(
        "members",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text()),
        sa.Column("github_id", sa.BigInteger()),
        sa.Column("role_checked_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_members_factory_id"),
        sa.PrimaryKeyConstraint("id", name="pk_members"),
        sa.UniqueConstraint("factory_id", "github_id", name="uq_members_factory_id_github_id"),
    )
    op.create_index("ix_members_factory_id", "members", ["factory_id"])
    op.create_table(
        "repositories",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("installation_id", sa.BigInteger()),
        sa.Column("full_name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("archived", sa.Boolean(), nullable=False),
        sa.Column("default_branch", sa.Text(), nullable=False),
        sa.Column("factory_id", sa.Text()),
        sa.Column("linked_at", sa.DateTime()),
        sa.Column("summaries", sa.Boolean(), nullable=False),
        sa.Column("policy_digest", sa.Text()),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_repositories_factory_id"),
        sa.ForeignKeyConstraint(["installation_id"], ["installations.id"], name="fk_repositories_installation_id"),
        sa.PrimaryKeyConstraint("id", name="pk_repositories"),
    )
    op.create_index("ix_repositories_factory_id", "repositories", ["factory_id"])
    op.create_index("ix_repositories_folded_name", "repositories", ["folded_name"])
    op.create_index("ix_repositories_installation_id", "repositories", ["installation_id"])
    op.create_table(
        "tracker_connections",
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("tracker", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("email", sa.Text()),
        sa.Column("sealed_token", sa.Text(), nullable=False),
        sa.Column("projects", sa.JSON(), nullable=False),
        sa.Column("connected_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_tracker_connections_factory_id"),
        sa.PrimaryKeyConstraint("factory_id", "tracker", name="pk_tracker_connections"),
    )
    op.create_table(
        "held_results",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("recorded_at", sa.DateTime(), nullable=False),
        sa.Column("link", sa.Text()),
        sa.Column("body", sa.Text()),
        sa.Column("commit", sa.Text()),
        sa.Column("items", sa.JSON()),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_held_results_factory_id"),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_held_results_repository_id"),
        sa.PrimaryKeyConstraint("id", name="pk_held_results"),
    )
    op.create_index("ix_held_results_repository_id_number", "held_results", ["repository_id", "number"])
    op.create_table(
        "items",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("repository_id", sa.BigInteger()),
        sa.Column("tracker", sa.Text(), nullable=False),
        sa.Column("issue_key", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("branch", sa.Text(), nullable=False),
        sa.Column("issue_open", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("removed_at", sa.DateTime()),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("section", sa.Text(), nullable=False),
        sa.Column("claimed", sa.Boolean(), nullable=False),
        sa.Column("startable", sa.Boolean(), nullable=False),
        sa.Column("needs_amend", sa.Boolean(), nullable=False),
        sa.Column("claimable", sa.Boolean(), nullable=False),
        sa.Column("stale_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_items_factory_id"),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_items_repository_id"),
        sa.PrimaryKeyConstraint("id", name="pk_items"),
        sa.UniqueConstraint("factory_id", "number", name="uq_items_factory_id_number"),
        sa.UniqueConstraint("factory_id", "tracker", "issue_key", name="uq_items_factory_id_tracker_issue_key"),
    )
    op.create_index("ix_items_factory_id_branch", "items", ["factory_id", "branch"])
    op.create_index("ix_items_factory_id_listed_number", "items", ["factory_id", "listed", "number"])
    op.create_index("ix_items_repository_id", "items", ["repository_id"])
    op.create_table(
        "keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("factory_id", sa.Text(), nullable=False),
        sa.Column("member_id", sa.Text()),
        sa.Column("parent_id", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_used_at", sa.DateTime()),
        sa.Column("revoked_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["factory_id"], ["factories.id"], name="fk_keys_factory_id"),
        sa.ForeignKeyConstraint(["member_id"], ["members.id"], name="fk_keys_member_id"),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
        sa.UniqueConstraint("digest", name="uq_keys_digest"),
    )
    op.create_index("ix_keys_factory_id", "keys", ["factory_id"])
    op.create_table(
        "last_valid_policies",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("branch", sa.Text(), nullable=False),
        sa.Column("enforced_gate", sa.Text()),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_last_valid_policies_repository_id"),
        sa.PrimaryKeyConstraint("repository_id", "branch", name="pk_last_valid_policies"),
    )
    op.create_table(
        "merge_groups",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("head_sha", sa.Text(), nullable=False),
        sa.Column("pull_number", sa.BigInteger()),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("evaluated", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_merge_groups_repository_id"),
        sa.PrimaryKeyConstraint("repository_id", "head_sha", name="pk_merge_groups"),
    )
    op.create_table(
        "overrides",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("head_sha", sa.Text(), nullable=False),
        sa.Column("base_ref", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("overridden_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_overrides_repository_id"),
        sa.PrimaryKeyConstraint("repository_id", "number", name="pk_overrides"),
    )
    op.create_table(
        "published_checks",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("head_sha", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("run_id", sa.BigInteger(), nullable=False),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("written_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_published_checks_repository_id"),
        sa.PrimaryKeyConstraint("repository_id", "head_sha", "name", name="pk_published_checks"),
    )
    op.create_index("ix_published_checks_written_at", "published_checks", ["written_at"])
    op.create_table(
        "pull_requests",
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("author", sa.Text()),
        sa.Column("fork", sa.Boolean(), nullable=False),
        sa.Column("head_sha", sa.Text(), nullable=False),
        sa.Column("head_ref", sa.Text(), nullable=False),
        sa.Column("base_ref", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("paths", sa.JSON()),
        sa.Column("paths_read_for", sa.Text()),
        sa.Column("coverage", sa.Text(), nullable=False),
        sa.Column("policy_digest", sa.Text(), nullable=False),
        sa.Column("policy_url", sa.Text(), nullable=False),
        sa.Column("from_control_plane", sa.Boolean(), nullable=False),
        sa.Column("check_name", sa.Text(), nullable=False),
        sa.Column("head_seen_at", sa.DateTime(), nullable=False),
        sa.Column("checks", sa.JSON()),
        sa.Column("proposed_digest", sa.Text()),
        sa.Column("check_digest", sa.Text()),
        sa.Column("comment_id", sa.BigInteger()),
        sa.Column("comment_digest", sa.Text()),
        sa.Column("preview", sa.JSON()),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_pull_requests_repository_id"),
        sa.PrimaryKeyConstraint("repository_id", "number", name="pk_pull_requests"),
    )
    op.create_index("ix_pull_requests_head_sha_repository_id", "pull_requests", ["head_sha", "repository_id"])
    op.create_index("ix_pull_requests_state_repository_id", "pull_requests", ["state", "repository_id"])
    op.create_table(
        "additions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.Column("added_at", sa.DateTime(), nullable=False),
        sa.Column("session_id", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("withdrawn_at", sa.DateTime()),
        sa.Column("withdrawn_by", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_additions_item_id"),
        sa.PrimaryKeyConstraint("id", name="pk_additions"),
    )
    op.create_index("ix_additions_item_id", "additions", ["item_id"])
    op.create_table(
        "artifacts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("caption", sa.Text()),
        sa.Column("criterion", sa.Text()),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("recorded_at", sa.DateTime(), nullable=False),
        sa.Column("attached_at", sa.DateTime(), nullable=False),
        sa.Column("superseded_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_artifacts_item_id"),
        sa.PrimaryKeyConstraint("id", name="pk_artifacts"),
    )
    op.create_index("ix_artifacts_item_id", "artifacts", ["item_id"])
    op.create_table(
        "build_requests",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("requested_by", sa.Text(), nullable=False),
        sa.Column("requested_at", sa.DateTime(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("instructions", sa.Text()),
        sa.Column("issue_title", sa.Text(), nullable=False),
        sa.Column("issue_body", sa.Text(), nullable=False),
        sa.Column("used_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_build_requests_item_id"),
        sa.PrimaryKeyConstraint("id", name="pk_build_requests"),
    )
    op.create_index("ix_build_requests_item_id", "build_requests", ["item_id"])
    op.create_table(
        "criteria_lists",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("drafted", sa.Boolean(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("recorded_at", sa.DateTime(), nullable=False),
        sa.Column("criteria", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_criteria_lists_item_id"),
        sa.PrimaryKeyConstraint("id", name="pk_criteria_lists"),
    )
    op.create_index("ix_criteria_lists_item_id", "criteria_lists", ["item_id"])
    op.create_table(
        "evaluations",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("head_sha", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("rows", sa.JSON(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_evaluations_item_id"),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_evaluations_repository_id"),
        sa.PrimaryKeyConstraint("id", name="pk_evaluations"),
    )
    op.create_index("ix_evaluations_at", "evaluations", ["at"])
    op.create_index("ix_evaluations_item_id", "evaluations", ["item_id"])
    op.create_table(
        "issue_copies",
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("author", sa.Text()),
        sa.Column("type", sa.Text()),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("opened_at", sa.DateTime(), nullable=False),
        sa.Column("synced_at", sa.DateTime(), nullable=False),
        sa.Column("sync_status", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_issue_copies_item_id"),
        sa.PrimaryKeyConstraint("item_id", name="pk_issue_copies"),
    )
    op.create_table(
        "item_sessions",
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("linked_by", sa.Text(), nullable=False),
        sa.Column("linked_at", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.Column("synced_at", sa.DateTime()),
        sa.Column("agent", sa.Text()),
        sa.Column("models", sa.JSON()),
        sa.Column("seconds", sa.BigInteger()),
        sa.Column("commands", sa.JSON()),
        sa.Column("edits", sa.JSON()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_item_sessions_item_id"),
        sa.PrimaryKeyConstraint("item_id", "session_id", name="pk_item_sessions"),
    )
    op.create_index("ix_item_sessions_session_id", "item_sessions", ["session_id"])
    op.create_table(
        "links",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("via", sa.Text(), nullable=False),
        sa.Column("linked_by", sa.Text(), nullable=False),
        sa.Column("linked_at", sa.DateTime(), nullable=False),
        sa.Column("withdrawn_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_links_item_id"),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_links_repository_id"),
        sa.PrimaryKeyConstraint("id", name="pk_links"),
        sa.UniqueConstraint("repository_id", "number", "item_id", name="uq_links_repository_id_number_item_id"),
    )
    op.create_index("ix_links_item_id", "links", ["item_id"])
    op.create_table(
        "results",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("recorded_at", sa.DateTime(), nullable=False),
        sa.Column("link", sa.Text()),
        sa.Column("body", sa.Text()),
        sa.Column("commit", sa.Text()),
        sa.Column("items", sa.JSON()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_results_item_id"),
        sa.PrimaryKeyConstraint("id", name="pk_results"),
    )
    op.create_index("ix_results_item_id", "results", ["item_id"])
    op.create_table(
        "claims",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text()),
        sa.Column("request_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("repository_ids", sa.JSON()),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("heard_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("released_at", sa.DateTime()),
        sa.Column("outcome", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("stop", sa.JSON()),
        sa.Column("log", sa.Text()),
        sa.Column("log_stored_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_claims_item_id"),
        sa.ForeignKeyConstraint(["request_id"], ["build_requests.id"], name="fk_claims_request_id"),
        sa.PrimaryKeyConstraint("id", name="pk_claims"),
        sa.UniqueConstraint("item_id", "sequence", name="uq_claims_item_id_sequence"),
    )
    op.create_table(
        "thread_comments",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("criterion", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("artifact_id", sa.Text()),
        sa.Column("heads", sa.JSON()),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("posted_by", sa.Text(), nullable=False),
        sa.Column("posted_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["artifact_id"], ["artifacts.id"], name="fk_thread_comments_artifact_id"),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_thread_comments_item_id"),
        sa.PrimaryKeyConstraint("id", name="pk_thread_comments"),
    )
    op.create_index("ix_thread_comments_item_id", "thread_comments", ["item_id"])
    op.create_table(
        "git_tokens",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("claim_id", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["claim_id"], ["claims.id"], name="fk_git_tokens_claim_id"),
        sa.PrimaryKeyConstraint("id", name="pk_git_tokens"),
    )
    op.create_index("ix_git_tokens_claim_id", "git_tokens", ["claim_id"])
    op.create_table(
        "openings",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("claim_id", sa.Text(), nullable=False),
        sa.Column("repository_id", sa.BigInteger(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("requested_at", sa.DateTime(), nullable=False),
        sa.Column("posted", sa.Boolean(), nullable=False),
        sa.Column("result", sa.JSON()),
        sa.ForeignKeyConstraint(["claim_id"], ["claims.id"], name="fk_openings_claim_id"),
        sa.ForeignKeyConstraint(["repository_id"], ["repositories.id"], name="fk_openings_repository_id"),
        sa.PrimaryKeyConstraint("id", name="pk_openings"),
    )
    op.create_index("ix_openings_claim_id", "openings", ["claim_id"])
