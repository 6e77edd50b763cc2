"""How a failure travels."""

from meshkit._base import errors
from meshkit._schema.events import Diagnostic
from meshkit.wire._base import DiagnosticField, Maybe, Model

Details = dict[str, str | int | bool | list[str]]


class ErrorBody(Model):
    """`details.type` names the meshkit error, where one is the cause."""

    error: str
    code: str
    retryable: bool
    request_id: str
    details: Maybe[Details] = None
    failure: Maybe[DiagnosticField] = None
    """For a prompt that the provider failed, or that is over the budget."""


class Failure(Model):
    """Why a runtime or an input failed. `type` names the meshkit error, where one is the cause."""

    code: str
    message: str
    retryable: bool
    type: Maybe[str] = None


def error_named(
    name: object, message: str, failure: Diagnostic | None = None
) -> errors.MeshkitError | None:
    """The error that a `type` stands for, if this meshkit has it."""
    kind = getattr(errors, str(name), None)
    if kind is errors.TurnFailed and failure:
        return errors.TurnFailed(message, code=failure.code or "other", retry_at=failure.retry_at)
    known = isinstance(kind, type) and issubclass(kind, errors.MeshkitError)
    return kind(message) if kind and known else None
