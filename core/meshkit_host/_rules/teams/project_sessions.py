"""A project's new sessions."""

from meshkit.wire import CheckoutKind, OperationSource
from meshkit_host._rules.teams.bindings import bind
from meshkit_host._rules.teams.members import member_for_template
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import create_session, require_open_project
from meshkit_host._store.database import Transaction


def create_project_session(
    tx: Transaction,
    project_id: str,
    *,
    title: str,
    cwd: str | None,
    origin: OperationSource | None,
    checkout: CheckoutKind | None = None,
) -> str:
    project = get_project(tx, project_id, lock=True)
    require_open_project(project)
    session_id = create_session(
        tx,
        title=title,
        cwd=cwd or project.cwd,
        origin=origin,
        project_id=project_id,
        checkout=checkout,
    )
    if project.auto_invite_project_members is not False:
        for template in project.member_templates:
            member = member_for_template(tx, project_id, template)
            if member.lifecycle == "enabled":
                bind(tx, session_id, member.id)
    return session_id
