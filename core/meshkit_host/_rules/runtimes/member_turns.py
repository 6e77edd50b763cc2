"""A member's turns: what goes into each, and what the session gets of it.

Each function here commits with the change to the runtime or its input that it follows.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from meshkit._journal.epoch import Epoch
from meshkit._runner.machine import TurnState
from meshkit.wire import DeliveryTurn, Message, NewInput, new_id, valid_text
from meshkit_host._rules.messages import prompts
from meshkit_host._rules.messages.deliveries import DUE, STARTS_TURN, move, pass_over, queued_for
from meshkit_host._rules.messages.fanout import in_flight, running_input
from meshkit_host._rules.messages.pages import get_message
from meshkit_host._rules.messages.posting import tell
from meshkit_host._rules.messages.questions import stop_awaiting
from meshkit_host._rules.runtimes.final_answers import post_answer
from meshkit_host._rules.runtimes.inputs import enqueue
from meshkit_host._rules.teams.bindings import change_binding, get_bound, list_bound
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._rules.work.current_task import close_requests
from meshkit_host._store.database import Row, Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

MAX_MESSAGES = 50
"""A turn takes this many messages that address the member, and this many that ride along."""
MAX_CHARACTERS = 200_000
INBOX_CHARACTERS = 20_000
"""Providers cut a tool's result that is much longer, and what they cut would be lost."""
_MAX_ERROR = 2048


def claim(tx: Transaction, runtime_id: str) -> None:
    """If a turn is due and no other input waits, make the input for it. Send it in this commit."""
    runtime: Row = tx.first(runtimes.select().filter_by(id=runtime_id))
    if runtime.member_id is None or not _lock_if_present(tx, runtime.session_id):
        return
    member = get_bound(tx, runtime.session_id, runtime.member_id)
    if member.bar or member.runtime_id != runtime.id:
        return
    if tx.count(inputs, inputs.c.runtime_id == runtime.id, inputs.c.state == "queued"):
        return
    waiting = queued_for(runtime.session_id, member.id)
    oldest_first = deliveries.select().where(waiting, STARTS_TURN).order_by(deliveries.c.seq)
    if not (due := tx.all(oldest_first.limit(MAX_MESSAGES + 1))):
        return
    entries = _entries(tx, due[:MAX_MESSAGES])
    if len(entries) < len(due):
        waiting &= deliveries.c.seq < due[len(entries)].seq
    riding = deliveries.select().where(waiting, deliveries.c.starts_turn == sa.false())
    entries |= _entries(tx, tx.all(riding.order_by(deliveries.c.seq.desc()).limit(MAX_MESSAGES)))
    older = waiting & deliveries.c.seq.not_in(entries)
    left_out = pass_over(tx, older, "consumed", "it was too old to ride along")
    prompt = prompts.turn_prompt(
        member,
        (other for other in list_bound(tx, runtime.session_id) if other.id != member.id),
        [entries[seq] for seq in sorted(entries)],
        left_out=left_out,
    )
    batch = enqueue(tx, runtime, NewInput(input=prompt)).id
    _advance(tx, move(tx, waiting, "delivered", batch=batch, runtime_id=runtime.id))


def take_inbox(tx: Transaction, runtime: Row, *only: sa.ColumnElement[bool]) -> list[Row]:
    """The oldest deliveries that wait for a member, as they were. They now start no turn."""
    if runtime.extra:
        return []
    _lock_if_present(tx, runtime.session_id)
    waiting = deliveries.select().where(queued_for(runtime.session_id, runtime.member_id), *only)
    oldest = tx.all(waiting.order_by(deliveries.c.seq).limit(MAX_MESSAGES))
    taken = oldest[: len(_entries(tx, oldest, INBOX_CHARACTERS))]
    these = deliveries.c.seq.in_([delivery.seq for delivery in taken])
    batch = running_input(tx, runtime.id)
    move(tx, these, "visible" if batch else "consumed", batch=batch, runtime_id=runtime.id)
    _advance(tx, taken, visible=True)
    return taken


def message_of(tx: Transaction, delivery: Row) -> Message:
    if delivery.private_message:
        return Message.model_validate(delivery.private_message)
    return get_message(tx, delivery.session_id, delivery.message_id)


