"""Telling a session's members what has become of their work.

A notice starts no turn, and goes with each member's next. A person's answer to something that a
member waits for is a message to that member, and gives it a turn.
"""

from collections.abc import Iterable

from meshkit.wire import Producer
from meshkit_host._base.permissions import Caller, as_assigner
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.work.editors import Editor, is_member
from meshkit_host._rules.work.states import SUBMITTED
from meshkit_host._rules.work.task_rows import Draft
from meshkit_host._store.database import Transaction

_TITLE = 120


def in_quotes(text: str) -> str:
    """Return enough of a record's text for a person to know it by."""
    line = " ".join(text.split())
    return f"“{line[: _TITLE - 1]}…”" if len(line) > _TITLE else f"“{line}”"


def tell_answer(
    tx: Transaction,
    caller: Caller,
    session_id: str,
    news: str,
    *,
    waiting: Iterable[str | None],
    subsystem: str = "work",
) -> None:
    """Post the caller's answer. If it is a person's, each member in `waiting` gets a turn.

    That turn has the person's authority to assign, as with any message of theirs. A member's
    answer starts no turn, since only its mentions count towards the limit on chains of turns.
    """
    members = {name for name in waiting if name and name.startswith("pmem_")}
    to = () if is_member(caller) else members
    producer = Producer(kind="system", subsystem=subsystem)
    deliver(tx, session_id, "system", news, producer, to=to, assigner_id=as_assigner(caller))


def tell_proposer(
    tx: Transaction, editor: Editor, proposer_id: str, what: str, reason: str | None
) -> None:
    """Tell a member what became of a mission or a decision that it proposed in a session."""
    if editor.session_id and proposer_id.startswith("pmem_") and proposer_id != editor.caller.id:
        news = f"{name_of(tx, proposer_id)}'s {what}" + (f": {reason}" if reason else ".")
        tell_answer(tx, editor.caller, editor.session_id, news, waiting=[proposer_id])


def tell_assignee(
    tx: Transaction, editor: Editor, task: Draft, news: str, *, awaited: bool = False
) -> None:
    """Tell the session of a change to a member's task. `awaited` makes it an answer."""
    waiting = [task.assignee_project_member_id]
    if task.status in SUBMITTED and task.submitted_by and task.submitted_by.startswith("pmem_"):
        waiting.append(task.submitted_by)
    if member_id := next(filter(None, waiting), None):
        # A recorded task's text is old chat, which would read as a request to do it all again.
        which = "from an earlier request" if task.recorded_from else in_quotes(task.text)
        text = f"{name_of(tx, member_id)}'s task {which} {news}"
        tell_answer(tx, editor.caller, task.session_id, text, waiting=waiting if awaited else ())
