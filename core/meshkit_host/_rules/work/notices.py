"""Telling a session of a change to somebody's work. It starts no turn, and goes with the next."""

from meshkit.wire import Producer
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.work.task_rows import Draft
from meshkit_host._store.database import Transaction

_PRODUCER = Producer(kind="system", subsystem="work")
_TITLE = 120


def in_quotes(text: str) -> str:
    """Enough of a record's text for a person to know it by."""
    line = " ".join(text.split())
    return f"“{line[: _TITLE - 1]}…”" if len(line) > _TITLE else f"“{line}”"


def tell_assignee(tx: Transaction, task: Draft, news: str) -> None:
    if member_id := task.assignee_project_member_id:
        # A recorded task's text is old chat, which would read as a request to do it all again.
        which = "from an earlier request" if task.recorded_from else in_quotes(task.text)
        text = f"{name_of(tx, member_id)}'s task {which} {news}"
        deliver(tx, task.session_id, "system", text, _PRODUCER, to=())
