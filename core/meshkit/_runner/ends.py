"""What meshkit adds to a turn's end."""

from msgspec.structs import replace

from meshkit._base import errors
from meshkit._base.failure_codes import FailureCode
from meshkit._schema.effects import ModelInUse, Spending
from meshkit._schema.events import Diagnostic
from meshkit._schema.parts import TurnEnded

_CODES: dict[type[errors.MeshkitError], FailureCode] = {
    errors.ProviderSignedOut: "signed-out",
    errors.ProviderExited: "crashed",
    errors.OverBudget: "over-budget",
}


def failed(error: errors.MeshkitError) -> TurnEnded:
    """Return the end of a turn that this error cut short."""
    if isinstance(error, errors.TurnFailed):
        return TurnEnded("error", str(error), code=error.code, retry_at=error.retry_at)
    return TurnEnded("error", str(error), code=_CODES.get(type(error), "other"))


def diagnose(error: errors.MeshkitError) -> Diagnostic:
    """Return the `failure` of a turn that this error cuts short, or keeps from starting."""
    end = failed(error)
    return Diagnostic("error", str(error), code=end.code, retry_at=end.retry_at)


def with_spending(end: TurnEnded, spending: Spending | None, model: ModelInUse | None) -> TurnEnded:
    """Return the end with what was reported during the turn, so that a crash loses no tokens."""
    if spending and spending.usage.total and not (end.usage and end.usage.total):
        end = replace(end, usage=spending.usage)
    # A turn that reached no model names none, as in history.
    spent = end.usage and end.usage.total
    return replace(end, model=model.id) if model and spent and not end.model else end
