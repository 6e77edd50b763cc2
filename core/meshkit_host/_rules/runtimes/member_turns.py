"""A member's turns: what goes into each, and what the session gets of it.

Each step here commits with the change to the runtime or its input that it follows.
"""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from meshkit import MeshkitError
from meshkit.hosting import Epoch, ProviderProcess, TurnState, answer_to
from meshkit.wire import DeliveryTurn, Message, NewInput, Termination, new_id, valid_text
from meshkit_host._rules.budgets.holding import put_back
from meshkit_host._rules.messages import prompts
from meshkit_host._rules.messages.deliveries import DUE, STARTS_TURN, move, pass_over, queued_for
from meshkit_host._rules.messages.fanout import in_flight, mentioned_in, running_input
from meshkit_host._rules.messages.pages import get_message
from meshkit_host._rules.messages.posting import tell
from meshkit_host._rules.messages.questions import stop_awaiting, withdraw_asked
from meshkit_host._rules.runtimes.diffs import account_for
from meshkit_host._rules.runtimes.final_answers import post_answer, post_sequel
from meshkit_host._rules.runtimes.inputs import Taken, enqueue, runs_control
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan
from meshkit_host._rules.runtimes.launch_records import mark_briefed, takes_turns, with_opening
from meshkit_host._rules.runtimes.lifecycle import member_of
from meshkit_host._rules.runtimes.member_launch import plan_to_resume_member
from meshkit_host._rules.runtimes.runtime_audit import record_end
from meshkit_host._rules.runtimes.turns import Turns, cursor_before, failure_of
from meshkit_host._rules.teams.bindings import (
    BoundRow,
    change_binding,
    get_bound,
    list_bound,
    make_current,
)
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._rules.work.current_task import close_requests
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import DeliveryRow, deliveries
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.runtimes import RuntimeRow
from meshkit_host._store.tables.sessions import sessions

MAX_MESSAGES = 50
"""A turn takes this many messages that address the member, and this many that ride along."""
MAX_CHARACTERS = 200_000
INBOX_CHARACTERS = 20_000
"""Providers cut a tool's result that is much longer, and what they cut would be lost."""
_MAX_ERROR = 2048


def turns_of(row: RuntimeRow) -> Turns:
    """Choose how a runtime's turns are kept, once for all the steps of its life."""
    return MemberTurns(row) if row.member_id else Turns(row)


