"""The routes of budgets."""

from typing import Annotated

from fastapi import Header

from meshkit.wire import BudgetChange, BudgetList
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.budgets.limits import as_statuses, change_budget, find_budgets
from meshkit_host._rules.teams.members import get_member
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session

routes = router("/v1", "budgets")
_MANAGE = [needs(Permission.MANAGE_BUDGETS)]
_IfMatch = Annotated[str | None, Header()]


@routes.get("/budgets")
async def list_budgets(
    caller: Annotated[Caller, needs(Permission.LIST_SESSIONS, sifts=True)], host: ThisHost
) -> BudgetList:
    """List the budgets that hold where the caller reaches, with what is left of each."""
    with host.database.read() as tx:
        return BudgetList(budgets=as_statuses(tx, find_budgets(tx, caller.place), caller.place))


@routes.patch("/projects/{project_id}/budget", dependencies=_MANAGE)
async def change_project_budget(
    host: ThisHost, project_id: str, body: BudgetChange, if_match: _IfMatch = None
) -> BudgetList:
    """Limit what all of a project's sessions spend together. Returns the project's budgets."""
    with host.database.write() as tx:
        get_project(tx, project_id)
        own = change_budget(
            tx, "project", project_id, body, project_id=project_id, if_match=if_match
        )
    return BudgetList(budgets=own)


@routes.patch("/sessions/{session_id}/budget", dependencies=_MANAGE)
async def change_session_budget(
    host: ThisHost, session_id: str, body: BudgetChange, if_match: _IfMatch = None
) -> BudgetList:
    """Limit what all of a session's runtimes spend together. Returns the session's budgets."""
    with host.database.write() as tx:
        project_id = get_session(tx, session_id).project_id
        own = change_budget(
            tx, "session", session_id, body, project_id=project_id, if_match=if_match
        )
    return BudgetList(budgets=own)


@routes.patch("/projects/{project_id}/members/{member_id}/budget", dependencies=_MANAGE)
async def change_member_budget(
    host: ThisHost, project_id: str, member_id: str, body: BudgetChange, if_match: _IfMatch = None
) -> BudgetList:
    """Limit what a member spends, in all its sessions together. Returns the member's budgets."""
    with host.database.write() as tx:
        get_member(tx, project_id, member_id)
        own = change_budget(tx, "member", member_id, body, project_id=project_id, if_match=if_match)
    return BudgetList(budgets=own)
