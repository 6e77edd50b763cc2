"""A task's life.

    pending ⇄ in_progress ─finish→ in_review ─accept→ at_checkpoint ─accept→ completed

A task skips a stage that it doesn't have. A rejection sends it back to `in_progress`. Whatever is
unfinished can be cancelled, and whatever has left its assignee's hands can be reopened.
"""

from typing import Literal

from meshkit.wire import Move, TaskStatus, TodoStatus
from meshkit_host._base.errors import StateConflict

Step = Move | Literal["accept", "reject"]

WORKABLE: tuple[TaskStatus, ...] = ("pending", "in_progress")
SUBMITTED: tuple[TaskStatus, ...] = ("in_review", "at_checkpoint")
FINISHED: tuple[TaskStatus, ...] = ("completed", "cancelled")

_FROM: dict[Step, tuple[TaskStatus, ...]] = {
    "start": WORKABLE,
    "stop": WORKABLE,
    "finish": WORKABLE,
    "accept": SUBMITTED,
    "reject": SUBMITTED,
    "cancel": (*WORKABLE, *SUBMITTED),
    "reopen": (*SUBMITTED, *FINISHED),
}
_TO: dict[Step, TaskStatus] = {
    "start": "in_progress",
    "stop": "pending",
    "reject": "in_progress",
    "cancel": "cancelled",
    "reopen": "pending",
}
IN_PLAN: dict[TaskStatus, TodoStatus] = {
    "pending": "pending",
    "in_progress": "in_progress",
    "in_review": "in_progress",
    "at_checkpoint": "in_progress",
    "completed": "completed",
    "cancelled": "completed",
}
"""The Plan's wire has only three."""


def after(status: TaskStatus, step: Step, *, review: bool, checkpoint: bool) -> TaskStatus:
    if status not in _FROM[step]:
        raise StateConflict(f"you can't {step} a task that is {in_words(status)}; read it again")
    if step in _TO:
        return _TO[step]
    if review and status in WORKABLE:
        return "in_review"
    return "at_checkpoint" if checkpoint and status != "at_checkpoint" else "completed"


def in_words(status: str) -> str:
    return status.replace("at_", "at its ").replace("_", " ")
