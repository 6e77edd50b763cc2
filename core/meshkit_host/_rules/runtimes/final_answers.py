"""Posting a member's final answer, if the session asked for it and hasn't had one."""

from collections.abc import Sequence

import sqlalchemy as sa

from meshkit.wire import MAX_TEXT, Producer, valid_text
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.messages.deliveries import STARTS_TURN
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.runtimes.lifecycle import member_of
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import DeliveryRow, deliveries
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.questions import clarifications
from meshkit_host._store.tables.runtimes import RuntimeRow

_CUT = "\n[The rest of this answer is in the member's conversation.]"
_NO_QUESTION = ~sa.exists().where(clarifications.c.message_id == messages.c.id)


def post_answer(
    tx: Transaction, row: RuntimeRow, answer: str, taken: Sequence[DeliveryRow]
) -> None:
    """Post the answer to the deliveries that a turn took, unless the member has answered them."""
    if public := _public(taken):
        # What it posted before a message came through its inbox is no answer to that.
        answering = messages.c.seq > max(delivery.message_seq for delivery in public)
        if not tx.count(messages, messages.c.cause == public[0].batch, answering, _NO_QUESTION):
            _post(tx, row, answer, reply_to=public[-1].message_id)


def post_sequel(tx: Transaction, row: RuntimeRow, answer: str, *, after_seq: int) -> None:
    """Post the answer of a turn that the provider began itself, as when background work ends.

    It follows on from the last input. `after_seq` is the session's last message before the turn.
    """
    public = _public(_of_last_input(tx, row))
    if public and not _posted_after(tx, row, after_seq):
        _post(tx, row, answer, reply_to=public[-1].message_id)


def _public(taken: Sequence[DeliveryRow]) -> list[DeliveryRow]:
    """The deliveries whose answer is for the session. A private message's is not."""
    return [one for one in taken if one.starts_turn and not one.private_message]


def _post(tx: Transaction, row: RuntimeRow, answer: str, *, reply_to: str) -> None:
    """Post an answer. One who may not post still answers, but sets no colleague to work."""
    if not (answer := valid_text(answer)):
        return
    if len(answer) > MAX_TEXT:
        answer = answer[: MAX_TEXT - len(_CUT)] + _CUT
    held = member_as_caller(tx, row.session_id, member_of(row)).permissions
    to = None if Permission.POST_MESSAGE in held else ()
    producer = Producer(kind="mesh-agent", mesh_session_id=row.id)
    deliver(tx, row.session_id, "assistant", answer, producer, reply_to=reply_to, to=to)


def _of_last_input(tx: Transaction, row: RuntimeRow) -> list[DeliveryRow]:
    ended = sa.select(inputs.c.id).filter_by(runtime_id=row.id, state="ended")
    last = ended.order_by(inputs.c.seq.desc()).limit(1).scalar_subquery()
    query = deliveries.select().where(deliveries.c.batch == last, STARTS_TURN)
    return tx.rows(query.order_by(deliveries.c.seq))


def _posted_after(tx: Transaction, row: RuntimeRow, seq: int) -> bool:
    query = sa.select(messages.c.producer).filter_by(session_id=row.session_id, cause=None)
    producers = tx.values(query.where(messages.c.seq > seq, _NO_QUESTION))
    return any(producer.get("meshSessionId") == row.id for producer in producers)
