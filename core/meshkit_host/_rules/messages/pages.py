"""Reading messages. Their `seq` has no gaps, so a page is a range, at any length of session."""

from typing import NamedTuple

import sqlalchemy as sa

from meshkit.wire import Message, MessagePage
from meshkit_host._base.errors import Invalid
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import given
from meshkit_host._store.tables.messages import MessageRow, messages
from meshkit_host._store.tables.sessions import sessions

_NEWEST = prepared(
    messages.select().filter_by(**given("session_id")).order_by(messages.c.seq.desc()).limit(1)
)


class Window(NamedTuple):
    """Messages, oldest first, with the cursors to go on from on either side."""

    messages: list[Message]
    older: str | None
    newer: str | None
    total: int


def as_message(row: MessageRow) -> Message:
    return Message.model_validate(row._asdict())


def get_message(
    tx: Transaction, session_id: str, message_id: str, *, code: str | None = None
) -> Message:
    if (row := tx.find(messages.select().filter_by(session_id=session_id, id=message_id))) is None:
        raise Invalid(f"this session has no message {message_id}", code=code)
    return as_message(row)


def count_messages(tx: Transaction, session_id: str) -> int:
    """Return how many messages a session has, which is also the `seq` of its newest."""
    count = sa.select(sessions.c.last_message_seq).filter_by(id=session_id)
    return int(tx.execute(count).scalar_one())


def newest_message(tx: Transaction, session_id: str) -> Message | None:
    """Return a session's last message, if it has any."""
    row = tx.find(_NEWEST, session_id=session_id)
    return as_message(row) if row else None


def window(
    tx: Transaction,
    session_id: str,
    limit: int,
    *,
    before: str | None = None,
    after: str | None = None,
    around: str | None = None,
) -> Window:
    """Return a page of a session's messages. With no cursor, it has the latest."""
    get_session(tx, session_id)
    total = count_messages(tx, session_id)
    match [cursor for cursor in (before, after, around) if cursor]:
        case []:
            first = total + 1 - limit
        case [cursor]:
            seq = get_message(tx, session_id, cursor, code="CURSOR_INVALID").seq
            first = seq - limit if before else seq + 1 if after else max(1, seq - limit // 2)
        case _:
            raise Invalid("give only one of before, after and around")
    query = messages.select().filter_by(session_id=session_id).order_by(messages.c.seq)
    rows = tx.rows(query.where(messages.c.seq.between(first, first + limit - 1)))
    older = rows[0].id if rows and rows[0].seq > 1 else None
    newer = rows[-1].id if rows and rows[-1].seq < total else None
    return Window(list(map(as_message, rows)), older, newer, total)


def message_page(tx: Transaction, session_id: str, limit: int, before: str | None) -> MessagePage:
    found = window(tx, session_id, limit, before=before)
    return MessagePage(
        messages=found.messages, message_revision=found.total, next_cursor=found.older
    )
