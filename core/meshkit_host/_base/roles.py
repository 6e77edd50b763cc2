"""The five roles. Each has all that the one before it has.

No role lets its holder choose a program or a folder, or read another's conversation.
"""

import operator
from collections.abc import Collection, Iterable
from itertools import accumulate

from meshkit.wire import MemberRole
from meshkit_host._base.permissions import Permission

_ADDED: dict[MemberRole, frozenset[Permission]] = {
    "viewer": frozenset(
        {
            Permission.READ_HOST,
            Permission.READ_PROJECTS,
            Permission.LIST_SESSIONS,
            Permission.READ_SESSION,
            Permission.READ_MEMORY,
            Permission.READ_AUDIT,
        }
    ),
    "contributor": frozenset(
        {
            Permission.POST_MESSAGE,
            Permission.SEND_DIRECT,
            Permission.CHANGE_PLAN,
            Permission.WRITE_MEMORY,
            Permission.WRITE_FILES,
            Permission.READ_DIFF,
        }
    ),
    "reviewer": frozenset({Permission.REVIEW, Permission.RECONCILE}),
    "coordinator": frozenset(
        {
            Permission.ASSIGN,
            Permission.DECIDE,
            Permission.REGISTER,
            Permission.SHARE_CONVERSATION,
            Permission.LAUNCH,
            Permission.CONTROL,
        }
    ),
    "owner": frozenset(
        {
            Permission.APPROVE_WORK,
            Permission.APPROVE,
            Permission.UNDO,
            Permission.MANAGE_SESSION,
            Permission.MERGE,
        }
    ),
}
ROLES: dict[MemberRole, frozenset[Permission]] = dict(
    zip(_ADDED, accumulate(_ADDED.values(), operator.or_), strict=True)
)


def permitted(
    role: MemberRole, *, without: Iterable[str] = (), ceiling: Collection[str] | None = None
) -> frozenset[Permission]:
    """Return the role's permissions, less its narrowing, within the agent's ceiling."""
    narrowed = ROLES[role].difference(without)
    return narrowed if ceiling is None else narrowed.intersection(ceiling)
