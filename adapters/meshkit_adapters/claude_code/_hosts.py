"""The hosts that Claude Code needs under a network limit."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

import meshkit as mk

from .._settings_files import read_object
from ._store import config_folder

_OWN = ("api.anthropic.com", "claude.ai", "platform.claude.com")


def hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from (f"https://{host}" for host in _OWN)
    for env in (launch.env, read_object(config_folder(launch) / "settings.json", "env")):
        yield from (url for name, url in env.items() if fnmatchcase(name, "ANTHROPIC*_BASE_URL"))
