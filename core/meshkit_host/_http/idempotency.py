"""`Idempotency-Key`. The reply commits with the work, so a crash keeps both or neither."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Request, Response

from meshkit.wire import Model, id_pattern, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import Conflict
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.idempotency import stored_replies

KEPT_SECONDS = 300
Reply = TypeVar("Reply", bound=Model)


@dataclass(frozen=True)
class _Once:
    key: str | None
    scope: str
    body: bytes
    response: Response

    def __call__(self, tx: Transaction, shape: type[Reply], work: Callable[[], Reply]) -> Reply:
        """Do the work, unless this key has a reply already."""
        if (reply := self.earlier_reply(tx, shape)) is None:
            self.keep(tx, reply := work())
        return reply

    def keep(self, tx: Transaction, reply: Model) -> None:
        if self.key is None:
            return
        tx.execute(stored_replies.delete().where(stored_replies.c.expires_at <= now()))
        tx.execute(
            stored_replies.insert().values(
                scope=self.scope,
                key=self.key,
                fingerprint=self._fingerprint,
                reply=reply.model_dump(mode="json"),
                expires_at=shifted(now(), KEPT_SECONDS),
            )
        )

    def earlier_reply(self, tx: Transaction, shape: type[Reply]) -> Reply | None:
        if self.key is None:
            return None
        kept = stored_replies.select().where(stored_replies.c.expires_at > now())
        if (stored := tx.first(kept.filter_by(scope=self.scope, key=self.key))) is None:
            return None
        if stored.fingerprint != self._fingerprint:
            raise Conflict(
                "this Idempotency-Key was used for another request; make a new one",
                code="IDEMPOTENCY_CONFLICT",
            )
        self.response.headers["idempotent-replayed"] = "true"
        return shape.model_validate(stored.reply)

    @property
    def _fingerprint(self) -> str:
        return hashlib.sha256(self.body).hexdigest()


async def _once(
    request: Request,
    response: Response,
    idempotency_key: Annotated[str | None, Header(pattern=id_pattern("idem"))] = None,
) -> _Once:
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    scope = f"{request.state.caller.id} {path}"
    return _Once(idempotency_key, scope, await request.body(), response)


Once = Annotated[_Once, Depends(_once)]
