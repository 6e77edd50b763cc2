"""The errors that only a host can cause, and how a reply becomes an error.

MeshkitError
  HostError    HostUnreachable, InvalidReply, AccessDenied, NotFound, Conflict
"""

import httpx
from pydantic import ValidationError

from meshkit._base.errors import InvalidCursor, InvalidOption, MeshkitError, NotRunning, UndoRefused
from meshkit.wire import ErrorBody, describe_issue, error_named


class HostError(MeshkitError):
    """The host refused or failed. `request_id` finds the request in its log."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        code: str | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.request_id = request_id


class HostUnreachable(HostError):
    """No host was found, or it stayed away for too long."""


class InvalidReply(HostError):
    """The reply doesn't follow the protocol."""


class AccessDenied(HostError):
    """The token is missing or wrong, or doesn't permit this."""


class NotFound(HostError):
    """The host has no such record."""


class Conflict(HostError):
    """The request doesn't fit the record's state, or the record has changed meanwhile."""


_BY_CODE: dict[str, type[MeshkitError]] = {
    "VALIDATION": InvalidOption,
    "CURSOR_INVALID": InvalidCursor,
    "CURSOR_WRONG_SCOPE": InvalidCursor,
    "MESH_SESSION_NOT_RUNNING": NotRunning,
}
_BY_STATUS = {401: AccessDenied, 403: AccessDenied, 404: NotFound, 409: Conflict, 412: Conflict}


def error_of(response: httpx.Response) -> MeshkitError:
    """The embedded API's error where one corresponds, else a `HostError`."""
    status = response.status_code
    try:
        body = ErrorBody.model_validate_json(response.content)
    except ValidationError:
        return invalid_reply(response, f"status {status} with no error body")
    details = body.details or {}
    issues = details.get("issues")
    message = f"{body.error}: {'; '.join(issues)}" if isinstance(issues, list) else body.error
    error = error_named(details.get("type"), message, body.failure)
    if isinstance(error, UndoRefused) and isinstance(paths := details.get("paths"), list):
        error.paths = tuple(paths)
    if error and type(error) is not MeshkitError:
        return error
    if body.code in _BY_CODE:
        return _BY_CODE[body.code](message)
    kind = _BY_STATUS.get(status, HostError)
    return kind(message, status=status, code=body.code, request_id=body.request_id)


def invalid_reply(response: httpx.Response, problem: str) -> InvalidReply:
    url = response.request.url
    return InvalidReply(
        f"the reply to {url.path} doesn't follow the protocol ({problem}); "
        f"check that {url.netloc.decode()} is a meshkit host of this version",
        status=response.status_code,
    )


def describe(problem: Exception) -> str:
    """Name the fields at fault but not their values, which may be secret."""
    if isinstance(problem, ValidationError):
        return "; ".join(map(describe_issue, problem.errors(include_input=False)[:3]))
    return str(problem)[:200] or type(problem).__name__
