"""The one way that a durable message comes to be. Nothing else writes to the table."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from meshkit.wire import Message, MessageRole, NewMessage, Producer, new_id, now
from meshkit_host._base.errors import Invalid
from meshkit_host._base.permissions import Caller, as_assigner
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.messages.attachments import StoredFile, copy_attachments, keep
from meshkit_host._rules.messages.fanout import author_of, fan_out, mentioned_in
from meshkit_host._rules.messages.pages import as_message, get_message
from meshkit_host._rules.messages.questions import take_answer
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.sessions import PRESENT, get_session, no_such_session, require_open
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import given
from meshkit_host._store.tables.messages import MessageRow, messages
from meshkit_host._store.tables.sessions import sessions

_NEWEST = (messages.c.session_id == sessions.c.id) & (messages.c.seq == sessions.c.last_message_seq)
_PLACE = prepared(
    sa.select(sessions.c.project_id, messages.c.created_at)
    .outerjoin_from(sessions, messages, _NEWEST)
    .where(sessions.c.id == sa.bindparam("session_id"), PRESENT)
)
_KEYED = prepared(messages.select().filter_by(**given("session_id", "idempotency_key")))
_ADVANCE = prepared(
    sessions.update()
    .filter_by(id=sa.bindparam("session_id"))
    .values(last_message_seq=sessions.c.last_message_seq + sa.bindparam("count"))
    .returning(sessions.c.last_message_seq)
)


def post(
    tx: Transaction,
    session_id: str,
    new: NewMessage,
    caller: Caller,
    files: Sequence[StoredFile] = (),
) -> Message:
    """Post a person's message, as a transport brings it. A repeated `key` gives the first.

    `files` are its attachments, which are stored before the transaction begins.
    """
    require_authority(session := get_session(tx, session_id, lock=True), caller.transport)
    if earlier := _made_with(tx, session_id, key := new.key and f"client:{new.key}"):
        return earlier
    require_open(tx, session_id)
    if new.to and not session.project_id:
        raise Invalid("only a project's session has members; leave `to` out")
    producer = Producer(kind="channel" if caller.transport == "channel" else "user")
    reply_to, to = new.reply_to_message_id, new.to
    asker = take_answer(tx, session_id, reply_to, new.text) if reply_to else None
    if to is None and asker and session.project_id:
        others = mentioned_in(tx, session.project_id, session_id, new.text).member_ids
        others -= {asker.member_id}
        to = [*others] if asker.waiting else [*others, asker.member_id]
    message = deliver(
        tx,
        session_id,
        "user",
        new.text,
        producer,
        reply_to=reply_to,
        files=files,
        idempotency_key=key,
        to=to if new.generate else (),
        guidance=new.ambient_context,
        assigner_id=as_assigner(caller),
    )
    if caller.role:  # A message itself doesn't say which token it came from.
        record(tx, session_id, "message.post", message.id)
    return message


def deliver(
    tx: Transaction,
    session_id: str,
    role: MessageRole,
    text: str,
    producer: Producer,
    *,
    reply_to: str | None = None,
    files: Sequence[StoredFile] = (),
    idempotency_key: str | None = None,
    to: Collection[str] | None = None,
    guidance: str | None = None,
    cause: str | None = None,
    assigner_id: str | None = None,
) -> Message:
    """Add a message, and in a project's session its deliveries.

    A key that the session has seen before gives the message that it made. `to` names the members
    for whom it starts a turn, in place of its mentions. A system message goes to nobody without it.
    """
    if (place := tx.first(_PLACE, session_id=session_id)) is None:
        raise no_such_session()
    project_id, newest_at = place
    if earlier := _made_with(tx, session_id, idempotency_key):
        return earlier
    if reply_to:
        get_message(tx, session_id, reply_to)
    author = author_of(tx, session_id, producer)
    kept = keep(tx, session_id, files, publisher=author.producer.project_member_id)
    row = {
        "id": new_id("msg"),
        "session_id": session_id,
        "seq": _advance(tx, session_id, 1),
        "role": role,
        "text": text,
        "attachments": [attachment.model_dump(mode="json") for attachment in kept] or None,
        "producer": author.producer.model_dump(mode="json"),
        "assigner_id": assigner_id,
        "cause": cause or author.cause,
        "reply_to_message_id": reply_to,
        "idempotency_key": idempotency_key,
        # Times follow `seq` even if the clock steps back, since clients sort by them too.
        "created_at": max(now(), newest_at or ""),
    }
    tx.insert(messages, **row)
    message = Message.model_validate(row)
    append_event(tx, session_id, "message.created", {"messageId": message.id})
    if project_id:
        for notice in fan_out(tx, project_id, message, author, to=to, guidance=guidance):
            tell(tx, session_id, notice, reply_to=message.id, cause=author.cause or message.id)
    return message


def tell(
    tx: Transaction,
    session_id: str,
    text: str,
    *,
    reply_to: str | None,
    cause: str | None,
    delivery_id: str | None = None,
    key: str | None = None,
) -> None:
    """Show the session a notice about its deliveries. Of those with one `key`, only the first."""
    producer = Producer(kind="system", subsystem="deliveries", delivery_id=delivery_id)
    deliver(
        tx,
        session_id,
        "system",
        text,
        producer,
        reply_to=reply_to,
        cause=cause,
        idempotency_key=key,
    )


def copy_messages(
    tx: Transaction, rows: Sequence[MessageRow], branch_id: str, ids: dict[str, str]
) -> None:
    """Give a branch its next messages. `ids` has each copy's id by its original's, and grows."""
    if not rows:
        return
    ids |= {row.id: new_id("msg") for row in rows}
    copies = [
        row._asdict()
        | {
            "id": ids[row.id],
            "session_id": branch_id,
            "reply_to_message_id": ids.get(row.reply_to_message_id or ""),
            "idempotency_key": None,
            "cause": None,
        }
        for row in rows
    ]
    tx.execute(messages.insert(), copies)
    _advance(tx, branch_id, len(copies))
    if attached := [attachment["id"] for row in rows for attachment in row.attachments or ()]:
        copy_attachments(tx, rows[0].session_id, branch_id, attached)


def _made_with(tx: Transaction, session_id: str, key: str | None) -> Message | None:
    row = tx.find(_KEYED, session_id=session_id, idempotency_key=key) if key else None
    return as_message(row) if row else None


def _advance(tx: Transaction, session_id: str, count: int) -> int:
    [last] = tx.values(_ADVANCE, session_id=session_id, count=count, activity_at=now())
    return int(last)
