"""What members' turns changed in their folders, and undoing it."""

from typing import Annotated

from pydantic import Field

from meshkit._schema.fields import AsField
from meshkit._schema.tools import FileChange
from meshkit.wire._base import NO_NUL, Label, Maybe, Model

MAX_LISTED_PATHS = 200

ChangeField = Annotated[FileChange, AsField(FileChange)]
PathsInFolder = Annotated[
    list[Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=4096)]],
    Field(min_length=1, max_length=1000),
]


class TurnChanges(Model):
    """A member's turn that changed files, or an undo of one."""

    id: str
    project_member_id: str
    folder: str
    started_at: str
    ended_at: str
    mesh_session_id: Maybe[str] = None
    turn_id: Maybe[str] = None
    """As in the runtime's events. An undo has none."""
    undoes: Maybe[str] = None
    """For an undo: the `id` of what it took back."""
    file_count: int
    paths: list[str]
    """The first 200, relative to the folder."""
    overlapped: bool
    """Whether another turn ran in the folder meanwhile, so that some changes may be that one's."""
    undone: bool
    overwrote: list[str]
    """The paths in which it overwrote a colleague's uncommitted change."""


class TurnChangesList(Model):
    """Newest first."""

    turns: list[TurnChanges]


class MemberDiff(Model):
    """What one member changed in one folder."""

    project_member_id: str
    name: str
    folder: str
    overlapped: bool = False
    changes: list[ChangeField]
    """A file comes more than once if somebody else changed it between the member's turns."""


class Diff(Model):
    members: list[MemberDiff]
    problems: list[str]
    """Why a folder's changes aren't tracked."""


class UndoRequest(Model):
    project_member_id: Label
    turn: Maybe[Label] = None
    """An `id` or a `turnId`. By default, the member's latest turn that isn't undone."""
    paths: Maybe[PathsInFolder] = None
    """Only these files and folders. A turn that overlapped another needs them."""
    dry_run: bool = False


class UndoResult(Model):
    id: Maybe[str] = None
    """Give it as `turn` to undo this undo. A dry run has none."""
    undoes: str
    folder: str
    changes: list[ChangeField]
    """What the undo did to the files, or would do."""
