"""The hosts that Pi needs under a network limit."""

from collections.abc import Iterator

import meshkit as mk
from meshkit_adapters._settings_files import read_object, values_of
from meshkit_adapters._vendors import vendor_urls
from meshkit_adapters.pi._store import agent_folder


def hosts(launch: mk.Launch) -> Iterator[str | None]:
    folder = agent_folder(launch)
    yield from vendor_urls(launch, signed_in=read_object(folder / "auth.json"))
    yield from values_of(read_object(folder / "models.json"), "baseUrl")
    yield launch.env.get("AZURE_OPENAI_BASE_URL")
