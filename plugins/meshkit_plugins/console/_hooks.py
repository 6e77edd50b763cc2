"""The hooks. They aren't in `__init__.py`, so that `meshkit open` loads no web stack."""

import anyio
from fastapi import APIRouter, Request

from meshkit_host.plugins import Caller, PluginHost, hookimpl
from meshkit_plugins.console import _files, _folders, _formats, _sign_in


@hookimpl
def meshkit_routes() -> list[APIRouter]:
    return [_sign_in.routes, _formats.routes, _folders.routes, _files.routes]


@hookimpl
async def meshkit_identify(host: PluginHost, request: Request) -> Caller | None:
    return _sign_in.identify(host, request)


@hookimpl
async def meshkit_sign_in_link(host: PluginHost, url: str) -> str:
    return url + _sign_in.new_link(host, observer=False).path


@hookimpl
async def meshkit_run() -> None:
    try:
        await anyio.sleep_forever()
    finally:
        await _formats.formatter().stop()
