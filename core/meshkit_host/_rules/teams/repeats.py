"""Doing a request's work once, however often the request is repeated.

The reply commits with the work, so a crash keeps both or neither. An `Idempotency-Key` holds for
at least five minutes, and a `requestId` for as long as its session.
"""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import sqlalchemy as sa

from meshkit.wire import Model, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.fibers import off_the_loop
from meshkit_host._base.settings import MIB
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.idempotency import stored_replies

KEPT_SECONDS = 300
_REMOVED_AT_ONCE = 500
Reply = TypeVar("Reply", bound=Model)


def fingerprint_of(request: bytes) -> str:
    def digest() -> str:
        return hashlib.sha256(request).hexdigest()

    return off_the_loop(digest) if len(request) > MIB else digest()


@dataclass(frozen=True, kw_only=True)
class Once:
    """One request, known by its caller's key. With no key, each repeat is a new request."""

    key: str | None
    scope: str
    """Whose key it is, and for what. The same key in another scope is another request."""
    fingerprint: str
    """Of what is asked. The same key with other content is refused."""
    session_id: str | None = None
    """The session that the reply is kept with. With none, it expires."""
    on_repeat: Callable[[], object] = lambda: None

    @classmethod
    def in_session(
        cls, session_id: str, caller_id: str, request_id: str | None, body: Model, target: str = ""
    ) -> Self:
        """Describe a change that has a `requestId`. `target` is what its path names."""
        asked = body.model_dump_json(exclude_unset=True, exclude={"origin"})
        fingerprint = fingerprint_of(f"{type(body).__name__} {target} {asked}".encode())
        scope = f"{caller_id} {session_id}"
        return cls(key=request_id, scope=scope, fingerprint=fingerprint, session_id=session_id)

    def __call__(self, tx: Transaction, shape: type[Reply], work: Callable[[], Reply]) -> Reply:
        """Do the work and keep its reply, or return the reply that this key has already."""
        if (reply := self.earlier_reply(tx, shape)) is None:
            self.keep(tx, reply := work())
        return reply

    def earlier_reply(self, tx: Transaction, shape: type[Reply]) -> Reply | None:
        """Return the reply that this key has, if it has one."""
        if self.key is None:
            return None
        kept = stored_replies.select().filter_by(scope=self.scope, key=self.key)
        if (stored := tx.find(kept)) is None:
            return None
        if stored.fingerprint != self.fingerprint:
            name = "requestId" if self.session_id else "Idempotency-Key"
            raise StateConflict(
                f"this {name} was used for another request; make a new one",
                code="IDEMPOTENCY_CONFLICT",
            )
        self.on_repeat()
        return shape.model_validate(stored.reply)

    def keep(self, tx: Transaction, reply: Model) -> None:
        """Store the reply for repeats, in the transaction that does the work."""
        if self.key is None:
            return
        tx.execute(
            stored_replies.insert().values(
                scope=self.scope,
                key=self.key,
                fingerprint=self.fingerprint,
                reply=reply.model_dump(mode="json"),
                expires_at=None if self.session_id else shifted(now(), KEPT_SECONDS),
                session_id=self.session_id,
            )
        )

    def amend(self, tx: Transaction, reply: Model) -> None:
        """Replace the reply that was kept, for work that goes on after its transaction."""
        kept = stored_replies.update().filter_by(scope=self.scope, key=self.key)
        tx.execute(kept.values(reply=reply.model_dump(mode="json")))


class Expiry:
    """Removes the replies whose time is up, one round after it has found them so.

    The time of day may step forward, so it can't tell alone that a key is old. The wait between
    two rounds is measured on a clock that never steps.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._found: list[tuple[str, ...]] = []
        self._found_at = -math.inf

    def sweep(self) -> None:
        """Do a round, if the last one was long enough ago."""
        if time.monotonic() - self._found_at < KEPT_SECONDS:
            return
        columns = stored_replies.c.scope, stored_replies.c.key, stored_replies.c.expires_at
        if self._found:
            with self._database.write(stored_replies.name) as tx:
                for start in range(0, len(self._found), _REMOVED_AT_ONCE):
                    some = self._found[start : start + _REMOVED_AT_ONCE]
                    tx.execute(stored_replies.delete().where(sa.tuple_(*columns).in_(some)))
        with self._database.read() as tx:
            due = tx.all(sa.select(*columns).where(stored_replies.c.expires_at <= now()))
        self._found, self._found_at = [tuple(one) for one in due], time.monotonic()
