"""The client's two forms. A new subject needs a line in `Subjects`, and one in __init__.pyi."""

from __future__ import annotations

import atexit
import functools
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any, Generic, Self, Unpack

import httpx

import meshkit
from meshkit import client, wire
from meshkit._base.blocking import Loop, background_loop
from meshkit._schema.options import ConversationOptions, StrPath
from meshkit.client._address import Address, locate
from meshkit.client._http import PATIENCE, TIMEOUT, Http
from meshkit.client._subject import Mode


class StartOptions(ConversationOptions, total=False):
    """How `connect` starts a runtime. The rest of `meshkit.connect`'s options are the agent's."""

    session: str
    """The session to start it in. By default, a new one."""
    cwd: StrPath
    output_type: Any
    """The host checks its schema, and this process makes `turn.output` an instance of it."""


def _subject(name: str) -> Any:
    """Return an attribute that imports a subject when it is first used, and so only its records."""
    return functools.cached_property(lambda self: getattr(client, name)(self._http, self._loop))


class Subjects(Generic[Mode]):
    """What both forms of the client have: the calls of each subject, as an attribute."""

    access: client.Access[Mode] = _subject("Access")
    agents: client.Agents[Mode] = _subject("Agents")
    attachments: client.Attachments[Mode] = _subject("Attachments")
    audit: client.Audit[Mode] = _subject("Audit")
    budgets: client.Budgets[Mode] = _subject("Budgets")
    checkouts: client.Checkouts[Mode] = _subject("Checkouts")
    decisions: client.Decisions[Mode] = _subject("Decisions")
    definitions: client.Definitions[Mode] = _subject("Definitions")
    deliveries: client.Deliveries[Mode] = _subject("Deliveries")
    diffs: client.Diffs[Mode] = _subject("Diffs")
    launches: client.Launches[Mode] = _subject("Launches")
    members: client.Members[Mode] = _subject("Members")
    missions: client.Missions[Mode] = _subject("Missions")
    personal_notes: client.PersonalNotes[Mode] = _subject("PersonalNotes")
    plan: client.Plans[Mode] = _subject("Plans")
    plugins: client.Plugins[Mode] = _subject("Plugins")
    projects: client.Projects[Mode] = _subject("Projects")
    questions: client.Questions[Mode] = _subject("Questions")
    retention: client.Retention[Mode] = _subject("Retention")
    runtimes: client.Runtimes[Mode] = _subject("Runtimes")
    sessions: client.Sessions[Mode] = _subject("Sessions")
    tasks: client.Tasks[Mode] = _subject("Tasks")

    def __init__(self, http: Http, loop: Mode) -> None:
        self._http = http
        self._loop: Mode = loop

    @property
    def url(self) -> str:
        """The host's address."""
        return self._http.address.url


class Client(Subjects[None]):
    """A meshkit host, on asyncio or trio. Use it with `async with`.

    With no `url`, it takes MESHKIT_URL, or else the host that runs on MONAD_HOME. `patience` is
    how many seconds a host may stay away, and `timeout` how long it may take over one reply.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        patience: float = PATIENCE,
        timeout: float = TIMEOUT,
    ) -> None:
        find = functools.partial(locate, url, token)
        super().__init__(Http(find, patience=patience, timeout=timeout), None)

    @classmethod
    def over(cls, transport: httpx.AsyncBaseTransport, *, patience: float = PATIENCE) -> Self:
        """Return a client of a host in this process. The transport must say who is calling."""
        address = Address("http://localhost", "local", is_local=True)
        http = Http(lambda: address, patience=patience, timeout=TIMEOUT, transport=transport)
        made = cls.__new__(cls)
        Subjects.__init__(made, http, None)
        return made

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close the connections. Leaving `async with` does this."""
        await self._http.aclose()

    @asynccontextmanager
    async def connect(
        self,
        agent: str | wire.MeshSession,
        /,
        *,
        approvals: meshkit.ApprovalPolicy | None = None,
        questions: meshkit.QuestionPolicy = None,
        **options: Unpack[StartOptions],
    ) -> AsyncIterator[client.RemoteAgent]:
        """Start the named agent, and stop it on leaving. Or attach to a runtime, which lives on.

        `approvals` and `questions` are as for `meshkit.connect`. The default `approvals` is "deny"
        for a runtime that this starts, and "ask" for one that it attaches to.
        """
        from meshkit.client._connecting import connect  # Most callers never need an `Agent`.

        async with connect(self, agent, approvals, questions, options) as remote:
            yield remote


class SyncClient(Subjects[Loop]):
    """The blocking form of `Client`. Use it with `with`, from any thread."""

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        patience: float = PATIENCE,
        timeout: float = TIMEOUT,
    ) -> None:
        self._client = Client(url, token=token, patience=patience, timeout=timeout)
        self._stack = ExitStack()
        loop = self._stack.enter_context(background_loop())
        self._stack.enter_context(loop.enter(self._client))
        # Closing needs the loop's thread, which is gone by the time the interpreter collects this.
        atexit.register(self.close)
        super().__init__(self._client._http, loop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections and end the client's thread. Leaving `with` does this."""
        atexit.unregister(self.close)
        self._stack.close()

    @contextmanager
    def connect(
        self,
        agent: str | wire.MeshSession,
        /,
        *,
        approvals: meshkit.ApprovalPolicy | None = None,
        questions: meshkit.QuestionPolicy = None,
        **options: Unpack[StartOptions],
    ) -> Iterator[client.SyncRemoteAgent]:
        """The blocking form of `Client.connect`."""
        connecting = self._client.connect(
            agent, approvals=approvals, questions=questions, **options
        )
        with self._loop.enter(connecting) as remote:
            yield client.SyncRemoteAgent(self._loop, remote)
