"""The member that a command names, and its runtimes."""

import getpass
import os
import shlex
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import anyio

import meshkit as mk
from meshkit.client import Client, Conflict
from meshkit.wire import LaunchStatus, MeshSession
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._remote.names import find_member, find_session, name_of_session

NOT_CONTROLLER = "NOT_CONTROLLER"
_SECONDS_TO_RELEASE = 3


@dataclass(frozen=True)
class NamedMember:
    client: Client
    session_id: str
    member_id: str
    name: str
    place: str

    def __str__(self) -> str:
        return f"{self.name} in {self.place}"

    def command(self, verb: str, *options: str) -> str:
        return shlex.join(["meshkit", verb, self.name, self.place, *options])

    async def running(self) -> list[LaunchStatus]:
        return [
            launch
            for launch in await self.client.launches.list(self.session_id)
            if launch.runtime.project_member_id == self.member_id
            and launch.runtime.lifecycle.state != "terminal"
        ]

    async def runtime(self, runtime_id: str | None) -> LaunchStatus:
        """Return the launch of one of the member's runtimes, by default the current one."""
        for launch in await self.running():
            if launch.runtime.id == runtime_id or (runtime_id is None and launch.current):
                return launch
        if runtime_id is None:
            raise CommandError(f"{self} is not running; start it with `{self.command('launch')}`")
        raise CommandError(f"{self} has no running runtime {runtime_id!r}; see `meshkit status`")


async def find_target(client: Client, agent: str, place: str) -> NamedMember:
    session = await find_session(client, place)
    member = (await find_member(client, session, agent)).member
    where = await name_of_session(client, session)
    return NamedMember(client, session.id, member.id, member.display_name, where)


def connection_name() -> str:
    """Return what others are told of this process when it has control."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}, process {os.getpid()}"


@asynccontextmanager
async def controlling(client: Client, take_over: Iterable[LaunchStatus]) -> AsyncIterator[None]:
    """Have control of these while the block runs. A refusal says how to get control."""
    runtimes = [launch.runtime for launch in take_over if launch.controller]
    try:
        for runtime in runtimes:
            await client.launches.take_control(runtime, connection_name(), take_over=True)
        yield
    except Conflict as exc:
        if exc.code == NOT_CONTROLLER:
            raise CommandError(f"{exc}, with --take-over") from None
        raise
    finally:
        for runtime in runtimes:
            await release_quietly(client, runtime)


async def release_quietly(client: Client, runtime: MeshSession) -> None:
    """Give up control of a runtime. If the host doesn't hear of it, the lease runs out."""
    with anyio.move_on_after(_SECONDS_TO_RELEASE, shield=True), suppress(mk.MeshkitError):
        await client.launches.release_control(runtime)
