"""Every failure leaves in one shape."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse

from meshkit import MeshkitError, OverBudget, TurnFailed
from meshkit.hosting import diagnose
from meshkit.wire import Details, ErrorBody, describe_issue
from meshkit_host._base.errors import Invalid, Refusal, as_failure, kind_of
from meshkit_host._http.bounds import PastBound

_MAX_ISSUES = 16
_CODES = {400: "VALIDATION", 413: "PAYLOAD_TOO_LARGE"}


async def refuse(request: HTTPConnection, error: MeshkitError) -> JSONResponse:
    failure, status = as_failure(error), kind_of(error).status
    details: Details = dict(error.details) if isinstance(error, Refusal) else {}
    if failure.type:
        details["type"] = failure.type
    body = ErrorBody(
        error=failure.message,
        code=failure.code,
        retryable=failure.retryable,
        request_id=request.state.request_id,
        details=details or None,
        failure=diagnose(error) if isinstance(error, TurnFailed | OverBudget) else None,
    )
    return _reply(status, body, {"www-authenticate": "Bearer"} if status == 401 else None)


async def _refuse_invalid(request: HTTPConnection, error: RequestValidationError) -> JSONResponse:
    issues = list(map(describe_issue, error.errors()[:_MAX_ISSUES]))
    if isinstance(error.body, bytes):
        issues = ["header.content-type: send the body as application/json"]
    return await _refuse_for(request, issues)


async def _refuse_past_bound(request: HTTPConnection, error: PastBound) -> JSONResponse:
    return await _refuse_for(request, [error.detail])


async def _refuse_for(request: HTTPConnection, issues: list[str]) -> JSONResponse:
    return await refuse(request, Invalid("the request is not valid", details={"issues": issues}))


async def _refuse_plainly(request: HTTPConnection, error: HTTPException) -> JSONResponse:
    status = error.status_code
    body = ErrorBody(
        error=error.detail,
        code=_CODES.get(status) or HTTPStatus(status).name,
        retryable=False,
        request_id=request.state.request_id,
    )
    return _reply(status, body, error.headers)


async def _note_hang_up(request: HTTPConnection, error: ClientDisconnect) -> JSONResponse:
    """Count the request as the caller's failure. Nobody reads the reply."""
    return await refuse(request, Invalid("the caller hung up before its request was read"))


def _reply(status: int, body: ErrorBody, headers: Mapping[str, str] | None) -> JSONResponse:
    return JSONResponse(body.model_dump(mode="json"), status, headers)


HANDLERS: dict[Any, Any] = {
    MeshkitError: refuse,
    RequestValidationError: _refuse_invalid,
    PastBound: _refuse_past_bound,
    HTTPException: _refuse_plainly,
    ClientDisconnect: _note_hang_up,
}
