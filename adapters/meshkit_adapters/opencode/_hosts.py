"""The hosts that OpenCode needs under a network limit."""

import shutil
from collections.abc import Iterator

import meshkit as mk

from .._clouds import bedrock_urls, vertex_urls
from .._settings_files import read_object, values_of
from .._vendors import vendor_urls
from ._setup import BEDROCK, VERTEX, folder, ripgrep, user_settings, vendors

_RIPGREP_RELEASES = ("https://github.com", "https://release-assets.githubusercontent.com")


def hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from ("https://opencode.ai", "https://models.opencode.ai")
    yield from vendor_urls(launch, signed_in=read_object(folder(launch, "DATA") / "auth.json"))
    settings, used = [each.get("provider") for each in user_settings(launch)], vendors(launch)
    yield from values_of(settings, "baseURL")
    if BEDROCK in used:
        for env in (launch.env, *({"AWS_REGION": name} for name in values_of(settings, "region"))):
            yield from bedrock_urls(env)
    if VERTEX & used:
        yield from vertex_urls(launch.env)
    # Its search tools download `rg` once. The sandbox then keeps an agent from removing it.
    if not (shutil.which("rg", path=launch.env.get("PATH")) or ripgrep(launch).is_file()):
        yield from _RIPGREP_RELEASES
