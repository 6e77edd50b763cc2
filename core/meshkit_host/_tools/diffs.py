"""The tool with which a reviewer reads what a colleague changed."""

from typing import Annotated

from pydantic import Field

from meshkit.wire import Diff, Maybe, Model, PathsInFolder
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.runtimes.member_turns import INBOX_CHARACTERS
from meshkit_host._rules.runtimes.tracked_turns import read_diff
from meshkit_host._tools.declaring import ToolUse, tool
from meshkit_host._tools.messages import colleague
from meshkit_host._tools.shapes import Arguments, Member


class ReadDiff(Arguments):
    member: Member
    turn: Maybe[str] = Field(
        default=None, max_length=200, description="Only the turn with this id."
    )
    paths: Maybe[PathsInFolder] = Field(default=None, description="Only these files and folders.")
    offset: Annotated[int, Field(ge=0)] = 0


class DiffPage(Model):
    diff: str
    next_offset: Maybe[int] = None


@tool("POST", "/session/diff", Permission.READ_DIFF)
async def member_diff(call: ToolUse, wanted: ReadDiff) -> DiffPage:
    """Read all that a colleague has changed in its folder, committed or not, as a unified diff. If
    the result has a nextOffset, pass that as `offset` for the rest."""
    session_id = call.actor.session_id
    with call.transaction() as tx:
        member_id = colleague(tx, session_id, wanted.member)
    diff = await read_diff(
        call.database, call.home, session_id, member_id, wanted.turn, wanted.paths
    )
    text, end = _as_text(diff), wanted.offset + INBOX_CHARACTERS
    return DiffPage(diff=text[wanted.offset : end], next_offset=end if end < len(text) else None)


def _as_text(diff: Diff) -> str:
    parts = [f"{problem}\n" for problem in diff.problems]
    for own in diff.members:
        doubt = (
            " Its turn overlapped another's, so some of this may be that one's." * own.overlapped
        )
        parts.append(f"Changes of {own.name} in {own.folder}.{doubt}\n")
        for change in own.changes:
            to = f" to {change.to}" if change.to else ""
            parts.append(f"\n{change.kind} {change.path}{to}\n{change.diff}")
    return "".join(parts) or "No changes."
