"""`client.definitions` and `client.personal_notes`: what a launch tells an agent."""

from collections.abc import Mapping, Sequence
from typing import Any

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import DefinitionKind, Ok, Revision


def _path(kind: str, name: str, rest: str = "") -> str:
    return f"/definitions/{segment(kind)}/{segment(name)}{rest}"


class Definitions(Subject[Mode]):
    """`client.definitions`: revisions of agents' definitions, shared instructions and skills."""

    @call
    async def revise(
        self, name: str, content: wire.Content, *, approve: bool = True, based_on: int | None = None
    ) -> Revision:
        """Store a new revision, approved or as a proposal.

        With `based_on`, it raises `Conflict` unless that revision is still the current one.
        """
        # Fields that were never set aren't sent, and the host needs the kind.
        whole = content.model_dump()
        body = build(wire.NewRevision, content=whole, approve=approve, based_on=based_on)
        path = _path(content.kind, name, "/revisions")
        return await self._http.request("POST", path, Revision, body=body)

    @call
    async def get(self, kind: DefinitionKind, name: str, number: int | None = None) -> Revision:
        """Return a revision with its content: by default, the current one."""
        path = _path(kind, name, "" if number is None else f"/revisions/{number:d}")
        return await self._http.request("GET", path, Revision)

    @call
    async def list(self, kind: DefinitionKind | None = None) -> Sequence[Revision]:
        """Return the current revision of each definition, and all that wait for approval."""
        query = {"kind": kind}
        listed = await self._http.request("GET", "/definitions", wire.RevisionList, query=query)
        return listed.revisions

    @call
    async def revisions(self, kind: DefinitionKind, name: str) -> Sequence[Revision]:
        """Return every revision of one definition."""
        path = _path(kind, name, "/revisions")
        return (await self._http.request("GET", path, wire.RevisionList)).revisions

    @call
    async def approve(self, kind: DefinitionKind, name: str, number: int) -> Revision:
        """Make a proposed revision the current one."""
        path = _path(kind, name, f"/revisions/{number:d}/approve")
        return await self._http.request("POST", path, Revision)

    @call
    async def reject(self, kind: DefinitionKind, name: str, number: int) -> Revision:
        """Decline a proposed revision."""
        path = _path(kind, name, f"/revisions/{number:d}/reject")
        return await self._http.request("POST", path, Revision)

    @call
    async def remove(self, kind: DefinitionKind, name: str) -> None:
        """Remove shared instructions or a skill."""
        await self._http.request("DELETE", _path(kind, name), Ok)


class PersonalNotes(Subject[Mode]):
    """`client.personal_notes`: what the user shares with members about themselves."""

    @call
    async def put(
        self,
        name: str,
        text: str,
        *,
        preference: bool = False,
        audiences: Sequence[wire.Audience | Mapping[str, Any]] = (),
    ) -> wire.PersonalNote:
        """Add a note, or replace the one with this name.

        Every member gets a `preference`. Any other note reaches only its `audiences`.
        """
        body = build(wire.NoteBody, text=text, preference=preference, audiences=audiences)
        path = f"/personal-notes/{segment(name)}"
        return await self._http.request("PUT", path, wire.PersonalNote, body=body)

    @call
    async def list(self) -> Sequence[wire.PersonalNote]:
        """Return every note."""
        return (await self._http.request("GET", "/personal-notes", wire.PersonalNoteList)).notes

    @call
    async def remove(self, name: str) -> None:
        """Remove the note with this name."""
        await self._http.request("DELETE", f"/personal-notes/{segment(name)}", Ok)
