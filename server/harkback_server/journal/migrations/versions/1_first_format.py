"""Format 1."""

import sqlalchemy as sa
from alembic import op

from harkback_server.journal.schema import AnyText

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("scope", sa.SmallInteger(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="api_keys_key"),
    )
    op.create_table(
        "erasures",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("asked_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="erasures_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "requests",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="requests_key"),
    )
    op.create_index("requests_by_seen_at", "requests", ["seen_at"])
    op.create_table(
        "state",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="state_key"),
    )
    op.create_table(
        "users",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("tenant", AnyText, nullable=False),
        sa.Column("id", AnyText, nullable=False),
        sa.Column("time_zone", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("records_seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="users_key"),
        sa.UniqueConstraint("tenant", "id", name="users_unique_tenant_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "calls",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("id", AnyText, nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("heard_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_seq", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="calls_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "id", name="calls_key"),
    )
    op.create_index("calls_by_user_key_ended_seq", "calls", ["user_key", "ended_seq"])
    op.create_index("calls_by_user_key_started_at_id", "calls", ["user_key", "started_at", "id"])
    op.create_table(
        "collections",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("name", AnyText, nullable=False),
        sa.Column("key_field", AnyText, nullable=True),
        sa.Column("is_plaid", sa.Boolean(), nullable=False),
        sa.Column("notes", AnyText, nullable=False),
        sa.Column("record_count", sa.BigInteger(), nullable=False),
        sa.Column("block_count", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("phrases", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="collections_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "number", name="collections_key"),
    )
    op.create_table(
        "episodes",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.SmallInteger(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.BigInteger(), nullable=False),
        sa.Column("call_id", AnyText, nullable=True),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("last_arrival", sa.BigInteger(), nullable=True),
        sa.Column("data", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="episodes_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "id", name="episodes_key"),
    )
    op.create_index("episodes_by_state_user_key_id", "episodes", ["state", "user_key", "id"])
    op.create_index(
        "episodes_by_user_key_call_id_ended_at_last_arrival",
        "episodes",
        ["user_key", "call_id", "ended_at", "last_arrival"],
    )
    op.create_index("episodes_by_user_key_revision", "episodes", ["user_key", "revision"])
    op.create_table(
        "link_corrections",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_key"], ["users.key"], name="link_corrections_of_users", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_key", "seq", name="link_corrections_key"),
    )
    op.create_table(
        "link_revisions",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_key"], ["users.key"], name="link_revisions_of_users", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_key", name="link_revisions_key"),
    )
    op.create_table(
        "progress",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="progress_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "stage", name="progress_key"),
    )
    op.create_table(
        "removals",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="removals_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "seq", name="removals_key"),
    )
    op.create_table(
        "turns",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("call_id", AnyText, nullable=False),
        sa.Column("id", AnyText, nullable=False),
        sa.Column("said_at", sa.BigInteger(), nullable=False),
        sa.Column("role", sa.SmallInteger(), nullable=False),
        sa.Column("speaker", AnyText, nullable=False),
        sa.Column("salience", sa.Double(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("interrupted", sa.Boolean(), nullable=False),
        sa.Column("labels", sa.LargeBinary(), nullable=True),
        sa.Column("text", AnyText, nullable=False),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="turns_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "number", name="turns_key"),
        sa.UniqueConstraint("user_key", "call_id", "id", name="turns_unique_user_key_call_id_id"),
    )
    op.create_index(
        "turns_by_user_key_call_id_said_at_arrival", "turns", ["user_key", "call_id", "said_at", "arrival"]
    )
    op.create_index("turns_by_user_key_said_at_arrival", "turns", ["user_key", "said_at", "arrival"])
    op.create_table(
        "outputs",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_key", "number"],
            ["turns.user_key", "turns.number"],
            name="outputs_of_turns",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="outputs_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "number", "model", name="outputs_key"),
    )
    op.create_table(
        "record_blocks",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("collection", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["user_key", "collection"],
            ["collections.user_key", "collections.number"],
            name="record_blocks_of_collections",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["user_key"], ["users.key"], name="record_blocks_of_users", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_key", "collection", "number", name="record_blocks_key"),
    )
    op.create_index(
        "record_blocks_by_user_key_collection_revision",
        "record_blocks",
        ["user_key", "collection", "revision"],
    )
    op.create_table(
        "record_keys",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("collection", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_key", "collection"],
            ["collections.user_key", "collections.number"],
            name="record_keys_of_collections",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="record_keys_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "collection", "digest", name="record_keys_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "turn_links",
        sa.Column("user_key", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("merged_at", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_key", "number"],
            ["turns.user_key", "turns.number"],
            name="turn_links_of_turns",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["user_key"], ["users.key"], name="turn_links_of_users", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_key", "number", name="turn_links_key"),
    )
    op.create_index("turn_links_by_user_key_revision", "turn_links", ["user_key", "revision"])
