"""Numbered revisions of a definition. Content never changes, and the last approved is current."""

import hashlib
import json

import sqlalchemy as sa

from meshkit.wire import AgentDefinition, Content, Profile, Revision, Skill, now
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._rules.agents.options import settings_of
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.log import HOST_SCOPE, record
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import part_of
from meshkit_host._store.tables.definitions import RevisionBrief, revisions

_BRIEF = part_of(revisions, RevisionBrief)


def digest(document: object) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def find_current(tx: Transaction, kind: str, name: str) -> RevisionBrief | None:
    """Return the current revision without its content, if there is one."""
    return tx.find(_BRIEF.filter_by(kind=kind, name=name, current=True))


def get_revision(tx: Transaction, kind: str, name: str, number: int | None = None) -> Revision:
    """Return the current revision, or the one with this number."""
    which = {"current": True} if number is None else {"number": number}
    if (row := tx.find(revisions.select().filter_by(kind=kind, name=name, **which))) is None:
        what = "approved revision" if number is None else f"revision {number}"
        raise RecordNotFound(f"the {kind} {name!r} has no {what}; see `{_command(kind)} list`")
    return _as_revision(row)


def history(tx: Transaction, kind: str, name: str) -> list[Revision]:
    """List a definition's revisions, oldest first, with no content."""
    if not (rows := tx.rows(_BRIEF.filter_by(kind=kind, name=name).order_by(revisions.c.number))):
        raise RecordNotFound(f"there is no {kind} named {name!r}; see `{_command(kind)} list`")
    return list(map(_as_revision, rows))


def current_and_proposed(tx: Transaction, kind: str | None) -> list[Revision]:
    query = _BRIEF.where(revisions.c.current | (revisions.c.state == "proposed"))
    query = query.filter_by(kind=kind) if kind else query
    return list(map(_as_revision, tx.rows(query.order_by(*revisions.primary_key))))


def current_number(tx: Transaction, kind: str, name: str) -> int:
    """Return the current revision's number, or 0 if there is none.

    Other writers of this definition wait until the transaction ends.
    """
    first = sa.select(revisions.c.number).filter_by(kind=kind, name=name, number=1)
    tx.execute(first.with_for_update())
    return current.number if (current := find_current(tx, kind, name)) else 0


def propose(tx: Transaction, kind: str, name: str, content: Content | None) -> int:
    """Propose a revision, or with no content a removal, and return its number."""
    based_on = current_number(tx, kind, name)
    number = tx.count(revisions, revisions.c.kind == kind, revisions.c.name == name) + 1
    tx.execute(
        revisions.insert().values(
            kind=kind,
            name=name,
            number=number,
            state="proposed",
            current=False,
            based_on=based_on,
            removal=content is None,
            content=content and content.model_dump(mode="json"),
            sha256=_digest_of(content),
            description=content.description if isinstance(content, Skill) else None,
            author=acting().actor.id,
            created_at=now(),
        )
    )
    return number


def decide(tx: Transaction, kind: str, name: str, number: int, *, approve: bool) -> Revision:
    current = current_number(tx, kind, name)
    revision = get_revision(tx, kind, name, number)
    if revision.state != "proposed":
        raise StateConflict(f"revision {number} is {revision.state} already; make a new one")
    own = revisions.update().filter_by(kind=kind, name=name)
    if approve:
        require_current(revision.based_on, current)
        tx.execute(own.filter_by(current=True).values(current=False))
    tx.execute(
        own.filter_by(number=number).values(
            state="approved" if approve else "rejected",
            current=approve and not revision.removal,
            decided_by=acting().actor.id,
            decided_at=now(),
        )
    )
    account(tx, "remove" if revision.removal else "approve" if approve else "reject", revision)
    return get_revision(tx, kind, name, number)


def require_current(based_on: int, current: int) -> None:
    if based_on != current:
        raise StateConflict(
            f"this was written against revision {based_on}, and would undo what has been approved "
            "since; make the change again",
            code="STALE_REVISION",
        )


def account(tx: Transaction, verb: str, revision: Revision) -> None:
    details = {"revision": revision.number, "sha256": revision.sha256}
    record(
        tx, HOST_SCOPE, f"definition.{verb}", f"{revision.kind} {revision.name}", details=details
    )


def make_current(tx: Transaction, kind: str, name: str, content: Content | None) -> None:
    """Propose and approve in one step, unless it is current already."""
    current = find_current(tx, kind, name)
    if (current.sha256 if current else _digest_of(None)) != _digest_of(content):
        decide(tx, kind, name, propose(tx, kind, name, content), approve=True)


def definition_of(agent: Profile) -> AgentDefinition:
    return AgentDefinition(
        soul=settings_of(agent).instructions or None,
        shared_instructions=agent.shared_instructions or None,
        skills=agent.skills or None,
        ceiling=agent.ceiling,
    )


def named_by(definition: AgentDefinition) -> list[tuple[str, str]]:
    """Return the kind and name of each shared definition that an agent's uses."""
    shared = [("instructions", name) for name in definition.shared_instructions or ()]
    return list(dict.fromkeys(shared + [("skill", name) for name in definition.skills or ()]))


def require_named(tx: Transaction, definition: AgentDefinition) -> None:
    for kind, name in named_by(definition):
        if not current_number(tx, kind, name):
            raise Invalid(
                f"the {kind} {name!r} has no approved revision; add it with `{_command(kind)} set`"
            )


def note_agent(tx: Transaction, agent: Profile) -> None:
    """Make an agent's definition current: whoever may store the agent approves it by that."""
    require_named(tx, definition := definition_of(agent))
    make_current(tx, "agent", agent.name, definition)


def _command(kind: str) -> str:
    return "meshkit agent" if kind == "agent" else f"meshkit agent {kind}"


def _digest_of(content: Content | None) -> str:
    return digest(content and content.model_dump(mode="json"))


def _as_revision(row: RevisionBrief) -> Revision:
    return Revision.model_validate(row._asdict())
