"""Whether a member's tool call may run. Every reason to refuse one is raised from `admit`.

It is asked when the call arrives, and again when a person allows it. A `Refusal` undoes what was
written here, is recorded, and goes to the model as the reason. meshkit's own tools don't come
here, since the host checks each as it serves it.
"""

from contextlib import suppress
from dataclasses import dataclass

from meshkit.wire import Actor
from meshkit_host._base.errors import Forbidden, Refusal
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import access_of
from meshkit_host._rules.audit.actions import require_certain
from meshkit_host._rules.teams.bindings import get_working, require_unreplaced
from meshkit_host._rules.work.current_task import current_task, take_up
from meshkit_host._store.database import Transaction


@dataclass(frozen=True, kw_only=True)
class Attempt:
    session_id: str
    member_id: str
    runtime_id: str
    tool: str
    writes: bool
    """True unless the adapter vouches that the tool changes nothing."""


@dataclass(frozen=True)
class Grounds:
    """What the call's record gives as its actor, its authorization and its assignment."""

    actor: Actor
    authorization: str
    task_id: str | None


def admit(tx: Transaction, attempt: Attempt) -> Grounds:
    bound = get_working(tx, attempt.session_id, attempt.member_id)
    require_unreplaced(bound, attempt.runtime_id)
    if attempt.writes and Permission.WRITE_FILES not in access_of(tx, bound).permissions:
        raise Forbidden(
            f"as a {bound.role} here you lack {Permission.WRITE_FILES}, so use only tools that read"
        )
    actor = Actor(kind="member", id=bound.id, name=bound.display_name, agent_name=bound.agent_name)
    if not attempt.writes:
        return Grounds(actor, f"role {bound.role}", assignment_of(tx, attempt))
    require_certain(tx, attempt.session_id, member_id=attempt.member_id)
    return Grounds(actor, f"role {bound.role}", take_up(tx, *_whose(attempt)))


def note_unasked(tx: Transaction, attempt: Attempt) -> None:
    """Record the request behind a call that is only observed, and so can't be refused."""
    with suppress(Refusal):
        take_up(tx, *_whose(attempt))


def assignment_of(tx: Transaction, attempt: Attempt) -> str | None:
    """The task that the member works under now. It neither refuses nor records."""
    return current_task(tx, *_whose(attempt))


def _whose(attempt: Attempt) -> tuple[str, str, str]:
    return attempt.session_id, attempt.member_id, attempt.runtime_id
