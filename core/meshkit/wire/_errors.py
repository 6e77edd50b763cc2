"""How a failure travels."""

from meshkit._base import errors
from meshkit.wire._base import Maybe, Model

Details = dict[str, str | int | bool | list[str]]


class ErrorBody(Model):
    """`details.type` names the meshkit error, where one is the cause."""

    error: str
    code: str
    retryable: bool
    request_id: str
    details: Maybe[Details] = None


class Failure(Model):
    """Why a runtime or an input failed. `type` names the meshkit error, where one is the cause."""

    code: str
    message: str
    retryable: bool
    type: Maybe[str] = None


def error_named(name: object, message: str) -> errors.MeshkitError | None:
    """The error that a `type` stands for, if this meshkit has it."""
    kind = getattr(errors, str(name), None)
    known = isinstance(kind, type) and issubclass(kind, errors.MeshkitError)
    return kind(message) if kind and known else None
