"""A provider's program before it runs: whether it can, under which limits, and its sign-in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self, Unpack

from meshkit._adapting.adapter import Adapter, load_adapter, shadowed_packages
from meshkit._base.errors import Unsupported
from meshkit._reading.handover import prepare_with_handover
from meshkit._runner.options import (
    MemberOptions,
    describe_launch,
    prepare_launch,
    require_program,
)
from meshkit._runner.transports.child import has_program
from meshkit._system.limits import Limits, limits_of
from meshkit._system.process import find_program, make_scratch, remove_scratch, spawn
from meshkit._system.process.process import prepared_job
from meshkit._system.sandbox import find_places

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

__all__ = [
    "Limits",
    "Program",
    "SignInTerminal",
    "private_folder",
    "shadowed_packages",
]


class SignInTerminal(Protocol):
    """A provider's sign-in, running on a terminal."""

    pid: int

    async def receive(self) -> bytes:
        """The next piece of output, or b"" once there is no more."""

    async def send(self, data: bytes) -> None:
        """Type `data`."""

    def resize(self, cols: int, rows: int) -> None:
        """Set the terminal's size."""

    async def close(self) -> int | None:
        """End the program and all that it started, and return its exit code."""


@dataclass(frozen=True)
class Program:
    """A provider's adapter, with a launch that has been checked. Its methods read the disk."""

    adapter: Adapter
    launch: Launch

    @classmethod
    def prepare(cls, provider: str | Adapter, **options: Unpack[MemberOptions]) -> Self:
        """Make a launch that is ready to start, or raise the reason why it wouldn't."""
        adapter = load_adapter(provider)
        return cls(adapter, prepare_with_handover(adapter, **options))

    @classmethod
    def describe(cls, provider: str | Adapter, **options: Unpack[MemberOptions]) -> Self:
        """Make enough of a launch to read history or sign in. The program needn't be installed."""
        adapter = load_adapter(provider)
        return cls(adapter, describe_launch(adapter, **options))

    @property
    def path(self) -> str | None:
        """Where the program is, or None if it isn't installed."""
        return find_program(self.launch, self.launch.command[0]) if self.launch.command else None

    @property
    def installed(self) -> bool:
        """Whether the program was found, or the agent needs none on this machine."""
        return self.path is not None or not has_program(self.adapter, self.launch)

    def limits(self) -> Limits:
        """The limits that a prepared launch really runs under."""
        return limits_of(self.launch)

    def attachable(self) -> tuple[list[Path], list[Path]]:
        """The folders whose files a host may read on the program's behalf, and the exceptions.

        The deepest of these paths above a file decides.
        """
        places = find_places(self.launch)
        special = map(Path, ("/dev", "/proc", "/sys"))
        return list(places.roots), [*places.hidden, *places.state, *places.private, *special]

    def sign_in_command(self) -> list[str]:
        """The command line of the provider's own sign-in, to run with `launch.env`."""
        if (arguments := self.adapter.provider.login_args) is None:
            raise Unsupported(
                f"{self.adapter.name} has no sign-in to run; sign in with its own program"
            )
        return [require_program(self.adapter, self.launch), *self.launch.command[1:], *arguments]

    @classmethod
    @contextmanager
    def signing_in(
        cls, provider: str | Adapter, **options: Unpack[MemberOptions]
    ) -> Iterator[tuple[list[str], dict[str, str]]]:
        """Give the arguments and variables of a sign-in, to run while the block lasts.

        That of the hook `meshkit_login` runs in the sandbox, and so finds the agent's own home.
        """
        described = cls.describe(provider, **options)
        if not (adapter := described.adapter)._has("login"):
            yield described.sign_in_command(), described.launch.env
            return
        launch = prepare_launch(adapter, **options)
        program = require_program(adapter, launch)
        found = launch.model_copy(update={"command": (program, *launch.command[1:])})
        with prepared_job(launch, adapter._call("login", list, launch=found) or ()) as job:
            yield job.argv, job.env

    async def start_sign_in(self) -> SignInTerminal:
        """Run the sign-in of a described launch: outside the sandbox, since it writes settings."""
        return await spawn(self.launch, self.sign_in_command(), {}, terminal=True)


@contextmanager
def private_folder() -> Iterator[Path]:
    """Make a temporary folder that sandboxes hide. After a crash, the next launch removes it."""
    folder = make_scratch()
    try:
        yield folder
    finally:
        remove_scratch(folder)
