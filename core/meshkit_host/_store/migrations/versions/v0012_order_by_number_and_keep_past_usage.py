"""Order rows by number, keep past usage, store replies in one table, and set secrets apart.

It also makes room for agents' questions, typed failures, and what a runtime carries over.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

# What is stored already has nothing better than its time to go by.
_ORDERED_BY = {
    "sessions": "created_at",
    "runtimes": "started_at",
    "approvals": "requested_at",
    "clarifications": "created_at",
    "tokens": "created_at",
    "conversation_grants": "created_at",
    "delegations": "created_at",
    "access_requests": "created_at",
    "open_actions": "session_id",
}
_JSON = sa.JSON(none_as_null=True)
_ADDED: dict[str, dict[str, sa.types.TypeEngine[Any]]] = {
    "runtimes": dict.fromkeys(("model", "context", "carryover", "failure"), _JSON),
    "inputs": {"failure": _JSON, "control": sa.String()},
    "clarifications": {"runtime_id": sa.String(), "asked": _JSON},
}


def upgrade() -> None:
    for table, time in _ORDERED_BY.items():
        op.add_column(table, sa.Column("seq", sa.BigInteger(), server_default="0", nullable=False))
        _number(table, "seq", time)
        op.create_index(f"ix_{table}_seq", table, ["seq"])
    _number_assignments()
    _merge_replies()
    _make_room_for_secrets()
    for table, columns in _ADDED.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind, nullable=True))
    op.create_index("ix_clarifications_runtime_id", "clarifications", ["runtime_id"])
    _rename_mode("agents", "name", "profile")
    _rename_mode("runtimes", "id", "plan")
    op.add_column("missions", sa.Column("added_by", sa.String(), nullable=True))
    op.create_table(
        "past_usage",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project_id", sa.String(), nullable=True),
        sa.Column("agent_name", sa.String(), nullable=False),
        sa.Column("provider", sa.String(), nullable=False),
        sa.Column("usage", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("seq", name="pk_past_usage"),
    )


def _number(table: str, column: str, time: str) -> None:
    op.execute(
        f"UPDATE {table} SET {column} = ranked.n FROM ("
        f"SELECT id, row_number() OVER (ORDER BY {time}, id) AS n FROM {table} "
        f"WHERE {time} IS NOT NULL) AS ranked WHERE ranked.id = {table}.id"
    )


def _number_assignments() -> None:
    op.add_column("assignments", sa.Column("taken_up", sa.Integer(), nullable=True))
    _number("assignments", "taken_up", "taken_up_at")
    op.drop_column("assignments", "taken_up_at")
    for column, table in (("ended_after_input", "inputs"), ("ended_after_delivery", "deliveries")):
        op.add_column("assignments", sa.Column(column, sa.BigInteger(), nullable=True))
        op.execute(
            f"UPDATE assignments SET {column} = (SELECT max(seq) FROM {table} "
            "WHERE session_id = assignments.session_id AND created_at < assignments.ended_at) "
            "WHERE ended_at IS NOT NULL "
            "AND task_id NOT IN (SELECT id FROM todos WHERE recorded_from IS NOT NULL)"
        )


def _merge_replies() -> None:
    with op.batch_alter_table("stored_replies") as batch:
        batch.alter_column("expires_at", existing_type=sa.String(), nullable=True)
        batch.add_column(sa.Column("session_id", sa.String(), nullable=True))
        batch.create_foreign_key(
            "fk_stored_replies_session_id", "sessions", ["session_id"], ["id"], ondelete="CASCADE"
        )
        batch.create_index("ix_stored_replies_session_id", ["session_id"])
    op.execute(
        'INSERT INTO stored_replies (scope, "key", fingerprint, reply, session_id) '
        "SELECT caller_id || ' ' || session_id, request_id, fingerprint, reply, session_id "
        "FROM requests"
    )
    op.drop_table("requests")


def _make_room_for_secrets() -> None:
    # A migration has no key. The first host to open the records encrypts what they hold.
    for table in ("agents", "runtimes"):
        op.add_column(table, sa.Column("secrets", sa.String(), nullable=True))
    op.create_table(
        "key_checks",
        sa.Column("sample", sa.String(), nullable=False),
        sa.Column("erased", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("sample", name="pk_key_checks"),
    )


def _rename_mode(name: str, key: str, column: str) -> None:
    """Keep a stored setting `mode`, which had no effect and might be anything, as `formerMode`."""
    table, connection = sa.table(name, sa.column(key), sa.column(column, _JSON)), op.get_bind()
    for row_key, document in connection.execute(sa.select(table)).all():
        agent = document["agent"] if name == "runtimes" else document
        if "mode" in (settings := agent.get("adapterSettings") or {}):
            settings["formerMode"] = settings.pop("mode")
            own = table.update().where(table.c[key] == row_key)
            connection.execute(own.values({column: document}))
