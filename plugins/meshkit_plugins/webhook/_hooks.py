from fastapi import APIRouter

from meshkit_host.plugins import PluginHost, hookimpl
from meshkit_plugins.webhook._replies import send_replies
from meshkit_plugins.webhook._routes import routes


@hookimpl
def meshkit_routes() -> list[APIRouter]:
    return [routes]


@hookimpl
async def meshkit_run(host: PluginHost) -> None:
    await send_replies(host)
