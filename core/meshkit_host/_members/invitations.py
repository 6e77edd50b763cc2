"""Changes to a session's members, as they arrive over a transport."""

from meshkit._wire.members import Invitation
from meshkit._wire.projects import NewMember
from meshkit._wire.sessions import Transport
from meshkit_host._agents.rules import get_enabled_agent
from meshkit_host._deliveries.records import drop_queued
from meshkit_host._errors import NotFound
from meshkit_host._grants.holders import take_back
from meshkit_host._members.bindings import bind, leave, project_of
from meshkit_host._members.rules import create_member, member_for_template
from meshkit_host._projects.rules import get_project
from meshkit_host._sessions.origin import require_authority
from meshkit_host._sessions.rules import get_session
from meshkit_host._store.database import Row, Transaction


def invite(
    tx: Transaction, session_id: str, who: Invitation | NewMember | str, transport: Transport
) -> Row:
    """Bind a template's member, a new member, or the member with this id."""
    require_authority(get_session(tx, session_id), transport)
    project = get_project(tx, project_of(tx, session_id), lock=True)
    if isinstance(who, str):
        return bind(tx, session_id, who)
    if isinstance(who, NewMember):
        member = create_member(tx, project.id, who)
    elif found := [known for known in project.member_templates if known.id == who.template_id]:
        member = member_for_template(tx, project.id, found[0])
    else:
        raise NotFound("this project has no such template; see its memberTemplates")
    get_enabled_agent(tx, member.agent_name)
    return bind(tx, session_id, member.id)


def remove(tx: Transaction, session_id: str, member_id: str, transport: Transport) -> None:
    """Once this has committed, stop its runtime."""
    require_authority(get_session(tx, session_id), transport)
    leave(tx, session_id, member_id)
    take_back(tx, member_id, session_id=session_id)
    drop_queued(tx, session_id, member_id, "the member left the session")
