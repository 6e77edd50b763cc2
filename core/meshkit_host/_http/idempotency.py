"""The `Idempotency-Key` header, as a route's parameter."""

from typing import Annotated

from fastapi import Depends, Header, Request, Response

from meshkit.wire import id_pattern
from meshkit_host._rules.teams import repeats


async def _once(
    request: Request,
    response: Response,
    idempotency_key: Annotated[str | None, Header(pattern=id_pattern("idem"))] = None,
) -> repeats.Once:
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    return repeats.Once(
        key=idempotency_key,
        scope=f"{request.state.caller.id} {path}",
        fingerprint=repeats.fingerprint_of(await request.body()) if idempotency_key else "",
        on_repeat=lambda: response.headers.update({"idempotent-replayed": "true"}),
    )


Once = Annotated[repeats.Once, Depends(_once)]
