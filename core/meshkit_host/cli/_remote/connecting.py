"""Giving a command a client of the host."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Concatenate, ParamSpec

import anyio

from meshkit.client import Client, HostUnreachable
from meshkit_host.cli._economy import economize
from meshkit_host.cli._errors import UsageError

P = ParamSpec("P")


def with_client(command: Callable[Concatenate[Client, P], Awaitable[None]]) -> Callable[P, None]:
    """Make a Typer command of an async function whose first parameter is the client."""

    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        async def connected() -> None:
            async with Client() as client:
                await command(client, *args, **kwargs)

        economize()
        try:
            anyio.run(connected)
        except* HostUnreachable as group:
            raise UsageError(str(group.exceptions[0])) from None

    signature = inspect.signature(command)
    for_typer = signature.replace(parameters=list(signature.parameters.values())[1:])
    run.__signature__ = for_typer  # type: ignore[attr-defined]
    return run
