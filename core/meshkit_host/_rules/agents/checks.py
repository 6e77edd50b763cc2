"""Finding what in an agent's settings would have no effect."""

import difflib
import os
import shlex
from collections.abc import Iterator

from meshkit.wire import AdapterSettings, Profile
from meshkit_host._base.errors import Invalid
from meshkit_host._rules.agents.options import settings_of

_SETTINGS = [field.alias or name for name, field in AdapterSettings.model_fields.items()]


def check_settings(agent: Profile, stored: Profile | None) -> None:
    """Refuse an unknown setting or a missing path to read.

    What is stored already passes, so that such an agent can still be edited and disabled.
    """
    settings, before = settings_of(agent), settings_of(stored) if stored else AdapterSettings()
    kept = before.model_extra or {}
    for key, value in (settings.model_extra or {}).items():
        if key not in kept or kept[key] != value:
            raise Invalid(f"there is no setting {_named(key)}; there are {', '.join(_SETTINGS)}")
    for path in sorted({*(settings.read or ())} - {*(before.read or ())}):
        if not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111 - never raise
            raise Invalid(f"read: {path!r} does not exist on the host; create it or leave it out")


def without_effect(agent: Profile) -> Iterator[tuple[str, str]]:
    """Yield each stored setting that has no effect, with how to be rid of it."""
    settings = settings_of(agent)
    for key in settings.model_extra or ():
        remedy = shlex.join(["meshkit", "agent", "edit", agent.name, "--unset", key])
        yield f"the setting {_named(key)} has no effect", remedy
    for name, server in (settings.mcp_servers or {}).items():
        if keys := ", ".join(server.ignored):
            yield f"in the MCP server {name!r}, no effect: {keys}", "store the server without them"


def _named(key: str) -> str:
    meant = difflib.get_close_matches(key := key[:200], _SETTINGS, n=1)
    return f"{key!r} (did you mean {meant[0]!r}?)" if meant else repr(key)
