"""The host, as one plugin sees it."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp

from meshkit.client import Client
from meshkit_host._base.permissions import Caller
from meshkit_host._host import Host
from meshkit_host._plugins.local_client import local_client
from meshkit_host._plugins.records import Record, Records
from meshkit_host._rules.teams.folders import session_folder


class PluginHost:
    """What a plugin may use of the host.

    Hooks get it as `host`, and routes as a parameter of the type `ThisHost`.
    """

    def __init__(self, plugin: str, app: ASGIApp, host: Host) -> None:
        self._plugin = plugin
        self._app = app
        self._host = host

    def client(self, caller: Caller) -> Client:
        """Return a client that acts as `caller`, with no socket. Use it with `async with`."""
        return local_client(self._app, caller)

    def records(
        self, kind: str, shape: type[Record], *, encrypted: bool = False
    ) -> Records[Record]:
        """Return this plugin's own records of one kind. No other plugin sees them.

        With `encrypted`, their values are stored as agents' secrets are, and go if the key is lost.
        """
        return Records(self._host.database, self._plugin, kind, shape, encrypted=encrypted)

    def digest(self, secret: str) -> str:
        """Return what to store in place of a credential. A new operator's token changes it."""
        return self._host.credentials.digest(f"{self._plugin}\n{secret}")

    def session_workspace(self, project: str, session: str) -> Path:
        """Return the real path of a session's scope. Members can put anything there, links too."""
        return session_folder(self._host.settings.home, project, session)


async def _plugin_host(request: Request) -> PluginHost:
    host: PluginHost = request.state.plugin_host
    return host


ThisHost = Annotated[PluginHost, Depends(_plugin_host)]