class MemberTurns(Turns):
    """The turns of a member's runtime: messages go into them, and answers back to the session."""

    audited = True
    _START_ANEW = "launch this member with Fresh to begin a new one"

    def __init__(self, row: RuntimeRow) -> None:
        super().__init__(row)
        self._member_id = member_of(row)
        self._seq_at_start = 0

    def admit(self, tx: Transaction) -> None:
        make_current(tx, self.row, new=self.row.epoch is None)

    def _plan_to_resume(self, tx: Transaction, home: Path) -> LaunchPlan:
        return plan_to_resume_member(tx, home, self.row)

    def take_prompt(self, tx: Transaction, process: ProviderProcess) -> Taken | None:
        """Return its next direct input, or else, unless it is a terminal, the messages due."""
        row = self.row
        if not takes_turns(tx, row.id):
            return None
        if member := self._working_member(tx):
            if process.on_terminal:
                _keep_from_terminal(tx, member)
            elif not tx.count(inputs, inputs.c.runtime_id == row.id, inputs.c.state == "queued"):
                _queue_due_messages(tx, row, member)
        taken = super().take_prompt(tx, process)
        if taken is None or taken.control or process.on_terminal:
            return taken
        text = with_opening(tx, row.id, taken.prompt.input)
        return taken._replace(prompt=taken.prompt.model_copy(update={"input": text}))

    def prompt_refused(self, tx: Transaction, refusal: MeshkitError) -> None:
        self._fail_in_flight(tx, str(refusal))
        super().prompt_refused(tx, refusal)

    def turn_started(self, tx: Transaction, process: ProviderProcess, turn: TurnState) -> None:
        if turn.prompted:
            place = DeliveryTurn(
                provider_session_ref=process.conversation,
                provider_turn_id=turn.id,
                cursor=cursor_before(process, turn),
            )
            shown = move(tx, in_flight(self.row.id), "visible", turn=place.model_dump(mode="json"))
            _advance(tx, shown, visible=True)
        else:
            newest = sa.select(sessions.c.last_message_seq).filter_by(id=self.row.session_id)
            self._seq_at_start = tx.execute(newest).scalar_one()
        super().turn_started(tx, process, turn)

    def turn_ended(self, tx: Transaction, epoch: Epoch, turn: TurnState) -> None:
        # The answer is posted first, while the turn's input still counts as running.
        row, completed = self.row, turn.outcome == "completed"
        answer = answer_to(epoch, turn.id or "") or ""
        # The turn that carries on a halted one's messages takes over its task too.
        if completed or not (turn.prompted and turn.halted and put_back(tx, row.id)):
            close_requests(tx, row, completed=completed)
        present = _lock_if_present(tx, row.session_id)
        if present and turn.tracked:
            account_for(tx, turn.tracked)
        if completed and turn.prompted:
            if not runs_control(tx, row.id):
                mark_briefed(tx, epoch.id)
            taken = move(tx, in_flight(row.id), "consumed")
            if present and taken:
                post_answer(tx, row, answer, taken)
        elif completed and present:
            post_sequel(tx, row, answer, after_seq=self._seq_at_start)
        elif turn.prompted and turn.outcome == "aborted":
            cut = move(tx, in_flight(row.id), "failed", error_summary="it was interrupted")
            _report(tx, cut, "was interrupted.")
        elif turn.prompted and (end := turn.end):
            failure = failure_of(epoch, turn)
            self._fail_in_flight(tx, failure.message if failure else end.outcome)
        super().turn_ended(tx, epoch, turn)

    def runtime_ended(self, tx: Transaction, termination: Termination) -> None:
        row = self.row
        record_end(tx, row, termination)
        close_requests(tx, row, completed=False)
        why = "its runtime ended, and no word of the turn's end was kept"
        lost = move(tx, in_flight(row.id) & STARTS_TURN, "uncertain", error_summary=why)
        # Context asks for nothing to be done, so there is nothing about it for anyone to resolve.
        move(tx, in_flight(row.id), "failed", error_summary=why)
        ids = ", ".join(delivery.id for delivery in lost)
        what = f"may or may not have finished: {why}. Check its work, and resolve {ids}."
        _report(tx, lost, what)
        stop_awaiting(tx, row.session_id, self._member_id)
        withdraw_asked(tx, row.id)
        tx.notify(DUE)
        super().runtime_ended(tx, termination)

    def _working_member(self, tx: Transaction) -> BoundRow | None:
        """Its member, if that may work and this is the runtime that takes its messages."""
        if not _lock_if_present(tx, self.row.session_id):
            return None
        member: BoundRow = get_bound(tx, self.row.session_id, self._member_id)
        return None if member.bar or member.runtime_id != self.row.id else member

    def _fail_in_flight(self, tx: Transaction, why: str) -> None:
        why = valid_text(why)[:_MAX_ERROR]
        _report(tx, move(tx, in_flight(self.row.id), "failed", error_summary=why), f"failed: {why}")


def _keep_from_terminal(tx: Transaction, member: BoundRow) -> None:
    """Close a terminal's deliveries. Only a message that was for it in particular has failed."""
    session_id, why = member.session_id, "it is a terminal, which would run a message as commands"
    waiting = queued_for(session_id, member.id)
    addressed = []
    for delivery in tx.rows(deliveries.select().where(waiting, STARTS_TURN)):
        others = (deliveries.c.message_id == delivery.message_id) & (deliveries.c.id != delivery.id)
        text = message_of(tx, delivery).text
        named = mentioned_in(tx, member.project_id, session_id, text).member_ids
        if member.id in named or not tx.count(deliveries, others, STARTS_TURN):
            addressed.append(delivery.seq)
    these = deliveries.c.seq.in_(addressed)
    refused = move(tx, these, "failed", error_summary=why, batch=new_id("launch"))
    _report(tx, refused, f"could not start: {why}. Send input to its runtime instead.")
    if pass_over(tx, waiting, "consumed", why):
        tx.notify(session_id)


