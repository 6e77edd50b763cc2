"""An agent's secrets go in, and never come out: its variables, and its MCP servers' too."""

from collections.abc import Iterator
from typing import Any

from meshkit.wire import MASK, Profile
from meshkit_host._base.errors import Invalid


def masked(agent: Profile) -> Profile:
    document = agent.model_dump()
    for _, values in _secret_maps(document):
        values |= {name: MASK for name, value in values.items() if value is not None}
    return Profile.model_validate(document)


def unmasked(agent: Profile, stored: Profile | None) -> Profile:
    """The agent, with the stored value wherever it has the mask."""
    document = agent.model_dump()
    kept = dict(_secret_maps(stored.model_dump())) if stored else {}
    for place, values in _secret_maps(document):
        for name in [name for name, value in values.items() if value == MASK]:
            if name not in kept.get(place, {}):
                raise Invalid(f"{place}.{name} is masked, and no value is stored; send the value")
            values[name] = kept[place][name]
    return Profile.model_validate(document)


def _secret_maps(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, str | None]]]:
    yield "env", document.get("env", {})
    for name, server in document.get("adapterSettings", {}).get("mcpServers", {}).items():
        for field in ("env", "headers"):
            yield f"mcpServers.{name}.{field}", server[field]
