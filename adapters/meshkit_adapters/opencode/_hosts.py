"""The hosts that OpenCode needs under a network limit."""

from collections.abc import Iterator

import meshkit as mk

from .._settings_files import read_object, values_of
from .._vendors import vendor_urls
from ._setup import folder


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from ("https://opencode.ai", "https://models.opencode.ai")
    yield from vendor_urls(launch, signed_in=read_object(folder(launch, "DATA") / "auth.json"))
    for name in ("opencode.json", "opencode.jsonc"):
        yield from values_of(read_object(folder(launch, "CONFIG") / name, "provider"), "baseURL")
