"""Changes to a session's members, as they arrive over a transport."""

from meshkit.wire import CheckoutChoice, Invitation, NewMember, Transport
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._rules.access.holders import take_back
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.messages.deliveries import drop_queued
from meshkit_host._rules.teams.bindings import BoundRow, bind, leave, project_of
from meshkit_host._rules.teams.checkouts import choose_checkout
from meshkit_host._rules.teams.members import create_member, member_for_template
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction


def invite(
    tx: Transaction,
    session_id: str,
    who: Invitation | NewMember | str,
    transport: Transport,
    choice: CheckoutChoice | None = None,
) -> BoundRow:
    """Bind a template's member, a new member, or the member with this id."""
    require_authority(get_session(tx, session_id), transport)
    project = get_project(tx, project_of(tx, session_id), lock=True)
    if isinstance(who, str):
        return choose_checkout(tx, bind(tx, session_id, who), choice)
    if isinstance(who, NewMember):
        member = create_member(tx, project.id, who)
    elif found := [known for known in project.member_templates if known.id == who.template_id]:
        member = member_for_template(tx, project.id, found[0])
    else:
        raise RecordNotFound("this project has no such template; see its memberTemplates")
    get_enabled_agent(tx, member.agent_name)
    return choose_checkout(tx, bind(tx, session_id, member.id), choice)


def remove(tx: Transaction, session_id: str, member_id: str, transport: Transport) -> None:
    """Take a member out of a session. Once this has committed, stop its runtime."""
    require_authority(get_session(tx, session_id), transport)
    leave(tx, session_id, member_id)
    take_back(tx, member_id, session_id=session_id)
    drop_queued(tx, session_id, member_id, "the member left the session")
