"""Telling a session of a change to somebody's work. It starts no turn, and goes with the next."""

from meshkit._wire.messages import Producer
from meshkit_host._grants.holders import name_of
from meshkit_host._messages.ingress import deliver
from meshkit_host._plan.records import Draft
from meshkit_host._store.database import Transaction

_PRODUCER = Producer(kind="system", subsystem="work")


def tell_assignee(tx: Transaction, task: Draft, news: str) -> None:
    if member_id := task.assignee_project_member_id:
        text = f"The task {task.id} of {name_of(tx, member_id)} {news}"
        deliver(tx, task.session_id, "system", text, _PRODUCER, to=())
