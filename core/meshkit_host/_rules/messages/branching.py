"""A new session that starts from another's messages.

A long session is copied in many short writes, so that no other write waits for all of it. Until the
last, the branch counts as deleted: nobody sees it, and if the copying is cut off, it is removed.
"""

from meshkit.wire import NewBranch, SessionCreated, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import HostUnavailable, Invalid
from meshkit_host._base.permissions import Caller
from meshkit_host._base.tasks import give_way
from meshkit_host._rules.messages.pages import get_message, newest_message
from meshkit_host._rules.messages.posting import copy_messages
from meshkit_host._rules.teams.origin import require_authority, stamp
from meshkit_host._rules.teams.repeats import Once
from meshkit_host._rules.teams.sessions import create_session, get_session
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.sessions import sessions

_COPIED_AT_ONCE = 100
_ABANDONED_SECONDS = 300


async def branch(
    database: Database, session_id: str, new: NewBranch, caller: Caller, once: Once
) -> SessionCreated:
    copy = None
    while True:
        with database.write() as tx:
            if earlier := once.earlier_reply(tx, SessionCreated):
                return earlier
            copy = copy or _Copy(tx, session_id, new, caller)
            if copy.step(tx):
                once.keep(tx, created := SessionCreated(session_id=copy.id))
                return created
        await give_way()


class _Copy:
    def __init__(self, tx: Transaction, source_id: str, new: NewBranch, caller: Caller) -> None:
        parent = get_session(tx, source_id)
        require_authority(parent, caller.transport)
        named = get_message(tx, source_id, new.at_message_id) if new.at_message_id else None
        if named and named.role != "user":
            raise Invalid("atMessageId must name a user's message")
        last = named or newest_message(tx, source_id)
        title = parent.title if new.title is None else new.title
        origin = stamp(caller.transport, new.origin, instance_id=caller.instance_id)
        self.id = create_session(tx, title=title, cwd=parent.cwd, origin=origin)
        self._source_id = source_id
        self._copied, self._end = 0, last.seq if last else 0
        self._ids: dict[str, str] = {}

    def step(self, tx: Transaction) -> bool:
        """Copy the next few messages, and return whether the branch is whole."""
        get_session(tx, self._source_id)  # Once that is deleted, its rows may go at any time.
        through = min(self._copied + _COPIED_AT_ONCE, self._end)
        whole = through == self._end
        ours = sessions.c.deleted_at.is_(None) | (sessions.c.deleted_at > now())
        hiding = sessions.update().filter_by(id=self.id).where(ours)
        abandoned_at = None if whole else shifted(now(), _ABANDONED_SECONDS)
        if not tx.execute(hiding.values(deleted_at=abandoned_at)).rowcount:
            raise HostUnavailable("the branch was held up for too long; try again")
        some = messages.select().filter_by(session_id=self._source_id).order_by(messages.c.seq)
        rows = tx.rows(some.where(messages.c.seq.between(self._copied + 1, through)))
        copy_messages(tx, rows, self.id, self._ids)
        self._copied = through
        return whole