def _queue_due_messages(tx: Transaction, row: RuntimeRow, member: BoundRow) -> None:
    """If a turn is due, make the input for it, which must be sent in this commit."""
    waiting = queued_for(row.session_id, member.id)
    oldest_first = deliveries.select().where(waiting, STARTS_TURN).order_by(deliveries.c.seq)
    if not (due := tx.rows(oldest_first.limit(MAX_MESSAGES + 1))):
        return
    entries = _entries(tx, due[:MAX_MESSAGES])
    if len(entries) < len(due):
        waiting &= deliveries.c.seq < due[len(entries)].seq
    riding = deliveries.select().where(waiting, deliveries.c.starts_turn == sa.false())
    entries |= _entries(tx, tx.rows(riding.order_by(deliveries.c.seq.desc()).limit(MAX_MESSAGES)))
    older = waiting & deliveries.c.seq.not_in(entries)
    left_out = pass_over(tx, older, "consumed", "it was too old to ride along")
    prompt = prompts.turn_prompt(
        member,
        (other for other in list_bound(tx, row.session_id) if other.id != member.id),
        [entries[seq] for seq in sorted(entries)],
        left_out=left_out,
    )
    batch = enqueue(tx, row, NewInput(input=prompt)).id
    _advance(tx, move(tx, waiting, "delivered", batch=batch, runtime_id=row.id))


def take_inbox(
    tx: Transaction, row: RuntimeRow, *only: sa.ColumnElement[bool]
) -> list[DeliveryRow]:
    """Take the oldest deliveries that wait for a member, which then start no turn."""
    if row.extra:
        return []
    _lock_if_present(tx, row.session_id)
    waiting = deliveries.select().where(queued_for(row.session_id, member_of(row)), *only)
    oldest = tx.rows(waiting.order_by(deliveries.c.seq).limit(MAX_MESSAGES))
    taken = oldest[: len(_entries(tx, oldest, INBOX_CHARACTERS))]
    these = deliveries.c.seq.in_([delivery.seq for delivery in taken])
    batch = running_input(tx, row.id)
    move(tx, these, "visible" if batch else "consumed", batch=batch, runtime_id=row.id)
    _advance(tx, taken, visible=True)
    return taken


def message_of(tx: Transaction, delivery: DeliveryRow) -> Message:
    if delivery.private_message:
        return Message.model_validate(delivery.private_message)
    return get_message(tx, delivery.session_id, delivery.message_id)


def not_launched(tx: Transaction, session_id: str, member_id: str, why: str) -> None:
    """Fail the deliveries for which a member couldn't be launched. Mere context stays queued."""
    due = queued_for(session_id, member_id) & STARTS_TURN
    lost = move(tx, due, "failed", error_summary=why, batch=new_id("launch"))
    _report(tx, lost, f"could not start: {why}")


def _report(tx: Transaction, lost: Sequence[DeliveryRow], what: str) -> None:
    triggers = [delivery for delivery in lost if delivery.starts_turn]
    if triggers and _lock_if_present(tx, (last := triggers[-1]).session_id):
        name = get_bound(tx, last.session_id, last.member_id).display_name
        reply_to = None if last.private_message else last.message_id
        text = f"The turn of {name} {what}"
        tell(tx, last.session_id, text, reply_to=reply_to, cause=last.batch, delivery_id=last.id)


def _entries(
    tx: Transaction, rows: Sequence[DeliveryRow], room: int = MAX_CHARACTERS
) -> dict[int, str]:
    """As many of the first rows as fit, and always one."""
    entries: dict[int, str] = {}
    size = 0
    for row in rows:
        text = prompts.entry(
            message_of(tx, row),
            addressed=row.starts_turn,
            private=row.private_message is not None,
            guidance=row.guidance,
            cut_short=row.starts_turn and row.turn is not None,
        )
        if (size := size + len(text)) > room and entries:
            break
        entries[row.seq] = text
    return entries


def _advance(tx: Transaction, moved: Sequence[DeliveryRow], *, visible: bool = False) -> None:
    """Move the binding's cursors past these deliveries, and never back for one that is retried."""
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
    """Lock the session, or return False if it is deleted, as its runtimes' last steps may find."""
    query = sa.select(sessions.c.id).filter_by(id=session_id).where(PRESENT)
    return tx.first(query.with_for_update()) is not None
