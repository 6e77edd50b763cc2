"""Who is acting. A route says so once, and each record that its rules write then names them."""

import asyncio
from contextvars import ContextVar
from typing import NamedTuple

from meshkit.wire import Actor


class Acting(NamedTuple):
    actor: Actor
    authorization: str


HOST = Acting(Actor(kind="host", id="host"), "host")
_current: ContextVar[tuple[object, Acting] | None] = ContextVar("acting", default=None)


def act_as(caller_id: str, authorization: str, *, member_id: str | None = None) -> None:
    """Name who is acting, for the audit, for the rest of this task.

    The tasks that it starts, such as a runtime's, are the host's.
    """
    actor = Actor(kind="member" if member_id else "person", id=member_id or caller_id)
    _current.set((asyncio.current_task(), Acting(actor, authorization)))


def acting() -> Acting:
    current = _current.get()
    return current[1] if current and current[0] is asyncio.current_task() else HOST
