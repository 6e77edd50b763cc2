"""Posting a member's final answer, if the session asked for it and hasn't had one."""

import itertools
from collections.abc import Sequence

import sqlalchemy as sa

from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import newest_first
from meshkit._runner.machine import TurnState
from meshkit.wire import MAX_TEXT, Producer, valid_text
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.messages.deliveries import STARTS_TURN
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._store.database import Row, Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.questions import clarifications

_CUT = "\n[The rest of this answer is in the member's conversation.]"
_RECENT_MESSAGES = 200
_NO_QUESTION = ~sa.exists().where(clarifications.c.message_id == messages.c.id)


def post_answer(
    tx: Transaction, runtime: Row, turn: TurnState, epoch: Epoch, taken: Sequence[Row] | None
) -> None:
    """`taken` is None for a turn that the provider began itself, as when background work ends.

    Such a turn follows on from the last input. What answers a private message, or input sent
    straight to the runtime, is not for the session.
    """
    triggers = _of_last_input(tx, runtime) if taken is None else taken
    if not (public := [d for d in triggers if d.starts_turn and not d.private_message]):
        return
    # What it posted before a message came through its inbox is no answer to that.
    answering = messages.c.seq > max(delivery.message_seq for delivery in public)
    if taken and tx.count(messages, messages.c.cause == public[0].batch, answering, _NO_QUESTION):
        return
    if answer := _final_answer(epoch, turn):
        began = epoch.recall(f"{turn.id}:start")
        if taken or not _posted_since(tx, runtime, (began and began.at) or ""):
            _post(tx, runtime, answer, reply_to=public[-1].message_id)


def _post(tx: Transaction, runtime: Row, answer: str, *, reply_to: str) -> None:
    """One who may not post still answers when asked, but sets no colleague to work."""
    held = member_as_caller(tx, runtime.session_id, runtime.member_id).permissions
    to = None if Permission.POST_MESSAGE in held else ()
    producer = Producer(kind="mesh-agent", mesh_session_id=runtime.id)
    deliver(tx, runtime.session_id, "assistant", answer, producer, reply_to=reply_to, to=to)


def _of_last_input(tx: Transaction, runtime: Row) -> list[Row]:
    ended = sa.select(inputs.c.id).filter_by(runtime_id=runtime.id, state="ended")
    last = ended.order_by(inputs.c.seq.desc()).limit(1).scalar_subquery()
    query = deliveries.select().where(deliveries.c.batch == last, STARTS_TURN)
    return tx.all(query.order_by(deliveries.c.seq))


def _posted_since(tx: Transaction, runtime: Row, time: str) -> bool:
    query = sa.select(messages.c.producer, messages.c.created_at, messages.c.cause)
    query = query.filter_by(session_id=runtime.session_id).where(_NO_QUESTION)
    return any(
        row.producer.get("meshSessionId") == runtime.id and not row.cause and row.created_at >= time
        for row in tx.all(query.order_by(messages.c.seq.desc()).limit(_RECENT_MESSAGES))
    )


def _final_answer(epoch: Epoch, turn: TurnState) -> str:
    # The commit that ended this turn may have begun the next.
    for event in itertools.dropwhile(lambda e: e.id != f"{turn.id}:end", newest_first(epoch)):
        if event.kind == "turn-start":
            break
        if event.kind == "assistant-message" and not event.parent_id and (event.text or "").strip():
            text = valid_text(event.text or "")
            return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - len(_CUT)] + _CUT
    return ""
