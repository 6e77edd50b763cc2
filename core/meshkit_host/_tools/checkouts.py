"""The tool by which a member gets at a colleague's own checkout."""

import shlex

from anyio.to_thread import run_sync
from pydantic import Field

from meshkit.wire import Model
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._checkouts.repository import require_repository
from meshkit_host._checkouts.work import capture
from meshkit_host._rules.teams.bindings import get_bound
from meshkit_host._rules.teams.checkouts import checkout_of
from meshkit_host._tools import shapes
from meshkit_host._tools.declaring import ToolUse, tool
from meshkit_host._tools.messages import colleague


class Whose(shapes.Arguments):
    member: shapes.Member


class ColleagueCheckout(Model):
    folder: str
    branch: str | None
    commit: str = Field(description="All its work, committed or not.")
    take_up: str


@tool("POST", "/session/checkout", Permission.READ_SESSION)
async def colleague_checkout(call: ToolUse, whose: Whose) -> ColleagueCheckout:
    """Find a colleague's own checkout. You can read its `folder` and run tests there, and can't
    change it. To merge its work, committed or not, into your own checkout, run `takeUp`."""

    def look() -> ColleagueCheckout:
        if not plan.clone.exists():
            raise StateConflict(
                f"{plan.name} has no checkout of its own; it works in {plan.source}"
            )
        commit = capture(clone := require_repository(plan.clone, call.home), plan.author).commit
        pull = shlex.join(["git", "pull", "--no-edit", str(clone.top), commit])
        return ColleagueCheckout(
            folder=str(clone.top), branch=clone.branch, commit=commit, take_up=pull
        )

    with call.transaction() as tx:
        session_id = call.actor.session_id
        bound = get_bound(tx, session_id, colleague(tx, session_id, whose.member))
        plan = checkout_of(tx, call.home, bound)
    return await run_sync(look)
