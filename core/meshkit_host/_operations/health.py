"""Whether a member can work, and if it can't: why, and until when."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from meshkit import Diagnostic, ProviderSignedOut
from meshkit.wire import MemberHealth, MeshSession
from meshkit_host._rules.budgets.standing import StandingRow, reason_to_stop, state_of, tomorrow
from meshkit_host._rules.runtimes.progress import Progress
from meshkit_host._rules.teams.bindings import BoundRow


class Health(NamedTuple):
    """Each field is that of `MemberStatus`."""

    health: MemberHealth
    problem: str | None = None
    retry_at: str | None = None


def health_of(
    member: BoundRow,
    runtime: MeshSession | None,
    progress: Progress | None,
    budgets: Sequence[StandingRow],
) -> Health:
    """Return a member's health. `budgets` are those that it comes under."""
    ending = runtime.lifecycle.termination if runtime else None
    error = ending.error if ending else None
    problem = error.message if error else None
    if member.lifecycle == "disabled":
        return Health("disabled", problem)
    if why := reason_to_stop(budgets, progress.unpriced if progress and not ending else None):
        periods = {budget.per for budget in budgets if state_of(budget) == "spent"}
        return Health("over budget", why, tomorrow() if periods == {"day"} else None)
    if runtime is None:
        return Health("not started")
    if error and error.type == ProviderSignedOut.__name__:
        return Health("signed out", problem)
    running = runtime.activity.state == "running"
    if refused := _refused(progress.retrying if progress and running else runtime.failure):
        return refused._replace(problem=problem)
    if ending:
        return Health(ending.kind, problem)
    if runtime.pending_approval_count:
        return Health("needs approval")
    state = runtime.activity.state
    return Health("working" if state == "running" else state)


def _refused(failure: Diagnostic | None) -> Health | None:
    """Return the health of a member whose vendor refused its last request, until it may retry."""
    if failure and failure.code == "signed-out":
        return Health("signed out")
    if failure is None or failure.code not in ("rate-limited", "quota-exhausted"):
        return None
    if failure.retry_at is None:
        return Health("rate-limited")
    retry_at = failure.retry_at.astimezone(UTC)
    if retry_at <= datetime.now(UTC):
        return None
    return Health("rate-limited", retry_at=f"{retry_at:%Y-%m-%dT%H:%M:%S}.000Z")
