"""Members' own checkouts, and merging their work."""

from typing import Annotated

from pydantic import Field

from meshkit.wire._base import NO_NUL, Maybe, Model


class Checkout(Model):
    """A member's clone of the session's repository."""

    project_member_id: str
    name: str
    left: bool
    """Whether the member has left the session. Its clone stays until the session is deleted."""
    folder: str
    branch: str | None
    unmerged: list[str]
    """The files in which it has work, committed or not, that the session's branch lacks."""
    other_branches: list[str]
    """Its other branches, and its stash, if they have commits that no merge would bring."""
    warning: str | None
    """What to tell whoever would delete it, if that could lose work."""


class CheckoutList(Model):
    checkouts: list[Checkout]


class MergeRequest(Model):
    message: Maybe[Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=10_000)]] = None
    """For the commit of whatever the member hasn't committed."""


class Merged(Model):
    project_member_id: str
    branch: str
    """The session's branch."""
    commit: str | None
    """The branch's new head, or null if there was nothing to merge."""
    files: list[str]
