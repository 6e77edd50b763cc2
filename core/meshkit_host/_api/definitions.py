"""The routes of definitions, their revisions, and personal notes."""

from typing import Annotated

from fastapi import Path

from meshkit.wire import (
    DefinitionKind,
    NewRevision,
    NoteBody,
    Ok,
    PersonalNote,
    PersonalNoteList,
    Revision,
    RevisionList,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.agents import definitions, revisions
from meshkit_host._rules.teams import personal_notes

routes = router("/v1", "definitions")
_ONE = "/definitions/{kind}/{name}"
_REVISION = f"{_ONE}/revisions/{{number}}"
_READ = [needs(Permission.READ_AGENTS)]
_MANAGE = [needs(Permission.MANAGE_AGENTS)]
_Number = Annotated[int, Path(ge=1, lt=2**31)]


@routes.get("/definitions", dependencies=_READ)
async def list_definitions(host: ThisHost, kind: DefinitionKind | None = None) -> RevisionList:
    """List the current revision of each definition, and all that wait for approval."""
    with host.database.read() as tx:
        return RevisionList(revisions=revisions.current_and_proposed(tx, kind))


@routes.get(_ONE, dependencies=_READ)
async def get_definition(host: ThisHost, kind: DefinitionKind, name: str) -> Revision:
    with host.database.read() as tx:
        return revisions.get_revision(tx, kind, name)


@routes.delete(_ONE, dependencies=_MANAGE)
async def remove_definition(host: ThisHost, kind: DefinitionKind, name: str) -> Ok:
    """Remove a definition, unless an agent uses it."""
    with host.database.write() as tx:
        definitions.remove(tx, kind, name)
    return Ok()


@routes.get(f"{_ONE}/revisions", dependencies=_READ)
async def list_revisions(host: ThisHost, kind: DefinitionKind, name: str) -> RevisionList:
    with host.database.read() as tx:
        return RevisionList(revisions=revisions.history(tx, kind, name))


@routes.post(f"{_ONE}/revisions", dependencies=_MANAGE)
async def add_revision(
    host: ThisHost, kind: DefinitionKind, name: str, body: NewRevision
) -> Revision:
    """Add a revision of a definition.

    It reaches a runtime at its next launch. A lower ceiling holds at once.
    """
    with host.database.write() as tx:
        return definitions.revise(tx, kind, name, body)


@routes.get(_REVISION, dependencies=_READ)
async def get_revision(
    host: ThisHost, kind: DefinitionKind, name: str, number: _Number
) -> Revision:
    with host.database.read() as tx:
        return revisions.get_revision(tx, kind, name, number)


@routes.post(f"{_REVISION}/approve", dependencies=_MANAGE)
async def approve_revision(
    host: ThisHost, kind: DefinitionKind, name: str, number: _Number
) -> Revision:
    """Approve a revision, unless another has been approved since it was proposed."""
    with host.database.write() as tx:
        return definitions.approve(tx, kind, name, number)


@routes.post(f"{_REVISION}/reject", dependencies=_MANAGE)
async def reject_revision(
    host: ThisHost, kind: DefinitionKind, name: str, number: _Number
) -> Revision:
    with host.database.write() as tx:
        return revisions.decide(tx, kind, name, number, approve=False)


@routes.get("/personal-notes", dependencies=_MANAGE)
async def list_personal_notes(host: ThisHost) -> PersonalNoteList:
    with host.database.read() as tx:
        return PersonalNoteList(notes=personal_notes.list_notes(tx))


@routes.put("/personal-notes/{name}", dependencies=_MANAGE)
async def put_personal_note(host: ThisHost, name: str, body: NoteBody) -> PersonalNote:
    definitions.require_name(name)
    with host.database.write() as tx:
        return personal_notes.put_note(tx, name, body)


@routes.delete("/personal-notes/{name}", dependencies=_MANAGE)
async def delete_personal_note(host: ThisHost, name: str) -> Ok:
    with host.database.write() as tx:
        personal_notes.delete_note(tx, name)
    return Ok()
