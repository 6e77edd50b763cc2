"""The one way that a durable message comes to be. Nothing else writes to the table."""

from meshkit._ids import new_id, now
from meshkit._wire.messages import Message, NewMessage, Producer, Role
from meshkit._wire.sessions import Transport
from meshkit_host._events.log import append_event
from meshkit_host._messages.pages import as_message, get_message
from meshkit_host._messages.tables import messages
from meshkit_host._sessions.origin import require_authority
from meshkit_host._sessions.rules import get_session
from meshkit_host._sessions.tables import sessions
from meshkit_host._store.database import Transaction


def post(tx: Transaction, session_id: str, new: NewMessage, transport: Transport) -> Message:
    """A person's message, as it arrives over a transport."""
    require_authority(get_session(tx, session_id), transport)
    producer = Producer(kind="channel" if transport == "channel" else "user")
    return deliver(tx, session_id, "user", new.text, producer, reply_to=new.reply_to_message_id)


def deliver(
    tx: Transaction,
    session_id: str,
    role: Role,
    text: str,
    producer: Producer,
    *,
    reply_to: str | None = None,
    idempotency_key: str | None = None,
) -> Message:
    """Add a message. A key that the session has seen before gives the message that it made."""
    get_session(tx, session_id, lock=True)
    keyed = messages.select().filter_by(session_id=session_id, idempotency_key=idempotency_key)
    if idempotency_key and (earlier := tx.first(keyed)):
        return as_message(earlier)
    if reply_to:
        get_message(tx, session_id, reply_to)
    insert = messages.insert().values(
        id=new_id("msg"),
        session_id=session_id,
        seq=_advance(tx, session_id, 1),
        role=role,
        text=text,
        producer=producer.model_dump(mode="json"),
        reply_to_message_id=reply_to,
        idempotency_key=idempotency_key,
        created_at=now(),
    )
    message = as_message(tx.first(insert.returning(messages)))
    append_event(tx, session_id, "message.created", {"messageId": message.id})
    return message


def copy_transcript(tx: Transaction, source_id: str, branch_id: str, last: Message | None) -> None:
    """Give a new session the messages of another, through `last` or to the end."""
    query = messages.select().filter_by(session_id=source_id).order_by(messages.c.seq)
    rows = tx.all(query.where(messages.c.seq <= last.seq) if last else query)
    ids = {row.id: new_id("msg") for row in rows}
    copies = [
        row._asdict()
        | {
            "id": ids[row.id],
            "session_id": branch_id,
            "reply_to_message_id": ids.get(row.reply_to_message_id),
            "idempotency_key": None,
        }
        for row in rows
    ]
    if copies:
        tx.execute(messages.insert(), copies)
        _advance(tx, branch_id, len(copies))


def _advance(tx: Transaction, session_id: str, count: int) -> int:
    last = sessions.c.last_message_seq
    update = sessions.update().values(last_message_seq=last + count, activity_at=now())
    return int(tx.execute(update.filter_by(id=session_id).returning(last)).scalar_one())
