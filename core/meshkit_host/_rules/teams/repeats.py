"""A change's reply commits with it, and is kept for as long as its session."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from meshkit.wire import Model
from meshkit_host._base.errors import Conflict
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.requests import requests

Reply = TypeVar("Reply", bound=Model)


@dataclass(frozen=True)
class Change:
    """What a caller asks of a session. With no `request_id`, a repeat is a new change."""

    session_id: str
    caller_id: str
    request_id: str | None
    fingerprint: str

    @classmethod
    def of(
        cls, session_id: str, caller_id: str, request_id: str | None, body: Model, target: str = ""
    ) -> Self:
        asked = body.model_dump_json(exclude_unset=True, exclude={"origin"})
        fingerprint = hashlib.sha256(f"{type(body).__name__} {target} {asked}".encode()).hexdigest()
        return cls(session_id, caller_id, request_id, fingerprint)

    def earlier_reply(self, tx: Transaction, shape: type[Reply]) -> Reply | None:
        if self.request_id is None:
            return None
        if (stored := tx.first(requests.select().filter_by(**self._key))) is None:
            return None
        if stored.fingerprint != self.fingerprint:
            raise Conflict(
                "this requestId was used for another change; make a new one",
                code="IDEMPOTENCY_CONFLICT",
            )
        return shape.model_validate(stored.reply)

    def once(self, tx: Transaction, shape: type[Reply], work: Callable[[], Reply]) -> Reply:
        get_session(tx, self.session_id, lock=True)
        if earlier := self.earlier_reply(tx, shape):
            return earlier
        reply = work()
        if self.request_id is not None:
            kept = {"fingerprint": self.fingerprint, "reply": reply.model_dump(mode="json")}
            tx.execute(requests.insert().values(**self._key, **kept))
        return reply

    @property
    def _key(self) -> dict[str, str | None]:
        return {
            "session_id": self.session_id,
            "caller_id": self.caller_id,
            "request_id": self.request_id,
        }
