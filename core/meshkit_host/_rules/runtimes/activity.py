"""Which of its members' turns a session shows to a reader. The events stay in the journal."""

import sqlalchemy as sa

from meshkit_host._base.errors import RecordNotFound
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.access.deciding import may_read_conversation, require_conversation
from meshkit_host._rules.messages.deliveries import STARTS_TURN
from meshkit_host._rules.messages.pages import as_message
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import part_of, typed
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.inputs import InputBrief, inputs
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes


class AnsweringRow(RuntimeRow):
    """A member's runtime, in a turn whose answer is for the session."""

    input_id: str
    turn_cursor: str
    turn_started_at: str


_FOR_THE_SESSION = sa.exists().where(
    deliveries.c.batch == inputs.c.id, STARTS_TURN, deliveries.c.private_message.is_(None)
)
_ANSWERING = typed(
    AnsweringRow,
    sa.select(
        runtimes,
        inputs.c.id.label("input_id"),
        inputs.c.cursor.label("turn_cursor"),
        inputs.c.updated_at.label("turn_started_at"),
    )
    .join(inputs, inputs.c.runtime_id == runtimes.c.id)
    .where(runtimes.c.in_turn, inputs.c.state == "running", _FOR_THE_SESSION),
)


def answering(tx: Transaction, caller: Caller, session_id: str) -> list[AnsweringRow]:
    """List the runtimes that are answering the session, and whose conversation the caller reads."""
    found = tx.rows(_ANSWERING.where(runtimes.c.session_id == session_id))
    return [row for row in found if may_read_conversation(tx, caller, session_id, row.member_id)]


def turn_behind(
    tx: Transaction, caller: Caller, session_id: str, message_id: str
) -> InputBrief | None:
    """Return the input of the turn in which this was a member's last message, if that is so."""
    get_session(tx, session_id)
    if (row := tx.find(messages.select().filter_by(id=message_id, session_id=session_id))) is None:
        raise RecordNotFound("this session has no such message")
    if (member_id := as_message(row).producer.project_member_id) is None:
        return None
    require_conversation(tx, caller, session_id, member_id)
    if (cause := row.cause) is None:
        return None
    later = messages.c.cause == cause, messages.c.seq > row.seq, messages.c.role == "assistant"
    if tx.count(messages, *later):
        return None
    return tx.find(part_of(inputs, InputBrief).filter_by(id=cause, session_id=session_id))
