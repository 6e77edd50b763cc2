"""What a host plugin is written with. docs/plugins.md describes each name."""

from meshkit_host._api.routing import needs, public, router
from meshkit_host._base.permissions import OPERATOR, Caller, Permission, Place
from meshkit_host._http.bodies import decode_body
from meshkit_host._plugins.hooks import hookimpl
from meshkit_host._plugins.plugin_host import PluginHost, ThisHost
from meshkit_host._plugins.records import Records

__all__ = [
    "OPERATOR",
    "Caller",
    "Permission",
    "Place",
    "PluginHost",
    "Records",
    "ThisHost",
    "decode_body",
    "hookimpl",
    "needs",
    "public",
    "router",
]