def opened(tx: Transaction, runtime: Row, turn_id: str | None, cursor: str) -> None:
    turn = DeliveryTurn(
        provider_session_ref=runtime.conversation, provider_turn_id=turn_id, cursor=cursor
    )
    shown = move(tx, in_flight(runtime.id), "visible", turn=turn.model_dump(mode="json"))
    _advance(tx, shown, visible=True)


def closed(tx: Transaction, runtime: Row, turn: TurnState, epoch: Epoch) -> None:
    """Call it while the turn's input still counts as running."""
    assert turn.end is not None
    outcome = turn.end.outcome
    close_requests(tx, runtime, completed=outcome == "completed")
    if turn.prompted and outcome != "completed":
        why = "it was interrupted" if outcome == "aborted" else turn.end.error or outcome
        failed(tx, runtime.id, why)
    elif outcome == "completed":
        present = _lock_if_present(tx, runtime.session_id)
        taken = move(tx, in_flight(runtime.id), "consumed") if turn.prompted else None
        if present:
            post_answer(tx, runtime, turn, epoch, taken)


def failed(tx: Transaction, runtime_id: str, why: str) -> None:
    why = valid_text(why)[:_MAX_ERROR]
    _report(tx, move(tx, in_flight(runtime_id), "failed", error_summary=why), f"failed: {why}")


def not_launched(tx: Transaction, session_id: str, member_id: str, why: str) -> None:
    """What would have ridden along stays queued."""
    due = queued_for(session_id, member_id) & STARTS_TURN
    lost = move(tx, due, "failed", error_summary=why, batch=new_id("launch"))
    _report(tx, lost, f"could not start: {why}")


def ended(tx: Transaction, runtime: Row) -> None:
    close_requests(tx, runtime, completed=False)
    why = "its runtime ended, and no word of the turn's end was kept"
    lost = move(tx, in_flight(runtime.id) & STARTS_TURN, "uncertain", error_summary=why)
    # Context asks for nothing to be done, so there is nothing about it for anyone to resolve.
    move(tx, in_flight(runtime.id), "failed", error_summary=why)
    ids = ", ".join(delivery.id for delivery in lost)
    _report(tx, lost, f"may or may not have finished: {why}. Check its work, and resolve {ids}.")
    stop_awaiting(tx, runtime.session_id, runtime.member_id)
    tx.notify(DUE)


def _report(tx: Transaction, lost: Sequence[Row], what: str) -> None:
    triggers = [delivery for delivery in lost if delivery.starts_turn]
    if triggers and _lock_if_present(tx, (last := triggers[-1]).session_id):
        name = get_bound(tx, last.session_id, last.member_id).display_name
        reply_to = None if last.private_message else last.message_id
        text = f"The turn of {name} {what}"
        tell(tx, last.session_id, text, reply_to=reply_to, cause=last.batch, delivery_id=last.id)


def _entries(tx: Transaction, rows: Sequence[Row], room: int = MAX_CHARACTERS) -> dict[int, str]:
    """As many of the first rows as fit, and always one."""
    entries: dict[int, str] = {}
    size = 0
    for row in rows:
        text = prompts.entry(
            message_of(tx, row),
            addressed=row.starts_turn,
            private=row.private_message is not None,
            guidance=row.guidance,
        )
        if (size := size + len(text)) > room and entries:
            break
        entries[row.seq] = text
    return entries


def _advance(tx: Transaction, moved: Sequence[Row], *, visible: bool = False) -> None:
    """A binding's cursors never go back, though an old delivery may be tried again."""
    if moved:
        session_id, member_id = moved[0].session_id, moved[0].member_id
        bound, newest = get_bound(tx, session_id, member_id), max(d.message_seq for d in moved)
        change_binding(
            tx,
            session_id,
            member_id,
            last_delivered_seq=max(bound.last_delivered_seq, newest),
            last_visible_seq=max(bound.last_visible_seq, newest if visible else 0),
        )


def _lock_if_present(tx: Transaction, session_id: str) -> bool:
    """A deleted session's runtimes still report their end."""
    query = sa.select(sessions.c.id).filter_by(id=session_id).where(PRESENT)
    return tx.first(query.with_for_update()) is not None
