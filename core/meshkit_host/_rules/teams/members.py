"""A project's members. One is never removed before its project, so old messages keep an author."""

import itertools
from functools import partial

import sqlalchemy as sa

from meshkit.wire import (
    LaunchOverrides,
    MemberChange,
    MemberSettings,
    NewMember,
    ProjectMember,
    Registration,
    Template,
    new_id,
    now,
)
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import MemberRow, bindings, members

MAX_MEMBERS = 1000


def create_member(
    tx: Transaction, project_id: str, new: NewMember, *, template_id: str | None = None
) -> MemberRow:
    """Create a member. If it is given no name it has its agent's, numbered if need be."""
    get_project(tx, project_id, lock=True)
    names = [member.display_name.casefold() for member in roster(tx, project_id)]
    if len(names) >= MAX_MEMBERS:
        raise StateConflict(
            f"a project has at most {MAX_MEMBERS} members; bind one of them instead"
        )
    numbered = (f"{new.name}-{n}" if n > 1 else new.name for n in itertools.count(1))
    settings, at = new.settings or MemberSettings(), now()
    insert = members.insert().values(
        id=new_id("pmem"),
        project_id=project_id,
        seq=len(names) + 1,
        template_id=template_id,
        agent_name=new.name,
        type=new.type,
        display_name=new.display_name or next(n for n in numbered if n.casefold() not in names),
        custom_prompt=settings.custom_prompt,
        launch_overrides=settings.model_dump(include=set(LaunchOverrides.model_fields)),
        working_directory_override=settings.cwd,
        lifecycle="enabled",
        role="contributor",
        created_at=at,
        updated_at=at,
    )
    member = tx.one(members.returning(insert))
    facts = {"agentName": member.agent_name, "role": member.role}
    record(tx, project_id, "member.create", member.id, member_id=member.id, details=facts)
    return member


def member_for_template(tx: Transaction, project_id: str, template: Template) -> MemberRow:
    """Return a template's member, made on first use. Later changes to the template miss it."""
    get_project(tx, project_id, lock=True)
    made = members.select().filter_by(project_id=project_id, template_id=template.id)
    return tx.find(made) or create_member(tx, project_id, template, template_id=template.id)


def get_member(tx: Transaction, project_id: str, member_id: str) -> MemberRow:
    """Return a project's member. Another project's is refused exactly as an unknown one is."""
    get_project(tx, project_id)
    if (row := tx.find(members.select().filter_by(project_id=project_id, id=member_id))) is None:
        raise RecordNotFound("this project has no such member; see its roster")
    return row


def roster(tx: Transaction, project_id: str) -> list[MemberRow]:
    """List a project's members, oldest first, with the disabled and the unbound."""
    return tx.rows(members.select().filter_by(project_id=project_id).order_by(members.c.seq))


def registrations(tx: Transaction, project_id: str) -> list[Registration]:
    get_project(tx, project_id)
    return list(map(as_registration, roster(tx, project_id)))


def change_member(
    tx: Transaction, project_id: str, member_id: str, change: MemberChange
) -> MemberRow:
    """Change a member. What it is launched with changes at its next launch."""
    values = change.model_dump(mode="json", by_alias=False, exclude_unset=True)
    return update_member(tx, project_id, member_id, values)


def as_member(row: MemberRow) -> ProjectMember:
    profile_id = row.template_id or row.agent_name
    return ProjectMember.model_validate(row._asdict() | {"profile_id": profile_id})


def as_registration(row: MemberRow) -> Registration:
    return Registration(member=as_member(row), agent_name=row.agent_name, role=row.role)


def update_member(
    tx: Transaction, project_id: str, member_id: str, values: dict[str, object]
) -> MemberRow:
    get_project(tx, project_id, lock=True)
    at = later_than(get_member(tx, project_id, member_id).updated_at)
    update = members.update().filter_by(id=member_id).values(**values, updated_at=at)
    member = tx.one(members.returning(update))
    facts = {name: value for name, value in values.items() if name != "custom_prompt"}
    change = partial(record, member_id=member_id, details={"changed": sorted(values), **facts})
    change(tx, project_id, "member.change", member_id)
    bound = sa.select(bindings.c.session_id).filter_by(member_id=member_id, lifecycle="active")
    for session_id in tx.values(bound.order_by(bindings.c.session_id)):
        append_event(tx, session_id, "member.updated", {"projectMemberId": member_id})
        change(tx, session_id, "member.change", member_id)
    return member
