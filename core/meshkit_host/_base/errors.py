"""Why the host refuses, and how each of meshkit's errors is told to a client."""

from typing import NamedTuple

import meshkit as core
from meshkit import MeshkitError, client
from meshkit.wire import Details, Failure

MAX_MESSAGE = 2048


class Refusal(MeshkitError):
    """The host's own rules refuse a request. `code` narrows that of the class."""

    def __init__(
        self, message: str, *, code: str | None = None, details: Details | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.details = details or {}


class Invalid(Refusal):
    """The request makes no sense."""


class Unauthorized(Refusal):
    """The caller is unknown."""


class Forbidden(Refusal):
    """The caller may not do this."""


class RecordNotFound(Refusal):
    """There is no such record, or none that the caller may know of."""


class StateConflict(Refusal):
    """The request doesn't fit the record's state."""


class PreconditionFailed(Refusal):
    """The record has changed since the caller read it."""


class LimitReached(Refusal):
    """The host has as many of these as it may."""


class HostUnavailable(Refusal):
    """The host isn't taking work."""


class Elsewhere(HostUnavailable):
    """Another host has the process that this needs. A route that raises it is forwarded there."""

    def __init__(self, host_id: str) -> None:
        super().__init__("the host that runs this can't be reached; try again shortly")
        self.host_id = host_id


class StoreError(MeshkitError):
    """The records database can't be opened, written or read."""


class OutcomeUnknown(StoreError):
    """The database went away during a commit, which may or may not have been made."""


IN_PROGRESS = "IDEMPOTENCY_IN_PROGRESS"


class ConnectionDropped(StoreError):
    """The connection broke in the middle of a transaction, and nothing of that was committed."""


class Lapsed(StoreError):
    def __init__(self) -> None:
        super().__init__("this host's lease on the database ran out; try again shortly")


class ErrorKind(NamedTuple):
    status: int
    code: str
    retryable: bool = False


_KINDS: dict[type, ErrorKind] = {
    Invalid: ErrorKind(400, "VALIDATION"),
    core.InvalidOption: ErrorKind(400, "VALIDATION"),
    core.Unsupported: ErrorKind(400, "VALIDATION"),
    core.AdapterNotFound: ErrorKind(400, "VALIDATION"),
    core.CursorError: ErrorKind(400, "CURSOR_INVALID"),
    Unauthorized: ErrorKind(401, "UNAUTHORIZED"),
    Forbidden: ErrorKind(403, "FORBIDDEN"),
    RecordNotFound: ErrorKind(404, "NOT_FOUND"),
    core.ConversationNotFound: ErrorKind(404, "NOT_FOUND"),
    StateConflict: ErrorKind(409, "CONFLICT"),
    core.ControlError: ErrorKind(409, "CONFLICT"),
    core.ChangesError: ErrorKind(409, "CONFLICT"),
    core.LaunchError: ErrorKind(409, "CONFLICT"),
    core.ProviderNotInstalled: ErrorKind(409, "CONFLICT"),
    core.ProviderSignedOut: ErrorKind(409, "CONFLICT"),
    core.NotRunning: ErrorKind(409, "MESH_SESSION_NOT_RUNNING"),
    PreconditionFailed: ErrorKind(412, "PRECONDITION_FAILED"),
    LimitReached: ErrorKind(429, "RATE_LIMITED", retryable=True),
    core.TurnInProgress: ErrorKind(429, "RATE_LIMITED", retryable=True),
    core.AdapterError: ErrorKind(502, "BAD_GATEWAY"),
    core.HistoryError: ErrorKind(502, "BAD_GATEWAY", retryable=True),
    core.ProviderError: ErrorKind(502, "BAD_GATEWAY", retryable=True),
    HostUnavailable: ErrorKind(503, "UNAVAILABLE", retryable=True),
    StoreError: ErrorKind(503, "STORAGE_FAILED", retryable=True),
    OutcomeUnknown: ErrorKind(503, "OUTCOME_UNKNOWN"),
    core.JournalError: ErrorKind(503, "STORAGE_FAILED", retryable=True),
    client.AccessDenied: ErrorKind(403, "FORBIDDEN"),
    client.NotFound: ErrorKind(404, "NOT_FOUND"),
    client.Conflict: ErrorKind(409, "CONFLICT"),
    MeshkitError: ErrorKind(500, "INTERNAL"),
}


def kind_of(error: MeshkitError) -> ErrorKind:
    """Return the status and the code that an error is answered with."""
    kind = next(_KINDS[base] for base in type(error).__mro__ if base in _KINDS)
    if isinstance(error, Refusal) and error.code:
        retryable = kind.retryable or error.code == IN_PROGRESS
        return kind._replace(code=error.code, retryable=retryable)
    if isinstance(error, client.HostError) and error.status and error.code:  # Through a plugin.
        return ErrorKind(error.status, error.code, retryable=error.status in (429, 502, 503))
    return kind


def as_failure(error: MeshkitError) -> Failure:
    kind, name = kind_of(error), type(error).__name__
    return Failure(
        code=kind.code,
        # A provider's words, or a file's name, may not be valid Unicode.
        message=str(error)[:MAX_MESSAGE].encode(errors="replace").decode(),
        retryable=kind.retryable,
        type=name if hasattr(core, name) else None,
    )
