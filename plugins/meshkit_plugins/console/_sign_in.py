"""From a one-time link to a browser's credential.

The credential has two halves, and every request needs both. One is an HttpOnly cookie, which no
script can read. The other is a header, which no other site can send. The header matters on reads
too: a browser sends its cookies to every port of a machine, such as that of an agent's own server.
"""

import secrets
import time
from typing import Annotated

from fastapi import HTTPException, Request, Response
from pydantic import BaseModel

from meshkit.client import AccessDenied
from meshkit_host.plugins import (
    OPERATOR,
    Caller,
    Permission,
    PluginHost,
    Records,
    ThisHost,
    needs,
    public,
    router,
)
from meshkit_plugins.console._shapes import (
    ConsoleCode,
    ConsoleLink,
    ConsoleLinkRequest,
    ConsoleSignedOut,
    ConsoleToken,
)

LINK_SECONDS = 3600
SIGN_IN_SECONDS = 30 * 86400
CSRF_HEADER = "x-csrf-token"
_OBSERVING = frozenset(
    permission
    for permission in Permission
    if permission.rpartition(".")[2] in ("read", "list", "observe")
)

routes = router("/v1/console", "console")
_Admitter = Annotated[Caller, needs(Permission.MANAGE_ACCESS)]


class _Grant(BaseModel):
    """It is kept under a digest, so the records hold nothing to sign in with."""

    observer: bool
    expires: float


@routes.post("/links", status_code=201)
async def create_console_link(
    caller: _Admitter, host: ThisHost, body: ConsoleLinkRequest
) -> ConsoleLink:
    """A link that signs one browser in, within an hour."""
    if not caller.permissions >= _permissions(body.observer):
        raise AccessDenied("a link would grant more than you have; ask the operator")
    return new_link(host, observer=body.observer)


@routes.delete("/sign-ins")
async def sign_every_browser_out(_: _Admitter, host: ThisHost) -> ConsoleSignedOut:
    """Unused links are withdrawn too."""
    browsers = len(_sign_ins(host).items())
    for grants in (_links(host), _sign_ins(host)):
        for key, _grant in grants.items():
            grants.remove(key)
    return ConsoleSignedOut(browsers=browsers)


@routes.post("/sign-in", dependencies=[public()])
async def sign_browser_in(
    host: ThisHost, request: Request, response: Response, body: ConsoleCode
) -> ConsoleToken:
    links, key = _links(host), host.digest(body.code)
    link, current = _valid(links.get(key)), identify(host, request)
    if link and link.observer and current and current.id == OPERATOR.id and not body.downgrade:
        raise HTTPException(409, "this link would make the operator's browser an observer's")
    if not link or not links.remove(key):
        raise HTTPException(401, "this link is used or expired; `meshkit open` prints a new one")
    cookie, token = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    key = host.digest(f"{cookie}\n{token}")
    _keep(_sign_ins(host), key, observer=link.observer, seconds=SIGN_IN_SECONDS)
    response.headers["cache-control"] = "no-store"
    response.set_cookie(
        _cookie_name(request),
        cookie,
        max_age=SIGN_IN_SECONDS,
        httponly=True,
        samesite="strict",
        secure=request.url.scheme == "https",
    )
    return ConsoleToken(token=token)


@routes.delete("/sign-in", status_code=204, dependencies=[needs(Permission.READ_HOST)])
async def sign_browser_out(host: ThisHost, request: Request, response: Response) -> None:
    _sign_ins(host).remove(_key_of(host, request))
    response.delete_cookie(_cookie_name(request))


def new_link(host: PluginHost, *, observer: bool) -> ConsoleLink:
    code = secrets.token_urlsafe(24)
    _keep(_links(host), host.digest(code), observer=observer, seconds=LINK_SECONDS)
    # In the fragment, the code reaches no log, and a link preview doesn't spend it.
    return ConsoleLink(path=f"/console/#/sign-in/{code}")


def identify(host: PluginHost, request: Request) -> Caller | None:
    if CSRF_HEADER not in request.headers:
        return None
    if not (grant := _valid(_sign_ins(host).get(_key_of(host, request)))):
        return None
    name = "observer" if grant.observer else OPERATOR.id
    return Caller(name, _permissions(grant.observer), "http")


def _permissions(observer: bool) -> frozenset[Permission]:
    return _OBSERVING if observer else OPERATOR.permissions


def _links(host: PluginHost) -> Records[_Grant]:
    return host.records("links", _Grant)


def _sign_ins(host: PluginHost) -> Records[_Grant]:
    return host.records("sign-ins", _Grant)


def _keep(grants: Records[_Grant], key: str, *, observer: bool, seconds: float) -> None:
    for old_key, old in grants.items():
        if not _valid(old):
            grants.remove(old_key)
    grants.add(key, _Grant(observer=observer, expires=time.time() + seconds))


def _valid(grant: _Grant | None) -> _Grant | None:
    return grant if grant and grant.expires > time.time() else None


def _key_of(host: PluginHost, request: Request) -> str:
    cookie = request.cookies.get(_cookie_name(request), "")
    return host.digest(f"{cookie}\n{request.headers.get(CSRF_HEADER, '')}")


def _cookie_name(request: Request) -> str:
    # Two hosts on one machine would otherwise replace each other's cookie.
    return f"meshkit-{request.url.port or 'console'}"
