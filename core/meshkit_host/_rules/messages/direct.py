"""Each pair of members has a thread of its own, apart from the session's messages and its log."""

from collections.abc import Sequence

import sqlalchemy as sa

from meshkit.wire import Message, Producer, new_id, now
from meshkit_host._base.errors import Invalid
from meshkit_host._rules.messages.attachments import StoredFile, keep
from meshkit_host._rules.messages.fanout import deliver_privately
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.direct_messages import direct_messages


def send(
    tx: Transaction,
    session_id: str,
    producer: Producer,
    recipient: str,
    text: str,
    files: Sequence[StoredFile],
) -> tuple[Message, bool]:
    """Send a direct message. Returns it, and whether it starts a turn."""
    get_session(tx, session_id, lock=True)
    sender = producer.project_member_id or ""
    if sender == recipient:
        raise Invalid("that member is you; name a colleague")
    thread = _thread(session_id, sender, recipient)
    last = tx.execute(sa.select(sa.func.max(direct_messages.c.seq)).filter_by(**thread)).scalar()
    message = Message(
        id=new_id("msg"),
        session_id=session_id,
        role="assistant",
        text=text,
        type="direct",
        attachments=keep(tx, session_id, files, publisher=sender, recipient=recipient) or None,
        producer=producer,
        seq=(last or 0) + 1,
        created_at=now(),
    )
    kept = {"id": message.id, "seq": message.seq, "message": message.model_dump(mode="json")}
    tx.execute(direct_messages.insert().values(**thread, **kept))
    return message, deliver_privately(tx, message, recipient)


def read(
    tx: Transaction,
    session_id: str,
    reader: str,
    other: str,
    *,
    before: str | None,
    after: str | None,
    limit: int,
) -> list[Message]:
    """List the direct messages between two members, oldest first. With no cursor, the latest."""
    thread, seq = _thread(session_id, reader, other), direct_messages.c.seq

    def place_of(message_id: str) -> int:
        found = tx.find(direct_messages.select().filter_by(id=message_id, **thread))
        if found is None:
            raise Invalid(f"you two have no message {message_id}", code="CURSOR_INVALID")
        return found.seq

    query = direct_messages.select().filter_by(**thread).order_by(seq if after else seq.desc())
    if before:
        query = query.where(seq < place_of(before))
    if after:
        query = query.where(seq > place_of(after))
    rows = sorted(tx.rows(query.limit(limit)), key=lambda row: row.seq)
    return [Message.model_validate(row.message) for row in rows]


def _thread(session_id: str, *members: str) -> dict[str, str]:
    return {"session_id": session_id, "pair": " ".join(sorted(members))}
