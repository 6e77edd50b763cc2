"""The host, as one plugin sees it."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp

from meshkit.client import Client
from meshkit_host._access.permissions import Caller
from meshkit_host._plugins.local_client import LocalClient
from meshkit_host._plugins.records import Record, Records
from meshkit_host._store.database import Database


class PluginHost:
    """Hooks get it as `host`, and routes as a parameter of the type `ThisHost`."""

    def __init__(self, plugin: str, app: ASGIApp, database: Database) -> None:
        self._plugin = plugin
        self._app = app
        self._database = database

    def client(self, caller: Caller) -> Client:
        """A client that acts as `caller`, with no socket. Use it with `async with`."""
        return LocalClient(self._app, caller)

    def records(self, kind: str, shape: type[Record]) -> Records[Record]:
        """This plugin's own records of one kind. No other plugin sees them."""
        return Records(self._database, self._plugin, kind, shape)


async def _plugin_host(request: Request) -> PluginHost:
    host: PluginHost = request.state.plugin_host
    return host


ThisHost = Annotated[PluginHost, Depends(_plugin_host)]
