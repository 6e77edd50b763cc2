"""Stamping where a session came from, and the one thing that follows from it."""

from meshkit.wire import OperationSource, OriginHint, Session, Surface, Transport
from meshkit_host._base.errors import Forbidden

_DEFAULTS: dict[Transport, tuple[Surface, str]] = {
    "http": ("web", "monad-web"),
    "acp": ("editor", "acp"),
    "channel": ("im", "channel"),
}


def stamp(
    transport: Transport, hint: OriginHint | None, *, instance_id: str | None = None
) -> OperationSource:
    surface, client = _DEFAULTS[transport]
    hint = hint or OriginHint()
    return OperationSource(
        surface=hint.surface or surface,
        client=hint.client or client,
        client_version=hint.client_version,
        instance_id=instance_id,
        transport=transport,
    )


def require_authority(session: Session, transport: Transport) -> None:
    """Keep one transport from writing to another's session. This is containment, not permission.

    It guards posting a message, input or steer, changing members, changing the plan, and branching.
    """
    if (origin := session.origin) is None:
        return
    if origin.surface == "automation":
        raise Forbidden("this session belongs to an automation, so no client may write to it")
    if origin.transport != transport:
        raise Forbidden(f"this session was made over {origin.transport}; write to it that way")
