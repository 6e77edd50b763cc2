"""The ACP ingress's credential. Whoever holds such a token writes over the transport `acp`."""

import hashlib
import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel

from meshkit.client import AccessDenied
from meshkit_host.plugins import Caller, Permission, PluginHost, ThisHost, hookimpl, needs, router

_PREFIX = "acp_"
_LIFE_SECONDS = 30 * 24 * 3600
_PERMISSIONS = frozenset(
    {
        Permission.READ_PROJECTS,
        Permission.CREATE_SESSION,
        Permission.READ_SESSION,
        Permission.MANAGE_SESSION,
        Permission.DELETE_SESSION,
        Permission.MANAGE_MEMBERS,
        Permission.POST_MESSAGE,
        Permission.ASSIGN,
        Permission.OBSERVE,
        Permission.CONTROL,
        Permission.APPROVE,
    }
)

routes = router("/v1/acp/token", "acp")


class AcpToken(BaseModel):
    token: str


class _Grant(BaseModel):
    """Kept under its token's hash."""

    caller_id: str
    permissions: list[str]
    expires_at: float


@routes.post("", status_code=201)
async def issue_acp_token(
    caller: Annotated[Caller, needs(Permission.MANAGE_PROJECTS)], host: ThisHost
) -> AcpToken:
    """For `meshkit acp`. It lasts 30 days, and has no permission that the caller lacks."""
    if caller.transport != "http":
        raise AccessDenied(f"a caller over {caller.transport} can't change its transport")
    grants, token = host.records("grants", _Grant), _PREFIX + secrets.token_urlsafe(32)
    for key, old in grants.items():
        if old.expires_at < time.time():
            grants.remove(key)
    grant = _Grant(
        caller_id=caller.id,
        permissions=sorted(caller.permissions & _PERMISSIONS),
        expires_at=time.time() + _LIFE_SECONDS,
    )
    grants.add(_hash(token), grant)
    return AcpToken(token=token)


@routes.delete("", dependencies=[needs(Permission.READ_SESSION)])
async def revoke_acp_token(host: ThisHost, request: Request) -> dict[str, bool]:
    """Revokes the token that the request carries."""
    return {"deleted": host.records("grants", _Grant).remove(_hash(_bearer(request)))}


@hookimpl
def meshkit_routes() -> list[APIRouter]:
    return [routes]


@hookimpl
async def meshkit_identify(host: PluginHost, request: Request) -> Caller | None:
    if not (token := _bearer(request)).startswith(_PREFIX):
        return None
    grant = host.records("grants", _Grant).get(_hash(token))
    if grant is None or grant.expires_at < time.time():
        why = "the token of `meshkit acp` has expired; restart the agent in your editor"
        raise AccessDenied(why, status=401, code="UNAUTHORIZED")
    permissions = frozenset(one for one in Permission if one in grant.permissions)
    return Caller(grant.caller_id, permissions, "acp")


def _bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
