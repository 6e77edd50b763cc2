"""Removing what is no longer worth keeping."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from meshkit.wire._base import Label, Maybe, Model

Days = Annotated[float, Field(ge=0, le=36_500, strict=True)]


class CleanUp(Model):
    """What isn't named is left alone."""

    # A mistyped `dryRun` or `projectId` must not be passed over.
    model_config = ConfigDict(extra="forbid")

    archived_days: Maybe[Days] = None
    """Delete the archived sessions in which nothing has happened for this long."""
    output_days: Maybe[Days] = None
    """Drop the journal of each runtime that ended this long ago. Its history stays."""
    project_id: Maybe[Label] = None
    dry_run: bool


class CleanedItem(Model):
    kind: Literal["session", "output"]
    id: str
    """The session's, or the runtime's."""
    session_id: str
    title: str
    """The session's."""
    idle_since: str
    kept_because: Maybe[str] = None


class Cleaned(Model):
    dry_run: bool
    removed: list[CleanedItem]
    kept: list[CleanedItem]
    """Old enough, but still needed."""
