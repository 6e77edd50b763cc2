"""`client.definitions` and `client.personal_notes`: what a launch tells an agent."""

from collections.abc import Mapping, Sequence
from typing import Any

from meshkit.client._http import build, segment
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import _definitions as wire
from meshkit.wire._base import Ok
from meshkit.wire._definitions import DefinitionKind, Revision


def _path(kind: str, name: str, rest: str = "") -> str:
    return f"/definitions/{segment(kind)}/{segment(name)}{rest}"


class Definitions(Subject[Mode]):
    @call
    async def revise(
        self, name: str, content: wire.Content, *, approve: bool = True, based_on: int | None = None
    ) -> Revision:
        """With `based_on`, raises `Conflict` unless that revision is still the current one."""
        # Fields that were never set aren't sent, and the host needs the kind.
        whole = content.model_dump()
        body = build(wire.NewRevision, content=whole, approve=approve, based_on=based_on)
        path = _path(content.kind, name, "/revisions")
        return await self._http.request("POST", path, Revision, body=body)

    @call
    async def get(self, kind: DefinitionKind, name: str, number: int | None = None) -> Revision:
        """With its content. By default, the current one."""
        path = _path(kind, name, "" if number is None else f"/revisions/{number:d}")
        return await self._http.request("GET", path, Revision)

    @call
    async def list(self, kind: DefinitionKind | None = None) -> Sequence[Revision]:
        """The current revision of each, and all that wait for approval."""
        query = {"kind": kind}
        listed = await self._http.request("GET", "/definitions", wire.RevisionList, query=query)
        return listed.revisions

    @call
    async def revisions(self, kind: DefinitionKind, name: str) -> Sequence[Revision]:
        path = _path(kind, name, "/revisions")
        return (await self._http.request("GET", path, wire.RevisionList)).revisions

    @call
    async def approve(self, kind: DefinitionKind, name: str, number: int) -> Revision:
        path = _path(kind, name, f"/revisions/{number:d}/approve")
        return await self._http.request("POST", path, Revision)

    @call
    async def reject(self, kind: DefinitionKind, name: str, number: int) -> Revision:
        path = _path(kind, name, f"/revisions/{number:d}/reject")
        return await self._http.request("POST", path, Revision)

    @call
    async def remove(self, kind: DefinitionKind, name: str) -> None:
        await self._http.request("DELETE", _path(kind, name), Ok)


class PersonalNotes(Subject[Mode]):
    @call
    async def put(
        self,
        name: str,
        text: str,
        *,
        preference: bool = False,
        audiences: Sequence[wire.Audience | Mapping[str, Any]] = (),
    ) -> wire.PersonalNote:
        """Every member gets a `preference`. Any other note reaches only its `audiences`."""
        body = build(wire.NoteBody, text=text, preference=preference, audiences=audiences)
        path = f"/personal-notes/{segment(name)}"
        return await self._http.request("PUT", path, wire.PersonalNote, body=body)

    @call
    async def list(self) -> Sequence[wire.PersonalNote]:
        return (await self._http.request("GET", "/personal-notes", wire.PersonalNoteList)).notes

    @call
    async def remove(self, name: str) -> None:
        await self._http.request("DELETE", f"/personal-notes/{segment(name)}", Ok)
