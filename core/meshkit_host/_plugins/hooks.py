"""What the host asks of a plugin. Each hook is optional, and takes the arguments that it names."""

from collections.abc import Sequence

import pluggy
from fastapi import APIRouter, Request

from meshkit_host._base.permissions import Caller
from meshkit_host._plugins.plugin_host import PluginHost

PROJECT = "meshkit_host"
hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


class PluginHooks:
    @_hookspec(firstresult=True)
    def meshkit_routes(self) -> Sequence[APIRouter] | None:
        """Return routers made with `router`. They can't replace a route of the host's."""

    @_hookspec(firstresult=True)
    async def meshkit_identify(self, host: PluginHost, request: Request) -> Caller | None:
        """Return who sent a request that has your credential and none of the host's tokens."""

    @_hookspec(firstresult=True)
    async def meshkit_sign_in_link(self, host: PluginHost, url: str) -> str | None:
        """Return a link that signs the operator in to your pages, on the host at `url`."""

    @_hookspec(firstresult=True)
    async def meshkit_run(self, host: PluginHost) -> None:
        """Do background work. It is cancelled when the host drains, and restarted if it raises.

        Of several hosts, one at a time runs it.
        """
